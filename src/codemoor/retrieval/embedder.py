"""Loads or downloads the embedding model on a thread, so that no reply has to wait long for it."""

from __future__ import annotations

import math
import threading
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, TypeVar

from codemoor.core.config import CODE_MODEL, DEFAULT_MODEL, EmbeddingSettings
from codemoor.core.errors import Notices
from codemoor.core.text import shorten
from codemoor.retrieval.models import (
    BacklogError,
    ModelError,
    RefusalError,
    damaged_files,
    disk_fault,
    download_model,
    find_model,
    is_hub_name,
    is_hub_offline,
)

if TYPE_CHECKING:
    from codemoor.retrieval.keywords import Vectors

_Result = TypeVar("_Result")

_LOAD_SECONDS = 3.0
_IMPORT_SECONDS = 0.3
_RETRY_SECONDS = 300
_ENDPOINT_RETRY_SECONDS = 30
_LONGEST_RETRY_SECONDS = 3600
_ENDPOINT_PATIENCE = 2
"""A call waits this many times as long for an endpoint's vectors as for a model to load."""


class Embedder:
    def __init__(self, settings: EmbeddingSettings, graphs_dir: Path, notices: Notices) -> None:
        self.model = settings.model
        self._settings = settings
        self._graphs_dir = graphs_dir
        self.is_off = settings.model.lower() in ("", "none")
        self._closed = threading.Event()
        self._caller = threading.local()
        """Its `deadline` is when the current thread stops waiting for an endpoint."""
        self._notices = notices
        self._guard = threading.Lock()
        self._encoder: Encoder | None = None
        self._thread: threading.Thread | None = None
        self._retry_at = self._waited = 0.0
        self._imported = threading.Event()
        self._downloading = False
        self._fault: str | None = None

    @property
    def state(self) -> str:
        if self._encoder:
            return "ready"
        if self.is_off:
            return "turned off (embedding_model in config.toml)"
        if self._busy and self._settings.url:
            return f"not answering yet at {self._settings.url}"
        if self._busy:
            return "downloading" if self._downloading else "still loading"
        if self._fault:
            return self._fault
        if find_model(self.model):
            return "on disk"
        if is_hub_name(self.model):
            return "not downloaded (`codemoor index` fetches it once)"
        return f"missing: {self.model} must hold tokenizer.json and model.onnx"

    @property
    def is_waived(self) -> bool:
        """True when the user wants no vectors: the model is off, or the default one is absent and downloads are off."""
        is_default = self.model in (DEFAULT_MODEL, CODE_MODEL) and not self._settings.url
        return self.is_off or (is_default and is_hub_offline() and not find_model(self.model))

    def start_afresh(self) -> None:
        """Starts, with a download if need be, however recently the model failed."""
        self._retry_at = 0.0
        self.start(download=True)

    def start(self, download: bool = False) -> None:
        """Begins to load the model if it is on disk, or else to fetch it if that is allowed."""
        with self._guard:
            if self._encoder or self._busy or self.is_off or time.monotonic() < self._retry_at:
                return
            at_hand = bool(self._settings.url or find_model(self.model))
            if at_hand or (download and is_hub_name(self.model)):
                self._downloading, self._waited = not at_hand, 0.0
                thread = threading.Thread(target=self._load, args=[download], daemon=True)
                thread.start()
                self._thread = thread
                # The imports need the interpreter's lock and the loading does not. Letting them go first has the
                # model load beside the caller's work, and not after it.
                self._imported.wait(_IMPORT_SECONDS if at_hand else 0)

    def encoder(self, seconds: float = _LOAD_SECONDS) -> Encoder | None:
        """Waits that long for a model on disk to load; not for a download, nor again for a load that is this slow."""
        self.start()
        if self._thread and not self._downloading and seconds > self._waited:
            self._thread.join(seconds - self._waited)
            self._waited = seconds
        self._caller.deadline = time.monotonic() + _ENDPOINT_PATIENCE * seconds
        return self._encoder

    def wait(self) -> Encoder | None:
        """Waits for the download or load that is under way. This thread's endpoint calls then have no deadline."""
        self._caller.deadline = math.inf
        if self._thread:
            self._thread.join()
        return self._encoder

    def attempt(self, search: Callable[[Encoder | None], _Result]) -> _Result:
        """Searches with the model. When that is absent or fails, searches without it and says so."""
        backlog = None
        if encoder := self.encoder():
            try:
                return search(encoder)
            except BacklogError:
                backlog = "too slow for all that has no vector yet (`codemoor index` catches up)"
            except ModelError as error:
                self.fail(error)
        self._notices.warn(f"Keywords only: the embedding model is {backlog or self.state}.")
        return search(None)

    def fail(self, error: Exception) -> None:
        """Gives up on the model for a while; keywords carry on."""
        if isinstance(error, BacklogError):
            return
        self._encoder = None
        pause: float = _ENDPOINT_RETRY_SECONDS if self._settings.url else _RETRY_SECONDS
        if isinstance(error, RefusalError) and error.retry_after:
            pause = min(max(pause, error.retry_after), _LONGEST_RETRY_SECONDS)
        self._retry_at = time.monotonic() + pause
        self._fault = f"not working ({shorten(str(error) or type(error).__name__, 200)})"

    def close(self) -> None:
        self._closed.set()
        # The interpreter must not shut down under a thread that is inside the runtime.
        if self._thread and not self._downloading:
            self._thread.join(_LOAD_SECONDS)

    @property
    def _busy(self) -> bool:
        return self._thread is not None and self._thread.is_alive()

    def _load(self, may_download: bool) -> None:
        try:
            if self._downloading:
                download_model(self.model)
                self._downloading = False
            self._encoder = self._at_endpoint(is_patient=may_download) if self._settings.url else self._from_disk()
        except Exception as error:  # The hub and the runtime raise many kinds, and share no base.
            self.fail(error)
            if self._downloading:
                cause = "HF_HUB_OFFLINE is set" if is_hub_offline() else "Hugging Face could not be reached or refused"
                self._fault = f"not downloaded: {disk_fault(error) or cause}. Retry with `codemoor index`"
            elif not self._settings.url and damaged_files(self.model):
                self._fault, self._downloading = "damaged (`codemoor index` fetches it again)", may_download
                if may_download:
                    self._load(may_download=False)

    def _from_disk(self) -> Encoder:
        if not (files := find_model(self.model)):
            raise ModelError(f"{self.model} has no ONNX graph; choose a model that has onnx/model.onnx")
        from codemoor.retrieval.onnx_encoder import OnnxEncoder

        self._imported.set()
        return OnnxEncoder(files, self._settings, self._graphs_dir)

    def _at_endpoint(self, is_patient: bool) -> Encoder:
        from codemoor.retrieval.services import EndpointEncoder

        self._imported.set()
        return EndpointEncoder(
            self._settings,
            lambda: getattr(self._caller, "deadline", math.inf) - time.monotonic(),
            self._closed,
            is_patient,
        )


class Encoder(Protocol):
    """Its vectors have length one. Both methods raise `ModelError`."""

    identity: str
    """Vectors made under different identities never meet."""
    width: int
    is_remote: bool
    """Its texts go to another program, perhaps on another machine."""

    def encode(self, texts: Sequence[str], most_tokens: int, parallel: bool = True) -> Vectors:
        """The vectors of texts that are to be found."""

    def encode_one(self, text: str, most_tokens: int) -> Vectors:
        """The vector of a query."""
