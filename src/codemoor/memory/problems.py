"""Names the files in a store that need a look: unreadable ones, and those that share an id."""

from collections.abc import Collection, Iterable, Iterator

from codemoor import limits
from codemoor.config import Config
from codemoor.memory.copy_names import FOLD_ADVICE, are_copies, are_identical
from codemoor.memory.folder import Entry, NoteFolder
from codemoor.memory.note_files import skipped_warning
from codemoor.notices import Notices

Duplicate = tuple[Entry, Entry | None, Collection[Entry]]
"""Of the files that have one id: the one that is shown, the newest private one, and all of them."""

_NAMED = 10


def report_problems(
    folders: Collection[NoteFolder], duplicates: Iterable[Duplicate], config: Config, notices: Notices
) -> None:
    warnings = [skipped_warning(*problem) for folder in folders for problem in folder.problems.items()]
    warnings += [
        f"Skipped {folder.path}: it holds over {limits.SHARED_FILES:,} notes. Remove some."
        for folder in folders
        if folder.is_overfull
    ]
    warnings += [warning for duplicate in duplicates for warning in _copy_warnings(*duplicate)]
    for warning in warnings[:_NAMED]:
        notices.warn(warning)
    if len(warnings) > _NAMED:
        repository = " or the repository" if any(folder.is_shared for folder in folders) else ""
        notices.warn(f"{len(warnings) - _NAMED} more files in {config.memories_dir}{repository} need a look.")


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
