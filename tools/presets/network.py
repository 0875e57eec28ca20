"""A DeBERTa-v3 classifier with trainable low-rank additions, and a head for words.

transformers' own projects all 512 positions in each layer, which for short pairs costs as much as the text does.
Here positions are sliced and read as the ONNX graph does it.

The LoRA is not peft's: biases and norms are trained too, as additions, and stored checkpoints are keyed by these
parameters' names, order and first values.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
import torch
from safetensors import safe_open
from torch import Tensor, nn
from torch.nn import functional

from groundwire.models.encoders.adapter import Adapter, Weights
from groundwire.models.encoders.backend import Batch
from groundwire.models.encoders.engine.backend import OnnxBackend
from groundwire.models.encoders.engine.cache import read_config
from groundwire.models.encoders.engine.positions import position_rows
from groundwire.models.encoders.entailment import label_order
from groundwire.models.hub import AdaptedModel, ModelRef, checked_file
from groundwire.training.heads.fit import probed_layers
from tools.presets.int8 import Int8Product, Int8Weight


class NetworkOutput(NamedTuple):
    logits: Tensor
    """Entailment, neutral and contradiction."""
    tokens: Tensor


class _Part(nn.Module):
    """A frozen weight and bias of the checkpoint, and what is added to them."""

    weight: Tensor
    bias: Tensor

    def __init__(self, weights: Weights, name: str) -> None:
        super().__init__()
        self.name = name
        for kind in ("weight", "bias"):
            self.register_buffer(kind, torch.tensor(weights(f"{name}.{kind}")).float(), persistent=False)
        self.added_bias = nn.Parameter(torch.zeros_like(self.bias))


class _Linear(_Part):
    def __init__(self, weights: Weights, name: str, rank: int) -> None:
        super().__init__(weights, name)
        rows, columns = self.weight.shape
        self.up = nn.Parameter(torch.zeros(rows, rank))
        self.down = nn.Parameter(torch.randn(rank, columns) / math.sqrt(columns))
        self.in_int8: tuple[Int8Weight, Int8Weight] | None = None

    def forward(self, x: Tensor) -> Tensor:
        rows = x.flatten(0, -2)
        if self.in_int8:
            plain = Int8Product.apply(rows, *self.in_int8)  # type: ignore[no-untyped-call]
            plain += self.bias + self.added_bias
        else:
            plain = functional.linear(rows, self.weight, self.bias + self.added_bias)
        changed = plain.addmm_(rows @ self.down.T, self.up.T.to(plain)) if self.up.requires_grad else plain
        return torch.unflatten(changed, 0, x.shape[:-1])

    def changes(self) -> dict[str, Tensor]:
        return {"weight.up": self.up, "weight.down": self.down, "bias": self.added_bias}


class _Norm(_Part):
    def __init__(self, weights: Weights, name: str, epsilon: float) -> None:
        super().__init__(weights, name)
        self.epsilon, self.added_weight = epsilon, nn.Parameter(torch.zeros_like(self.weight))

    def forward(self, x: Tensor) -> Tensor:
        weight, bias = self.weight + self.added_weight, self.bias + self.added_bias
        return functional.layer_norm(x, x.shape[-1:], weight, bias, self.epsilon)

    def changes(self) -> dict[str, Tensor]:
        return {"weight": self.added_weight, "bias": self.added_bias}


class _Layer(nn.Module):
    def __init__(self, weights: Weights, name: str, rank: int, heads: int, epsilon: float) -> None:
        super().__init__()
        self.heads = heads
        self.query, self.key, self.value = (
            _Linear(weights, f"{name}.attention.self.{part}_proj", rank) for part in ("query", "key", "value")
        )
        self.mixed, self.wide, self.narrow = (
            _Linear(weights, f"{name}.{part}.dense", rank) for part in ("attention.output", "intermediate", "output")
        )
        self.mixed_norm, self.narrow_norm = (
            _Norm(weights, f"{name}.{part}.LayerNorm", epsilon) for part in ("attention.output", "output")
        )

    def forward(self, x: Tensor, positions: Tensor, padding: Tensor, wanted: slice) -> Tensor:
        """Gives the new states of the `wanted` tokens."""

        def by_head(rows: Tensor) -> Tensor:
            return torch.unflatten(rows, -1, (self.heads, -1)).movedim(-2, 0).contiguous()

        def on_positions(rows: Tensor, vectors: Tensor) -> Tensor:
            return _skewed(torch.unflatten(rows.flatten(1, 2) @ by_head(vectors).mT, 1, x.shape[:2]))

        scale = 1 / math.sqrt(3 * x.shape[-1] / self.heads)
        query, key, value = by_head(self.query(x) * scale), by_head(self.key(x)), by_head(self.value(x))
        scores = query @ key.mT + on_positions(query, self.key(positions[1:].flip(0)))
        scores = scores + on_positions(key, self.query(positions[:-1]) * scale).mT + padding
        mixed = (scores[:, :, wanted].softmax(-1) @ value).movedim(0, -2).flatten(-2)
        x = self.mixed_norm(x[:, wanted] + self.mixed(mixed))
        states: Tensor = self.narrow_norm(x + self.narrow(functional.gelu(self.wide(x))))
        return states


class Network(nn.Module):
    embeddings: Tensor
    positions: Tensor

    def __init__(self, model: ModelRef, kept_layers: Sequence[int], frozen_layers: int, rank: int) -> None:
        """Of the kept layers, the lowest `frozen_layers` stay as they are, which saves their backward pass."""
        super().__init__()
        config, self.kept_layers = read_config(model), tuple(kept_layers)
        self.order = list(label_order(model.name, config["id2label"]))
        self.probed_layers = probed_layers(len(kept_layers), tuned=True)
        epsilon, longest = config.get("layer_norm_eps", 1e-7), config["max_position_embeddings"]
        with safe_open(checked_file(model, "model.safetensors"), "np") as tensors:
            start = model.adapter.weights(tensors.get_tensor) if isinstance(model, AdaptedModel) else tensors.get_tensor
            weights = Adapter(self.kept_layers, {}).weights(start)
            self.first_norm = _Norm(weights, "deberta.embeddings.LayerNorm", epsilon).requires_grad_(False)
            self.layers = nn.ModuleList(
                _Layer(weights, f"deberta.encoder.layer.{index}", rank, config["num_attention_heads"], epsilon)
                for index in range(len(kept_layers))
            )
            self.pooler, self.classifier = (_Linear(weights, name, rank) for name in ("pooler.dense", "classifier"))
            embeddings, relative = (
                torch.tensor(weights(f"deberta.{name}_embeddings.weight")).float()
                for name in ("embeddings.word", "encoder.rel")
            )
            relative = _Norm(weights, "deberta.encoder.LayerNorm", epsilon)(relative).detach()
        self.layers[:frozen_layers].requires_grad_(False)
        self._model, self._frozen_layers = model, frozen_layers
        self._engine: OnnxBackend | None = None
        self.register_buffer("embeddings", embeddings, persistent=False)
        rows = torch.from_numpy(position_rows(np.arange(-longest, longest + 1), config))
        self.register_buffer("positions", relative[rows], persistent=False)
        self.words = nn.Linear(config["hidden_size"] * len(self.probed_layers), 1)
        nn.init.zeros_(self.words.weight)

    def in_bfloat16(self) -> Self:
        """Products then run in bfloat16. Sums between layers, norms and all that is learnt stay in float32."""
        for part in self.modules():
            if isinstance(part, _Linear):
                part.weight = part.weight.bfloat16()
        return self

    def in_int8(self) -> Self:
        """The engine runs the frozen layers, and so gives the states that the tuned ones will really meet."""
        for part in self.layers[self._frozen_layers :].modules():
            if isinstance(part, _Linear):
                part.in_int8 = Int8Weight(part.weight.T), Int8Weight(part.weight)
        lowest = tuple(range(self._frozen_layers))
        if lowest and self.kept_layers[: len(lowest)] == lowest and len(lowest) < min(self.probed_layers):
            self._engine = OnnxBackend(self._model, "int8")
        return self

    def adapter(self, scale: float = 1.0) -> Adapter:
        """It takes each weight `scale` of the way from the checkpoint's to what was learnt."""
        changes = {
            name: change.detach().half().cpu().numpy() * (1 if name.endswith(".down") else scale)
            for name, change in self._changes().items()
        }
        return Adapter(self.kept_layers, changes)

    @torch.no_grad()
    def start_from(self, adapter: Adapter) -> None:
        own = self._changes()
        for name, change in adapter.changes.items():
            own[name].copy_(torch.tensor(change))

    def _changes(self) -> dict[str, Tensor]:
        return {
            f"{part.name}.{kind}": change
            for part in self.modules()
            if isinstance(part, _Linear | _Norm) and part.added_bias.requires_grad
            for kind, change in part.changes().items()
        }

    def forward(self, ids: Tensor, mask: Tensor) -> NetworkOutput:
        length, middle = ids.shape[1], len(self.positions) // 2
        positions = self.positions[middle - length : middle + length + 1]
        padding = torch.where(mask, 0.0, -1e4)[:, None, :]
        states = self._lowest_states(ids, mask)
        with torch.autocast(ids.device.type, torch.bfloat16, enabled=self.pooler.weight.dtype == torch.bfloat16):
            for layer in self.layers[len(states) - 1 :]:
                states.append(layer(states[-1], positions, padding, slice(1 if layer is self.layers[-1] else None)))
            summary = states[-1][:, 0]
            logits = self.classifier(functional.gelu(self.pooler(summary))).float()
        tokens = self.words(torch.cat([states[index] for index in self.probed_layers], dim=2))[..., 0]
        return NetworkOutput(logits[:, self.order], tokens)

    def _lowest_states(self, ids: Tensor, mask: Tensor) -> list[Tensor]:
        """Of the embeddings, and after each layer that the engine runs."""
        states = [self.first_norm(self.embeddings[ids])]
        if self._engine:
            batch = Batch(ids.numpy(), np.zeros_like(ids.numpy()), mask.long().numpy(), is_alone=True)
            outputs = self._engine.run(batch, range(1, self._frozen_layers + 1), stop=self._frozen_layers)
            states += map(torch.from_numpy, outputs.states)
        return states


def _skewed(scores: Tensor) -> Tensor:
    """From [.., row, 2 * length] to [.., row, length], where out[i, j] = in[i, length + j - i]."""
    length = scores.shape[-2]
    return torch.unflatten(scores.flatten(-2)[..., length:], -1, (length, -1))[..., :length]
