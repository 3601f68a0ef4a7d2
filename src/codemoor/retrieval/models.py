"""Finds a model's files on disk and downloads them once. It also has the models' errors, and counts rerankings."""

import errno
import os
import re
import zlib
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from codemoor.core.config import CODE_MODEL, DEFAULT_MODEL
from codemoor.core.storage import delete_leftovers, make_private_folder

POOLING_FILE = "1_Pooling/config.json"
CONFIG_FILE, TOKENIZER_FILE, WEIGHTS_FILE = SOURCE_FILES = ("config.json", "tokenizer.json", "model.safetensors")
"""What a model without a graph is converted from."""
_GRAPHS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_HUB_NAME = re.compile(r"\w[\w.-]*/[\w.-]+")
_DIGEST = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
_DISK_FAULTS = (errno.ENOSPC, errno.EDQUOT, errno.EACCES, errno.EROFS)

_COUNTS_FOLDER = "reranked"


class ModelError(Exception):
    """A model failed, or cannot be had. Callers carry on without it."""


class BacklogError(ModelError):
    """An endpoint cannot embed so many texts within one call. That is no reason to give up on it."""


class RefusalError(ModelError):
    """A service answered with this HTTP status, and may have said how many seconds to stay away."""

    def __init__(self, message: str, status: int, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.retry_after = retry_after


class ModelFiles(NamedTuple):
    folder: Path
    graph: Path
    """Or the weights, for the code model, whose makers publish no graph."""
    tokenizer: Path
    version: str


def find_model(name: str) -> ModelFiles | None:
    """Looks in the folder of that name, or in the Hugging Face cache. Asks the network nothing."""
    folder = hub_snapshot(name) if is_hub_name(name) else Path(os.path.expanduser(name))
    if folder is None or not os.path.isfile(folder / TOKENIZER_FILE):
        return None
    graphs = (WEIGHTS_FILE,) if name == CODE_MODEL else _GRAPHS
    graph = next((folder / file for file in graphs if os.path.isfile(folder / file)), None)
    if graph is None:
        return None
    status = graph.stat()
    version = f"{os.path.realpath(graph)}:{status.st_size}:{status.st_mtime_ns}"
    return ModelFiles(folder, graph, folder / TOKENIZER_FILE, version)


def checksum(*traits: str) -> str:
    return f"{zlib.crc32(ascii(traits).encode()):08x}"


def is_hub_name(name: str) -> bool:
    return bool(_HUB_NAME.fullmatch(name))


def is_hub_offline() -> bool:
    return os.environ.get("HF_HUB_OFFLINE", "").lower() in ("1", "on", "yes", "true")


def download_model(name: str) -> None:
    """The graph or the weights come last, because a model that has them counts as complete."""
    if name == CODE_MODEL:
        for file in SOURCE_FILES:
            download_file(name, file)
        return
    download_file(name, TOKENIZER_FILE)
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

    blobs = _repository(name) / "blobs"
    delete_leftovers(blobs, "*.incomplete")
    path = Path(hf_hub_download(name, file, cache_dir=_hub_cache(), force_download=bool(damaged_files(name, file))))
    if digest := _digest_of(path):
        delete_leftovers(blobs, f"{digest}.*incomplete", minutes=0)
    return path


def damaged_files(name: str, *files: str) -> list[str]:
    """The files in the hub's cache that differ from what was downloaded. By default it checks an embedding model's."""
    folder = hub_snapshot(name) if is_hub_name(name) else None
    files = files or (*SOURCE_FILES, POOLING_FILE, *_GRAPHS)
    return [file for file in files if folder and _differs(folder / file)]


def disk_fault(error: BaseException) -> str | None:
    """The cause of a failed download, when that is the disk and not the hub."""
    if isinstance(error, OSError) and error.errno in _DISK_FAULTS:
        return f"{error.strerror} in {_hub_cache()}"
    return None


def _digest_of(file: Path) -> str | None:
    """The cache links to each file under its digest, where the system has links."""
    name = file.readlink().name if os.path.islink(file) else ""
    return name if _DIGEST.fullmatch(name) else None


def _differs(file: Path) -> bool:
    import hashlib

    digest = _digest_of(file)
    if not digest or not os.path.isfile(file):
        return False
    # A small file is named as git would name it.
    hashed = hashlib.sha256() if len(digest) == 64 else hashlib.sha1(b"blob %d\0" % file.stat().st_size)
    try:
        with file.open("rb") as content:
            return hashlib.file_digest(content, lambda: hashed).hexdigest() != digest
    except OSError:
        return False


def _download_if_present(name: str, file: str) -> bool:
    from huggingface_hub.errors import RemoteEntryNotFoundError

    try:
        download_file(name, file)
    except RemoteEntryNotFoundError:
        return False
    return True


def hub_snapshot(name: str) -> Path | None:
    # The hub's own lookup takes longer to import than a whole search may take; its cache layout is documented.
    repository = _repository(name)
    try:
        return repository / "snapshots" / (repository / "refs" / "main").read_text().strip()
    except (OSError, ValueError):
        return None


def _repository(name: str) -> Path:
    return _hub_cache() / f"models--{name.replace('/', '--')}"


def _hub_cache() -> Path:
    home = os.environ.get("HF_HOME") or os.path.join(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "huggingface")
    cache = os.environ.get("HF_HUB_CACHE") or os.environ.get("HUGGINGFACE_HUB_CACHE") or os.path.join(home, "hub")
    return Path(os.path.expandvars(cache)).expanduser()


def count_rerank(state_dir: Path, mode: str) -> None:
    with suppress(OSError):
        make_private_folder(state_dir / _COUNTS_FOLDER)
        with open(state_dir / _COUNTS_FOLDER / mode, "ab") as tally:
            tally.write(b".")


def rerank_counts(state_dir: Path) -> dict[str, int]:
    counts = {"local": 0, "accurate": 0}
    for mode in counts:
        with suppress(OSError):
            counts[mode] = (state_dir / _COUNTS_FOLDER / mode).stat().st_size
    return counts
