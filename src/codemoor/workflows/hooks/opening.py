"""What an agent is told when its context is new: a banner, the open goals, and the most important notes."""

import time
from itertools import islice

from codemoor.config import Config
from codemoor.memory.records import Note
from codemoor.text import counted
from codemoor.workflows.hooks.checkouts import working_checkout
from codemoor.workflows.hooks.notebook import Notebook, brief_of
from codemoor.workflows.hooks.session import Session
from codemoor.workflows.hooks.showing import Shown, as_data, show
from codemoor.workflows.hooks.sightings import NEEDING_A_LOOK, WorkingTree

_GOALS, _NOTES = 3, 4
_JUDGING_SECONDS = 0.25
_NAME_CHARACTERS, _FAILURE_CHARACTERS = 60, 600


def opening(folder: str, config: Config, session: Session) -> str:
    session.remove_old_sessions()
    notebook = Notebook(working_checkout(folder), config)
    notebook.renew()
    tree = WorkingTree(notebook)
    notes = sorted((entry.note for entry in notebook.current), key=lambda one: (one.importance, one.created_at))[::-1]
    goals = (note for note in notes if note.memory_type == "goal" and _is_open(note, notebook))
    others = (note for note in notes if note.memory_type != "goal" and tree.state_of(note.id) != "gone")
    entries = notebook.store.entries
    shown = [
        *(Shown(brief_of(entries[note.id]), "open goal", tree.state_of(note.id)) for note in islice(goals, _GOALS)),
        *(Shown(brief_of(entries[note.id]), "", tree.state_of(note.id)) for note in islice(others, _NOTES)),
    ]
    banner = _banner(notebook, tree)
    text = show(banner, shown, "start", session, len(notes) - len(shown))
    return text or (session.spend(banner) if len(banner) <= session.room("start") else "")


def _is_open(goal: Note, notebook: Notebook) -> bool:
    return all(link.relationship_type != "closes" for link in notebook.store.incoming(goal))


def _banner(notebook: Notebook, tree: WorkingTree) -> str:
    if failure := notebook.store.identity.failure:
        return f"Codemoor cannot tell which notes are this project's. {as_data(failure, _FAILURE_CHARACTERS)}"
    own = notebook.store.workspaces.own()
    name = as_data(own[0].name if own else notebook.checkout.home.name, _NAME_CHARACTERS)
    return (
        f"Codemoor: {name}, {counted(len(notebook.current), 'memory', 'memories')}, {_needing_a_look(notebook, tree)}."
    )


def _needing_a_look(notebook: Notebook, tree: WorkingTree) -> str:
    until, count, bound = time.process_time() + _JUDGING_SECONDS, 0, ""
    for note_id in notebook.sites_by_note:
        if time.process_time() > until:
            bound = "at least "
            break
        count += tree.state_of(note_id) in NEEDING_A_LOOK
    return f"{bound}{count:,} {'needs' if count == 1 else 'need'} a look{' (`verify`)' if count or bound else ''}"
