"""The verifier's fitted parts. Two probes read the model's states; two small logistic models turn them into risks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from groundwire.detectors.linear import linear, sigmoid, word_summary
from groundwire.detectors.verifier.early import EarlyHead
from groundwire.models.encoders.adapter import Adapter
from groundwire.models.encoders.backend import Floats
from groundwire.recipes import Features

_CHANGE, _EARLY = "adapter.", "early."
_LOW_PROBE, _LOW_DOUBT = 0.2, -1.0
WORD_SIGNALS = ("word_probe", "neighbours", "share_of_worst", "sentence_risk", "uncited_nearby", "beside_wrong_number")


def sentence_signals(signals: Mapping[str, float], sentence_probe: float, word_probe: Floats) -> dict[str, float]:
    words = word_summary(word_probe)
    return {
        "sentence_probe": sentence_probe,
        "sentence_probe_if_brief": sentence_probe * signals["brevity"],
        **words,
        # These let the risk fall faster where all is plain. Small risks that are too high add up over a long answer.
        "low_sentence_probe": min(sentence_probe, _LOW_PROBE),
        "low_worst_word": min(words["worst_word"], _LOW_PROBE),
        "low_doubt": min(signals["doubt"], _LOW_DOUBT),
        **signals,
    }


def word_signals(names: Sequence[str], word_rows: Floats, word_probe: Floats, sentence_risk: float) -> Floats:
    """For each word, WORD_SIGNALS and then its features, which have these names."""
    uncited, wrong_numbers = (word_rows[:, names.index(one) - len(names)] for one in ("uncited", "uncited_number"))
    columns = [
        word_probe,
        _nearby(word_probe),
        word_probe / max(0.1, word_probe.max()),
        np.full(len(word_probe), sentence_risk),
        _nearby(uncited),
        wrong_numbers.max() - wrong_numbers,
    ]
    return np.hstack([np.column_stack(columns), word_rows[:, -len(names) :]], dtype=np.float32)


def _nearby(values: Floats) -> Floats:
    return np.asarray(np.convolve(np.pad(values, 2, mode="edge"), np.full(5, 0.2), mode="valid"), np.float32)


@dataclass(frozen=True)
class Heads:
    layers: Sequence[int]
    signal_names: Sequence[str]
    """What `sentence_risk` weighs, in order."""
    word_features: tuple[str, ...]
    sentence_probe: Floats
    word_probe: Floats
    sentence_risk: Floats
    word_risk: Floats
    adapter: Adapter | None = None
    """The changes to the model whose states they read."""
    absence: Floats | None = None
    """Weighs the signals of the recipe's `absence_prior`."""
    early: EarlyHead | None = None
    talk: Floats | None = None
    """Older heads have it. Nothing reads it, but it counts in their fingerprint."""

    @classmethod
    def of(cls, description: dict[str, Any], tensors: dict[str, Any]) -> Self:
        if tuple(description["word_signals"][: len(WORD_SIGNALS)]) != WORD_SIGNALS:
            raise ValueError("its word signals are not the verifier's")
        changes, early = (
            {name.removeprefix(part): tensors.pop(name) for name in [*tensors] if name.startswith(part)}
            for part in (_CHANGE, _EARLY)
        )
        return cls(
            tuple(description["layers"]),
            tuple(description["sentence_signals"]),
            tuple(description["word_signals"][len(WORD_SIGNALS) :]),
            **tensors,
            adapter=Adapter(tuple(description["kept_layers"]), changes) if changes else None,
            early=EarlyHead(**early) if early else None,
        )

    def description(self) -> dict[str, Any]:
        plain = {
            "layers": [*self.layers],
            "sentence_signals": [*self.signal_names],
            "word_signals": [*WORD_SIGNALS, *self.word_features],
        }
        return {"kept_layers": [*self.adapter.kept_layers], **plain} if self.adapter else plain

    def tensors(self) -> dict[str, Any]:
        changes = {_CHANGE + name: value for name, value in self.adapter.changes.items()} if self.adapter else {}
        changes |= {_EARLY + name: value for name, value in vars(self.early).items()} if self.early else {}
        return {name: value for name, value in vars(self).items() if isinstance(value, np.ndarray)} | changes

    def risks(self, features: Features) -> tuple[float, Floats]:
        """The sentence's risk, and each word's given that the sentence is flagged."""
        words = linear(self.word_probe, features.word_rows)
        signals = sentence_signals(features.signals, float(linear(self.sentence_probe, features.states)), words)
        logit = linear(self.sentence_risk, np.array([signals[name] for name in self.signal_names], np.float32))
        risk = float(sigmoid(logit))
        return risk, sigmoid(linear(self.word_risk, word_signals(self.word_features, features.word_rows, words, risk)))
