"""Multiply by a frozen weight in int8, forwards and backwards, which takes half the time of float32.

The rounding is the engine's: see `engine/dense.py`.
"""

from typing import Any

import torch
from torch import Tensor

from groundwire.models.encoders.engine.dense import quantised, rotated, rotation


class Int8Weight:
    """[inputs, outputs]"""

    def __init__(self, weight: Tensor) -> None:
        turn = rotation(len(weight))
        self._rotation = torch.from_numpy(turn)
        self._codes, self._scales = map(torch.from_numpy, quantised(rotated(weight.numpy(), turn)))

    def times(self, rows: Tensor) -> Tensor:
        codes, steps = _rounded((rows.reshape(-1, len(self._rotation)) @ self._rotation).view(rows.shape))
        return _rescaled(torch._int_mm(codes, self._codes), steps, self._scales)


class Int8Product(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, rows: Tensor, weight: Int8Weight, transposed: Int8Weight) -> Tensor:
        context.transposed = transposed
        return weight.times(rows.detach())

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None, None]:
        return context.transposed.times(*gradients), None, None


# Uncompiled, these passes over the rows would cost nearly all that int8 saves.
@torch.compile(dynamic=True)
def _rounded(rows: Tensor) -> tuple[Tensor, Tensor]:
    steps = rows.abs().amax(1, keepdim=True) / 127 + 1e-30
    return (rows * (1 / steps)).round().to(torch.int8), steps


@torch.compile(dynamic=True)
def _rescaled(products: Tensor, steps: Tensor, scales: Tensor) -> Tensor:
    return products * steps * scales
