"""Catch a fall in accuracy, on 60 model-written and model-labelled rows that nothing is ever fitted on.

There are ten sources, in prose, JSON and tables, each with three sound answers and three that have one small fault.
The rows are hard and few: the figures tell one version of a preset from the next, and are no benchmark.
"""

import json
from pathlib import Path

import pytest
from sklearn.metrics import accuracy_score, roc_auc_score

from groundwire import Checker

ROWS = [json.loads(line) for line in (Path(__file__).parents[1] / "data" / "accuracy.jsonl").read_bytes().splitlines()]
LABELS = [row["label"] for row in ROWS]


# Measured: 0.932 and 0.850 for default, 0.732 and 0.667 for fast. Raise a floor when its preset improves.
@pytest.mark.parametrize(("preset", "least_auroc", "least_accuracy"), [("default", 0.89, 0.8), ("fast", 0.72, 0.61)])
def test_a_preset_is_as_accurate_as_it_was(preset, least_auroc, least_accuracy):
    reports = list(Checker.load(preset).check_many(ROWS))
    auroc = roc_auc_score(LABELS, [report.risk for report in reports])
    by_length = roc_auc_score(LABELS, [len(row["answer"]) for row in ROWS])
    assert auroc >= least_auroc > max(by_length, 1 - by_length)
    assert accuracy_score(LABELS, [report.verdict == "hallucinated" for report in reports]) >= least_accuracy


@pytest.mark.parametrize(
    ("answer", "status"), [("Tours cost 9 pounds.", "contradicted"), ("Parking costs 9 pounds.", "unsupported")]
)
def test_another_figure_contradicts_only_on_the_same_matter(answer, status):
    report = Checker.load().check(answer, "The mill opened in 1820. Tours cost 6 pounds.")
    assert report.sentences[0].status == status
