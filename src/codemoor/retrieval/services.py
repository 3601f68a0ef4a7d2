"""Posts JSON to a service that the user configured. Every way in which that can fail is a `ModelError`."""

import json
import math
import os
import threading
import time
import urllib.request
from contextlib import suppress
from email.utils import mktime_tz, parsedate_tz
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError
from urllib.parse import urlsplit

from codemoor import limits
from codemoor.deadlines import within
from codemoor.masking import mask
from codemoor.retrieval.models import ModelError, RefusalError
from codemoor.retrieval.transport import opener_for
from codemoor.text import counted, shorten

BRIEF_PATIENCE = 2.0
"""How many seconds a reply may be held up by a busy service."""

_NEXT_STEPS = {401: "check the key", 403: "check the key", 404: "check the address and the model's name"}
_PASSING_FAULTS = (408, 429, 500, 502, 503, 504, 529)
_PAUSES = (0.5, 1, 2, 4, 8)
"""The seconds before each retry, for a service that does not say how long to wait."""


class ServiceTimeout(ModelError):
    """The service gave no whole answer in time."""


class Service:
    def __init__(self, url: str, key: str | None, closed: threading.Event | None = None) -> None:
        """Setting `closed` ends any wait for an answer."""
        self._url = url
        self._key = key
        self._closed = closed or threading.Event()
        self.name = urlsplit(url).netloc
        self._opener = opener_for(url)

    def ask(
        self, request: dict[str, Any], field: str, count: int, seconds: float, patience: float = BRIEF_PATIENCE
    ) -> list[Any]:
        """That field of each of the reply's `data`, which must have one item for each of `count` inputs, in order.

        All tries together take `seconds` at most, and the pauses between them `patience`.
        """
        body = self._post_and_retry(json.dumps(request).encode(), seconds, patience)
        with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
            items = json.loads(body)["data"]
            # A service that is built on protocol buffers leaves out an index of 0.
            indexes = [item.get("index") or 0 for item in items]
            # Some number no embedding at all, and keep their order. Scores come sorted, so they need their numbers.
            if field == "embedding" and not any(indexes):
                indexes = list(range(len(items)))
            by_index = {index: item[field] for index, item in zip(indexes, items, strict=True)}
            if len(items) == count:
                return [by_index[index] for index in range(count)]
        raise self.malformed(body)

    def malformed(self, body: bytes = b"") -> ModelError:
        return ModelError(f"{self.name} gave a malformed reply{self._complaint(body)}; check the address")

    def _post_and_retry(self, body: bytes, seconds: float, patience: float) -> bytes:
        deadline = time.monotonic() + seconds
        for usual in _PAUSES:
            try:
                return self._post_within(body, deadline - time.monotonic())
            except RefusalError as refusal:
                pause = usual if refusal.retry_after is None else refusal.retry_after
                has_time = pause <= min(patience, deadline - time.monotonic())
                if refusal.status not in _PASSING_FAULTS or not has_time or self._closed.wait(pause):
                    raise
                patience -= pause
        return self._post_within(body, deadline - time.monotonic())

    def _post_within(self, body: bytes, seconds: float) -> bytes:
        seconds = min(seconds, limits.ENDPOINT_SECONDS)
        try:
            return within(seconds, lambda: self._post(body, seconds + 1), self._closed)
        except TimeoutError:
            raise ServiceTimeout(f"{self.name} did not answer in time; check that it is running") from None

    def _post(self, body: bytes, seconds: float) -> bytes:
        headers = {"Content-Type": "application/json", "User-Agent": "codemoor"}
        if self._key:
            headers["Authorization"] = f"Bearer {self._key}"
        try:
            with self._opener.open(urllib.request.Request(self._url, body, headers), timeout=seconds) as reply:
                return bytes(reply.read(limits.SERVICE_REPLY_BYTES))
        except HTTPError as refusal:
            with refusal:
                raise self._refusal(refusal) from None
        except (OSError, HTTPException, ValueError) as error:
            cause = self._quotable(str(getattr(error, "reason", error)))
            raise ModelError(
                f"{self.name} could not be reached ({cause}); check the address and that it is running"
            ) from None

    def _refusal(self, reply: HTTPError) -> RefusalError:
        answered, body = f"{self.name} answered {reply.code}", b""
        if reply.code < 400:
            message = f"{answered}, a redirect, which is never followed; configure the final address"
            return RefusalError(message, reply.code)
        with suppress(OSError, HTTPException):
            body = reply.read(limits.SERVICE_REPLY_BYTES)
        if reply.code not in _PASSING_FAULTS:
            next_step = _NEXT_STEPS.get(reply.code, "check the model's name")
            return RefusalError(f"{answered}{self._complaint(body)}; {next_step}", reply.code)
        wait = _seconds_until(reply.headers.get("Retry-After", ""))
        when = f"in {counted(math.ceil(wait), 'second')}" if wait else "later"
        return RefusalError(f"{answered}{self._complaint(body)}; try again {when}", reply.code, wait)

    def _complaint(self, body: bytes) -> str:
        """What the service says is wrong, in quotation marks."""
        with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
            reply = json.loads(body)
            reply = reply[0] if isinstance(reply, list) else reply
            said = reply.get("detail") or reply.get("error") or reply["message"]
            return f' "{self._quotable(str(said["message"] if isinstance(said, dict) else said))}"'
        return ""

    def _quotable(self, text: str) -> str:
        return shorten(mask(text.replace(self._key, "[key]") if self._key else text), 80)


def _seconds_until(retry_after: str) -> float | None:
    """The header holds seconds or a date."""
    with suppress(ValueError, OverflowError):
        date = parsedate_tz(retry_after)
        seconds = mktime_tz(date) - time.time() if date else float(retry_after)
        if math.isfinite(seconds):
            return max(seconds, 0)
    return None


def key_from(variable: str) -> str:
    key = os.environ.get(variable, "").strip()
    if not key:
        raise ModelError(f"{variable} is not set; put the key in Codemoor's environment")
    if not (key.isascii() and key.isprintable()):
        raise ModelError(f"{variable} holds characters that no key has; set it again")
    return key


def is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e18
