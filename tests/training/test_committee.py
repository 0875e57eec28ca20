"""Joining verifiers, on made-up risks and on tiny random models."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit

from groundwire import Checker, saved
from groundwire.ensemble import joint_risk
from groundwire.models.hub import ModelRef
from groundwire.settings import Member, Thresholds
from groundwire.training.committee import committee, train_committee
from groundwire.training.fit_heads import Fit
from groundwire.training.table import AnswerRow, ClaimRow
from groundwire.training.verifier import train_verifier
from groundwire.training.written import written_rows, written_talk

ROWS = list(written_rows())[:60]


def test_independent_witnesses_add_their_log_odds_and_noise_gets_no_weight():
    """With even odds, a reading of N(±1, 1) has the log odds 2x, and Bayes' rule adds two of those."""
    random = np.random.default_rng(0)
    labels = random.integers(2, size=4000)
    odds = {name: 2 * random.normal(2 * labels - 1) for name in ("one", "other")} | {"noise": random.normal(size=4000)}
    rows = [
        AnswerRow(ROWS[0].model_copy(update={"label": label}), [ClaimRow(None, {}, None, label, None, 1.0)])
        for label in map(float, labels)
    ]
    fits = [Fit(None, Thresholds(0.9, 0.25), expit(values)) for values in odds.values()]
    joined = committee([Member(name, None) for name in odds], fits, [rows] * 3)
    risk = joint_risk(joined.ensemble, {"one": expit(2), "other": expit(-1), "noise": 0.9}, None)
    assert risk == pytest.approx(expit(1), abs=0.05)
    assert (joined.thresholds.sentence, joined.thresholds.word) == (pytest.approx(0.5, abs=0.1), 0.25)


def test_a_saved_committee_reports_each_members_own_risk(tiny_model, tmp_path, monkeypatch):
    monkeypatch.setattr("groundwire.training.talk_head.written_talk", lambda: list(written_talk())[::10])
    members, alone, case = [], {}, ROWS[0].case
    for name, dtype in {"one": "float32", "other": "float16"}.items():
        settings = train_verifier(ROWS, ModelRef(str(tiny_model(dtype=dtype))), None, "cpu", lambda _: None)
        saved.save(settings, tmp_path / name)
        alone[name] = Checker.load(tmp_path / name).check(case).sentences[0].risk
        members.append(replace(settings.members[0], name=name))
    saved.save(train_committee(ROWS, members, "cpu", lambda _: None), tmp_path / "both")
    assert Checker.load(tmp_path / "both").check(case).sentences[0].scores == pytest.approx(alone, abs=1e-3)
