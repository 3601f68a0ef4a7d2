"""What a decision on a note rests on, so that none is carried out on something that the person has not seen."""

from typing import NamedTuple

from codemoor.anchors.records import AnchorState, local_name
from codemoor.anchors.resolve import resolve_quietly
from codemoor.errors import InputError
from codemoor.memory.editing import version_of
from codemoor.memory.records import Note
from codemoor.memory.views import Viewer
from codemoor.retrieval.words import text_key
from codemoor.team.memberships import membership_of


class OutdatedError(InputError):
    """The note or its code is no longer what the page showed."""


class Seen(NamedTuple):
    """As a form sends it back."""

    id: str
    version: str
    code: str = ""


class Stakes(NamedTuple):
    code: str
    """Differs whenever the note's code does."""
    team: str | None
    """The team workspace that has copies."""
    signatures: dict[str, str]
    """Of the candidates."""
    matches: dict[str, int]
    """How many symbols each unbound reference can mean. Its candidates are the first of those."""


def stakes(note: Note, viewer: Viewer) -> Stakes:
    store = viewer.store
    workspace = store.workspace_of(note) if store.own_copy(note.id) else None
    membership = membership_of([workspace] if workspace and workspace.id else [], store.config)
    signatures = {
        candidate: located.symbol.signature
        for verdict in viewer.verdicts(note)
        for candidate in verdict.state.candidates
        for located in resolve_quietly(viewer.index, candidate).symbols[:1]
    }
    matches = {
        state.ref: len(resolve_quietly(viewer.index, state.ref).symbols)
        for state in (verdict.state for verdict in viewer.verdicts(note))
        if state.status == "unknown" and state.candidates
    }
    return Stakes(_code_version(note, viewer), membership.workspace if membership else None, signatures, matches)


def require_text(seen: Seen, note: Note) -> None:
    if version_of(note) != seen.version:
        raise OutdatedError("This note was changed after the page showed it, so nothing was done.")


def require_code(seen: Seen, note: Note, viewer: Viewer) -> None:
    if _code_version(note, viewer) != seen.code:
        raise OutdatedError("The code changed again after the page showed it, so nothing was done.")


def current_note(seen: Seen, viewer: Viewer) -> Note:
    note = viewer.store.note(seen.id)
    if viewer.store.is_history(note):
        raise OutdatedError("A newer note has replaced this one, so nothing was done.")
    require_text(seen, note)
    return note


def _code_version(note: Note, viewer: Viewer) -> str:
    def fingerprint(state: AnchorState) -> str | None:
        found = state.path and state.symbol and viewer.judge.versions.current(state.path).find(local_name(state))
        return found.hash if found else None

    states = [verdict.state for verdict in viewer.verdicts(note)]
    return str(text_key(repr([(state.symbol or state.path, fingerprint(state)) for state in states])))
