"""Builds quantised ONNX graphs from the safetensors of two kinds of BERT, so that running one needs no PyTorch.

A graph takes one sequence without padding. Only its first token is read, so the last layer computes no other.
"""

import json
import math
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray
from onnx import GraphProto, ModelProto, NodeProto, TensorProto, helper, numpy_helper

from codemoor.retrieval.keywords import Vectors
from codemoor.retrieval.models import CONFIG_FILE, WEIGHTS_FILE

_RUNTIME = "com.microsoft"
# With all eight bits, sums overflow on processors that lack the VNNI instructions.
_LARGEST_WEIGHT = 64
_LONGEST_SEQUENCE = 512
_ROWS_AT_ONCE = 4_096
_UNSEEN = np.float32(-1e4)


def write_graph(folder: Path, output: IO[bytes]) -> None:
    config = json.loads((folder / CONFIG_FILE).read_bytes())
    builder = _ModernEncoder if config["model_type"] == "modernbert" else _Classifier
    builder(config, _Weights(folder / WEIGHTS_FILE), output).write()


class _Weights:
    """Reads one tensor at a time, since a whole model takes four times its graph's memory."""

    def __init__(self, file: Path) -> None:
        self._file = file
        with file.open("rb") as content:
            self._tensors = json.loads(content.read(int.from_bytes(content.read(8), "little")))
            self._start = content.tell()

    def __getitem__(self, name: str) -> Vectors:
        return self.rows(name, 0, self._tensors[name]["shape"][0])

    def rows(self, name: str, start: int, count: int) -> Vectors:
        tensor = self._tensors[name]
        height, *shape = tensor["shape"]
        kind, width = np.dtype(np.uint16 if tensor["dtype"] == "BF16" else np.uint32), math.prod(shape)
        offset = self._start + tensor["data_offsets"][0] + start * width * kind.itemsize
        bits = np.fromfile(self._file, kind, min(count, height - start) * width, offset=offset).astype(np.uint32)
        # A bfloat16 is the upper half of a float.
        return (bits << (32 - 8 * kind.itemsize)).view(np.float32).reshape(-1, *shape)


class _Builder:
    """Each method adds nodes, and returns the name of their result."""

    inputs: tuple[str, ...]

    def __init__(self, config: dict[str, Any], weights: _Weights, output: IO[bytes]) -> None:
        self._config = config
        self._weights = weights
        self._output = output
        self._nodes: list[NodeProto] = []
        self._constants = 0

    def write(self) -> None:
        output = helper.make_tensor_value_info(self._model(), TensorProto.FLOAT, None)
        inputs = [helper.make_tensor_value_info(name, TensorProto.INT64, [1, "tokens"]) for name in self.inputs]
        graph = helper.make_graph(self._nodes, "model", inputs, [output])
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid(_RUNTIME, 1)]
        self._output.write(helper.make_model(graph, opset_imports=opsets, ir_version=8).SerializeToString())

    def _model(self) -> str:
        raise NotImplementedError

    def _product(self, values: str, weight: Vectors, *bias: str) -> str:
        scales = np.maximum(np.abs(weight).max(axis=1), 1e-9) / _LARGEST_WEIGHT
        quantised = np.round(weight.T / scales).astype(np.int8), scales, np.zeros(len(scales), np.int8)
        return self._node("DynamicQuantizeMatMul", values, *map(self._constant, quantised), *bias, domain=_RUNTIME)

    def _attention(self, *inputs: str) -> str:
        return self._node("MultiHeadAttention", *inputs, domain=_RUNTIME, num_heads=self._config["num_attention_heads"])

    def _first_token(self, values: str) -> str:
        return self._node("Gather", values, self._constant(np.zeros(1, np.int64)), axis=1)

    def _constant(self, values: NDArray[Any] | np.generic) -> str:
        """It is written at once: Protocol Buffers reads messages that follow one another as one."""
        self._constants += 1
        tensor = numpy_helper.from_array(np.asarray(values), f"constant{self._constants}")
        self._output.write(ModelProto(graph=GraphProto(initializer=[tensor])).SerializeToString())
        return str(tensor.name)

    def _node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        output = f"value{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, inputs, [output], **attributes))
        return output


class _Classifier(_Builder):
    """BERT with a classifier's head. It gives the logits."""

    inputs = ("input_ids", "token_type_ids", "position_ids")

    def _model(self) -> str:
        hidden, layers = self._embeddings(), self._config["num_hidden_layers"]
        for layer in range(layers):
            wanted = self._first_token(hidden) if layer == layers - 1 else hidden
            hidden = self._layer(f"bert.encoder.layer.{layer}", wanted, hidden)
        return self._dense("classifier", self._node("Tanh", self._dense("bert.pooler.dense", hidden)))

    def _embeddings(self) -> str:
        def rows(table: str, ids: str) -> str:
            halves = self._constant(self._weights[f"bert.embeddings.{table}_embeddings.weight"].astype(np.float16))
            return self._node("Cast", self._node("Gather", halves, ids), to=TensorProto.FLOAT)

        placed = self._node("Add", rows("word", "input_ids"), rows("position", "position_ids"))
        return self._normalised_sum("bert.embeddings", placed, rows("token_type", "token_type_ids"))

    def _layer(self, name: str, wanted: str, hidden: str) -> str:
        attended = self._attention(
            self._dense(f"{name}.attention.self.query", wanted),
            self._dense(f"{name}.attention.self.key", hidden),
            self._dense(f"{name}.attention.self.value", hidden),
        )
        attended = self._dense(f"{name}.attention.output.dense", attended)
        attended = self._normalised_sum(f"{name}.attention.output", attended, wanted)
        widened = self._node("Gelu", self._dense(f"{name}.intermediate.dense", attended), domain=_RUNTIME)
        return self._normalised_sum(f"{name}.output", self._dense(f"{name}.output.dense", widened), attended)

    def _dense(self, name: str, values: str) -> str:
        return self._product(values, self._weights[f"{name}.weight"], self._constant(self._weights[f"{name}.bias"]))

    def _normalised_sum(self, name: str, first: str, second: str) -> str:
        scale, bias = (self._constant(self._weights[f"{name}.LayerNorm.{part}"]) for part in ("weight", "bias"))
        total = self._node("Add", first, second)
        return self._node("LayerNormalization", total, scale, bias, epsilon=self._config["layer_norm_eps"])


class _ModernEncoder(_Builder):
    """ModernBERT. It gives the first token's vector."""

    inputs = ("input_ids", "position_ids")

    def _model(self) -> str:
        hidden, layers = self._normalised("embeddings.norm", self._embeddings()), self._config["num_hidden_layers"]
        everywhere = self._angles(self._config["global_rope_theta"]), ()
        nearby = self._angles(self._config["local_rope_theta"]), ("", "", self._window())
        for layer in range(layers):
            name = f"layers.{layer}"
            angles, window = nearby if layer % self._config["global_attn_every_n_layers"] else everywhere
            seen = self._normalised(f"{name}.attn_norm", hidden) if layer else hidden
            query, key, value = self._dense(f"{name}.attn.Wqkv", seen, parts=3)
            turned = (
                self._node("RotaryEmbedding", one, "position_ids", *angles, domain=_RUNTIME) for one in (query, key)
            )
            attended = self._attention(*turned, value, *window)
            if layer == layers - 1:
                attended, hidden = self._first_token(attended), self._first_token(hidden)
            hidden = self._node("Add", hidden, *self._dense(f"{name}.attn.Wo", attended))
            widened, gate = self._dense(f"{name}.mlp.Wi", self._normalised(f"{name}.mlp_norm", hidden), parts=2)
            gated = self._node("Mul", self._node("Gelu", widened, domain=_RUNTIME), gate)
            hidden = self._node("Add", hidden, *self._dense(f"{name}.mlp.Wo", gated))
        return self._normalised("final_norm", hidden)

    def _embeddings(self) -> str:
        """Each row has a scale of its own, which is not kept, since the rows are normalised next."""
        blocks = []
        for start in range(0, self._config["vocab_size"], _ROWS_AT_ONCE):
            rows = self._weights.rows("embeddings.tok_embeddings.weight", start, _ROWS_AT_ONCE)
            blocks.append(np.round(rows * 127 / np.abs(rows).max(axis=1, keepdims=True)).astype(np.int8))
        rows_of_tokens = self._node("Gather", self._constant(np.concatenate(blocks)), "input_ids")
        return self._node("Cast", rows_of_tokens, to=TensorProto.FLOAT)

    def _angles(self, base: float) -> tuple[str, str]:
        width = self._config["hidden_size"] // self._config["num_attention_heads"]
        angles = np.outer(np.arange(_LONGEST_SEQUENCE), float(base) ** -(np.arange(0, width, 2) / width))
        return self._constant(np.cos(angles).astype(np.float32)), self._constant(np.sin(angles).astype(np.float32))

    def _window(self) -> str:
        """What is added to the attention between tokens that are too far apart."""
        down, across = (
            self._node("Unsqueeze", "position_ids", self._constant(np.array(axes, np.int64)))
            for axes in ([0, 3], [0, 1])
        )
        distance = self._node("Abs", self._node("Sub", down, across))
        is_far = self._node("Greater", distance, self._constant(np.int64(self._config["local_attention"] // 2)))
        return self._node("Where", is_far, self._constant(_UNSEEN), self._constant(np.float32(0)))

    def _dense(self, name: str, values: str, parts: int = 1) -> list[str]:
        """Each token is scaled by itself. With one scale for all, a few huge values would leave the others no bits."""
        scales = self._node("ReduceMax", self._node("Abs", values), axes=[-1])
        scaled = self._node("Div", values, scales)
        weights = np.split(self._weights[f"{name}.weight"], parts)
        return [self._node("Mul", self._product(scaled, weight), scales) for weight in weights]

    def _normalised(self, name: str, values: str) -> str:
        scale = self._constant(self._weights[f"{name}.weight"])
        return self._node("LayerNormalization", values, scale, epsilon=self._config["norm_eps"])
