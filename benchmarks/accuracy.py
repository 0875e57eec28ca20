"""Measure a preset's recipe: out of fold on RAGTruth, on held-out rows of three other sets, and under noise."""

import argparse
import json
from collections import defaultdict
from functools import partial
from pathlib import Path
from random import Random
from statistics import mean

from groundwire import Checker, saved
from groundwire.detectors.entailment import EntailmentSettings
from groundwire.detectors.verifier import VerifierSettings
from groundwire.evaluation.evaluate import evaluate
from groundwire.formats.public_sets import read_begin, read_summedits, read_wice, stable_share
from groundwire.models.pool import entailment_model
from groundwire.models.reading_cache import CachedReader
from groundwire.settings import Member, Settings
from groundwire.text.context import fingerprints
from groundwire.training.adapting.split import head_rows
from groundwire.training.fit_heads import fit_heads
from groundwire.training.folds import FOLDS, folds_of
from groundwire.training.mix import public_mix, sample
from groundwire.training.table import answer_rows
from groundwire.training.talk_head import fit_talk, talk_states

SET_ASIDE = 0.2
NOISY_ANSWERS = 300


class SharedReadings:
    """A runtime with one model, whose cached readings serve every verifier and the raw entailment baseline."""

    def __init__(self, model, layers):
        reader = CachedReader(entailment_model(model), model)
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


def refitted(verifier, reader, rows):
    layers, tuned = verifier.heads.layers, verifier.heads.adapter is not None
    heads, thresholds = fit_heads(rows, layers, fit_talk(talk_states(reader, layers), rows), tuned=tuned)
    verifier = VerifierSettings(model=verifier.model, revision=verifier.revision, heads=heads)
    return Checker("refitted", Settings((Member("verifier", verifier),), thresholds), reader)


def ragtruth_out_of_fold(rows, refit):
    """Each fold's heads, and its thresholds, are fitted with no row of that fold's sources."""
    tests = [row.example for row in rows if row.example.split == "test"]
    pool = [
        (group, source) for group, case in {row.group: row.case for row in tests}.items() for source in case.context
    ]
    noisy_ids = {example.case.id for example in sample(tests, NOISY_ANSWERS)}
    folds = folds_of([row.example for row in rows], "outer")
    results, unchanged = [], defaultdict(list)
    for fold in range(FOLDS):
        checker = refit([row for row, place in zip(rows, folds, strict=True) if place != fold])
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


def held_out_rows(data, seen):
    def unseen(examples):
        return [row for row in examples if seen.isdisjoint(fingerprints(row.case.context))]

    return {
        "wice": unseen(read_wice(data / "wice", "test")),
        "summedits": sample(unseen(row for row in read_summedits(data / "summedits") if row.split == "test"), 500),
        "begin": sample(unseen(read_begin(data / "begin", "test")), 1000),
    }


def show(name, figures):
    print(json.dumps({name: figures}), flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public sets (see docs/benchmarks.md)")
    parser.add_argument("--preset", choices=("default", "fast"), default="default")
    given = parser.parse_args()
    shipped = saved.load(given.preset)
    verifier = shipped.members[0].detector
    layers = verifier.heads.layers
    reader = SharedReadings(verifier.adapted, layers)
    untuned = EntailmentSettings(model=verifier.model, revision=verifier.revision)
    raw = Checker("raw", Settings((Member("entailment", untuned),)), SharedReadings(verifier.ref, layers))
    mix = head_rows(given.data) if verifier.heads.adapter else public_mix(given.data)
    rows, refit = list(answer_rows(mix, reader, layers, lambda _: None)), partial(refitted, verifier, reader)
    results, unchanged = ragtruth_out_of_fold(rows, refit)
    show("ragtruth, out of fold", brief(evaluate(results)))
    set_aside = [pair for pair in results if stable_share(pair[0].group) < SET_ASIDE]
    show("ragtruth, sources set aside while tuning", brief(evaluate(set_aside)))
    show("verdicts unchanged by ten unrelated sources", unchanged)
    checker = Checker(given.preset, shipped, reader)
    for name, examples in held_out_rows(given.data, shipped.training_contexts).items():
        show(name, brief(evaluate(scored(checker, examples), shipped.training_contexts)))
        without = refit([row for row in rows if row.example.case.task != name])
        show(f"{name}, fitted without it", brief(evaluate(scored(without, examples))))
        show(f"{name}, entailment alone", brief(evaluate(scored(raw, examples))))
    show("ragtruth, entailment alone", brief(evaluate(scored(raw, [example for example, _ in results]))))


if __name__ == "__main__":
    main()
