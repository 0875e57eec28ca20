"""Fit a preset's heads, with a threshold that is chosen for users."""

from collections.abc import Callable, Sequence

import numpy as np

from groundwire.checker.settings import Settings
from groundwire.models.encoders.backend import Floats
from groundwire.models.hub import ModelRef
from groundwire.models.pool import Runtime
from groundwire.recipes import Recipe
from groundwire.text.claims.claim import Claim
from groundwire.text.ranges import overlaps
from groundwire.training.heads.features import AnswerFeatures, extract_features
from groundwire.training.heads.fit import fit_verifier, probed_layers
from groundwire.types import Example
from tools.presets.public_sets import is_by_frontier_model

_FALSE_ALARMS = 0.13


def is_its_own(example: Example, claim: Claim) -> bool:
    """A twin's other sentences are its faithful answer's, and count there."""
    return "kind" not in (example.case.metadata or {}) or overlaps(claim.place, example.spans or [])


def features_of(
    rows: Sequence[Example],
    model: ModelRef,
    recipe: Recipe,
    runtime: Runtime,
    advance: Callable[[int], None] = lambda _: None,
    is_wanted: Callable[[Example, Claim], bool] = is_its_own,
) -> list[AnswerFeatures]:
    reader = runtime.entailment(model)
    return list(extract_features(rows, recipe, reader, probed_layers(reader.depth, tuned=True), advance, is_wanted))


def few_false_alarms(examples: Sequence[Example], worst: Floats) -> float:
    """False alarms make people turn a checker off, so the threshold holds them to a share of today's answers."""
    faithful = np.array([not example.hallucinated for example in examples])
    modern = faithful & [is_by_frontier_model(example) for example in examples]
    return round(
        float(np.clip(np.quantile(worst[modern if modern.any() else faithful], 1 - _FALSE_ALARMS), 0.1, 0.9)), 2
    )


def fitted(
    features: Sequence[AnswerFeatures], model: ModelRef, recipe: Recipe, depth: int, seen: frozenset[str] = frozenset()
) -> Settings:
    layers = probed_layers(depth, tuned=True)
    return fit_verifier(features, model, recipe, layers, None, seen, few_false_alarms, _is_marked_by_people)


def _is_marked_by_people(example: Example) -> bool:
    """They mark the whole wrong phrase in RAGTruth's answers. An edit's span is only the word that was changed."""
    return example.split == "test"
