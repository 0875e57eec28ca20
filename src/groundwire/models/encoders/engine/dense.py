"""Dense layers, which are most of the model's work, in float32 or int8."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import hadamard

from groundwire.models.encoders.backend import Floats
from groundwire.models.encoders.engine.graph import Graph

_ROTATED_CHANNELS = 64
_TINY = 1e-20


class Dense(NamedTuple):
    weight: Floats
    """[inputs, outputs]"""
    bias: Floats


class Arithmetic(Protocol):
    def apply(self, graph: Graph, x: str, name: str, layers: Sequence[Dense]) -> list[str]:
        """Each layer's output for one input, [tokens, channels], which `name` identifies."""


class Float32:
    def apply(self, graph: Graph, x: str, name: str, layers: Sequence[Dense]) -> list[str]:
        op, constant = graph.op, graph.constant
        return [op("Add", op("MatMul", x, constant(weight)), constant(bias)) for weight, bias in layers]


class Calibrating(Float32):
    """Also gives out each input's mean over the tokens, under its name."""

    def apply(self, graph: Graph, x: str, name: str, layers: Sequence[Dense]) -> list[str]:
        graph.outputs[name] = graph.op("ReduceMean", x, graph.ints(0), keepdims=0)
        return super().apply(graph, x, name, layers)


@dataclass(frozen=True)
class Int8:
    """Each token has its own scale, so that no other text in its batch can change its result.

    A few channels are far larger than the rest, and would take up the whole range. A Hadamard rotation spreads them
    over their neighbours (Ashkboos et al. 2024), and the weights are rotated to match.
    """

    means: Mapping[str, Floats]
    """Of each input, on ordinary text."""

    def apply(self, graph: Graph, x: str, name: str, layers: Sequence[Dense]) -> list[str]:
        op, constant, ints = graph.op, graph.constant, graph.ints
        mean = self.means[name]
        turn = rotation(len(mean))
        size = len(turn)
        x = op("Reshape", op("MatMul", op("Reshape", x, ints(-1, size)), constant(turn)), ints(-1, len(mean)))
        # Two reductions are quicker than writing out the absolute values.
        most, least = (op(kind, x, ints(1), keepdims=0) for kind in ("ReduceMax", "ReduceMin"))
        steps = op("Div", op("Max", most, op("Neg", least), constant(np.array(_TINY))), constant(np.array(127.0)))
        zero = constant(np.array(128, np.uint8))
        codes = op("QuantizeLinear", x, steps, op("Expand", zero, op("Shape", steps)), axis=0)
        steps, rotated_mean = op("Unsqueeze", steps, ints(1)), (mean.reshape(-1, size) @ turn).ravel()
        outputs = []
        for weight, bias in layers:
            rounded, scales = quantised(rotated(weight, turn))
            # What rounding the weights adds to every token alike is taken back in the bias (Nagel et al. 2019).
            corrected = bias + mean @ weight - rotated_mean @ rounded * scales
            operands = codes, constant(rounded), steps, constant(scales), zero
            # Its own bias would be added before each token's scale is applied.
            product = op("MatMulIntegerToFloat", *operands, domain="com.microsoft")
            outputs.append(op("Add", product, constant(corrected)))
        return outputs


def rotation(channels: int) -> Floats:
    """Of each run of channels. Orthogonal, and with its rows' signs mixed, or else what all share would land in one."""
    size = math.gcd(_ROTATED_CHANNELS, channels)
    signs = np.random.RandomState(0).choice([-1, 1], (size, 1))
    return np.asarray(hadamard(size) * signs / math.sqrt(size), np.float32)


def rotated(weight: Floats, turn: Floats) -> Floats:
    """For inputs that are turned so."""
    return np.asarray(turn.T @ weight.reshape(-1, len(turn), weight.shape[1])).reshape(weight.shape)


def quantised(weight: Floats) -> tuple[NDArray[np.int8], Floats]:
    """The codes, and a scale for each output.

    Without VNNI, x86 adds the products of two neighbouring inputs in 16 bits, and saturates. So the scale keeps the
    sum of each such pair of codes within 128, which costs less than half a bit.
    """
    largest = np.maximum(np.abs(weight).max(0), np.abs(weight[:-1:2] + weight[1::2]).max(0, initial=0))
    scales = np.asarray(largest / 127 + _TINY, np.float32)
    return np.rint(weight / scales).astype(np.int8), scales
