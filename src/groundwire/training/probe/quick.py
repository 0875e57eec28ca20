"""The default probe: ridge regressions on standardised states, with the states chosen on validation sentences."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import solve

from groundwire.detectors.probe_heads import Network
from groundwire.errors import InputError
from groundwire.evaluation.metrics import Numbers, auroc
from groundwire.models.backend import Floats
from groundwire.training.linear import logistic
from groundwire.training.probe.table import Table

# Times the number of inputs.
_PENALTIES = (0.1, 1.0, 10.0)
JOINED = 6


@dataclass(frozen=True)
class Candidate:
    network: Network
    auroc: float
    """On the validation sentences."""


def fit_quick(train: Table, validation: Table, choices: Sequence[Sequence[str]]) -> Network:
    """Each choice is one tap, or several side by side. The best few are averaged, which is again one linear layer."""
    best = sorted((fit_ridge(train, validation, taps) for taps in choices), key=lambda one: -one.auroc)[:JOINED]
    layers = [one.network.layers[0] for one in best]
    joined = np.vstack([*(layer[:-1] for layer in layers), sum(layer[-1:] for layer in layers)]) / len(best)
    return calibrated(Network([tap for one in best for tap in one.network.taps], [joined]), validation)


def fit_ridge(train: Table, validation: Table, taps: Sequence[str]) -> Candidate:
    rows, held_out = (np.hstack([table[tap] for tap in taps]) for table in (train, validation))
    weights = balanced_weights(train)
    mean = np.average(rows, axis=0, weights=weights).astype(np.float32)
    spread = rows.std(0)
    spread = np.maximum(spread, 1e-2 * np.median(spread) + 1e-12)
    roots = np.sqrt(weights, dtype=np.float32)
    design, targets = (rows - mean) / spread * roots[:, None], (2 * train.labels - 1) * roots
    # Whichever of the two equivalent systems is smaller.
    is_wide = design.shape[1] > len(design)
    products = design @ design.T if is_wide else design.T @ design
    goal = (targets if is_wide else targets @ design).astype(np.float32)
    candidates = []
    for penalty in _PENALTIES:
        found = solve(products + np.eye(len(goal), dtype=np.float32) * penalty * len(mean), goal, assume_a="pos")
        slopes = (found @ design if is_wide else found) / spread
        layer = np.append(slopes, -mean @ slopes).astype(np.float32)[:, None]
        quality = auroc(validation.labels, held_out @ slopes, validation.columns["weight"])
        candidates.append(Candidate(Network(taps, [layer]), quality or 0.0))
    return max(candidates, key=lambda one: one.auroc)


def balanced_weights(table: Table) -> Numbers:
    """Each label gets half of the weight."""
    weights, labels = table.columns["weight"], table.labels
    share = np.average(labels, weights=weights)
    return np.asarray(weights * np.where(labels, 0.5 / share, 0.5 / (1 - share)))


def platt(log_odds: Floats, table: Table) -> tuple[float, float]:
    """The slope, always positive, and the intercept that make these a probability of the table's labels."""
    if not np.isfinite(log_odds).all() or not (spread := float(log_odds.std())):
        raise InputError("constant_probe", "The probe gives every sentence the same score: the states do not vary.")
    scaled = log_odds[:, None].astype(float) / spread
    slope, intercept = logistic(scaled, table.labels, table.columns["weight"], penalty=1.0, floors={0: 0.01})
    return float(slope) / spread, float(intercept)


def calibrated(network: Network, validation: Table) -> Network:
    return rescaled(network, *platt(network.log_odds(validation), validation))


def rescaled(network: Network, slope: float, intercept: float) -> Network:
    last = network.layers[-1] * np.float32(slope)
    last[-1] += intercept
    return replace(network, layers=[*network.layers[:-1], last])
