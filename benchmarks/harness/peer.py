"""The peer, semble 0.7.0, in an environment of its own."""

import json
import os
import subprocess
import sys
from functools import cache
from pathlib import Path

from harness.packages import WORK, run
from harness.query_sets import CodeBase, Span

_HOME = WORK / "semble"
_SIDE = Path(__file__).with_name("peer_side.py")


@cache
def programs() -> Path:
    if not (_HOME / "bin" / "semble").exists():
        run(sys.executable, "-m", "venv", _HOME)
        # Its model library does not work with tokenizers 1.0.
        run(_HOME / "bin" / "pip", "install", "semble[mcp]==0.7.0", "tokenizers<1")
    return _HOME / "bin"


@cache
def stand_in_model() -> str:
    """Empty when semble's own model can be downloaded; else the folder of a static model of the same shape."""
    return run(programs() / "python", _SIDE, "model", WORK / "semble-stand-in").strip()


def environment(cache_folder: Path) -> dict[str, str]:
    model = {"SEMBLE_MODEL_NAME": stand_in_model()} if stand_in_model() else {}
    return os.environ | {"SEMBLE_CACHE_LOCATION": str(cache_folder), "PYTHONPATH": ""} | model


def rank(base: CodeBase, cache_folder: Path) -> list[list[Span]]:
    """The top ten for each query: in keyword mode when the model is a stand-in."""
    command = [programs() / "python", _SIDE, "rank", base.root, "keywords" if stand_in_model() else "hybrid"]
    queries = json.dumps([query.text for query in base.queries])
    output = subprocess.check_output(
        command, input=queries, text=True, stderr=subprocess.DEVNULL, env=environment(cache_folder)
    )
    return [[Span(*hit) for hit in hits] for hits in json.loads(output)]
