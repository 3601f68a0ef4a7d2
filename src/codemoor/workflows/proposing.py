"""Makes proposals from threads and files, and carries out what a person decides on them."""

from codemoor import inputs, limits
from codemoor.errors import InputError
from codemoor.github.findings import names_a_thread, thread_findings
from codemoor.inputs import Strings
from codemoor.memory.editing import Edit
from codemoor.memory.records import Note
from codemoor.memory.views import Memory, Viewer
from codemoor.proposals.deciding import accept, edit, in_order, named
from codemoor.proposals.files.ingesting import read_files
from codemoor.proposals.grounding import grounded, keyed
from codemoor.proposals.missing_code import missing_code
from codemoor.proposals.records import ACTIONS, Ingested, Proposals
from codemoor.proposals.store import opened_proposals
from codemoor.workflows.parts import Parts


def ingest(parts: Parts, sources: Strings) -> Ingested:
    if not (given := inputs.texts("sources", sources, limits.INGESTED_FILES)):
        raise InputError("There is nothing to ingest. Give a file, a folder, a thread's URL or '#N'.")
    viewer = parts.shelf.viewer()
    store = viewer.store
    findings, dead = read_files([source for source in given if not names_a_thread(source)], viewer)
    for source in filter(names_a_thread, given):
        findings += thread_findings(source, store.identity, parts.config, parts.notices)
    offered = keyed(findings)
    with opened_proposals(store) as proposals:
        new = [key for key in offered if not proposals.knows(key)]
    # Grounding may have to index the project, which is too long to keep others from saving.
    notes = {}
    for done, key in enumerate(new, start=1):
        notes[key] = grounded(offered[key], viewer)
        parts.notices.progress("Binding", done, len(new))
    with opened_proposals(store) as proposals:
        added = [proposals.add(key, note) for key, note in notes.items() if not proposals.knows(key)]
    return Ingested(_views(added, viewer), len(offered) - len(added), dead, parts.notices.take())


def decide(parts: Parts, action: str, ids: Strings, every: bool, change: Edit) -> Proposals:
    action, given = inputs.choice("action", action, ACTIONS), inputs.texts("ids", ids, limits.VERIFY_IDS)
    _check(action, given, every, change)
    viewer = parts.shelf.viewer()
    if action in ("edit", "accept"):
        viewer.obstacle()  # Indexes before the lock is taken.
    accepted, rejected = [], []
    with opened_proposals(viewer.store) as proposals:
        chosen = named(proposals, given) if given else in_order(proposals)
        if action == "edit":
            chosen = [edit(chosen[0], change, proposals, viewer)]
        elif action == "accept":
            accepted = accept(chosen, proposals, viewer)
        elif action == "reject":
            rejected = [note.id for note in chosen]
            for note_id in rejected:
                proposals.mark(note_id, "rejected")
        shown = chosen if action in ("list", "edit") else in_order(proposals)
    missing = missing_code(shown, viewer) if action in ("list", "edit") else {}
    return Proposals(_views(shown, viewer), _views(accepted, viewer), rejected, parts.notices.take(), missing)


def _check(action: str, ids: list[str], every: bool, change: Edit) -> None:
    if action == "edit" and (every or len(ids) != 1):
        raise InputError("edit takes the id of one proposal. `codemoor proposals` lists them.")
    if action in ("accept", "reject") and bool(ids) == every:
        raise InputError(f"{action} takes either ids or --all. `codemoor proposals` lists the ids.")
    fields = [name for name, value in vars(change).items() if value is not None]
    if action == "edit" and not fields:
        raise InputError("There is nothing to change. Give one of: content, title, memory_type, tags, anchors.")
    if action != "edit" and fields:
        raise InputError(f"{action} does not take {', '.join(fields)}. Change the proposal with edit first.")


def _views(notes: list[Note], viewer: Viewer) -> list[Memory]:
    return [viewer.view(note, explain=done < limits.EXPLAINED_NOTES) for done, note in enumerate(notes)]
