"""Turns a BERT checkpoint, with any LoRA adapter merged in, into an 8-bit ONNX graph."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, helper, numpy_helper
from safetensors import safe_open

_HEAD_WIDTH = 32
_EPSILON = 1e-12
# Seven bits, since processors without VNNI overflow on the full eight.
_LARGEST_WEIGHT = 63


def export(checkpoint: Path, adapter: Mapping[str, NDArray[Any]]) -> bytes:
    """The graph maps `embeddings` (1, tokens, width), positions added, to `states`."""
    with safe_open(checkpoint, "numpy") as file:
        names = [name for name in file.keys() if "word_embeddings" not in name]  # noqa: SIM118
        weights = {name.removeprefix("bert."): file.get_tensor(name) for name in names}
    for name, value in adapter.items():
        if name.endswith(".up"):
            layer = name.removesuffix(".up")
            change = value.astype(np.float32) @ adapter[f"{layer}.down"].astype(np.float32)
            weights[f"{layer}.weight"] = weights[f"{layer}.weight"] + change
    graph = _Graph(weights)
    width = len(weights["embeddings.LayerNorm.bias"])
    states = graph.node(
        "LayerNormalization", ["embeddings", *graph.norm("embeddings")], "", epsilon=_EPSILON
    )
    for number in range(sum(name.endswith("query.weight") for name in weights)):
        states = graph.layer(states, f"encoder.layer.{number}", width // _HEAD_WIDTH)
    graph.nodes.append(helper.make_node("Identity", [states], ["states"]))
    ends = [
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, "tokens", width])]
        for name in ("embeddings", "states")
    ]
    model = helper.make_model(
        helper.make_graph(graph.nodes, "encoder", ends[0], ends[1], graph.constants),
        opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)],
        ir_version=8,
    )
    return bytes(model.SerializeToString())


class _Graph:
    def __init__(self, weights: Mapping[str, NDArray[np.float32]]) -> None:
        self._weights = weights
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    def layer(self, states: str, name: str, heads: int) -> str:
        projections = [
            self._linear(states, f"{name}.attention.self.{part}")
            for part in ("query", "key", "value")
        ]
        attended = self.node("MultiHeadAttention", projections, num_heads=heads)
        states = self._residual(attended, states, f"{name}.attention.output")
        inner = self.node("Gelu", [self._linear(states, f"{name}.intermediate.dense")])
        return self._residual(inner, states, f"{name}.output")

    def node(self, kind: str, inputs: list[str], domain: str = "com.microsoft", **more: Any) -> str:
        output = f"{kind}{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, inputs, [output], domain=domain, **more))
        return output

    def norm(self, name: str) -> list[str]:
        parts = (self._weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        return [self._constant(part) for part in parts]

    def _residual(self, inner: str, skip: str, name: str) -> str:
        inputs = [self._linear(inner, f"{name}.dense"), skip, *self.norm(name)]
        return self.node("SkipLayerNormalization", inputs, epsilon=_EPSILON)

    def _linear(self, inputs: str, name: str) -> str:
        weight = self._weights[f"{name}.weight"]
        scale = np.abs(weight).max(axis=1) / _LARGEST_WEIGHT
        quantised = np.round(weight.T / scale).astype(np.int8)
        zero = np.zeros(len(scale), np.int8)
        constants = map(self._constant, (quantised, scale, zero, self._weights[f"{name}.bias"]))
        return self.node("DynamicQuantizeMatMul", [inputs, *constants])

    def _constant(self, value: NDArray[Any]) -> str:
        name = f"constant{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.ascontiguousarray(value), name))
        return name
