"""The notes on the code that an agent reads or edits."""

from __future__ import annotations

import os
import re
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, NamedTuple

from codemoor.core.config import Config
from codemoor.core.text import decode_unicode
from codemoor.hooks.block import ShownNote, show
from codemoor.hooks.edits import Action, ChangedLines, Edit, Read, Save, changed_lines
from codemoor.hooks.notes import CachedNotes
from codemoor.hooks.session import Session, checkouts_holding, read_bytes, working_checkout

if TYPE_CHECKING:
    from codemoor.anchors.records import Anchor, AnchorState, Verdict

_NOTES = 5
_HEADINGS = {"read": "Codemoor has notes on the code you read:", "edit": "Codemoor has notes on the code you edit:"}


class _NoteOnFile(NamedTuple):
    """Sorts in the order in which notes are shown."""

    is_out_of_view: bool
    is_on_path: bool
    negated_importance: float
    note: ShownNote


def on_tool(actions: list[Action], is_done: bool, folder: str, config: Config, session: Session) -> str:
    found: dict[str, list[_NoteOnFile]] = {"edit": [], "read": []}
    by_root: dict[Path, CachedNotes] = {}
    for action in actions:
        if isinstance(action, Save):
            if is_done:
                session.claim("saved")
                # The next edit should not have to pay for reading the new note.
                CachedNotes(working_checkout(folder), config).renew()
            continue
        location = Path(os.path.realpath(action.file))
        for checkout in checkouts_holding(location, folder):
            if checkout.root not in by_root:
                by_root[checkout.root] = CachedNotes(checkout, config)
            file = _OpenedFile(by_root[checkout.root], location.relative_to(checkout.root).as_posix(), session)
            if isinstance(action, Edit):
                found["edit"] += file.edited(action, is_done)
            elif "read" not in config.hooks_off:
                found["read"] += file.read(action)
    texts = [_text(hook, found[hook], session) for hook in found if found[hook] and hook not in config.hooks_off]
    return "\n\n".join(filter(None, texts))


def _text(hook: str, found: list[_NoteOnFile], session: Session) -> str:
    best: dict[str, ShownNote] = {}
    for one in sorted(found):
        if not session.has_shown(hook, one.note.id):
            best.setdefault(one.note.id, one.note)
    notes = list(best.values())
    return show(_HEADINGS[hook], notes[:_NOTES], hook, session, len(notes[_NOTES:]))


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
        found = []
        for note_id, anchor in self._anchors():
            if self._session.has_shown("read", note_id):
                continue
            verdict = self._notes.view.judge(anchor)
            if verdict.state.path in self._with_folders:
                found.append(self._found(note_id, verdict, is_out_of_view=not self._is_in_view(verdict.state, read)))
        return found

    def edited(self, edit: Edit, is_done: bool) -> list[_NoteOnFile]:
        """Also logs, for the reminder at stop, what was edited and which notes that touched."""
        if is_done and self._session.claim(f"done {edit}"):
            self._session.log("edits" if edit.replacements or edit.content is not None else "written", self._path)
        if is_done and self._session.has(f"foreseen {edit}"):
            return []
        anchors = self._anchors(with_removed=is_done)
        if not anchors:
            return []
        text = self._notes.view.text(self._path)
        if text is not None and (change := changed_lines(edit, text, is_done)):
            self._session.claim(f"foreseen {edit}")
            return self._on_changed_lines(anchors, change)
        return self._differing(anchors) if is_done else []

    def _on_changed_lines(self, anchors: list[tuple[str, Anchor]], change: ChangedLines) -> list[_NoteOnFile]:
        before, found = self._notes.view.with_text(self._path, change.before), []
        for note_id, anchor in anchors:
            verdict = before.judge(anchor)
            if verdict.state.path in self._with_folders:
                lines = before.lines_of(verdict.state)
                if lines is None or change.touches(*lines):
                    self._log_touched(note_id, anchor, before.hash_of(verdict.state) or None)
                    found.append(self._found(note_id, verdict))
        return found

    def _differing(self, anchors: list[tuple[str, Anchor]]) -> list[_NoteOnFile]:
        """When the earlier text is lost, a symbol counts as touched if it now differs from its note."""
        from codemoor.anchors.records import is_alarm

        found = []
        for note_id, anchor in anchors:
            verdict = self._notes.view.judge(anchor)
            state = verdict.state
            is_on_path = state.path in self._with_folders and not state.symbol
            if is_on_path or (is_alarm(state.status) and state.path in (None, self._path)):
                self._log_touched(note_id, anchor, None)
                found.append(self._found(note_id, verdict))
        return found

    def _anchors(self, with_removed: bool = False) -> list[tuple[str, Anchor]]:
        """Those that may be on this file, each with its note's id. Only judging them says which are."""
        if not self._notes.places:
            return []
        root = self._notes.checkout.root
        was_folder = with_removed and not os.path.lexists(root / self._path)
        words = set(re.findall(r"\w+", _rough_text(root, self._path) or ""))
        homes: dict[str, str | None] = {}

        def has_left(home: str, name: str) -> bool:
            """Code whose name is gone from its own file may have come here before anything followed it."""
            if home not in homes:
                homes[home] = _rough_text(root, home)
            text = homes[home]
            return text is not None and name not in text

        anchors = []
        for note_id, places in self._notes.places.items():
            refs = set()
            for path, ref, name in places:
                is_here = path in self._with_folders or (was_folder and path.startswith(f"{self._path}/"))
                if is_here or (name in words and has_left(path, name)):
                    refs.add(ref)
            if refs:
                anchors += [(note_id, anchor) for anchor in self._notes.anchors_of(note_id) if anchor.ref in refs]
        return anchors

    def _is_in_view(self, state: AnchorState, read: Read) -> bool:
        if read.first_line <= 1 and read.last_line is None:
            return True  # This spares parsing the file.
        lines = self._notes.view.lines_of(state)
        return lines is None or (lines[1] >= read.first_line and lines[0] <= (read.last_line or lines[0]))

    def _found(self, note_id: str, verdict: Verdict, is_out_of_view: bool = False) -> _NoteOnFile:
        state = verdict.state
        place = state.symbol or state.path or (verdict.stamp.id if verdict.stamp else state.ref)
        note = self._notes.shown(note_id, place, state.status)
        return _NoteOnFile(is_out_of_view, not (verdict.stamp and verdict.stamp.is_symbol), -note.importance, note)

    def _log_touched(self, note_id: str, anchor: Anchor, hash_before: str | None) -> None:
        self._session.log("touched", [str(self._notes.checkout.root), note_id, anchor.ref, hash_before])


def _rough_text(root: Path, path: str) -> str | None:
    """Good enough to look for a name in, and needs no import."""
    data = read_bytes(root, path)
    return None if data is None else decode_unicode(data, "replace")
