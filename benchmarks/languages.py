"""The `multilingual` preset by language, out of fold, beside its raw model and the length of a sentence.

Run it from the repository's root, as `python -m benchmarks.languages DATA`. It needs the `train` extra.
"""

import argparse
import json
import time
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

from groundwire import Case, Checker
from groundwire.checker import saving
from groundwire.checker.routing import routed
from groundwire.detectors.linear import linear
from groundwire.detectors.multilingual.detector import ClaimSorter
from groundwire.detectors.verifier.heads import sentence_signals
from groundwire.models.pool import Runtime
from groundwire.text.ranges import overlaps
from groundwire.training.folds import FOLDS, folds_of
from groundwire.training.heads.multilingual import heads_of
from groundwire.training.labels import claims_of
from groundwire.types import Example
from tools.presets.multilingual import making, rows, talk


def shipped():
    return saving.preset("multilingual").members[0].route.detector


def risk_of(heads, claim):
    words = linear(heads.word_probe, claim.word_rows.astype(np.float32))
    signals = sentence_signals(claim.signals, float(linear(heads.sentence_probe, claim.states)), words)
    return float(linear(heads.sentence_risk, np.float32([signals[name] for name in heads.signal_names])))


def slices_of(example):
    notes = example.case.metadata
    way = "same" if notes["language"] == notes["source_language"] else "across"
    kind = [f"kind {notes['kind']}"] if "kind" in notes else []
    parts = [way, f"{notes['language']} {way}"] if notes["set"] in ("written", "xquad") else []
    return [*(f"{notes['set']} {part}" for part in ["all", *parts]), *kind]


def is_right(pipeline, example):
    """A faithful answer has to be grounded. Of a wrong one, a sentence that holds the error has to be flagged."""
    prepared = pipeline.prepare(example.case)
    own = [one for one in prepared.sentences if not example.spans or overlaps(one.place, example.spans)]
    report = pipeline.decide(pipeline.score([replace(prepared, sentences=own)])[0])
    return report.verdict == ("hallucinated" if example.hallucinated else "grounded")


def accuracy(features, recipe, runtime):
    """Heads and threshold are fitted without each fold. Verdicts are the whole checker's, and AUROC is by claim."""
    verdicts, claims = defaultdict(lambda: ([], [])), defaultdict(list)
    placed = list(zip(features, folds_of([row.example for row in features], "languages"), strict=True))
    for fold in range(FOLDS):
        heads, own = heads_of(making.fitted([row for row, its in placed if its != fold], shipped().adapted, recipe))
        settings = routed(saving.preset("default"), replace(shipped(), heads=heads), own, frozenset())
        pipeline = Checker("held out", settings, runtime).pipeline
        for row in (row for row, its in placed if its == fold):
            example, known = row.example, [one for one in row.claims if one.label is not None]
            scored = [(one.label, risk_of(heads, one), one.signals["doubt"], one.signals["length"]) for one in known]
            right = [is_right(pipeline, example)] if example.case.metadata["set"] in ("written", "xquad") else []
            for name in slices_of(example):
                verdicts[name][example.hallucinated].extend(right)
                claims[name] += scored
    for name, (passed, caught) in sorted(verdicts.items()):
        figures = {"faithful": len(passed), "wrong": len(caught), "claims": len(claims[name])}
        figures |= {key: round(np.mean(some), 2) for key, some in (("passed", passed), ("caught", caught)) if some}
        if len({label for label, *_ in claims[name]}) == 2 and not name.startswith("kind"):
            labels, *scores = np.array(claims[name]).T
            ranked = zip(("auroc", "raw", "length"), scores, strict=True)
            figures |= {key: round(roc_auc_score(labels, score), 3) for key, score in ranked}
        yield {"of": name, **figures}


def talk_read(runtime):
    """A head is trained without every fifth row of the other languages, and reads those."""
    own = talk.language_rows()
    sorter = ClaimSorter(making.EMBEDDER, making.talk_head([r for n, r in enumerate(own) if n % 5], runtime), runtime)
    counts = Counter()
    for row in own[::5]:
        example = Example(case=Case(row.text, "A source."), label=False)
        found = (
            replace(one, language_code=row.language, may_be_label=row.kind == "label") for one in claims_of(example)
        )
        kinds = set(map(sorter.kind_of, found))
        counts[f"{row.kind} as {'claim' if kinds - {'refusal', 'courtesy'} else 'talk'}"] += 1
    return dict(sorted(counts.items()))


def seconds(data):
    """Processor time for the same cases in each language: four sentences of XQuAD, against three paragraphs."""
    texts = {code: rows.paragraphs(data, code) for code in ("en", "de", "zh")}
    usable = [at for at in range(0, 235, 5) if all(len(own[at]) >= 4 for own in texts.values())][:7]
    checkers = {"default": Checker.load(), "multilingual": Checker.load("multilingual")}
    checkers["multilingual"].pipeline.load_all()
    for answer, source in [("en", "en"), *((code, other) for code in ("de", "zh") for other in (code, "en"))]:
        checker = checkers["default" if answer == "en" else "multilingual"]
        # With this mark, no sentence is a mere copy, and no source has been embedded before.
        cases = [
            Case(
                " ".join(texts[answer][at][:4]),
                [" ".join(f"({answer}) {one}" for one in texts[source][at + step]) for step in range(3)],
            )
            for at in usable
        ]
        checker.check(cases[0])
        start = time.process_time()
        list(checker.check_many(cases[1:]))
        yield {"answer": answer, "sources": source, "seconds": round((time.process_time() - start) / len(cases[1:]), 2)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", choices=["accuracy", "talk", "time"])
    given, runtime = parser.parse_args(), Runtime(keep_readings=True, dtype="int8")
    if given.only in (None, "time"):
        print(*map(json.dumps, seconds(given.data)), sep="\n", flush=True)
    if given.only in (None, "talk"):
        print(json.dumps(talk_read(runtime)), flush=True)
    if given.only in (None, "accuracy"):
        sorter = ClaimSorter(making.EMBEDDER, shipped().talk, runtime)
        features = making.features_of(making.head_rows(given.data), shipped().adapted, sorter, runtime)
        print(*map(json.dumps, accuracy(features, sorter.recipe, runtime)), sep="\n")


if __name__ == "__main__":
    main()
