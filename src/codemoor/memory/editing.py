"""Changes a note. What it said before stays in its file."""

from collections.abc import Callable
from dataclasses import dataclass

from codemoor import inputs
from codemoor.errors import InputError
from codemoor.inputs import Strings
from codemoor.memory.drafts import Draft, prepare
from codemoor.memory.records import MEMORY_TYPES, Note, Version, headed_title, title_heading
from codemoor.memory.saving import Saved
from codemoor.memory.views import Viewer


@dataclass(frozen=True)
class Edit:
    """None leaves a field as it is."""

    content: str | None
    title: str | None
    memory_type: str | None
    importance: float | None
    source: str | None
    tags: Strings | None
    related_files: Strings | None
    anchors: Strings | None


def edit(memory_id: str, change: Edit, viewer: Viewer) -> Saved:
    store = viewer.store
    note = store.note(memory_id)
    return Saved(viewer.view(store.update(note.id, editor(note, change, viewer))), False, [], store.notices.take())


def editor(note: Note, change: Edit, viewer: Viewer) -> Callable[[Note], Note]:
    """Checks the change, and gives what applies it to the note as its file then has it."""
    if not (fields := [name for name, value in vars(change).items() if value is not None]):
        raise InputError(f"There is nothing to change. Give one of: {', '.join(vars(change))}.")
    refs = inputs.texts("anchors", change.anchors or ())
    draft = Draft(
        content=note.content if change.content is None else change.content,
        title=change.title,
        memory_type=change.memory_type or (note.memory_type if note.memory_type in MEMORY_TYPES else None),
        importance=change.importance,
        source=change.source or note.source,
        tags=change.tags or (),
        related_files=note.related_files if change.related_files is None else change.related_files,
        anchors=refs,
        is_global=viewer.store.is_global(note),
        binds_by_itself=not refs and change.anchors is not None,
    )
    wanted = prepare(draft, viewer)
    if unbound := [anchor for anchor in wanted.anchors if not anchor.stamps and anchor.ref != "."] if refs else []:
        state = viewer.judge.judge(unbound[0]).state
        choices = (
            f" Use one of: {', '.join(state.candidates)}." if state.candidates else " Give an id that a search printed."
        )
        raise InputError(
            f"The anchor {state.ref} does not mean exactly one symbol or file, so nothing was changed.{choices}"
        )

    def changed(stored: Note) -> Note:
        after = stored._replace(**{name: getattr(wanted, name) for name in fields})
        if change.title is None and (heading := title_heading(stored.title, stored.content)) is not None:
            after = after._replace(title=headed_title(heading, after.content))
        if (after.title, after.content) == (stored.title, stored.content):
            return after
        return after._replace(
            history=(*stored.history, Version(stored.revision, stored.updated_at, stored.title, stored.content))
        )

    return changed
