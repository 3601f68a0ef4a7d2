"""Turns text into unit vectors with a local ONNX model."""

import json
import math
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from codemoor.core.config import POOLINGS, EmbeddingSettings
from codemoor.core.errors import StorageError
from codemoor.core.storage import delete_leftovers, durable_file
from codemoor.core.threads import Pending
from codemoor.core.workers import usable_cores
from codemoor.retrieval.keywords import Vectors
from codemoor.retrieval.models import POOLING_FILE, TOKENIZER_FILE, WEIGHTS_FILE, ModelError, ModelFiles, checksum

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # The runtime reads this when it is imported, so the import comes after it.
import onnxruntime

_MOST_THREADS = 4
_CHARACTERS_PER_TOKEN = 16
# Raise it when bert_graph.py builds another graph.
_CONVERSION = 1
_POOLED_OUTPUT = "sentence_embedding"

_POOLING_FLAGS = {"pooling_mode_cls_token": "cls", "pooling_mode_mean_tokens": "mean"}


class OnnxModel:
    def __init__(self, graph: Path, tokenizer: Path, is_optimised: bool = False) -> None:
        # It takes as long as the graph does, and neither holds the interpreter's lock.
        compiling = Pending(lambda: Tokenizer.from_file(tokenizer).compile())
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 4
        if is_optimised:
            options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        self._session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
        try:
            self._tokenizer = compiling.outcome()
        except Exception as error:  # Neither the tokenizer's errors nor the runtime's share a base.
            raise ModelError(f"its tokenizer.json cannot be used: {error}") from error
        self._inputs = {
            wanted.name: np.int32 if wanted.type == "tensor(int32)" else np.int64
            for wanted in self._session.get_inputs()
        }
        outputs = [output.name for output in self._session.get_outputs()]
        self._output = _POOLED_OUTPUT if _POOLED_OUTPUT in outputs else outputs[0]

    def tokens(self, text: str, most: int) -> list[int]:
        """A text that is cut keeps its closing token."""
        try:
            tokens = self._tokenizer.encode(text[: most * _CHARACTERS_PER_TOKEN], padding=None, truncation=None).ids
        except Exception as error:
            raise ModelError(f"its tokenizer failed: {error}") from error
        return tokens if len(tokens) <= most else [*tokens[: most - 1], tokens[-1]]

    def run(self, first: list[int], second: Sequence[int] = ()) -> Vectors:
        """The output for the tokens of one text, or of a pair."""
        count = len(first) + len(second)
        given = {
            "input_ids": [*first, *second],
            "attention_mask": [1] * count,
            "token_type_ids": [0] * len(first) + [1] * len(second),
            "position_ids": range(count),
        }
        if unknown := self._inputs.keys() - given.keys():
            raise ModelError(f"it wants the input {min(unknown)}; choose a model exported for feature extraction")
        try:
            feed = {name: np.array([given[name]], kind) for name, kind in self._inputs.items()}
            output: Vectors = self._session.run([self._output], feed)[0][0]
        except Exception as error:
            raise ModelError(str(error)) from error
        return output


def converted_model(prefix: str, source: Path, graphs_dir: Path) -> OnnxModel:
    """The model whose weights are in `source`, from a graph that is built once."""
    # Damaged weights can make a graph that loads. It must not outlive them when they are fetched again.
    fetched = (source / WEIGHTS_FILE).stat().st_mtime_ns
    graph = graphs_dir / f"{prefix}-{checksum(source.name, str(fetched), str(_CONVERSION))}.onnx"
    with suppress(Exception):  # A graph that is missing or damaged is built again.
        return OnnxModel(graph, source / TOKENIZER_FILE, is_optimised=True)
    from codemoor.retrieval.bert_graph import write_graph

    delete_leftovers(graphs_dir, f"{prefix}-*.onnx", minutes=0)
    try:
        with durable_file(graph) as file:
            write_graph(source, file)
    except StorageError as error:
        raise ModelError(str(error).rstrip(".")) from error
    return OnnxModel(graph, source / TOKENIZER_FILE, is_optimised=True)


def fill_rows(rows: Vectors, row_at: Callable[[int], Vectors], parallel: bool = True) -> Vectors:
    """Computes each row, on several cores where there are enough rows."""
    threads = min(usable_cores(), _MOST_THREADS, len(rows) // 4) if parallel else 1
    waiting = iter(range(len(rows)))

    def work() -> None:
        for position in waiting:
            rows[position] = row_at(position)

    others = [Pending(work) for _ in range(threads - 1)]
    work()
    for other in others:
        other.outcome()
    return rows


class OnnxEncoder:
    is_remote = False

    def __init__(self, files: ModelFiles, settings: EmbeddingSettings, graphs_dir: Path) -> None:
        self._settings = settings
        self._pooling = settings.pooling or _declared_pooling(files.folder / POOLING_FILE)
        if files.graph.name == WEIGHTS_FILE:
            self._model = converted_model("code", files.folder, graphs_dir)
        else:
            self._model = OnnxModel(files.graph, files.tokenizer)
        self.identity = f"{settings.model}@{checksum(files.version, self._pooling, settings.passage_prefix)}"
        self.width = len(self._vector(self._model.tokens("width", 8)))

    def encode(self, texts: Sequence[str], most_tokens: int, parallel: bool = True) -> Vectors:
        return fill_rows(
            np.zeros((len(texts), self.width), np.float32),
            lambda row: self._of_text(self._settings.passage_prefix + texts[row], most_tokens),
            parallel,
        )

    def encode_one(self, text: str, most_tokens: int) -> Vectors:
        return self._of_text(self._settings.query_prefix + text, most_tokens)

    def _of_text(self, text: str, most_tokens: int) -> Vectors:
        tokens = self._model.tokens(text, most_tokens)
        return self._vector(tokens) if tokens else np.zeros(self.width, np.float32)

    def _vector(self, tokens: list[int]) -> Vectors:
        vector = self._model.run(tokens).astype(np.float32, copy=False)
        if vector.ndim == 2:
            vector = vector[0] if self._pooling == "cls" else vector.sum(axis=0)
        if vector.ndim != 1 or not math.isfinite(length := float(np.linalg.norm(vector))):
            raise ModelError("its output is not a vector; choose a model exported for feature extraction")
        return vector / max(length, 1e-9)


def _declared_pooling(file: Path) -> str:
    try:
        declared = json.loads(file.read_bytes())
        flags = [name for name, value in declared.items() if name.startswith("pooling_mode_") and value]
    except FileNotFoundError:
        return "mean"
    except (OSError, ValueError, AttributeError) as error:
        raise ModelError(f"its {POOLING_FILE} cannot be read; repair it, or set embedding_pooling") from error
    pooling = "+".join(_POOLING_FLAGS.get(flag, flag) for flag in flags) or str(declared.get("pooling_mode", "mean"))
    if pooling not in POOLINGS:
        raise ModelError(f"it asks for {pooling}; choose a model with cls or mean pooling")
    return pooling
