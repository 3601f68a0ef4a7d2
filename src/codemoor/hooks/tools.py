"""The notes on the code that an agent reads or edits."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, NamedTuple

from codemoor.core.freshness import signature
from codemoor.core.text import counted, decode_unicode
from codemoor.hooks.block import ShownNote, show
from codemoor.hooks.edits import Action, ChangedLines, Edit, Read, Save, changed_lines
from codemoor.hooks.engine import Engine
from codemoor.hooks.notes import CachedNotes
from codemoor.hooks.rules import rule_texts
from codemoor.hooks.session import Session, read_bytes

if TYPE_CHECKING:
    from codemoor.anchors.records import Verdict
    from codemoor.hooks.disk import DiskView

_NOTES = 5
_SHORT_SYMBOL_LINES = 40
_MOST_OF_A_FILE = 0.75
_HEADINGS = {"read": "Codemoor has notes on the code you read:", "edit": "Codemoor has notes on the code you edit:"}


class _NoteOnFile(NamedTuple):
    """Sorts in the order in which notes are shown."""

    is_out_of_view: bool
    is_on_path: bool
    negated_importance: float
    note_id: str
    is_nameless: bool
    note: ShownNote


def on_tool(actions: list[Action], is_done: bool, engine: Engine, session: Session) -> str:
    found: dict[str, list[_NoteOnFile]] = {"edit": [], "read": []}
    hooks_off = engine.config.hooks_off
    for action in actions:
        if isinstance(action, Save) and is_done:
            session.claim("saved")
            # The next edit should not have to pay for reading the new note.
            engine.notes().renew()
        elif isinstance(action, Edit):
            for file in _opened(action, engine, session):
                found["edit"] += file.edited(action, is_done)
        elif isinstance(action, Read) and "read" not in hooks_off:
            for file in _opened(action, engine, session):
                found["read"] += file.read(action)
    texts = [] if "edit" in hooks_off else [*rule_texts(actions, engine, session)]
    texts += [_text(hook, found[hook], session) for hook in found if found[hook] and hook not in hooks_off]
    return "\n\n".join(filter(None, texts))


def before_unheard_tool(actions: list[Action], engine: Engine, session: Session) -> None:
    """For a client that takes no context before a tool. What a write replaces cannot be known afterwards."""
    for action in actions:
        if isinstance(action, Edit) and not action.replacements:
            for file in _opened(action, engine, session):
                file.log_doubts(action)


def _opened(action: Read | Edit, engine: Engine, session: Session) -> Iterator[_OpenedFile]:
    location = Path(os.path.realpath(action.file))
    for checkout in engine.checkouts_holding(location):
        yield _OpenedFile(engine.notes(checkout), location.relative_to(checkout.root).as_posix(), session)


def _text(hook: str, found: list[_NoteOnFile], session: Session) -> str:
    best: dict[str, _NoteOnFile] = {}
    for one in sorted(found):
        if not session.has_shown(hook, one.note_id):
            best.setdefault(one.note_id, one)
    notes = [one.note for one in best.values() if not one.is_out_of_view][:_NOTES]
    if notes:
        return show(_HEADINGS[hook], notes, hook, session, len(best) - len(notes))
    text = f"Codemoor has {counted(len(best), 'note')} on other parts of this file: ask `remember` (related_files)."
    is_news = len(text) <= session.room(hook) and any([session.claim_showing("count", one) for one in best])  # noqa: C419
    return session.spend(text) if is_news else ""


class _OpenedFile:
    """Nothing is imported for judging until the file turns out to have notes."""

    def __init__(self, notes: CachedNotes, path: str, session: Session) -> None:
        self._notes = notes
        self._path = path
        self._with_folders = {path, *map(str, PurePosixPath(path).parents)}
        self._session = session
        notes.opened.append(path)

    def read(self, read: Read) -> list[_NoteOnFile]:
        if not os.path.isfile(read.file):
            return []
        unseen = [note_id for note_id in self._candidates() if not self._session.has_shown("read", note_id)]
        found = []
        for note_id in self._notes.near(unseen, self._path, self._notes.view) if unseen else ():
            here = self._here(note_id, self._notes.view)
            found += [self._found(note_id, one, not self._is_in_view(one, here, read)) for one in here]
        return found

    def edited(self, edit: Edit, is_done: bool) -> list[_NoteOnFile]:
        """Also logs, for the reminder at stop, what was edited and which notes that touched."""
        if is_done and self._session.claim(f"done {edit}"):
            self._session.log("edits" if edit.replacements or edit.content is not None else "written", self._path)
        if is_done and self._session.has(f"foreseen {edit}"):
            return []
        candidates = self._candidates(with_removed=is_done)
        if not candidates:
            return []
        text = self._notes.view.text(self._path)
        if text is not None and (change := changed_lines(edit, text, is_done)):
            self._session.claim(f"foreseen {edit}")
            return self._on_changed_lines(candidates, change)
        if is_done:
            return self._differing(candidates, edit)
        self.log_doubts(edit)
        return []

    def log_doubts(self, edit: Edit) -> None:
        if doubts := {note_id: self._notes.doubts(note_id) for note_id in self._candidates()}:
            self._session.log("doubts before writing", [edit.file, doubts])

    def _on_changed_lines(self, candidates: list[str], change: ChangedLines) -> list[_NoteOnFile]:
        """An edit may also put a note in doubt from afar, as through a constant that its lines use."""
        before, after = (self._notes.view.with_text(self._path, text) for text in (change.before, change.after))
        logged = {note_id for _, note_id, _ in self._session.logged("doubts before")}
        unsettled = [one for one in candidates if not (one in logged and self._session.has_shown("edit", one))]
        found = []
        for note_id in self._notes.near(unsettled, self._path, before, change):
            here, doubts = self._here(note_id, before), self._notes.doubts(note_id, before)
            spans = [(verdict, before.lines_of(verdict.state)) for verdict in here]
            touched = [verdict for verdict, lines in spans if lines is None or change.touches(*lines)]
            if not touched and set(self._notes.doubts(note_id, after)).difference(doubts):
                touched = here or self._notes.assessment(note_id, before).anchors[:1]
            if touched:
                self._log_touched(note_id, doubts)
                found += [self._found(note_id, verdict, view=before) for verdict in touched]
        return found

    def _differing(self, candidates: list[str], edit: Edit) -> list[_NoteOnFile]:
        """When the earlier text is lost, a note counts as touched if its code here now differs from its stamps."""
        earlier = dict(self._session.logged("doubts before writing")).get(edit.file, {})
        found = []
        for note_id in candidates:
            here = self._here(note_id, self._notes.view)
            touched = [verdict for verdict in here if not (verdict.state.symbol or verdict.state.start_line)]
            if not touched and earlier.get(note_id) and earlier[note_id] == self._notes.doubts(note_id):
                continue  # Its code had changed or gone before this edit.
            assessment = self._notes.assessment(note_id)
            for verdict in (*assessment.alarms, *(one for one in assessment.anchors if one.is_pending)):
                if verdict.state.path == self._path or (not verdict.state.path and self._held(verdict)):
                    touched.append(verdict)
            if not touched and any(one.path == self._path for one in assessment.findings):
                touched = assessment.anchors[:1]
            if touched:
                self._log_touched(note_id, earlier.get(note_id, []))
                found += [self._found(note_id, verdict) for verdict in touched]
        return found

    def _here(self, note_id: str, view: DiskView) -> list[Verdict]:
        """The note's code in this file or around it. Where it rests on some lines, those stand for the file."""
        assessment = self._notes.assessment(note_id, view)
        lines = [verdict for verdict in assessment.evidence if verdict.state.path == self._path]
        anchors = [verdict for verdict in assessment.anchors if verdict.state.path in self._with_folders]
        return [verdict for verdict in anchors if verdict.state.symbol or not lines] + lines

    def _held(self, verdict: Verdict) -> bool:
        """Whether code that is gone was here."""
        paths = [stamp.path for stamp in (verdict.stamp, verdict.last_seen) if stamp]
        return any(path in self._with_folders or path.startswith(f"{self._path}/") for path in paths)

    def _candidates(self, with_removed: bool = False) -> list[str]:
        """The notes that may be on this file. Only judging them says which are."""
        if not self._notes.places:
            return []
        root = self._notes.checkout.root
        was_folder = with_removed and not os.path.lexists(root / self._path)
        words = set(re.findall(r"\w+", " ".join(set((_rough_text(root, self._path) or "").split()))))
        homes: dict[str, str | None] = {}

        def has_left(home: str, name: str) -> bool:
            """Code whose name is gone from its own file may have come here before anything followed it."""
            if home not in homes:
                homes[home] = _rough_text(root, home)
            text = homes[home]
            return text is not None and name not in text

        def is_here(path: str, name: str) -> bool:
            was_inside = was_folder and path.startswith(f"{self._path}/")
            return path in self._with_folders or was_inside or (name in words and has_left(path, name))

        places = self._notes.places
        return [note_id for note_id in places if any(is_here(path, name) for path, _, name in places[note_id])]

    def _is_in_view(self, verdict: Verdict, of_note: list[Verdict], read: Read) -> bool:
        """A note on the whole file is not about a part of it. Nor is one on some lines about all of a long symbol."""
        if read.first_line == 1 and read.last_line is None:
            return True  # This spares parsing the file.
        view = self._notes.view
        length = len((view.text(self._path) or "").splitlines())
        first = read.first_line if read.first_line >= 0 else length + read.first_line + 1
        last = min(read.last_line or length, length)
        if not (lines := view.lines_of(verdict.state)):
            return last - max(first, 1) + 1 >= _MOST_OF_A_FILE * length
        has_lines = [bool(one.stamp and one.stamp.lines) for one in (verdict, *of_note)]
        if any(has_lines) and not has_lines[0] and lines[1] - lines[0] > _SHORT_SYMBOL_LINES:
            return first <= lines[0] <= last
        return lines[1] >= first and lines[0] <= last

    def _found(
        self, note_id: str, verdict: Verdict, is_out_of_view: bool = False, view: DiskView | None = None
    ) -> _NoteOnFile:
        state, stamp = verdict.state, verdict.stamp
        place = state.symbol or state.path or (stamp.id if stamp else state.ref)
        note = self._notes.shown(note_id, place, view)
        is_on_path = not (stamp and (stamp.is_symbol or stamp.lines))
        return _NoteOnFile(is_out_of_view, is_on_path, -note.importance, note_id, not state.symbol, note)

    def _log_touched(self, note_id: str, doubts: list[str]) -> None:
        self._session.log("doubts before", [str(self._notes.checkout.root), note_id, doubts])


def _rough_text(root: Path, path: str) -> str | None:
    """Good enough to look for a name in, and needs no import."""
    known = signature(os.path.join(root, path))
    return _read_roughly(root, path, known or object())


@lru_cache(maxsize=128)
def _read_roughly(root: Path, path: str, _version: object) -> str | None:
    """A server keeps these, since each edit looks at the homes of all notes on a name such as `__init__`."""
    data = read_bytes(root, path)
    return None if data is None else decode_unicode(data, "replace")
