"""Fit the probes and the sentence's risk. What builds on the probes sees only their out-of-fold scores."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from groundwire.detectors.linear import linear, sigmoid
from groundwire.detectors.verifier.heads import Heads, sentence_signals
from groundwire.models.encoders.backend import Floats
from groundwire.recipes import Recipe
from groundwire.training.folds import FOLDS, folds_of
from groundwire.training.heads.features import AnswerFeatures, ClaimFeatures
from groundwire.training.linear import gram_matrix, logistic, ridge

_SENTENCE_PENALTY = 5_000.0
_WORD_PENALTY = 20_000.0
# More doubt, more contradiction or more that is missing never lowers a risk.
_FREE_SIGNALS = ("brevity", "length", "worked", "compared", "borne_out", "personal", "scattered", "crossing")
# The probes would crowd out the model's own verdict, which holds up better in domains that they have not seen.
_LEAST_DOUBT, _LEAST_TUNED_DOUBT = 0.1, 0.4


@dataclass(frozen=True)
class ScoredClaim:
    """A claim with its probes' out-of-fold scores."""

    claim: ClaimFeatures
    answer: int
    fold: int
    signals: dict[str, float]
    words: Floats


@dataclass(frozen=True)
class FittedRisks:
    sentence_probe: Floats
    word_probe: Floats
    signal_names: tuple[str, ...]
    sentence_risk: Floats
    scored: list[ScoredClaim]
    risks: Floats
    """Of the scored claims."""

    def worst(self, answers: int) -> Floats:
        """The highest risk in each answer."""
        worst = np.zeros(answers, np.float32)
        np.maximum.at(worst, [item.answer for item in self.scored], self.risks)
        return worst


def fit_risks(rows: Sequence[AnswerFeatures], recipe: Recipe, base: Heads | None, *, is_tuned: bool) -> FittedRisks:
    sentence_probe, word_probe, scored = _fit_probes(rows, recipe, base)
    names = tuple(base.signal_names if base else scored[0].signals)
    signals = np.array([[item.signals[name] for name in names] for item in scored], np.float32)
    known = [index for index, item in enumerate(scored) if item.claim.label is not None]
    floors = {"doubt": _LEAST_TUNED_DOUBT if is_tuned else _LEAST_DOUBT, **recipe.least_weights}
    sentence_risk = logistic(
        signals[known],
        np.array([scored[index].claim.label for index in known]),
        np.array([scored[index].claim.weight for index in known]),
        penalty=30.0 if base else 3.0,
        floors={column: floors.get(name, 0.0) for column, name in enumerate(names) if name not in _FREE_SIGNALS},
        prior=base.sentence_risk if base else None,
    )
    risks = sigmoid(linear(sentence_risk, signals))
    return FittedRisks(sentence_probe, word_probe, names, sentence_risk, scored, risks)


def _fit_probes(
    rows: Sequence[AnswerFeatures], recipe: Recipe, base: Heads | None
) -> tuple[Floats, Floats, list[ScoredClaim]]:
    folds = folds_of([row.example for row in rows], "inner")
    members = [
        [(answer, claim) for answer, row in enumerate(rows) if folds[answer] == fold for claim in row.claims]
        for fold in range(FOLDS)
    ]
    first = next(claim for row in rows for claim in row.claims)
    sentence_grams, word_grams = [], []
    for own in members:
        sentences = ((one.states[None], [one.label], one.weight) for _, one in own if one.label is not None)
        words = ((one.word_rows, one.word_labels, one.weight) for _, one in own if one.word_labels is not None)
        sentence_grams.append(gram_matrix(sentences, len(first.states)))
        word_grams.append(gram_matrix(words, first.word_rows.shape[1]))
    word_penalty = np.full(first.word_rows.shape[1], _WORD_PENALTY)
    word_penalty[-len(recipe.word_features) :] /= 30

    def probes(left_out: int | None) -> tuple[Floats, Floats]:
        by_sentence, by_word = (
            np.sum([gram for fold, gram in enumerate(grams) if fold != left_out], 0)
            for grams in (sentence_grams, word_grams)
        )
        return (
            ridge(by_sentence, _SENTENCE_PENALTY, base.sentence_probe if base else None),
            ridge(by_word, word_penalty, base.word_probe if base else None),
        )

    scored = []
    for fold in range(FOLDS):
        sentence_probe, word_probe = probes(fold)
        for answer, claim in members[fold]:
            by_word = linear(word_probe, claim.word_rows.astype(np.float32))
            signals = sentence_signals(claim.signals, float(linear(sentence_probe, claim.states)), by_word)
            scored.append(ScoredClaim(claim, answer, fold, signals, by_word))
    return *probes(None), scored
