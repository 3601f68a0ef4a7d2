"""Keeps a running server's workspace in step with its team. Without a team there is no thread."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from codemoor.errors import CodemoorError
from codemoor.notices import Notices
from codemoor.storage.freshness import MISSING, signature
from codemoor.storage.locks import try_lock
from codemoor.workflows.embedding import lower_thread_priority
from codemoor.workflows.parts import Parts

if TYPE_CHECKING:
    from codemoor.team.memberships import Membership
    from codemoor.team.working_copy import WorkingCopy

_INTERVAL_SECONDS = 30.0
_LONGEST_PAUSE_SECONDS = 600.0
_SHORT_PAUSE_SECONDS = 1.0
"""Gathers a burst of saves into one sync."""


class _Interrupted(Exception):
    """Notes and closing go before vectors."""


class BackgroundSync:
    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        self._memberships = str(parts.config.state_dir / "team")
        self._wanted = threading.Event()
        self._closed = threading.Event()
        self._starting = threading.Lock()
        self._embedding = threading.Lock()
        self._thread: threading.Thread | None = None
        self._state: object = None
        self._told: set[str] = set()
        self.wake()

    def wake(self) -> None:
        """Called after each reply. It costs a solo user one look for a folder."""
        if (memberships := signature(self._memberships)) == MISSING:
            return
        state = (memberships, "store" in vars(self._parts) and self._parts.store.generation)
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
        from codemoor.team.records import TeamUnreachable
        from codemoor.team.working_copy import WorkingCopy

        lower_thread_priority()
        copy, pause = WorkingCopy(self._parts.checkout, self._parts.config, Notices()), _INTERVAL_SECONDS
        while not self._closed.is_set():
            self._wanted.clear()
            try:
                if membership := copy.membership():
                    pause = _INTERVAL_SECONDS if self._sync(membership, copy) else _SHORT_PAUSE_SECONDS
                elif self._retire():
                    return
            except (CodemoorError, OSError) as error:
                pause = min(2 * max(pause, _INTERVAL_SECONDS), _LONGEST_PAUSE_SECONDS)
                if not isinstance(error, TeamUnreachable):  # Working offline is no fault. `team status` shows it.
                    copy.notices.warn(str(error))
            self._tell(copy.notices.take())
            self._wanted.wait(pause)
            self._closed.wait(_SHORT_PAUSE_SECONDS)

    def _retire(self) -> bool:
        with self._starting:
            if not self._wanted.is_set():
                self._thread = None
            return self._thread is None

    def _sync(self, membership: "Membership", copy: "WorkingCopy") -> bool:
        """False when another process is syncing."""
        from codemoor.team.syncing import Sync

        with try_lock(membership.lock, 0) as held:
            if not held:
                return False
            workspace = Sync(membership, copy, self._closed).run(membership.database, thorough=False)
        if self._parts.embedder.state == "ready" and not self._wanted.is_set():
            from codemoor.workflows.team_vectors import send_vectors

            with try_lock(membership.lock.with_suffix(".vectors"), 0) as held, suppress(_Interrupted):
                if held:
                    send_vectors(self._parts, membership.database, workspace, self._turn)
        return True

    @contextmanager
    def _turn(self) -> Iterator[None]:
        with self._embedding:
            if self._wanted.is_set() or self._closed.is_set():
                raise _Interrupted
            yield

    def _tell(self, warnings: list[str]) -> None:
        """With the next reply, and once while it lasts."""
        new, self._told = [warning for warning in warnings if warning not in self._told], set(warnings)
        if new:
            with self._parts.guard:
                for warning in new:
                    self._parts.notices.warn(warning)
