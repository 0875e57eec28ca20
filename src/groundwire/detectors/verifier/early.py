"""A head on the lower of the probed layers. It settles plainly supported claims, which then skip the layers above."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from groundwire.detectors.linear import linear, sigmoid, word_summary
from groundwire.models.encoders.backend import Floats
from groundwire.recipes import ReadClaim, Recipe

_FROM_THE_TOP = ("doubt", "doubt_if_brief", "contradiction", "contradiction_if_brief")


def lower_rows(word_rows: NDArray[np.floating], features: int) -> Floats:
    """From the words' rows with both layers, those with the lower one alone."""
    return np.hstack([word_rows[:, : (word_rows.shape[1] - features) // 2], word_rows[:, -features:]], dtype=np.float32)


def early_signals(signals: dict[str, float], word_probe: Floats) -> Floats:
    known = word_summary(word_probe) | {name: value for name, value in signals.items() if name not in _FROM_THE_TOP}
    return np.array(list(known.values()), np.float32)


@dataclass(frozen=True)
class EarlyHead:
    word_probe: Floats
    sentence_risk: Floats
    limit: Floats
    """One number: a claim is settled at a risk below it."""

    def settled_risk(self, read: ReadClaim, recipe: Recipe, names: Sequence[str]) -> float | None:
        """It reads the lower layer alone, so it is the same whether or not the model went on.

        `names` has the signals that there were when it was fitted.
        """
        # Whose a figure is, and how it compares, shows only in the upper layers.
        claim = read.claim
        compares = recipe.version > 1 and any(one.is_plain for one in claim.language.comparisons.assertions(claim.text))
        if claim.absent or compares or any(term.kind == "number" for term in claim.own_terms):
            return None
        width = len(self.word_probe) - len(recipe.word_features) - 1
        lower = replace(read.reading, logits=np.zeros(3, np.float32), states=read.reading.states[:, :width].copy())
        found = recipe.features(replace(read, reading=lower))
        known = {name: value for name, value in found.signals.items() if name in names}
        signals = early_signals(known, linear(self.word_probe, found.word_rows))
        risk = float(sigmoid(linear(self.sentence_risk, signals)))
        return risk if risk < self.limit[0] else None
