"""Posts JSON to a service that the user configured. Every way in which that can fail is a `ModelError`."""

import json
import os
import threading
import urllib.request
from contextlib import suppress
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError
from urllib.parse import urlsplit

from codemoor import limits
from codemoor.deadlines import within
from codemoor.masking import mask
from codemoor.retrieval.models import ModelError
from codemoor.retrieval.transport import opener_for
from codemoor.text import shorten

_NEXT_STEPS = {401: "check the key", 403: "check the key", 404: "check the address and the model's name"}


class ServiceTimeout(ModelError):
    """The service gave no whole answer in time."""


class Service:
    def __init__(self, url: str, key: str | None, closed: threading.Event | None = None) -> None:
        """Setting `closed` ends any wait for an answer."""
        self._url = url
        self._key = key
        self._closed = closed
        self.name = urlsplit(url).netloc
        self._opener = opener_for(url)

    def ask(self, request: dict[str, Any], field: str, count: int, seconds: float) -> list[Any]:
        """That field of each of the reply's `data`, which must have one item for each of `count` inputs, in order."""
        body = self._post_within(json.dumps(request).encode(), seconds)
        with suppress(ValueError, LookupError, TypeError, RecursionError):
            items = json.loads(body)["data"]
            by_index = {item["index"]: item[field] for item in items}
            if len(items) == count:
                return [by_index[index] for index in range(count)]
        raise self.malformed()

    def malformed(self) -> ModelError:
        return ModelError(f"{self.name} gave a malformed reply; check the address")

    def _post_within(self, body: bytes, seconds: float) -> bytes:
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
                raise ModelError(f"{self.name} answered {refusal.code}{self._explanation(refusal)}") from None
        except (OSError, HTTPException, ValueError) as error:
            cause = self._quotable(str(getattr(error, "reason", error)))
            raise ModelError(
                f"{self.name} could not be reached ({cause}); check the address and that it is running"
            ) from None

    def _explanation(self, refusal: HTTPError) -> str:
        if refusal.code < 400:
            return ", a redirect, which is never followed; configure the final address"
        detail = ""
        with suppress(OSError, HTTPException, ValueError, LookupError, TypeError, AttributeError, RecursionError):
            reply = json.loads(refusal.read(limits.SERVICE_REPLY_BYTES))
            said = reply.get("detail") or reply["error"]
            detail = f' "{self._quotable(str(said["message"] if isinstance(said, dict) else said))}"'
        usual = "try again later" if refusal.code == 429 or refusal.code >= 500 else "check the model's name"
        return f"{detail}; {_NEXT_STEPS.get(refusal.code, usual)}"

    def _quotable(self, text: str) -> str:
        return shorten(mask(text.replace(self._key, "[key]") if self._key else text), 80)


def key_from(variable: str) -> str:
    key = os.environ.get(variable, "").strip()
    if not key:
        raise ModelError(f"{variable} is not set; put the key in Codemoor's environment")
    if not (key.isascii() and key.isprintable()):
        raise ModelError(f"{variable} holds characters that no key has; set it again")
    return key


def is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e18
