"""Builds a quantised ONNX graph from a BERT classifier's safetensors, so that running one needs no PyTorch."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, helper, numpy_helper

_RUNTIME = "com.microsoft"
# With all eight bits, sums overflow on processors that lack the VNNI instructions.
_LARGEST_WEIGHT = 64


def classifier_graph(config: Path, weights: Path) -> bytes:
    """The graph takes one sequence without padding, and gives its logits."""
    return _Builder(json.loads(config.read_bytes()), _read_safetensors(weights)).model()


def _read_safetensors(file: Path) -> dict[str, NDArray[np.float32]]:
    data = memoryview(file.read_bytes())
    start = 8 + int.from_bytes(data[:8], "little")
    return {
        name: np.frombuffer(data[start:][slice(*tensor["data_offsets"])], np.float32).reshape(tensor["shape"])
        for name, tensor in json.loads(bytes(data[8:start])).items()
        if tensor.get("dtype") == "F32"
    }


class _Builder:
    """Each method adds nodes, and returns the name of their result."""

    def __init__(self, config: dict[str, Any], weights: dict[str, NDArray[np.float32]]) -> None:
        self._config = config
        self._weights = weights
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []

    def model(self) -> bytes:
        hidden, layers = self._embeddings(), self._config["num_hidden_layers"]
        first = self._constant(np.zeros(1, np.int64))
        for layer in range(layers):
            # Only the first token reaches the classifier, so the last layer computes no other.
            wanted = self._node("Gather", hidden, first, axis=1) if layer == layers - 1 else hidden
            hidden = self._layer(f"bert.encoder.layer.{layer}", wanted, hidden)
        logits = self._dense("classifier", self._node("Tanh", self._dense("bert.pooler.dense", hidden)))
        inputs = [
            helper.make_tensor_value_info(name, TensorProto.INT64, [1, "tokens"])
            for name in ("input_ids", "token_type_ids", "position_ids")
        ]
        output = helper.make_tensor_value_info(logits, TensorProto.FLOAT, None)
        graph = helper.make_graph(self._nodes, "classifier", inputs, [output], self._constants)
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid(_RUNTIME, 1)]
        return bytes(helper.make_model(graph, opset_imports=opsets, ir_version=8).SerializeToString())

    def _embeddings(self) -> str:
        def rows(table: str, ids: str) -> str:
            halves = self._constant(self._weights[f"bert.embeddings.{table}_embeddings.weight"].astype(np.float16))
            return self._node("Cast", self._node("Gather", halves, ids), to=TensorProto.FLOAT)

        placed = self._node("Add", rows("word", "input_ids"), rows("position", "position_ids"))
        return self._normalised_sum("bert.embeddings", placed, rows("token_type", "token_type_ids"))

    def _layer(self, name: str, wanted: str, hidden: str) -> str:
        attended = self._dense(f"{name}.attention.output.dense", self._attention(f"{name}.attention", wanted, hidden))
        attended = self._normalised_sum(f"{name}.attention.output", attended, wanted)
        widened = self._node("Gelu", self._dense(f"{name}.intermediate.dense", attended), domain=_RUNTIME)
        return self._normalised_sum(f"{name}.output", self._dense(f"{name}.output.dense", widened), attended)

    def _attention(self, name: str, wanted: str, hidden: str) -> str:
        return self._node(
            "MultiHeadAttention",
            self._dense(f"{name}.self.query", wanted),
            self._dense(f"{name}.self.key", hidden),
            self._dense(f"{name}.self.value", hidden),
            domain=_RUNTIME,
            num_heads=self._config["num_attention_heads"],
        )

    def _dense(self, name: str, values: str) -> str:
        weight = self._weights[f"{name}.weight"].T
        scales = np.maximum(np.abs(weight).max(axis=0), 1e-9) / _LARGEST_WEIGHT
        return self._node(
            "DynamicQuantizeMatMul",
            values,
            self._constant(np.round(weight / scales).astype(np.int8)),
            self._constant(scales),
            self._constant(np.zeros(len(scales), np.int8)),
            self._constant(self._weights[f"{name}.bias"]),
            domain=_RUNTIME,
        )

    def _normalised_sum(self, name: str, first: str, second: str) -> str:
        scale, bias = (self._constant(self._weights[f"{name}.LayerNorm.{part}"]) for part in ("weight", "bias"))
        total = self._node("Add", first, second)
        return self._node("LayerNormalization", total, scale, bias, epsilon=self._config["layer_norm_eps"])

    def _constant(self, values: NDArray[Any]) -> str:
        self._constants.append(numpy_helper.from_array(values, f"constant{len(self._constants)}"))
        return str(self._constants[-1].name)

    def _node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        output = f"value{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, inputs, [output], **attributes))
        return output
