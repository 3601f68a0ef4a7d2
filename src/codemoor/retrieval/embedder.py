"""Has the model loaded or downloaded on a thread, so that no reply has to wait long for it."""

import threading
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

from codemoor.notices import Notices
from codemoor.retrieval.models import ModelError, download_model, find_model, is_hub_name
from codemoor.text import shorten

if TYPE_CHECKING:
    from codemoor.retrieval.encoder import Encoder

_Result = TypeVar("_Result")

LOAD_SECONDS = 3.0
_IMPORT_SECONDS = 0.3
_RETRY_SECONDS = 300


class Embedder:
    def __init__(self, model: str, notices: Notices) -> None:
        self.model = model
        self._notices = notices
        self._guard = threading.Lock()
        self._encoder: Encoder | None = None
        self._thread: threading.Thread | None = None
        self._failed_at = self._waited = 0.0
        self._imported = threading.Event()
        self._downloading = False
        self._fault: str | None = None

    @property
    def state(self) -> str:
        if self._encoder:
            return "ready"
        if self.model.lower() in ("", "none"):
            return "turned off (embedding_model in config.toml)"
        if self._busy:
            return "downloading" if self._downloading else "still loading"
        if self._fault:
            return self._fault
        if find_model(self.model):
            return "on disk"
        if is_hub_name(self.model):
            return "not downloaded (`codemoor index` fetches it once)"
        return f"missing: {self.model} must hold tokenizer.json and model.onnx"

    def start(self, download: bool = False) -> None:
        """Begins to load the model if it is on disk, or else to fetch it if that is allowed."""
        with self._guard:
            if self._encoder or self._busy or (self._fault and time.monotonic() - self._failed_at < _RETRY_SECONDS):
                return
            on_disk = find_model(self.model) is not None
            if on_disk or (download and is_hub_name(self.model)):
                self._downloading, self._waited = not on_disk, 0.0
                thread = threading.Thread(target=self._load, daemon=True)
                thread.start()
                self._thread = thread
                # The imports need the interpreter's lock and the loading does not. Letting them go first has the
                # model load beside the caller's work, and not after it.
                self._imported.wait(_IMPORT_SECONDS if on_disk else 0)

    def encoder(self, seconds: float = LOAD_SECONDS) -> "Encoder | None":
        """Waits that long for a model on disk to load; not for a download, nor again for a load that is this slow."""
        self.start()
        if self._thread and not self._downloading and seconds > self._waited:
            self._thread.join(seconds - self._waited)
            self._waited = seconds
        return self._encoder

    def wait(self) -> "Encoder | None":
        """Waits for the download or load that is under way."""
        if self._thread:
            self._thread.join()
        return self._encoder

    def attempt(self, search: "Callable[[Encoder | None], _Result]") -> _Result:
        """Searches with the model. When that is absent or fails, searches without it and says so."""
        if encoder := self.encoder():
            try:
                return search(encoder)
            except ModelError as error:
                self.fail(error)
        self._notices.warn(f"Keywords only: the embedding model is {self.state}.")
        return search(None)

    def fail(self, error: Exception) -> None:
        """Gives up on the model for a while; keywords carry on."""
        self._encoder, self._failed_at = None, time.monotonic()
        self._fault = f"not working ({shorten(str(error) or type(error).__name__, 160)})"

    def close(self) -> None:
        # The interpreter must not shut down under a thread that is inside the runtime.
        if self._thread and not self._downloading:
            self._thread.join(LOAD_SECONDS)

    @property
    def _busy(self) -> bool:
        return self._thread is not None and self._thread.is_alive()

    def _load(self) -> None:
        try:
            if self._downloading:
                download_model(self.model)
                self._downloading = False
            if not (files := find_model(self.model)):
                raise FileNotFoundError(f"{self.model} has no ONNX graph")
            from codemoor.retrieval.encoder import Encoder

            self._imported.set()
            self._encoder = Encoder(files)
        except Exception as error:  # The hub and the runtime raise many kinds, and share no base.
            self.fail(error)
            if self._downloading:
                self._fault = (
                    "not downloaded: Hugging Face could not be reached or refused. Retry with `codemoor index`"
                )
