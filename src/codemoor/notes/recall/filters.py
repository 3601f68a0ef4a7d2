"""Which notes a call's filters let through."""

import re
from collections.abc import Callable
from datetime import UTC, datetime, timedelta

from codemoor.core import inputs
from codemoor.core.dates import parse_time
from codemoor.core.errors import InputError
from codemoor.core.inputs import Strings
from codemoor.notes.model import MEMORY_TYPES, TYPE_ALIASES, Note
from codemoor.notes.status import Bindings
from codemoor.repo.checkout import Checkout, is_on_disk
from codemoor.repo.paths import glob_matcher, project_path

Filter = Callable[[Note], bool]

# ISO 8601 also writes a time without a colon: 20260131T0930, or 2026-01-31 09.
_CLOCK = re.compile(r":|\d[Tt]\d|-\d\d \d")
_EARLIEST, _LATEST = datetime.min.replace(tzinfo=UTC), datetime.max.replace(tzinfo=UTC)


def note_filter(memory_types: Strings, tags: Strings) -> Filter:
    """A note passes when it has one of the types and one of the tags; an empty list asks for nothing."""
    types = {
        inputs.choice("memory_types", one, MEMORY_TYPES, TYPE_ALIASES)
        for one in inputs.texts("memory_types", memory_types)
    }
    wanted = {tag.casefold() for tag in inputs.texts("tags", tags)}
    return lambda note: (
        (not types or note.memory_type in types) and (not wanted or any(tag.casefold() in wanted for tag in note.tags))
    )


def file_filter(related_files: Strings, checkout: Checkout, bindings: Bindings) -> Filter:
    """A note passes when it is about one of the files, folders or globs: where its code is now, or where it was."""
    wanted = [
        project_path(checkout, given.partition("::")[0]) for given in inputs.texts("related_files", related_files)
    ]
    globs = [glob_matcher(pattern) for pattern in wanted]
    # A path that is not there may be the end of one, as `utils.py` is of `src/utils.py`.
    endings = tuple(f"/{pattern}" for pattern in wanted if pattern and not is_on_disk(checkout, pattern))

    def passes(note: Note) -> bool:
        stamped = (stamp.path for anchor in note.anchors for stamp in anchor.stamps)
        paths = {*note.related_files, *stamped, *(binding.path for binding in bindings.of_note(note.id))}
        return any(path.endswith(endings) for path in paths) or any(
            not pattern or f"{path}/".startswith(f"{pattern}/") or pattern.startswith(f"{path}/") or matches(path)
            for path in paths
            for pattern, matches in zip(wanted, globs, strict=True)
        )

    return passes if wanted else lambda note: True


def origin_filter(created_after: str | None, created_before: str | None, author: str | None) -> Filter:
    """Both bounds are inclusive, and a day without a time is all of that day. A part of the author's name will do."""
    start = _moment("created_after", created_after) if created_after else _EARLIEST
    end = _moment("created_before", created_before) if created_before else _LATEST
    if created_before and not _CLOCK.search(created_before) and end.date() < _LATEST.date():
        end += timedelta(days=1, microseconds=-1)
    if start > end:
        raise InputError("created_after is later than created_before, so nothing could match. Swap them.")
    name = inputs.text("author", author or "").casefold()
    return lambda note: start <= note.created_at <= end and name in note.author.casefold()


def _moment(argument: str, written: str) -> datetime:
    try:
        return parse_time(inputs.text(argument, written))
    except ValueError as error:
        raise InputError(f"{argument}: {error}.") from error
