"""Which calls answer before the index is whole, how they say so, and the thread that then finishes the work."""

from __future__ import annotations

import logging
import math
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any, TypeVar, cast

from codemoor.api.render.reply import PARTIAL
from codemoor.code.index import CodeIndex
from codemoor.code.requests import GraphRequest, GrepRequest, SearchRequest, SignaturesRequest, StatusRequest
from codemoor.core import limits
from codemoor.core.deadline import Deadline, Interruptible
from codemoor.core.errors import CodemoorError, InputError, NotIndexedError
from codemoor.drift.requests import DriftRequest
from codemoor.notes.context import Context
from codemoor.notes.requests import (
    EditRequest,
    ForgetRequest,
    MemorizeRequest,
    RememberRequest,
    ShareRequest,
    ShowRequest,
    VerifyRequest,
)
from codemoor.review.requests import ReviewRequest

_Result = TypeVar("_Result")

_VARIABLE = "CODEMOOR_INDEX_SECONDS"
REPEATED = (GraphRequest, DriftRequest, ReviewRequest)
"""These need more than the index, and only read. A server finishes their work by answering them again, to nobody."""
_ALWAYS_IN_SERVER = (SearchRequest, *REPEATED)
_UNTIL_INDEXED = (
    *_ALWAYS_IN_SERVER,
    *(GrepRequest, SignaturesRequest, StatusRequest, MemorizeRequest, RememberRequest, ShowRequest, VerifyRequest),
)
_CHANGING = (EditRequest, ForgetRequest, ShareRequest)
_UNHURRIED_SECONDS = 86_400
"""A change to a note goes without nothing. Having a deadline at all lets it parse just the files that it needs."""
_PAUSE_SECONDS = 0.2

_log = logging.getLogger(__name__)


def deadline_of(request: object, context: Context) -> Deadline:
    """Once a project has been indexed, a call runs to its end, unless a server will finish the work for it."""
    is_confirming = isinstance(request, VerifyRequest) and request.confirm
    if is_confirming or isinstance(request, _CHANGING):
        return Deadline(_UNHURRIED_SECONDS)
    if not isinstance(request, _UNTIL_INDEXED):
        return Deadline()
    return Deadline(
        call_seconds(),
        is_continued=context.serving,
        is_lasting=context.serving and isinstance(request, _ALWAYS_IN_SERVER),
        is_saving=isinstance(request, MemorizeRequest),
    )


def call_seconds() -> float:
    written = os.environ.get(_VARIABLE, "").strip() or str(limits.INDEX_SECONDS)
    with suppress(ValueError):
        if 0 <= float(written) <= math.inf:
            return float(written)
    raise InputError(f"{_VARIABLE} must be a number of seconds, or inf to wait for the whole index, not {written!r}.")


def with_gap(result: _Result, index: CodeIndex) -> _Result:
    """The result, saying how much the call went without. A save has its own words, since it must not be repeated."""
    deadline = index.deadline
    if deadline.is_saving or not deadline.unindexed:
        return result
    notice = (
        f"{PARTIAL} {deadline.unindexed:,} of {len(index.listing.files):,} files are not indexed yet, "
        f"so what is not found here may still exist. {deadline.advice}"
    )
    fields = vars(result)
    changes = {"warnings": [notice, *fields.get("warnings", ())], "unindexed": deadline.unindexed}
    if fields.get("coverage") == "full":
        changes["coverage"] = "partial"
    return cast(_Result, replace(cast(Any, result), **{name: changes[name] for name in changes.keys() & fields.keys()}))


@contextmanager
def aside(context: Context) -> Iterator[None]:
    """Keeps the warnings of work that the agent did not ask for out of its next reply."""
    waiting = context.notices.take()
    try:
        yield
    finally:
        context.notices.take()
        for warning in waiting:
            context.notices.warn(warning)


class BackgroundIndexer:
    """Finishes what calls left undone. It holds the project's lock, and gives that up as soon as another wants it.

    Its priority is not lowered: on a busy machine, a call would then wait long for the batch that is being parsed.
    """

    def __init__(self, context: Context, when_done: Callable[[], None]) -> None:
        self._context = context
        self._when_done = when_done
        self._calls: dict[type, Callable[[], object]] = {}
        self._wanted = threading.Event()
        self._closed = threading.Event()
        threading.Thread(target=self._run, daemon=True).start()

    def wake(self) -> None:
        if self._context.index.is_unfinished or self._calls:
            self._wanted.set()

    def repeat(self, request: object, call: Callable[[], object]) -> None:
        """Call it under the project's lock. Of each kind of request, the latest counts."""
        self._calls[type(request)] = call

    def close(self) -> None:
        self._closed.set()
        self._wanted.set()

    def _run(self) -> None:
        # The pause lets the reply go out, and lets whoever interrupted the work take the lock.
        while self._wanted.wait() and not self._closed.wait(_PAUSE_SECONDS):
            self._wanted.clear()
            with self._context.guard, aside(self._context):
                if self._closed.is_set():
                    return
                is_done = self._work()
            if is_done:
                self._when_done()
            else:
                self._wanted.set()

    def _work(self) -> bool:
        """False when it was interrupted."""
        index, deadline = self._context.index, Interruptible(self._context.guard.is_wanted)
        try:
            with index.call(deadline):
                index.refresh()
                index.complete()
                for kind, call in list(self._calls.items()):
                    call()
                    self._context.finish_call()
                    if deadline.misses:
                        return False
                    del self._calls[kind]
        except NotIndexedError:
            return False
        except Exception as error:
            # The next call meets the same fault, and reports it.
            _log.log(logging.DEBUG if isinstance(error, CodemoorError) else logging.ERROR, "Indexing failed: %r", error)
            self._calls.clear()
        return True
