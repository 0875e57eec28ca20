import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from groundwire import Case, Checker
from groundwire.checker import saving
from groundwire.detectors.linear import linear, sigmoid
from groundwire.detectors.pairing import read_claims
from groundwire.detectors.verifier.early import early_signals, lower_rows
from groundwire.models.encoders.entailment import EntailmentModel
from groundwire.models.hub import DEFAULT_MODEL
from groundwire.models.pool import Runtime
from groundwire.recipes import RECIPES
from groundwire.text.claims.parser import parse_answer
from groundwire.text.sources.context import Context
from groundwire.training.heads.early import fit_early_head
from groundwire.training.heads.features import ClaimFeatures

ROWS = [json.loads(line) for line in (Path(__file__).parents[1] / "data" / "accuracy.jsonl").read_bytes().splitlines()]


def made_up(count, seed):
    """One word a claim. Its lower layer shows the risk, with noise; the upper one is left out of the early head."""
    random = np.random.default_rng(seed)
    odds = random.normal(-3, 2.5, count)
    rows = np.column_stack([odds + random.normal(0, 0.7, count), odds, np.zeros(count)]).astype(np.float16)
    labels = np.float32(odds > 0)
    claims = [
        ClaimFeatures(row, {}, row[None], label, label[None], 1.0) for row, label in zip(rows, labels, strict=True)
    ]
    return claims, sigmoid(odds)


def test_it_settles_many_claims_and_hardly_any_that_would_be_flagged():
    claims, risks = made_up(6000, 0)
    head = fit_early_head(claims, np.arange(6000) % 5, risks, 0.5, 1)
    claims, risks = made_up(3000, 1)
    signals = np.stack([early_signals({}, linear(head.word_probe, lower_rows(one.word_rows, 1))) for one in claims])
    settled = sigmoid(linear(head.sentence_risk, signals)) < head.limit[0]
    assert settled.mean() > 0.5
    assert settled[risks >= 0.5].mean() < 0.03


def test_few_claims_give_no_early_head():
    claims, risks = made_up(500, 0)
    assert fit_early_head(claims, np.arange(500) % 5, risks, 0.5, 1) is None


def test_stopping_early_changes_no_risk(monkeypatch):
    settings, read, stopped = saving.preset("default"), EntailmentModel.read, []
    # The shipped limit is cautious, and may settle none of these hard rows.
    settings.members[0].detector.heads.early.limit[:] = 0.2

    def risks(stops):
        def reading(model, pairs, layers=(), early=None):
            found = read(model, pairs, layers, early if stops else None)
            stopped.extend(one for one in found if not one.logits.size)
            return found

        monkeypatch.setattr(EntailmentModel, "read", reading)
        cases = [{"answer": "The shop sells flour.", "context": "The shop sells flour and bread."}, *ROWS[:12]]
        return [report.risk for report in Checker("default", settings, Runtime()).check_many(cases)]

    assert risks(stops=True) == pytest.approx(risks(stops=False), abs=1e-4)
    assert stopped


@pytest.mark.parametrize("recipe", RECIPES.values(), ids=RECIPES)
def test_no_early_signal_follows_from_the_top_layer(recipe):
    """The head is fitted with the model's verdict at hand, and is run without it."""
    case, reader = Case("Tours cost 9 pounds.", "Tours cost 6 pounds."), Runtime().entailment(DEFAULT_MODEL)
    (sentence,) = parse_answer(case, Context(case.context))
    (read,) = read_claims(sentence.claims, recipe, reader, (8, 11))

    def signals(logits):
        found = recipe.features(replace(read, reading=replace(read.reading, logits=np.float32(logits))))
        return early_signals(found.signals, np.zeros(1, np.float32)).tolist()

    assert signals([-3, 1, 4]) == signals([0, 0, 0])
