"""The services that a user may configure: an embedding endpoint, and Voyage's reranker."""

import json
import math
import os
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any
from urllib.parse import urlsplit

import numpy as np

from codemoor.core import limits
from codemoor.core.config import EmbeddingSettings, VoyageSettings
from codemoor.core.http import HttpReply, ReplyTooLarge, RequestFailed, send
from codemoor.core.masking import mask
from codemoor.core.text import counted, shorten
from codemoor.core.threads import Pending
from codemoor.retrieval.keywords import Scores, Vectors
from codemoor.retrieval.models import BacklogError, ModelError, RefusalError, checksum

_SHORT_PATIENCE = 2.0
"""How many seconds a reply may be held up by a busy service."""

_NEXT_STEPS = {401: "check the key", 403: "check the key", 404: "check the address and the model's name"}
_TEMPORARY_STATUSES = (408, 429, 500, 502, 503, 504, 529)
_PAUSES = (0.5, 1, 2, 4, 8)
"""The seconds before each retry, for a service that does not say how long to wait."""

_BATCH = 32
_CHARACTERS_PER_TOKEN = 5
_LONG_PATIENCE = 90.0
"""The seconds that work without a deadline waits for a busy service. Most rate limits are by the minute."""
_MAY_MEAN_TOO_MANY = (400, 413, 422)

_VOYAGE_URL = "https://api.voyageai.com/v1"
_ATLAS_URL = "https://ai.mongodb.com/v1"


class EndpointEncoder:
    is_remote = True

    def __init__(
        self, settings: EmbeddingSettings, seconds_left: Callable[[], float], closed: threading.Event, is_patient: bool
    ) -> None:
        url = f"{settings.url.removesuffix('/embeddings')}/embeddings"
        self._settings = settings
        self._seconds_left = seconds_left
        self._batch = _BATCH
        self._service = _Service(url, _key_from(settings.key_variable) if settings.key_variable else None, closed)
        probe = self._ask(["width"], math.inf if is_patient else limits.ENDPOINT_SECONDS)[0]
        if not probe.any():
            raise ModelError(f"{self._service.name} gave a vector of zeros; check that the model is one for embeddings")
        self.width = len(probe)
        # Another model may be served under the same name. The places of the probe's extremes show that, and are not
        # moved by rounding noise.
        traits = f"{self.width}:{probe.argmax()}:{probe.argmin()}"
        self.identity = f"{settings.model}@{checksum(url, traits, settings.passage_prefix)}"

    def encode(self, texts: Sequence[str], most_tokens: int, parallel: bool = True) -> Vectors:
        vectors = np.zeros((len(texts), self.width), np.float32)
        start = 0
        while batch := texts[start : start + self._batch]:
            try:
                vectors[start : start + len(batch)] = self._vectors(self._settings.passage_prefix, batch, most_tokens)
                start += len(batch)
            except RefusalError as refusal:
                if refusal.status not in _MAY_MEAN_TOO_MANY or len(batch) == 1:
                    raise
                self._batch = len(batch) // 2
            except _ServiceTimeout as error:
                if len(texts) > 1 and self._seconds_left() <= 0:
                    raise BacklogError from error
                raise
        return vectors

    def encode_one(self, text: str, most_tokens: int) -> Vectors:
        vector: Vectors = self._vectors(self._settings.query_prefix, [text], most_tokens)[0]
        return vector

    def _vectors(self, prefix: str, texts: Sequence[str], most_tokens: int) -> Vectors:
        # Some services refuse an empty text.
        inputs = [prefix + mask(text, strict=True)[: most_tokens * _CHARACTERS_PER_TOKEN] or "." for text in texts]
        vectors = self._ask(inputs, self._seconds_left())
        if vectors.shape[1] != self.width:
            raise ModelError(f"{self._service.name} changed its model; vectors will be made anew")
        return vectors

    def _ask(self, texts: list[str], seconds: float) -> Vectors:
        request = {"model": self._settings.model, "input": texts}
        patience = _LONG_PATIENCE if seconds == math.inf else _SHORT_PATIENCE
        rows = self._service.ask(request, "embedding", len(texts), seconds, patience)
        if not all(
            isinstance(row, list) and 0 < len(row) == len(rows[0]) and all(map(_is_number, row)) for row in rows
        ):
            raise self._service.malformed()
        vectors = np.array(rows, np.float64)
        units: Vectors = (vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)).astype(np.float32)
        return units


def voyage_scores(settings: VoyageSettings, queries: Sequence[str], texts: Sequence[str]) -> Scores:
    """A row for each query, from 0 to 1."""
    key = _key_from("VOYAGE_API_KEY")
    service = _Service(f"{settings.url or (_ATLAS_URL if key.startswith('al-') else _VOYAGE_URL)}/rerank", key)
    documents = [mask(text, strict=True)[: limits.VOYAGE_CHARACTERS] for text in texts]

    def scores(query: str) -> list[float]:
        request = {
            "query": mask(query, strict=True),
            "documents": documents,
            "model": settings.model,
            "truncation": True,
        }
        row = service.ask(request, "relevance_score", len(documents), limits.VOYAGE_SECONDS)
        if not all(map(_is_number, row)):
            raise service.malformed()
        return row

    answers = [Pending(partial(scores, query)) for query in queries]
    return np.array([answer.outcome() for answer in answers], np.float32)


class _ServiceTimeout(ModelError):
    """The service gave no whole answer in time."""


class _Service:
    def __init__(self, url: str, key: str | None, closed: threading.Event | None = None) -> None:
        """Setting `closed` ends any wait for an answer."""
        self._url = url
        self._key = key
        self._closed = closed or threading.Event()
        self.name = urlsplit(url).netloc

    def ask(
        self, request: dict[str, Any], field: str, count: int, seconds: float, patience: float = _SHORT_PATIENCE
    ) -> list[Any]:
        """Posts the request. Returns that field of the reply's item for each of the `count` inputs, in their order.

        All tries together take `seconds` at most, and the pauses between them `patience`.
        """
        body = self._post_and_retry(json.dumps(request).encode(), seconds, patience)
        with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
            items = json.loads(body)["data"]
            # A service that is built on protocol buffers leaves out an index of 0.
            indexes = [item.get("index") or 0 for item in items]
            # Some services number no embedding, and keep the order. Scores come sorted, so they must have numbers.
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
                return self._post(body, deadline)
            except RefusalError as refusal:
                pause = usual if refusal.retry_after is None else refusal.retry_after
                has_time = pause <= min(patience, deadline - time.monotonic())
                if refusal.status not in _TEMPORARY_STATUSES or not has_time or self._closed.wait(pause):
                    raise
                patience -= pause
        return self._post(body, deadline)

    def _post(self, body: bytes, deadline: float) -> bytes:
        headers = {"Content-Type": "application/json"}
        if self._key:
            headers["Authorization"] = f"Bearer {self._key}"
        seconds = min(deadline - time.monotonic(), limits.ENDPOINT_SECONDS)
        try:
            reply = send(self._url, headers, seconds, body=body, closed=self._closed)
        except TimeoutError:
            raise _ServiceTimeout(f"{self.name} did not answer in time; check that it is running") from None
        except ReplyTooLarge:
            raise self.malformed() from None
        except RequestFailed as error:
            cause = self._quotable(str(error))
            raise ModelError(
                f"{self.name} could not be reached ({cause}); check the address and that it is running"
            ) from None
        if reply.status >= 300:
            raise self._refusal(reply)
        return reply.body

    def _refusal(self, reply: HttpReply) -> RefusalError:
        answered = f"{self.name} answered {reply.status}{self._complaint(reply.body)}"
        if reply.status < 400:
            message = f"{answered}, a redirect, which is never followed; configure the final address"
            return RefusalError(message, reply.status)
        if reply.status not in _TEMPORARY_STATUSES:
            next_step = _NEXT_STEPS.get(reply.status, "check the model's name")
            return RefusalError(f"{answered}; {next_step}", reply.status)
        wait = reply.retry_after()
        when = f"in {counted(math.ceil(wait), 'second')}" if wait else "later"
        return RefusalError(f"{answered}; try again {when}", reply.status, wait)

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


def _key_from(variable: str) -> str:
    key = os.environ.get(variable, "").strip()
    if not key:
        raise ModelError(f"{variable} is not set; put the key in Codemoor's environment")
    if not (key.isascii() and key.isprintable()):
        raise ModelError(f"{variable} holds characters that no key has; set it again")
    return key


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e18
