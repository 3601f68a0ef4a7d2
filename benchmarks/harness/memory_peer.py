"""The memory's peer, mcp-memory-service, in an environment of its own: sqlite-vec and ONNX, without PyTorch."""

import os
import shutil
import sys
from pathlib import Path

from huggingface_hub import hf_hub_download

from harness.measuring import Server
from harness.packages import WORK, run

VERSION = "12.4.0"
_ENVIRONMENT = WORK / "mcp-memory-service"
_MODEL_FOLDER = Path(".cache", "mcp_memory", "onnx_models", "all-MiniLM-L6-v2", "onnx")
_SETTINGS = {
    "MCP_MEMORY_STORAGE_BACKEND": "sqlite_vec",
    "MCP_MEMORY_USE_ONNX": "1",
    "MCP_MEMORY_ONNX_ALLOW_DOWNLOAD": "0",
    "HF_HUB_OFFLINE": "1",
    "MCP_MDNS_ENABLED": "false",
    # Without its model it would store hashes in place of vectors, which takes no time.
    "MCP_MEMORY_ALLOW_HASH_EMBEDDINGS": "0",
    # It still looks for a near duplicate on each save, as Codemoor does, but refuses none of the texts.
    "MCP_SEMANTIC_DEDUP_THRESHOLD": "0.9999",
}


def serve(home: Path) -> Server:
    program = _ENVIRONMENT / "bin" / "memory"
    if not program.exists():
        run(_python_with_sqlite_extensions(), "-m", "venv", _ENVIRONMENT)
        # Its embedder does not work with tokenizers 1.0.
        run(_ENVIRONMENT / "bin" / "pip", "install", f"mcp-memory-service[sqlite]=={VERSION}", "tokenizers<1")
    (home / _MODEL_FOLDER).mkdir(parents=True)
    for file in ("onnx/model.onnx", "tokenizer.json"):
        shutil.copyfile(hf_hub_download("Xenova/all-MiniLM-L6-v2", file), home / _MODEL_FOLDER / Path(file).name)
    return Server([program, "server"], {"HOME": str(home), "PATH": os.environ["PATH"]} | _SETTINGS)


def _python_with_sqlite_extensions() -> str:
    """sqlite-vec is a loadable extension, and many builds of Python, pyenv's among them, cannot load one."""
    check = "import sqlite3; print(hasattr(sqlite3.Connection, 'enable_load_extension'))"
    for python in (sys.executable, shutil.which("python3", path=os.defpath)):
        if python and run(python, "-c", check).strip() == "True":
            return python
    sys.exit("The peer needs a Python that can load SQLite extensions, such as Debian's python3.")
