"""Which notes a call's filters let through."""

import re
from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta

from codemoor.core.dates import parse_time
from codemoor.core.errors import InputError
from codemoor.notes.bindings import Bindings
from codemoor.notes.context import Context
from codemoor.notes.model import Note
from codemoor.notes.requests import RememberRequest
from codemoor.notes.store.captures import is_message
from codemoor.repo.checkout import Checkout, is_on_disk
from codemoor.repo.paths import glob_matcher, project_path

Filter = Callable[[Note], bool]

_FILTERS = ("memory_types", "tags", "related_files", "author", "created_after", "created_before")
# ISO 8601 also writes a time without a colon: 20260131T0930, or 2026-01-31 09. People write 9am, or 9h30.
_CLOCK = re.compile(r":|\dt\d|-\d\d \d|\d ?[ap]m\b|\dh", re.IGNORECASE)
_EARLIEST, _LATEST = datetime.min.replace(tzinfo=UTC), datetime.max.replace(tzinfo=UTC)


def request_filter(request: RememberRequest, context: Context) -> Filter:
    """All the request's filters in one. A part of the author's name will do."""
    of_kind = note_filter(request.memory_types, request.tags)
    start, end = period(request)
    author = (request.author or "").casefold()
    about_files = _file_filter(wanted_paths(request, context.checkout), context)
    return lambda note: (
        (request.sources != "messages" or is_message(note))
        and of_kind(note)
        and start <= note.created_at <= end
        and author in note.author.casefold()
        and about_files(note)
    )


def given_filters(request: RememberRequest) -> list[str]:
    return [name for name in _FILTERS if getattr(request, name)]


def note_filter(memory_types: Sequence[str], tags: Sequence[str]) -> Filter:
    """A note passes when it has one of the types and one of the tags. An empty list lets every note through."""
    wanted = {tag.casefold() for tag in tags}
    return lambda note: (
        (not memory_types or note.memory_type in memory_types)
        and (not wanted or any(tag.casefold() in wanted for tag in note.tags))
    )


def period(request: RememberRequest) -> tuple[datetime, datetime]:
    """When a note must have been created. Both bounds are inclusive, and a day without a time is all of that day."""
    after, before = request.created_after, request.created_before
    start = _moment("created_after", after) if after else _EARLIEST
    end = _moment("created_before", before) if before else _LATEST
    if before and not _CLOCK.search(before) and end.date() < _LATEST.date():
        end += timedelta(days=1, microseconds=-1)
    if start > end:
        raise InputError("created_after is later than created_before, so nothing could match. Swap them.")
    return start, end


def wanted_paths(request: RememberRequest, checkout: Checkout) -> list[str]:
    """The files, folders and globs of `related_files`, relative to the project. A symbol stands for its file."""
    return [project_path(checkout, given.partition("::")[0]) for given in request.related_files]


def _file_filter(wanted: list[str], context: Context) -> Filter:
    """A note passes when it is about one of the paths: where its code is now, or where it was."""
    if not wanted:
        return lambda note: True
    bindings = context.service(Bindings)
    globs = [glob_matcher(pattern) for pattern in wanted]
    # A path that is not there may be the end of one, as `utils.py` is of `src/utils.py`.
    endings = tuple(f"/{pattern}" for pattern in wanted if pattern and not is_on_disk(context.checkout, pattern))

    def is_wanted(path: str) -> bool:
        return path.endswith(endings) or any(
            not pattern or f"{path}/".startswith(f"{pattern}/") or pattern.startswith(f"{path}/") or matches(path)
            for pattern, matches in zip(wanted, globs, strict=True)
        )

    def passes(note: Note) -> bool:
        stamped = (stamp.path for anchor in (*note.anchors, *note.evidence) for stamp in anchor.stamps)
        bound = (binding.path for binding in bindings.of_note(note.id))
        return any(map(is_wanted, {*note.related_files, *stamped, *bound}))

    return passes


def _moment(argument: str, written: str) -> datetime:
    try:
        return parse_time(written)
    except ValueError as error:
        raise InputError(f"{argument}: {error}.") from error
