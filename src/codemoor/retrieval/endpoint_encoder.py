"""Turns text into unit vectors through an endpoint that speaks OpenAI's embeddings protocol."""

import math
import threading
from collections.abc import Callable, Sequence

import numpy as np

from codemoor import limits
from codemoor.config import EmbeddingSettings
from codemoor.masking import mask
from codemoor.retrieval.keywords import Vectors
from codemoor.retrieval.models import BacklogError, ModelError, RefusalError, checksum
from codemoor.retrieval.services import BRIEF_PATIENCE, Service, ServiceTimeout, is_number, key_from

_BATCH = 32
_CHARACTERS_PER_TOKEN = 5
_LONG_PATIENCE = 90.0
"""The seconds that work without a deadline waits for a busy service. Most rate limits are by the minute."""
_MAY_MEAN_TOO_MANY = (400, 413, 422)


class EndpointEncoder:
    is_remote = True

    def __init__(
        self, settings: EmbeddingSettings, seconds_left: Callable[[], float], closed: threading.Event, is_patient: bool
    ) -> None:
        url = f"{settings.url.removesuffix('/embeddings')}/embeddings"
        self._settings = settings
        self._seconds_left = seconds_left
        self._batch = _BATCH
        self._service = Service(url, key_from(settings.key_variable) if settings.key_variable else None, closed)
        probe = self._ask(["width"], math.inf if is_patient else limits.ENDPOINT_SECONDS)[0]
        if not probe.any():
            raise ModelError(f"{self._service.name} gave a vector of zeros; check that the model is one for embeddings")
        self.width = len(probe)
        # Another model may be served under the same name. The probe's extremes tell, and survive rounding noise.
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
            except ServiceTimeout as error:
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
        patience = _LONG_PATIENCE if seconds == math.inf else BRIEF_PATIENCE
        rows = self._service.ask(request, "embedding", len(texts), seconds, patience)
        if not all(isinstance(row, list) and 0 < len(row) == len(rows[0]) and all(map(is_number, row)) for row in rows):
            raise self._service.malformed()
        vectors = np.array(rows, np.float64)
        units: Vectors = (vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)).astype(np.float32)
        return units
