"""Fit a verifier that has a route: each of its two sets of heads on the claims that it is given."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace

from groundwire.checker.routing import routed
from groundwire.checker.settings import Member, Route, Settings, Thresholds
from groundwire.detectors.multilingual.detector import ClaimSorter
from groundwire.detectors.verifier.detector import VerifierSettings
from groundwire.detectors.verifier.heads import Heads
from groundwire.errors import InputError
from groundwire.models.pool import Runtime
from groundwire.training.folds import FEWEST_OF_EACH, contexts_of, has_enough
from groundwire.training.heads.features import extract_features
from groundwire.training.heads.fit import fit_verifier, train_verifier
from groundwire.training.labels import claims_of
from groundwire.types import Example

_log = logging.getLogger("groundwire")


def train_routed(
    examples: Sequence[Example], base: Member, route: Route, runtime: Runtime, advance: Callable[[int], None]
) -> Settings:
    """Heads with too few rows of their own stay as they were."""
    detector, own = route.detector, route.own
    sorter = ClaimSorter(detector.embedder, detector.talk, runtime)
    ways = [any(map(sorter.takes, claims_of(example))) for example in examples]
    english, foreign = ([one for one, its in zip(examples, ways, strict=True) if its == way] for way in (False, True))
    if not (has_enough(english) or has_enough(foreign)):
        needed = f"{FEWEST_OF_EACH} rows of each label in English, or as many in other languages"
        raise InputError("too_few_labels", f"Fitting needs at least {needed}.")
    for rows, name in ((english, "English"), (foreign, "other languages")):
        if rows and not has_enough(rows):
            _log.warning(f"warning: {len(rows):,} rows in {name} are too few to fit on. Those heads stay as they were.")
            advance(len(rows))
    settings = Settings((replace(base, route=None),), route.onto)
    if has_enough(english):
        assert isinstance(base.detector, VerifierSettings)
        settings = train_verifier(english, base.detector.ref, base, runtime, advance)
    if has_enough(foreign):
        reader, layers = runtime.entailment(detector.adapted), detector.heads.layers
        features = list(
            extract_features(foreign, sorter.recipe, reader, layers, advance, lambda _, one: sorter.is_for_heads(one))
        )
        if len({one.label >= 0.5 for row in features for one in row.claims if one.label is not None}) < 2:
            needed = "claims with sources in languages that the model covers, both hallucinated and faithful"
            raise InputError("too_few_labels", f"The rows need {needed}.")
        heads, own = heads_of(fit_verifier(features, detector.adapted, sorter.recipe, layers, detector.heads))
        detector = replace(detector, heads=heads)
    return routed(settings, detector, own, contexts_of(foreign))


def heads_of(fitted: Settings) -> tuple[Heads, Thresholds]:
    (verifier,) = fitted.detectors
    assert isinstance(verifier, VerifierSettings)
    return verifier.heads, fitted.thresholds
