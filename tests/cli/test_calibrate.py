import json

import numpy as np
import pytest

from groundwire import Checker


def sure(risk):
    return [{"token": "It rains.", "logprob": float(np.log(1 - risk))}]


def rained(risks, labels, **fields):
    return [
        {"answer": "It rains.", "logprobs": sure(risk), "label": bool(label), "group": n, **fields}
        for n, (risk, label) in enumerate(zip(risks, labels, strict=True))
    ]


@pytest.fixture
def calibrate(call, jsonl, tmp_path):
    def command(rows, *options):
        done = call("calibrate", jsonl(rows), "-o", tmp_path / "out", "--json", *options)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout), done.stderr

    return command


def test_an_ensemble_is_fitted_compared_with_the_default_and_saved(calibrate, fares, tmp_path, checker):
    rows = [
        row | {"logprobs": [{"token": row["answer"], "logprob": -(n // 2 % 5)}]} for n, row in enumerate(fares[:24])
    ]
    result, said = calibrate(rows, "--detector", "verifier", "--detector", "confidence")
    held_out = result["held_out"]
    assert list(held_out) == ["calibrated", "verifier alone", "confidence alone", "start", "default"]
    assert held_out["calibrated"]["auroc"] > 0.9 > 0.6 > held_out["confidence alone"]["auroc"]
    right = [(checker.check(row["answer"], row["context"]).verdict == "hallucinated") == row["label"] for row in rows]
    assert (held_out["default"]["accuracy"], "chance" in said) == (np.mean(right), False)
    fitted = Checker.load(tmp_path / "out")
    verdicts = [
        fitted.check(f"The aquarium costs {price}.", "Entry to the aquarium is 3 pounds.").verdict for price in (3, 8)
    ]
    assert verdicts == ["grounded", "hallucinated"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("option", "figure", "rate"), [("--false-alarms", "false_alarms", 0.1), ("--recall", "recall", 0.9)]
)
def test_a_target_rate_holds_on_new_rows(calibrate, tmp_path, option, figure, rate):
    random = np.random.default_rng(0)
    risks = random.uniform(0, 0.4, 1200)
    rows = rained(risks, random.random(1200) < 2.5 * risks)
    result, _ = calibrate(rows[:600], "--detector", "confidence", option, rate)
    new = [{"answer": row["answer"], "logprobs": row["logprobs"]} for row in rows[600:] if row["label"] == (rate > 0.5)]
    flagged = [report.verdict == "hallucinated" for report in Checker.load(tmp_path / "out").check_many(new)]
    assert (result["held_out"]["calibrated"][figure], np.mean(flagged)) == pytest.approx((rate, rate), abs=0.05)


def test_held_out_rows_are_really_held_out(calibrate):
    """One group holds the only risks between the classes, and a threshold fitted without it gets them wrong."""
    rows = rained([0.1] * 20 + [0.9] * 20, [0] * 20 + [1] * 20) + rained([0.2] * 10, [1] * 10, group="odd")
    result, _ = calibrate(rows, "--detector", "confidence", "--method", "paper")
    assert result["held_out"]["calibrated"]["accuracy"] == 0.8
    assert result["ensemble"]["general"]["terms"] == {"confidence": {"midpoint": 0.15, "weight": 1}}


def test_each_task_can_have_its_own_calibration(calibrate, tmp_path):
    rows = rained([0.1, 0.3] * 20, [0, 1] * 20, task="a") + rained([0.3, 0.5] * 20, [0, 1] * 20, task="b")
    result, _ = calibrate(rows, "--detector", "confidence", "--method", "paper", "--per-task")
    assert (result["held_out"]["calibrated"]["accuracy"], result["threshold"]) == (1, 0.5)
    risks = [Checker.load(tmp_path / "out").check("It rains.", logprobs=sure(0.3), task=task).risk for task in "ab"]
    assert risks == [0.5625, 0.375]


def test_rows_that_a_member_was_trained_on_get_a_warning(call, calibrate, jsonl, fares, tiny_model, tmp_path):
    done = call("train", "reference", jsonl(fares[:22]), "-o", tmp_path / "probe", "--model", tiny_model("bert"))
    assert done.returncode == 0, done.stderr
    _, said = calibrate(fares[:24], "--detector", tmp_path / "probe")
    assert "22 of 24 rows overlap the training data of reference" in said


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--recall", 0.9, "--false-alarms", 0.1], "only one"),
        (["--recall", 90], "share from 0 to 1"),
        (["--detector", "confidence"], "confidence scored none of the rows. The case has no `logprobs`"),
    ],
)
def test_what_cannot_be_fitted_is_refused(call, jsonl, fares, tmp_path, options, cause):
    done = call("calibrate", jsonl(fares), "-o", tmp_path / "out", *options)
    assert (done.returncode, cause in done.stderr, (tmp_path / "out").exists()) == (2, True, False)


@pytest.mark.parametrize("seed", range(6))
def test_a_threshold_never_splits_tied_scores(calibrate, tmp_path, seed):
    random = np.random.default_rng(seed)
    labels = random.random(100) < 0.5
    says_no = random.random(100) < np.where(labels, 0.8, 0.3)
    _, said = calibrate(rained(0.1 + 0.8 * says_no, labels), "--detector", "confidence", "--false-alarms", 0.1)
    assert Checker.load(tmp_path / "out").check("It rains.", logprobs=sure(0.9)).verdict == "grounded"
    assert "flags none of the rows" in said


def test_test_rows_are_not_fitted_on_unasked(calibrate):
    rows = [row for split in ("dev", "test") for row in rained([0.1, 0.9] * 15, [0, 1] * 15, split=split)]
    assert calibrate(rows, "--detector", "confidence")[0]["held_out"]["calibrated"]["n"] == 30


@pytest.mark.parametrize(
    ("faithful", "hallucinated", "expected"),
    [
        ((0.05, 0.15), (0.2, 0.3), []),
        ((0.05, 0.15), (0.9, 0.99), ["started from"]),
        ((0.1, 0.3), (0.1, 0.3), ["chance"]),
        ((0.2, 0.3), (0.05, 0.15), ["chance"]),
    ],
    ids=["a better threshold", "right already", "noise", "upside down"],
)
def test_a_result_that_is_no_better_than_chance_or_its_start_is_warned_of(calibrate, faithful, hallucinated, expected):
    risks = [*np.linspace(*faithful, 20), *np.linspace(*hallucinated, 20)]
    _, said = calibrate(rained(risks, [0] * 20 + [1] * 20), "--detector", "confidence")
    assert [words for words in ("chance", "started from") if words in said] == expected


def test_a_saved_checker_can_be_run_for_comparison(calibrate, tmp_path):
    Checker.load(detector="confidence", threshold=0.175).save(tmp_path / "old")
    rows = rained([*np.linspace(0.05, 0.15, 20), *np.linspace(0.2, 0.3, 20)], [0] * 20 + [1] * 20)
    held_out = calibrate(rows, "--detector", "confidence", "--against", tmp_path / "old")[0]["held_out"]
    assert (held_out["start"]["accuracy"], held_out[f"against {tmp_path / 'old'}"]["accuracy"]) == (0.5, 1)
