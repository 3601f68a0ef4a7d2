"""Turns text into unit vectors with a local ONNX model."""

import os
from collections.abc import Sequence

import numpy as np
from tokenizers import Tokenizer

from codemoor.retrieval.keywords import Vectors
from codemoor.retrieval.meanwhile import meanwhile
from codemoor.retrieval.models import ModelError, ModelFiles

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # It is read at import.
import onnxruntime

_MOST_THREADS = 4
_CHARACTERS_PER_TOKEN = 16


class Encoder:
    def __init__(self, files: ModelFiles) -> None:
        self.identity = files.identity
        self._tokenizer = Tokenizer.from_file(files.tokenizer).compile()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 4
        self._session = onnxruntime.InferenceSession(files.graph, options, providers=["CPUExecutionProvider"])
        self._inputs = [model_input.name for model_input in self._session.get_inputs()]
        self.width = len(self.encode_one("width", 8))

    def encode(self, texts: Sequence[str], most_tokens: int, parallel: bool = True) -> Vectors:
        """Texts go through the model one by one: in a quantised model a batch's members change each other's vectors."""
        threads = min(os.cpu_count() or 1, _MOST_THREADS, len(texts) // 4) if parallel else 1
        vectors, waiting = np.zeros((len(texts), self.width), np.float32), enumerate(texts)

        def work() -> None:
            for row, text in waiting:
                vectors[row] = self.encode_one(text, most_tokens)

        for finish in (work, *(meanwhile(work) for _ in range(threads - 1))):
            finish()
        return vectors

    def encode_one(self, text: str, most_tokens: int) -> Vectors:
        tokens = self._tokenizer.encode(text[: most_tokens * _CHARACTERS_PER_TOKEN], padding=None, truncation=None).ids
        ids = np.array([tokens if len(tokens) <= most_tokens else [*tokens[: most_tokens - 1], tokens[-1]]], np.int64)
        given = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        try:
            output = self._session.run(None, {name: given[name] for name in self._inputs})[0][0]
        except Exception as error:  # The runtime's errors share no base.
            raise ModelError(str(error)) from error
        vector: Vectors = output.sum(axis=0) if output.ndim == 2 else output
        return vector / max(float(np.linalg.norm(vector)), 1e-9)
