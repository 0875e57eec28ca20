"""HalluRAG's oversampling: copy rows, greedily, until each trait's values are about equally common."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

_BALANCED = 1e-4
_MOST_STEPS = 10_000
_PATIENCE = 100
_LEAST_GAIN = 0.005


def oversampled(traits: Sequence[NDArray[Any]]) -> NDArray[np.intp]:
    """The index of every row, and then of each copy."""
    codes = np.column_stack([np.unique(trait, return_inverse=True)[1] for trait in traits])
    combinations, member_of = np.unique(codes, axis=0, return_inverse=True)
    members = [np.flatnonzero(member_of == index) for index in range(len(combinations))]
    counts = [np.bincount(column) for column in codes.T]
    steps = [np.eye(len(count))[column] for count, column in zip(counts, combinations.T, strict=True)]
    imbalances = [float(sum((np.ptp(count) / len(codes)) ** 2 for count in counts))]
    copied = np.zeros(len(combinations), int)
    copies: list[int] = []
    while imbalances[-1] > _BALANCED and len(copies) < _MOST_STEPS and not _has_stalled(imbalances):
        total = len(codes) + len(copies) + 1
        after = np.sum(
            [(np.ptp(count + step, axis=1) / total) ** 2 for count, step in zip(counts, steps, strict=True)], 0
        )
        best = int(after.argmin())
        # In turn, which is the least copied row first.
        copies.append(members[best][copied[best] % len(members[best])])
        copied[best] += 1
        counts = [count + step[best] for count, step in zip(counts, steps, strict=True)]
        imbalances.append(float(after[best]))
    return np.array([*range(len(codes)), *copies[: int(np.argmin(imbalances))]], np.intp)


def _has_stalled(imbalances: list[float]) -> bool:
    return len(imbalances) > _PATIENCE and imbalances[-1 - _PATIENCE] - imbalances[-1] <= _LEAST_GAIN
