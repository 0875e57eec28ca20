"""Measure a preset out of fold: on RAGTruth, on frontier models' answers and on written pairs.

Run it from the repository's root, as `python -m benchmarks.accuracy DATA`.
"""

import argparse
import json
from collections import defaultdict
from pathlib import Path
from statistics import mean

from sklearn.metrics import roc_auc_score

from benchmarks.doubt import curve
from groundwire import Checker
from groundwire.checker import saving
from groundwire.evaluation.evaluate import figures_of
from groundwire.models.pool import Runtime
from groundwire.text.ranges import overlaps
from groundwire.training.folds import FOLDS, folds_of
from tools.presets.cascade import verifier_of
from tools.presets.heads import features_of, fitted
from tools.presets.public_sets import is_by_frontier_model
from tools.presets.split import head_rows


def set_of(example):
    if is_by_frontier_model(example):
        return "frontier"
    return "pairs" if example.case.task == "pairs" else "ragtruth" if example.split == "test" else None


def out_of_fold(verifier, features, runtime):
    """Each fold's heads and thresholds are fitted with no row of that fold's sources."""
    folds = folds_of([row.example for row in features], "outer")
    depth, results, thresholds = runtime.entailment(verifier.adapted).depth, defaultdict(list), []
    for fold in range(FOLDS):
        others = [row for row, own in zip(features, folds, strict=True) if own != fold]
        settings = fitted(others, verifier.adapted, verifier.recipe, depth)
        thresholds.append(settings.thresholds.sentence)
        held = [row.example for row, own in zip(features, folds, strict=True) if own == fold and set_of(row.example)]
        reports = Checker("refitted", settings, runtime).check_many(example.case for example in held)
        for example, report in zip(held, reports, strict=True):
            results[set_of(example)].append((example, report))
    return results, mean(thresholds)


def brief(checked):
    result = figures_of(checked)

    def figures(part):
        names = ("n", "hallucinated", "precision", "recall", "f1", "auroc", "calibration_error")
        intervals = {f"{name}_interval": part["intervals"].get(name) for name in ("f1", "auroc")}
        return {name: part[name] for name in names if name in part} | intervals

    parts = {"all": result, **result["slices"]}
    levels = ("answer", "sentence", "span")
    summary = {f"{name} {one}": figures(part[one]) for name, part in parts.items() for one in levels if part[one]}
    by_task = [[example for example, _ in checked if example.case.task == task] for task in result["slices"]]
    by_length = (
        roc_auc_score([one.hallucinated for one in rows], [len(one.case.answer) for one in rows]) for rows in by_task
    )
    return summary | {
        "mean_task_auroc": mean(part["answer"]["auroc"] for part in result["slices"].values()),
        "mean_task_auroc_by_length": mean(by_length),
        "faithful_flagged": mean(report.verdict == "hallucinated" for one, report in checked if not one.hallucinated),
        "caught": mean(report.verdict == "hallucinated" for one, report in checked if one.hallucinated),
        "n_unchecked": result["n_unchecked"],
    }


def pair_figures(checked):
    """A faithful answer has to be `grounded`, and a twin's edited sentence has to be flagged."""
    caught = defaultdict(list)
    for example, report in checked:
        if example.hallucinated:
            is_caught = any(one.flagged and overlaps((one.start, one.end), example.spans) for one in report.sentences)
            caught["all"].append(is_caught)
            caught[example.case.metadata["kind"]].append(is_caught)
    grounded = [report.verdict == "grounded" for example, report in checked if not example.hallucinated]
    shares = {kind: round(mean(found), 3) for kind, found in caught.items()}
    return {
        "answers": len(grounded),
        "grounded": round(mean(grounded), 3),
        "twins": len(caught["all"]),
        "caught": shares,
    }


def show(results, threshold):
    for name, checked in results.items():
        print(json.dumps({name: pair_figures(checked) if name == "pairs" else brief(checked)}))
        print(json.dumps({f"{name}, doubt": curve(checked, threshold)}), flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public sets (see docs/reference/benchmarks.md)")
    parser.add_argument("--preset", choices=("default", "fast"), default="default")
    parser.add_argument("--dtype", default="int8")
    given = parser.parse_args()
    runtime, verifier = Runtime(keep_readings=True, dtype=given.dtype), verifier_of(saving.preset(given.preset))
    features = features_of(head_rows(given.data), verifier.adapted, verifier.recipe, runtime)
    show(*out_of_fold(verifier, features, runtime))


if __name__ == "__main__":
    main()
