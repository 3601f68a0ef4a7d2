"""Turns text into unit vectors with a local ONNX model."""

import json
import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from codemoor.config import POOLINGS, EmbeddingSettings
from codemoor.retrieval.keywords import Vectors
from codemoor.retrieval.models import POOLING_FILE, ModelError, ModelFiles, checksum
from codemoor.retrieval.runtime import OnnxModel, fill_rows

_POOLING_FLAGS = {"pooling_mode_cls_token": "cls", "pooling_mode_mean_tokens": "mean"}


class OnnxEncoder:
    is_remote = False

    def __init__(self, files: ModelFiles, settings: EmbeddingSettings) -> None:
        self._settings = settings
        self._pooling = settings.pooling or _declared_pooling(files.folder / POOLING_FILE)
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
