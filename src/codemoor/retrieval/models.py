"""Finds a model's files on disk, and downloads them once."""

import os
import re
import zlib
from pathlib import Path
from typing import NamedTuple

_GRAPHS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_HUB_NAME = re.compile(r"\w[\w.-]*/[\w.-]+")


class ModelError(Exception):
    """The model failed on a text. Callers carry on with keywords."""


class ModelFiles(NamedTuple):
    graph: Path
    tokenizer: Path
    identity: str
    """Vectors made under different identities never meet."""


def find_model(name: str) -> ModelFiles | None:
    """Looks in the folder of that name, or in the Hugging Face cache. Asks the network nothing."""
    folder = _snapshot(name) if is_hub_name(name) else Path(name).expanduser()
    if folder is None or not os.path.isfile(folder / "tokenizer.json"):
        return None
    graph = next((folder / file for file in _GRAPHS if os.path.isfile(folder / file)), None)
    if graph is None:
        return None
    status = graph.stat()
    version = f"{os.path.realpath(graph)}:{status.st_size}:{status.st_mtime_ns}"
    return ModelFiles(graph, folder / "tokenizer.json", f"{name}@{zlib.crc32(os.fsencode(version)):08x}")


def is_hub_name(name: str) -> bool:
    return bool(_HUB_NAME.fullmatch(name))


def download_model(name: str) -> None:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import RemoteEntryNotFoundError

    hf_hub_download(name, "tokenizer.json", cache_dir=_hub_cache())
    for file in _GRAPHS:
        try:
            hf_hub_download(name, file, cache_dir=_hub_cache())
        except RemoteEntryNotFoundError:
            continue
        return


def _snapshot(name: str) -> Path | None:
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
