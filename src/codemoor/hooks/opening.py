"""What an agent is told when its context is new, and the one reminder before it stops."""

import os
import time
from itertools import islice

from codemoor.core.config import Config
from codemoor.core.text import counted
from codemoor.hooks.notebook import Notebook, Shown, as_data, brief_of, show
from codemoor.hooks.session import Session, working_checkout
from codemoor.hooks.sightings import NEEDING_A_LOOK, WorkingTree
from codemoor.notes.model import Note
from codemoor.repo.checkout import find_checkout

_GOALS, _NOTES = 3, 4
_JUDGING_SECONDS = 0.25
_NAME_CHARACTERS, _FAILURE_CHARACTERS = 60, 600

_EDITS_OF_REAL_WORK = 3
_NAMED_NOTES = 50
_IDS_CHARACTERS = 800
_SAVE = (
    "Codemoor: this session edited code and saved no note. If it settled a decision or found a pitfall that the code "
    "does not show, `memorize` it. Otherwise just finish. This is the only reminder."
)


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


def reminder(folder: str, config: Config, session: Session) -> str:
    if session.has("reminded"):
        return ""
    if changed := _changed_notes(config, session):
        text = _confirming(changed, str(working_checkout(folder).root))
    elif _edits_of_code(session) >= _EDITS_OF_REAL_WORK and not _has_saved(folder, config, session):
        text = _SAVE
    else:
        return ""
    return session.spend(text) if len(text) <= session.room("stop") and session.claim("reminded") else ""


def _changed_notes(config: Config, session: Session) -> dict[str, str]:
    """Each with the checkout in which its code is now neither as the note knew it nor as the session found it."""
    found_as: dict[tuple[str, str, str], str | None] = {}
    for root, note_id, ref, hash_before in session.logged("touched"):
        found_as.setdefault((root, note_id, ref), hash_before)
    roots = {root for root, _, _ in found_as if os.path.isdir(root)}
    trees = {root: WorkingTree(Notebook(find_checkout(root), config)) for root in roots}
    return {
        note_id: root
        for (root, note_id, ref), hash_before in found_as.items()
        if root in trees
        for anchor in trees[root].anchors_of(note_id)
        if anchor.site.ref == ref and anchor.state in NEEDING_A_LOOK and anchor.hash != hash_before
    }


def _edits_of_code(session: Session) -> int:
    """What a shell writes or removes is as often a log or a build's output."""
    from codemoor.syntax.languages import language_of

    return len(session.logged("edits")) + sum(bool(language_of(path)) for path in session.logged("written"))


def _confirming(changed: dict[str, str], own_root: str) -> str:
    ids = ", ".join(list(changed)[:_NAMED_NOTES]) + (", and more" if len(changed) > _NAMED_NOTES else "")
    elsewhere = "".join(f" Pass project={root}." for root in set(changed.values()) - {own_root})
    return (
        f"Codemoor: your edits changed the code of {counted(len(changed), 'note')}: {as_data(ids, _IDS_CHARACTERS)}. "
        "Confirm those that still hold in one `verify` call (memory_ids, confirm=true), and replace the others with "
        f"`memorize` (supersedes).{elsewhere} Then finish. This is the only reminder."
    )


def _has_saved(folder: str, config: Config, session: Session) -> bool:
    return session.has("saved") or Notebook(working_checkout(folder), config).last_save > session.began
