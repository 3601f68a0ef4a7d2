"""Runs a tokenizer and an ONNX graph, one text at a time: in a quantised model a batch's members change each other."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from codemoor.deadlines import Pending
from codemoor.retrieval.keywords import Vectors
from codemoor.retrieval.models import ModelError

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # It is read at import.
import onnxruntime

_MOST_THREADS = 4
_CHARACTERS_PER_TOKEN = 16
_POOLED_OUTPUT = "sentence_embedding"


class OnnxModel:
    def __init__(self, graph: Path, tokenizer: Path) -> None:
        try:
            self._tokenizer = Tokenizer.from_file(tokenizer).compile()
        except Exception as error:  # Neither the tokenizer's errors nor the runtime's share a base.
            raise ModelError(f"its tokenizer.json cannot be used: {error}") from error
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 4
        self._session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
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


def fill_rows(rows: Vectors, row_at: Callable[[int], Vectors], parallel: bool = True) -> Vectors:
    """Computes each row, on several cores where there are enough rows."""
    threads = min(os.cpu_count() or 1, _MOST_THREADS, len(rows) // 4) if parallel else 1
    waiting = iter(range(len(rows)))

    def work() -> None:
        for position in waiting:
            rows[position] = row_at(position)

    others = [Pending(work) for _ in range(threads - 1)]
    work()
    for other in others:
        other.outcome()
    return rows
