"""Measure the verifier's recipe: out of fold on RAGTruth, on held-out rows of three other sets, and under noise."""

import argparse
import json
from collections import defaultdict
from pathlib import Path
from random import Random
from statistics import mean

from groundwire import Checker, saved
from groundwire.choose import choose
from groundwire.detectors.verifier import VerifierSettings
from groundwire.evaluation.evaluate import evaluate
from groundwire.formats.public_sets import read_begin, read_summedits, read_wice, stable_share
from groundwire.models.hub import DEFAULT_MODEL
from groundwire.models.pool import entailment_model
from groundwire.models.reading_cache import CachedReader
from groundwire.settings import Member, Settings
from groundwire.text.context import fingerprints
from groundwire.training.fit_heads import fit_heads
from groundwire.training.folds import FOLDS, folds_of
from groundwire.training.mix import public_mix, sample
from groundwire.training.table import answer_rows
from groundwire.training.talk_head import fit_talk, talk_states

SET_ASIDE = 0.2
NOISY_ANSWERS = 300


class SharedReadings:
    """A runtime in which the raw entailment baseline uses the readings that the verifier has cached."""

    def __init__(self, reader, layers):
        self.fits = reader.fits
        self.read = lambda pairs, _layers=(): reader.read(pairs, layers)
        self.entailment = lambda _model: self


def scored(checker, examples):
    return list(zip(examples, checker.check_many(example.case for example in examples), strict=True))


def with_unrelated_sources(example, pool):
    random = Random(example.case.id)
    others = random.sample([source for group, source in pool if group != example.group], 10)
    place = random.randint(0, 10)
    case = example.case.model_copy(update={"context": [*others[:place], *example.case.context, *others[place:]]})
    return example.model_copy(update={"case": case})


def ragtruth_out_of_fold(mix, reader, layers):
    """Each fold's heads, and its thresholds, are fitted with no row of that fold's sources."""
    rows = list(answer_rows(mix, reader, layers, lambda _: None))
    written = talk_states(reader, layers)
    tests = [example for example in mix if example.split == "test"]
    pool = [
        (group, source) for group, case in {row.group: row.case for row in tests}.items() for source in case.context
    ]
    noisy_ids = {example.case.id for example in sample(tests, NOISY_ANSWERS)}
    folds = folds_of([row.example for row in rows], "outer")
    results, unchanged = [], defaultdict(list)
    for fold in range(FOLDS):
        kept = [row for row, place in zip(rows, folds, strict=True) if place != fold]
        heads, thresholds = fit_heads(kept, layers, fit_talk(written, kept))
        verifier = VerifierSettings(model=DEFAULT_MODEL.name, revision=DEFAULT_MODEL.revision, heads=heads)
        checker = Checker("fold", Settings((Member("verifier", verifier),), thresholds), reader)
        held = [row.example for row, place in zip(rows, folds, strict=True) if place == fold]
        results += (plain := scored(checker, [example for example in held if example.split == "test"]))
        before = [(example, report) for example, report in plain if example.case.id in noisy_ids]
        after = scored(checker, [with_unrelated_sources(example, pool) for example, _ in before])
        for (example, one), (_, other) in zip(before, after, strict=True):
            for name in ("all", example.case.task):
                unchanged[name].append(one.verdict == other.verdict)
    return results, {name: mean(same) for name, same in unchanged.items()}


def brief(result):
    def figures(part):
        names = ("n", "hallucinated", "balanced_accuracy", "precision", "recall", "f1", "auroc", "calibration_error")
        intervals = {f"{name}_interval": part["intervals"].get(name) for name in ("f1", "auroc")}
        return {name: part[name] for name in names if name in part} | intervals | {"baselines": part["baselines"]}

    parts = {"all": result, **result["slices"]}
    summary = {
        f"{name} {level}": figures(part[level])
        for name, part in parts.items()
        for level in ("answer", "sentence", "span")
        if part[level]
    }
    if result["slices"]:
        summary["mean_task_auroc"] = mean(part["answer"]["auroc"] for part in result["slices"].values())
    return summary | {"n_unchecked": result["n_unchecked"], "training_overlap": result["training_overlap"]}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public sets (see docs/benchmarks.md)")
    data = parser.parse_args().data
    layers = saved.load("default").members[0].detector.heads.layers
    reader = SharedReadings(CachedReader(entailment_model(DEFAULT_MODEL), DEFAULT_MODEL), layers)
    raw = Checker(*choose("default", ["entailment"]), reader)

    def unseen(examples):
        return [row for row in examples if shipped.training_contexts.isdisjoint(fingerprints(row.case.context))]

    def show(name, figures):
        print(json.dumps({name: figures}), flush=True)

    results, unchanged = ragtruth_out_of_fold(public_mix(data), reader, layers)
    show("ragtruth, out of fold", brief(evaluate(results)))
    set_aside = [pair for pair in results if stable_share(pair[0].group) < SET_ASIDE]
    show("ragtruth, sources set aside while tuning", brief(evaluate(set_aside)))
    show("ragtruth, entailment alone", brief(evaluate(scored(raw, [example for example, _ in results]))))
    show("verdicts unchanged by ten unrelated sources", unchanged)
    shipped = saved.load("default")
    held_out = {
        "wice": unseen(read_wice(data / "wice", "test")),
        "summedits": sample(unseen(row for row in read_summedits(data / "summedits") if row.split == "test"), 500),
        "begin": sample(unseen(read_begin(data / "begin", "test")), 1000),
    }
    for name, examples in held_out.items():
        verifier = Checker("default", shipped, reader)
        show(name, brief(evaluate(scored(verifier, examples), shipped.training_contexts)))
        show(f"{name}, entailment alone", brief(evaluate(scored(raw, examples))))


if __name__ == "__main__":
    main()
