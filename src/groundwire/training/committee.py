"""Join verifiers on different models into one checker, by their out-of-fold risks. This makes the `accurate` preset."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import cast

import numpy as np
from scipy.special import expit, logit

from groundwire.detectors.verifier import VerifierSettings
from groundwire.ensemble import SUREST, Ensemble, LogisticMix, LogisticTerm
from groundwire.models.pool import Runtime
from groundwire.settings import Member, Settings
from groundwire.training.fit_heads import Fit, answer_threshold, fit_heads
from groundwire.training.linear import logistic
from groundwire.training.table import AnswerRow, answer_rows
from groundwire.types import Example

JOINED_PRESETS = {"verifier": "default", "small": "fast"}
"""By the name that each has in the committee."""


def read_table(
    examples: Sequence[Example], verifier: VerifierSettings, runtime: Runtime, advance: Callable[[int], None]
) -> list[AnswerRow]:
    return list(answer_rows(examples, runtime.entailment(verifier.adapted), verifier.heads.layers, advance))


def train_committee(
    examples: Sequence[Example], members: Sequence[Member], device: str, advance: Callable[[int], None]
) -> Settings:
    """The members are verifiers whose heads were fitted on these examples. They stay as they are."""
    fits, tables = [], []
    for member in members:
        verifier = cast(VerifierSettings, member.detector)
        rows, heads = read_table(examples, verifier, Runtime(device, keep_readings=True), advance), verifier.heads
        fits.append(fit_heads(rows, heads.layers, heads.talk, tuned=heads.adapter is not None))
        tables.append(rows)
    return committee(members, fits, tables)


def committee(members: Sequence[Member], fits: Sequence[Fit], tables: Sequence[Sequence[AnswerRow]]) -> Settings:
    """The first member marks the words."""
    odds = logit(np.clip(np.column_stack([fit.risks for fit in fits]), SUREST, 1 - SUREST))
    claims = list(zip(*([claim for row in rows for claim in row.claims] for rows in tables), strict=True))
    # Where an answer has no spans, each member blames the claim that it doubts most, which would favour that member.
    known = [place for place, views in enumerate(claims) if all(view.label is not None for view in views)]
    labels, weights = np.array([(claims[place][0].label, claims[place][0].weight) for place in known]).T
    *shares, bias = logistic(odds[known], labels, weights, penalty=3.0, floors=dict.fromkeys(range(len(fits)), 0.0))
    terms = {
        member.name: LogisticTerm(slope=1, intercept=0, weight=round(float(share), 4))
        for member, share in zip(members, shares, strict=True)
    }
    mix = LogisticMix(method="logistic", terms=terms, bias=round(float(bias), 4))
    thresholds = replace(fits[0].thresholds, sentence=answer_threshold(tables[0], expit(odds @ shares + bias)))
    return Settings(tuple(members), thresholds, Ensemble(general=mix, by_task={}))
