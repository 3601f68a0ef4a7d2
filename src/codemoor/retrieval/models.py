"""Finds a model's files on disk, and downloads them once."""

import os
import re
import zlib
from pathlib import Path
from typing import NamedTuple

from codemoor.config import DEFAULT_MODEL

POOLING_FILE = "1_Pooling/config.json"
_GRAPHS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_HUB_NAME = re.compile(r"\w[\w.-]*/[\w.-]+")


class ModelError(Exception):
    """A model failed, or cannot be had. Callers carry on without it."""


class BacklogError(ModelError):
    """An endpoint cannot embed so many texts within one call. That is no reason to give up on it."""


class ModelFiles(NamedTuple):
    folder: Path
    graph: Path
    tokenizer: Path
    version: str


def find_model(name: str) -> ModelFiles | None:
    """Looks in the folder of that name, or in the Hugging Face cache. Asks the network nothing."""
    folder = hub_snapshot(name) if is_hub_name(name) else Path(os.path.expanduser(name))
    if folder is None or not os.path.isfile(folder / "tokenizer.json"):
        return None
    graph = next((folder / file for file in _GRAPHS if os.path.isfile(folder / file)), None)
    if graph is None:
        return None
    status = graph.stat()
    version = f"{os.path.realpath(graph)}:{status.st_size}:{status.st_mtime_ns}"
    return ModelFiles(folder, graph, folder / "tokenizer.json", version)


def checksum(*traits: str) -> str:
    return f"{zlib.crc32(ascii(traits).encode()):08x}"


def is_hub_name(name: str) -> bool:
    return bool(_HUB_NAME.fullmatch(name))


def download_model(name: str) -> None:
    download_file(name, "tokenizer.json")
    # The graph comes last, because a model that has one counts as complete.
    if name != DEFAULT_MODEL:
        _download_if_present(name, POOLING_FILE)
    for file in _GRAPHS:
        if _download_if_present(name, file):
            return


def download_file(name: str, file: str) -> Path:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    from huggingface_hub import hf_hub_download

    return Path(hf_hub_download(name, file, cache_dir=_hub_cache()))


def _download_if_present(name: str, file: str) -> bool:
    from huggingface_hub.errors import RemoteEntryNotFoundError

    try:
        download_file(name, file)
    except RemoteEntryNotFoundError:
        return False
    return True


def hub_snapshot(name: str) -> Path | None:
    # The hub's own lookup takes longer to import than a whole search may take; its cache layout is documented.
    repository = _hub_cache() / f"models--{name.replace('/', '--')}"
    try:
        return repository / "snapshots" / (repository / "refs" / "main").read_text().strip()
    except OSError:
        return None


def _hub_cache() -> Path:
    home = os.environ.get("HF_HOME") or os.path.join(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "huggingface")
    cache = os.environ.get("HF_HUB_CACHE") or os.environ.get("HUGGINGFACE_HUB_CACHE") or os.path.join(home, "hub")
    return Path(os.path.expandvars(cache)).expanduser()
