"""Scores texts for a query with the local cross-encoder, which is downloaded, converted and loaded on a thread."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from codemoor.core import limits
from codemoor.core.errors import Notices
from codemoor.core.text import shorten
from codemoor.retrieval.keywords import Scores
from codemoor.retrieval.models import SOURCE_FILES, ModelError, damaged_files, disk_fault, download_file, hub_snapshot

if TYPE_CHECKING:
    from codemoor.retrieval.onnx_encoder import OnnxModel

MODEL = "cross-encoder/ms-marco-MiniLM-L6-v2"
_QUERY_TOKENS, _TEXT_TOKENS = 64, 192
_POLL_SECONDS = 0.2
_CLOSING_SECONDS = 10
_RETRY_SECONDS = 60


class CrossEncoder:
    def __init__(self, graphs_dir: Path, notices: Notices, patient: bool) -> None:
        """With `patient`, a call waits for the download. A server's calls do not."""
        self._graphs_dir = graphs_dir
        self._notices = notices
        self._patient = patient
        self._model: OnnxModel | None = None
        self._thread: threading.Thread | None = None
        self._fault: str | None = None
        self._failed_at = 0.0
        self._fetched = 0

    @property
    def is_downloaded(self) -> bool:
        return _downloaded() is not None

    def scores(self, queries: Sequence[str], texts: Sequence[str]) -> Scores:
        """A row of logits for each query."""
        model = self._model or self._wait()
        from codemoor.retrieval.onnx_encoder import fill_rows

        asked = [model.tokens(query, _QUERY_TOKENS) for query in queries]
        answers = [model.tokens(text, _TEXT_TOKENS)[1:] for text in texts]
        pairs = [(query, answer) for query in asked for answer in answers]
        logits = fill_rows(np.zeros((len(pairs), 1), np.float32), lambda row: model.run(*pairs[row])[0])
        return logits.reshape(len(queries), len(texts))

    def close(self) -> None:
        # The interpreter must not shut down under a thread that is inside the runtime.
        if self._thread and self._fetched == len(SOURCE_FILES):
            self._thread.join(_CLOSING_SECONDS)

    def _wait(self) -> OnnxModel:
        may_retry = not self._fault or time.monotonic() - self._failed_at > _RETRY_SECONDS
        if may_retry and not (self._thread and self._thread.is_alive()):
            self._fault, self._fetched = None, 0
            self._thread = threading.Thread(target=self._prepare, daemon=True)
            self._thread.start()
            self._thread.join(0 if self._patient else limits.RERANKER_LOAD_SECONDS)
        while self._patient and self._thread and self._thread.is_alive():
            self._notices.progress("Preparing the reranker", self._fetched, len(SOURCE_FILES) + 1)
            self._thread.join(_POLL_SECONDS)
        if self._model is None:
            stage = "loading" if self._fetched == len(SOURCE_FILES) else "downloading (91 MB, once)"
            raise ModelError(self._fault or f"it is still {stage}; ask again in a moment")
        return self._model

    def _prepare(self) -> None:
        try:
            try:
                self._model = self._load(_downloaded() or self._download())
            except Exception:
                if not damaged_files(MODEL, *SOURCE_FILES):
                    raise
                self._model = self._load(self._download())
        except Exception as error:  # The runtime and onnx raise many kinds, and share no base.
            cause = shorten(str(error) or type(error).__name__, 160)
            damaged = f"it cannot be loaded ({cause}); delete {MODEL} from the Hugging Face cache, and ask again"
            self._failed_at, self._fault = time.monotonic(), str(error) if isinstance(error, ModelError) else damaged

    def _download(self) -> Path:
        self._fetched = 0
        try:
            for file in SOURCE_FILES:
                path = download_file(MODEL, file)
                self._fetched += 1
        except Exception as error:
            cause = disk_fault(error) or f"Hugging Face could not be reached or refused {MODEL}"
            raise ModelError(f"{cause}; ask again later") from error
        return path.parent

    def _load(self, source: Path) -> OnnxModel:
        from codemoor.retrieval.onnx_encoder import converted_model

        self._fetched = len(SOURCE_FILES)
        return converted_model("reranker", source, self._graphs_dir)


def _downloaded() -> Path | None:
    folder = hub_snapshot(MODEL)
    return folder if folder and all(os.path.isfile(folder / file) for file in SOURCE_FILES) else None
