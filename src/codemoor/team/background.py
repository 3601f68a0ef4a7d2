"""Keeps a running server's workspace in step with its team.

Every server loads this module. Without a team there is no thread, and the sync's own modules are never imported.
"""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from codemoor.core.errors import CodemoorError, Notices
from codemoor.core.freshness import MISSING, signature
from codemoor.core.storage import try_lock
from codemoor.core.threads import lower_thread_priority
from codemoor.notes.context import Context
from codemoor.team.records import TeamUnreachable

if TYPE_CHECKING:
    from codemoor.team.state import Membership
    from codemoor.team.working_copy import WorkingCopy

_INTERVAL_SECONDS = 30.0
_LONGEST_PAUSE_SECONDS = 600.0
_SHORT_PAUSE_SECONDS = 1.0
"""Gathers a burst of saves into one sync."""


class _Interrupted(Exception):
    """Stops the embedding, because a note waits to be synced or the server is closing."""


class BackgroundSync:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._memberships = str(context.config.state_dir / "team")
        self._wanted = threading.Event()
        self._closed = threading.Event()
        self._starting = threading.Lock()
        self._embedding = threading.Lock()
        self._thread: threading.Thread | None = None
        self._state: object = None
        self._warned: set[str] = set()
        self.wake()

    def wake(self) -> None:
        """Called after each reply. Without a team it only checks that a folder is missing."""
        memberships = signature(self._memberships)
        if memberships == MISSING:
            return
        state = (memberships, self._context.has_store and self._context.store.generation)
        with self._starting:
            if (state != self._state or memberships is None) and not self._closed.is_set():
                self._state = state
                self._wanted.set()
                if self._thread is None:
                    self._thread = threading.Thread(target=self._run, name="team sync", daemon=True)
                    self._thread.start()

    def close(self) -> None:
        """It does not wait for the network, since a sync can stop anywhere."""
        self._closed.set()
        self._wanted.set()
        if thread := self._thread:
            thread.join(_SHORT_PAUSE_SECONDS)
        # The interpreter must not shut down under a thread that is inside the model's runtime.
        with self._embedding:
            return

    def _run(self) -> None:
        from codemoor.team.working_copy import WorkingCopy

        lower_thread_priority()
        copy, pause = WorkingCopy(self._context.checkout, self._context.config, Notices()), _INTERVAL_SECONDS
        while not self._closed.is_set():
            self._wanted.clear()
            try:
                if membership := copy.membership():
                    pause = _INTERVAL_SECONDS if self._sync(membership, copy) else _SHORT_PAUSE_SECONDS
                elif self._end_if_idle():
                    return
            except (CodemoorError, OSError) as error:
                pause = min(2 * max(pause, _INTERVAL_SECONDS), _LONGEST_PAUSE_SECONDS)
                if not isinstance(error, TeamUnreachable):  # Working offline is no fault. `team status` shows it.
                    copy.notices.warn(str(error))
            self._warn(copy.notices.take())
            self._wanted.wait(pause)
            self._closed.wait(_SHORT_PAUSE_SECONDS)

    def _end_if_idle(self) -> bool:
        """True when the thread may end, since nothing has woken it meanwhile."""
        with self._starting:
            if not self._wanted.is_set():
                self._thread = None
            return self._thread is None

    def _sync(self, membership: Membership, copy: WorkingCopy) -> bool:
        """False when another process is syncing."""
        from codemoor.team.exchange import send_vectors
        from codemoor.team.sync import Sync

        with try_lock(membership.lock, 0) as held:
            if not held:
                return False
            workspace = Sync(membership, copy, self._closed).run(membership.database, thorough=False)
        if self._context.embedder.state == "ready" and not self._wanted.is_set():
            with try_lock(membership.lock.with_suffix(".vectors"), 0) as held, suppress(_Interrupted):
                if held:
                    send_vectors(self._context, membership.database, workspace, self._embedding_step)
        return True

    @contextmanager
    def _embedding_step(self) -> Iterator[None]:
        """Surrounds each small batch of embedding, so that a sync or `close` waits for one batch at most."""
        with self._embedding:
            if self._wanted.is_set() or self._closed.is_set():
                raise _Interrupted
            yield

    def _warn(self, warnings: list[str]) -> None:
        """Adds the warnings to the next reply. One that persists is given only once."""
        new, self._warned = [warning for warning in warnings if warning not in self._warned], set(warnings)
        if new:
            with self._context.guard:
                for warning in new:
                    self._context.notices.warn(warning)
