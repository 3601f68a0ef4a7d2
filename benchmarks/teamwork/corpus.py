"""An organisation's notes: different sentences from public packages, with vectors.

A workspace is a run of sentences from neighbouring files, so its notes are related. In 50 workspaces a note is one
sentence, with its vector from the default model. In the others it is three sentences of one of those runs, with the
mean of their vectors.
"""

import gzip
import json
import re
from collections.abc import Iterator
from functools import cache
from itertools import islice
from pathlib import Path

import numpy as np
from harness.packages import WORK, fetch

from codemoor.core.config import DEFAULT_MODEL, EmbeddingSettings
from codemoor.notes.recall.index import NOTE_TOKENS
from codemoor.retrieval.models import download_model, find_model
from codemoor.retrieval.onnx_encoder import OnnxEncoder

FOLDER = WORK / "team"
WORKSPACES, NOTES_EACH, QUESTIONS_EACH = 200, 1_000, 5
_EMBEDDED = 50
_PACKAGES = (
    ("pypi-source", "django", "5.2.7"),
    ("pypi-source", "cognee", "1.6.6"),
    ("pypi-source", "jupyterhub", "6.1.1"),
    ("pypi-source", "mcp-memory-service", "12.4.0"),
    ("pypi", "sympy", "1.14.0"),
    ("pypi", "sqlalchemy", "2.0.43"),
    ("pypi", "twisted", "25.5.0"),
    ("pypi", "networkx", "3.5"),
    ("pypi", "botocore", "1.40.0"),
)
_PROSE = re.compile(r'"""(.*?)"""|((?:^[ \t]*# [^\n]*\n)+)', re.DOTALL | re.MULTILINE)
_SENTENCE = re.compile(r"[A-Z][\w ,'()/-]{35,130}\.")


@cache
def encoder() -> OnnxEncoder:
    find_model(DEFAULT_MODEL) or download_model(DEFAULT_MODEL)
    return OnnxEncoder(find_model(DEFAULT_MODEL), EmbeddingSettings(DEFAULT_MODEL, "", "", "", "", ""), WORK)


def notes(workspace: int) -> list[str]:
    sentences = _runs()[workspace % _EMBEDDED][0]
    return [" ".join(sentences[one] for one in chosen) for chosen in _recipes(workspace)]


def questions() -> list[str]:
    """Sentences from among those of every workspace, which no workspace holds."""
    return [question for _, held_out in _runs()[:_EMBEDDED] for question in held_out]


def vectors(workspace: int) -> np.ndarray:
    if not (file := FOLDER / f"vectors-{workspace % _EMBEDDED}.npy").exists():
        np.save(draft := FOLDER / "draft.npy", encoder().encode(notes(workspace % _EMBEDDED), NOTE_TOKENS))
        draft.replace(file)
    sums = np.load(file)[_recipes(workspace)].sum(axis=1)
    return sums / np.linalg.norm(sums, axis=1, keepdims=True)


def _recipes(workspace: int) -> np.ndarray:
    """For each note, the positions of its sentences."""
    first = np.arange(NOTES_EACH)[:, None]
    if workspace < _EMBEDDED:
        return first
    return np.hstack([first, np.random.default_rng(workspace).integers(NOTES_EACH, size=(NOTES_EACH, 2))])


@cache
def _runs() -> list[list[list[str]]]:
    if not (file := FOLDER / "sentences.json").exists():
        sentences, length, runs = _sentences(), NOTES_EACH + QUESTIONS_EACH, []
        for _ in range(_EMBEDDED):
            run = list(islice(sentences, length))
            assert len(run) == length, "The packages hold too few sentences."
            held_out = run[:: length // QUESTIONS_EACH]
            runs.append([[sentence for sentence in run if sentence not in held_out], held_out])
        FOLDER.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(runs))
    return json.loads(file.read_text())


def _sentences() -> Iterator[str]:
    seen = set()
    for package in _PACKAGES:
        for file in sorted(fetch(*package).rglob("*.*")):
            for passage in _passages(file):
                for sentence in re.split(r"(?<=\.) ", " ".join(re.sub(r"[`*#]", "", passage).split())):
                    if _SENTENCE.fullmatch(sentence) and sentence.count(" ") > 5 and sentence.lower() not in seen:
                        seen.add(sentence.lower())
                        yield sentence


def _passages(file: Path) -> list[str]:
    if file.name == "service-2.json.gz":
        documented = re.findall(r'"documentation":\s*"(.*)"', gzip.decompress(file.read_bytes()).decode())
        return [re.sub(r"<[^<>]*>", "", passage) for passage in documented]
    if file.suffix not in (".py", ".md", ".rst", ".txt") or not file.is_file():
        return []
    text = file.read_text(encoding="utf-8", errors="replace")
    return (
        [docstring or comment for docstring, comment in _PROSE.findall(text)]
        if file.suffix == ".py"
        else text.split("\n\n")
    )
