"""Merges the conflict copies that a synced drive made of a file, and warns of files that need a look."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import partial, reduce
from pathlib import Path
from typing import NamedTuple

from codemoor.core import limits
from codemoor.core.config import Config
from codemoor.core.errors import Notices, StorageError
from codemoor.core.storage import delete_durably, locked, write_durably
from codemoor.core.text import counted
from codemoor.notes.backup.export import take_safety_export
from codemoor.notes.model import Note
from codemoor.notes.store.copy_names import FOLD_ADVICE, are_copies, are_identical
from codemoor.notes.store.folder import Entry, NoteFolder
from codemoor.notes.store.format import read_note, read_text, skipped_warning
from codemoor.notes.store.headers import Unreadable
from codemoor.notes.store.merge import NoteText, conflict_warning, merge_notes
from codemoor.notes.store.workspaces import WORKSPACE_FILE, merge_workspaces, workspace_copies

_Duplicate = tuple[Entry, Entry | None, Collection[Entry]]
"""Of the files that have one id: the one that is shown, the newest private one, and all of them."""

_MOST_WARNINGS = 10


class _Fold(NamedTuple):
    """A planned merge: `text` is written to `kept`, and the rest of `files` are deleted."""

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


def report_problems(
    folders: Collection[NoteFolder], duplicates: Iterable[_Duplicate], config: Config, notices: Notices
) -> None:
    warnings = [skipped_warning(*problem) for folder in folders for problem in folder.problems.items()]
    warnings += [
        f"Skipped {folder.path}: it holds over {limits.SHARED_FILES:,} notes. Remove some."
        for folder in folders
        if folder.is_overfull
    ]
    warnings += [warning for duplicate in duplicates for warning in _copy_warnings(*duplicate)]
    for warning in warnings[:_MOST_WARNINGS]:
        notices.warn(warning)
    if len(warnings) > _MOST_WARNINGS:
        repository = " or the repository" if any(folder.is_shared for folder in folders) else ""
        notices.warn(f"{len(warnings) - _MOST_WARNINGS} more files in {config.memories_dir}{repository} need a look.")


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


def _note_fold(files: list[Path]) -> _Fold:
    merged = merged_copies(files)
    return _Fold(files[0], files, merged.text, conflict_warning(merged.note))


def _workspace_fold(folder: Path, copies: list[Path]) -> _Fold:
    original = folder / WORKSPACE_FILE
    files = [original, *copies] if original.exists() else copies
    return _Fold(original, files, reduce(merge_workspaces, map(read_text, files)))


def _copy_warnings(shown: Entry, own: Entry | None, copies: Collection[Entry]) -> Iterator[str]:
    stored = {one.file: one.note for one in copies}
    for one in sorted(copies, key=lambda one: (one.is_shared, one.file)):
        if one.is_shared:
            if one.file != shown.file:
                yield skipped_warning(one.file, "another note has its id")
        elif own and not are_identical(one.note, stored[own.file]):
            if are_copies(one.file, one.note, own.file, stored[own.file]):
                yield f"{one.file} is a conflict copy of {own.file}. The note shows as they merge. {FOLD_ADVICE}"
            else:
                yield f"{one.file} has the same id as {own.file}, which is shown. Merge them, or change one id."
