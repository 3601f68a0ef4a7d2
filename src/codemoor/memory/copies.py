"""Folds the conflict copies that a synced drive made of a file into one."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import partial, reduce
from pathlib import Path
from typing import NamedTuple

from codemoor.config import Config
from codemoor.errors import StorageError
from codemoor.memory.backup.safety import take_safety_export
from codemoor.memory.copy_names import FOLD_ADVICE, are_copies
from codemoor.memory.edit_conflicts import conflict_warning
from codemoor.memory.headers import Unreadable
from codemoor.memory.merging import NoteText, merge_notes
from codemoor.memory.note_files import read_note, read_text
from codemoor.memory.records import Note
from codemoor.memory.workspaces import WORKSPACE_FILE, merge_workspaces, workspace_copies
from codemoor.notices import Notices
from codemoor.storage.files import delete_durably, write_durably
from codemoor.storage.locks import locked
from codemoor.text import counted


class _Fold(NamedTuple):
    kept: Path
    files: list[Path]
    text: str
    warning: str = ""


def fold_copies(
    notes: Iterable[Mapping[str, Note]], workspaces: Iterable[Path], config: Config, notices: Notices
) -> None:
    """Each of `notes` has the files of one id. What cannot be folded stays as it is, with a warning."""
    planners: list[Callable[[], _Fold]] = [partial(_note_fold, files) for one in notes for files in copy_sets(one)]
    planners += [
        partial(_workspace_fold, folder, files) for folder in workspaces if (files := workspace_copies(folder))
    ]
    if not planners:
        return
    try:
        with locked(config.notes_lock), locked(config.workspaces_lock):
            folds = []
            for planner in planners:
                with suppress(Unreadable):  # Another process has folded them, or the next reply names the file.
                    folds.append(planner())
            if folds:
                _carry_out(folds, config, notices)
    except StorageError as error:
        notices.warn(f"Conflict copies were left as they are. {error}")


def _carry_out(folds: list[_Fold], config: Config, notices: Notices) -> None:
    safety = take_safety_export("fold", config, notices, only=[file for fold in folds for file in fold.files])
    for fold in folds:
        write_durably(fold.kept, fold.text)
        for file in set(fold.files) - {fold.kept}:
            delete_durably(file)
        if fold.warning:
            notices.warn(fold.warning)
    notices.retract(FOLD_ADVICE)
    names = ", ".join(fold.kept.name for fold in folds[:5]) + (", …" if len(folds) > 5 else "")
    notices.warn(f"Folded the conflict copies of {counted(len(folds), 'file')} ({names}). {safety}")


def copy_sets(notes: Mapping[str, Note]) -> list[list[Path]]:
    """Of the files of one id, those that are copies of each other. The shortest name, the original's, comes first."""
    sets: list[list[str]] = []
    for file in sorted(notes, key=lambda file: (len(file), file)):
        if same := next((one for one in sets if are_copies(one[0], notes[one[0]], file, notes[file])), None):
            same.append(file)
        else:
            sets.append([file])
    return [list(map(Path, one)) for one in sets if len(one) > 1]


def merged_copies(files: list[Path]) -> NoteText:
    """Raises Unreadable."""
    return reduce(merge_notes, (NoteText(*read_note(file)) for file in files))


def _note_fold(files: list[Path]) -> _Fold:
    merged = merged_copies(files)
    return _Fold(files[0], files, merged.text, conflict_warning(merged.note))


def _workspace_fold(folder: Path, copies: list[Path]) -> _Fold:
    original = folder / WORKSPACE_FILE
    files = [original, *copies] if original.exists() else copies
    return _Fold(original, files, reduce(merge_workspaces, map(read_text, files)))
