"""Serves MCP on standard input and output: one JSON-RPC message a line."""

import itertools
import json
import logging
import os
import threading
from collections.abc import Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from queue import Empty, SimpleQueue
from typing import Any, BinaryIO

from codemoor.core import limits
from codemoor.core.errors import progress_to
from codemoor.mcp import protocol
from codemoor.mcp.progress import INTERVAL_SECONDS, CallProgress
from codemoor.mcp.protocol import Json, ProtocolError, member
from codemoor.mcp.server import ToolHost

_CALLS_AT_ONCE = 40

_log = logging.getLogger(__name__)


def serve_stdio(host: ToolHost) -> None:
    """Returns when the client closes our input."""
    # The protocol gets descriptors of its own, so that git cannot eat a request, nor native code print into a reply.
    nothing = os.open(os.devnull, os.O_RDWR)
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(nothing, 0)
    os.dup2(2, 1)
    connection = _Connection(host, replies)
    for line in filter(bytes.strip, requests):
        try:
            message = json.loads(line.decode("utf-8-sig", errors="replace"))
        except (ValueError, RecursionError) as error:
            _log.warning("Ignored a line that cannot be read as JSON: %s", error)
        else:
            connection.receive(message)


class _Connection:
    """Each call runs on a thread, so that the client's other messages are read meanwhile."""

    def __init__(self, host: ToolHost, replies: BinaryIO) -> None:
        self._host = host
        self._replies = replies
        self._writing = threading.Lock()
        self._calls = ThreadPoolExecutor(_CALLS_AT_ONCE)
        self._has_roots = False
        self._awaited: set[int | str] = set()
        """The client's requests that are neither answered nor cancelled."""
        self._questions: dict[int | str, SimpleQueue[object]] = {}
        """Our own requests, each with the queue for its result."""
        self._question_ids = itertools.count(1)

    def receive(self, message: Any) -> None:
        match message:
            case {"method": "notifications/cancelled", "params": {"requestId": int() | str() as request_id}}:
                self._awaited.discard(request_id)
            case {"method": str(method), "id": int() | str() as request_id}:
                self._start(request_id, method, member(message, "params"))
            case {"method": str(method)} if "id" not in message or method.startswith("notifications/"):
                pass
            case {"method": _, "id": request_id}:
                error = ProtocolError(protocol.INVALID_REQUEST, "A request needs an id, and a method as text.")
                self._send({"id": request_id, **_failure(error)})
            case {"id": int() | str() as question_id} if question := self._questions.get(question_id):
                question.put(message.get("result"))

    def _start(self, request_id: int | str, method: str, params: Json) -> None:
        self._awaited.add(request_id)
        if method == "initialize":
            self._has_roots = protocol.declares_roots(member(params, "capabilities"))
        if method == "tools/call":
            self._calls.submit(self._answer, request_id, method, params)
        else:
            self._answer(request_id, method, params)

    def _answer(self, request_id: int | str, method: str, params: Json) -> None:
        """A call that is cancelled before it begins is not carried out. One that has begun ends, and gets no reply."""
        if request_id not in self._awaited:
            return
        try:
            with self._reporting(request_id, protocol.progress_token(params)):
                result = protocol.answer(self._host, method, params, lambda: self._ask_roots(request_id))
            reply: Json = {"result": result}
        except CancelledError:
            return
        except ProtocolError as error:
            reply = _failure(error)
        except Exception:
            _log.exception("%s failed", method)
            reply = _failure(ProtocolError(protocol.INTERNAL_ERROR, "Codemoor failed. Its log has the details."))
        if request_id in self._awaited:
            self._awaited.discard(request_id)
            self._send({"id": request_id, **reply})
        self._host.replied(method)

    @contextmanager
    def _reporting(self, request_id: int | str, token: int | str | None) -> Iterator[None]:
        """No notification follows the reply, or a cancellation."""
        if token is None:
            yield
            return
        progress, done = CallProgress(), threading.Event()

        def report() -> None:
            while not done.wait(INTERVAL_SECONDS) and request_id in self._awaited:
                self._send({"method": "notifications/progress", "params": {"progressToken": token, **progress.tick()}})

        reporter = threading.Thread(target=report, daemon=True)
        reporter.start()
        try:
            with progress_to(progress):
                yield
        finally:
            done.set()
            reporter.join()

    def _ask_roots(self, request_id: int | str) -> object:
        if not self._has_roots:
            return None
        question_id, result = next(self._question_ids), None
        self._questions[question_id] = SimpleQueue()
        self._send({"id": question_id, "method": "roots/list"})
        with suppress(Empty):
            result = self._questions[question_id].get(timeout=limits.ROOTS_SECONDS)
        del self._questions[question_id]
        if request_id not in self._awaited:
            raise CancelledError
        return result

    def _send(self, message: Json) -> None:
        line = json.dumps({"jsonrpc": "2.0", **message}, separators=(",", ":"))
        with self._writing:
            self._replies.write(f"{line}\n".encode())
            self._replies.flush()


def _failure(error: ProtocolError) -> Json:
    return {"error": {key: value for key, value in vars(error).items() if value is not None}}
