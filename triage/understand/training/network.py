"""BERT in PyTorch, frozen but for a LoRA adapter and two linear heads."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from triage.understand.outputs import LABELS, TAGS

_HEAD_WIDTH = 32
_DROPOUT = 0.1
_RARE = -4.0  # the heads start at the odds of a typical label


class Network(nn.Module):
    def __init__(self, checkpoint: Path, rank: int) -> None:
        super().__init__()
        self._frozen = load_file(checkpoint)
        self._layers = sum(name.endswith("query.weight") for name in self._frozen)
        self._adapted = [
            name.removesuffix(".weight")
            for name, value in self._frozen.items()
            if name.startswith("encoder") and value.dim() == 2
        ]
        shapes = [self._frozen[f"{name}.weight"].shape for name in self._adapted]
        self.down = nn.ParameterList(torch.randn(rank, n) / (3 * n) ** 0.5 for _, n in shapes)
        self.up = nn.ParameterList(torch.zeros(n, rank) for n, _ in shapes)
        width = len(self._frozen["embeddings.LayerNorm.bias"])
        self.labels, self.tags = nn.Linear(width, len(LABELS)), nn.Linear(width, len(TAGS))
        for head in (self.labels, self.tags):
            nn.init.constant_(head.bias, _RARE)
        # Several times faster where the processor has it, and far slower where it doesn't.
        self._is_half = torch.cpu._is_avx512_bf16_supported()
        for name in self._adapted if self._is_half else ():
            self._frozen[f"{name}.weight"] = self._frozen[f"{name}.weight"].bfloat16()

    def forward(self, ids: Tensor, mask: Tensor) -> Tensor:
        """A state for each token of each mail."""
        table, positions, segments = (
            self._frozen[f"embeddings.{kind}_embeddings.weight"]
            for kind in ("word", "position", "token_type")
        )
        states = self._norm(table[ids] + positions[: ids.shape[1]] + segments[0], "embeddings")
        states = functional.dropout(states, _DROPOUT, self.training)
        for layer in range(self._layers):
            states = self._layer(states, mask[:, None, None, :], f"encoder.layer.{layer}")
        return functional.dropout(states, _DROPOUT, self.training)

    def arrays(self) -> dict[str, NDArray[Any]]:
        """The adapter and heads as they are shipped."""
        adapter = {
            f"{name}.{part}": values[index].detach().numpy().astype(np.float16)
            for index, name in enumerate(self._adapted)
            for part, values in (("down", self.down), ("up", self.up))
        }
        heads = self.labels.state_dict(prefix="labels.") | self.tags.state_dict(prefix="tags.")
        return adapter | {name: value.numpy() for name, value in heads.items()}

    def _layer(self, states: Tensor, mask: Tensor, name: str) -> Tensor:
        query, key, value = (
            self._linear(states, f"{name}.attention.self.{part}")
            .float()
            .unflatten(-1, (-1, _HEAD_WIDTH))
            .transpose(1, 2)
            for part in ("query", "key", "value")
        )
        attended = functional.scaled_dot_product_attention(query, key, value, mask)
        attended = attended.transpose(1, 2).flatten(2)
        states = self._residual(attended, states, f"{name}.attention.output")
        inner = functional.gelu(self._linear(states, f"{name}.intermediate.dense"))
        return self._residual(inner, states, f"{name}.output")

    def _residual(self, inner: Tensor, skip: Tensor, name: str) -> Tensor:
        return self._norm(self._linear(inner, f"{name}.dense") + skip, name)

    def _linear(self, inputs: Tensor, name: str) -> Tensor:
        index, weight = self._adapted.index(name), self._frozen[f"{name}.weight"]
        down, up, bias = self.down[index], self.up[index], self._frozen[f"{name}.bias"]
        inputs, down, up, bias = (part.to(weight.dtype) for part in (inputs, down, up, bias))
        return functional.linear(inputs, weight, bias) + inputs @ down.T @ up.T

    def _norm(self, states: Tensor, name: str) -> Tensor:
        weight, bias = (self._frozen[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        return functional.layer_norm(states, weight.shape, weight, bias, 1e-12)
