"""What has happened to a note, as far as its file and git can tell."""

from datetime import UTC, datetime, timedelta
from typing import Literal, NamedTuple

from codemoor.anchors.records import AnchorState
from codemoor.memory.records import Note, Version

_ONE_WRITE = timedelta(seconds=5)
_NOW = datetime.max.replace(tzinfo=UTC)


class Event(NamedTuple):
    kind: Literal["saved", "edited", "bound", "confirmed", "moved", "changed", "stale", "superseded", "consolidated"]
    at: datetime | None
    is_exact: bool = True
    """Otherwise it happened no later than that."""
    code: str = ""
    commit: str = ""
    branch: str = ""
    earlier: Version | None = None
    other: Note | None = None


def history_of(note: Note, states: list[AnchorState], successors: list[Note], parents: list[Note]) -> list[Event]:
    """Newest first."""
    saved, stamped = _saved_and_stamped(note)
    # Times are in whole seconds. Of equal ones, the order here decides.
    edits = _edits(note)
    placed = [
        *((version.updated_at, event) for version, event in edits if version.revision == 1),
        *((event.at or note.created_at, event) for event in stamped),
        *((version.updated_at, event) for version, event in edits if version.revision != 1),
        *((one.created_at, Event("superseded", one.created_at, other=one)) for one in successors),
        *((one.created_at, Event("consolidated", one.created_at, other=one)) for one in parents),
        *(
            (_NOW, Event(state.status, None, code=state.moved_from or state.symbol or state.ref, commit=state.commit))
            for state in states
            if state.commit and state.status in ("moved", "changed", "stale")
        ),
    ]
    return [saved, *(event for _, event in sorted(placed, key=lambda pair: pair[0]))][::-1]


def _saved_and_stamped(note: Note) -> tuple[Event, list[Event]]:
    saved, later = Event("saved", note.created_at), []
    for anchor in note.anchors:
        for number, stamp in enumerate(anchor.stamps):
            event = Event("bound", stamp.at, code=stamp.id, commit=stamp.commit[:12], branch=stamp.branch)
            if number:
                later.append(event._replace(kind="confirmed"))
            elif stamp.at and stamp.at - note.created_at > _ONE_WRITE:
                later.append(event)
            else:
                saved = saved._replace(commit=event.commit, branch=event.branch)
    return saved, later


def _edits(note: Note) -> list[tuple[Version, Event]]:
    """A version has the time of its last write, and the edit was the next one, whose time a third may have replaced."""
    following: list[Version | Note] = [*note.history[1:], note]
    return [
        (version, Event("edited", after.updated_at, after.revision == version.revision + 1, earlier=version))
        for version, after in zip(note.history, following, strict=False)
    ]
