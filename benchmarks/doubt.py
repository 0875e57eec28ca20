"""How many of a checker's errors lie among the sentences that it would send to a judge. No judge is asked.

Run it from the repository's root, as `python -m benchmarks.doubt DATA`.
"""

import argparse
import json
from pathlib import Path

from groundwire import Case, Checker
from groundwire.checker.judging.rulings import is_doubtful
from groundwire.checker.settings import DOUBT, Band
from groundwire.evaluation.evaluate import count_seen
from groundwire.readers.benchmarks.ragtruth import read_ragtruth
from groundwire.text.ranges import overlaps
from groundwire.training.public_mix import sample
from groundwire.types import Example
from tools.presets.public_sets import is_by_frontier_model, read_faithjudge
from tools.presets.split import reported_sources

REACHES = sorted({DOUBT, *(step / 4 for step in range(1, 17))})


def curve(checked, threshold, reaches=REACHES):
    """A point for each reach of the band, in log odds, from pairs of an Example and its Report.

    An error is a flagged sentence that touches no gold span, or one that touches a span and is not flagged.
    Hallucinated answers without spans are left out.
    """
    sentences = [
        (sentence, sentence.flagged != overlaps((sentence.start, sentence.end), example.spans or []))
        for example, report in checked
        if example.spans or not example.hallucinated
        for sentence in report.sentences
    ]
    errors = [sentence for sentence, is_error in sentences if is_error]

    def point(reach):
        band = Band.around(threshold, reach)

        def sent(some):
            return round(sum(is_doubtful(sentence, band) for sentence in some) / len(some), 3) if some else None

        return {
            "reach": reach,
            "band": [round(band.low, 3), round(band.high, 3)],
            "sentences_sent": sent([sentence for sentence, _ in sentences]),
            "errors_sent": sent(errors),
            "false_alarms_sent": sent([sentence for sentence in errors if sentence.flagged]),
            "misses_sent": sent([sentence for sentence in errors if not sentence.flagged]),
        }

    return {"sentences": len(sentences), "errors": len(errors), "points": [point(reach) for reach in reaches]}


def read_pairs(path):
    """Each line is a faithful case, and the edit (`find`, `replace`) that gives its twin one error."""
    for row in map(json.loads, path.read_text(encoding="utf-8").splitlines()):
        answer, start = row["answer"], row["answer"].index(row["find"])
        for text, spans in [
            (answer, []),
            (answer.replace(row["find"], row["replace"]), [(start, start + max(1, len(row["replace"])))]),
        ]:
            yield Example(case=Case(text, row["context"], row.get("question")), label=bool(spans), spans=spans)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public sets (see docs/reference/benchmarks.md)")
    parser.add_argument("--pairs", type=Path, help="also these minimal pairs, in JSON Lines")
    parser.add_argument("--checker", default="default")
    parser.add_argument("--limit", type=int, default=300, help="answers from each public set")
    given = parser.parse_args()
    checker = Checker.load(given.checker)
    settings = checker.pipeline.settings
    ragtruth = list(read_ragtruth(given.data / "ragtruth"))
    reported, modern = reported_sources(ragtruth), filter(is_by_frontier_model, read_faithjudge(given.data))
    sets = {
        name: sample((row for row in rows if row.group in reported), given.limit)
        for name, rows in (("faithjudge", modern), ("ragtruth", ragtruth))
    }
    for name, examples in (sets | ({"pairs": list(read_pairs(given.pairs))} if given.pairs else {})).items():
        checked = zip(examples, checker.check_many(example.case for example in examples), strict=True)
        seen = {"answers": len(examples), "fitted_on": count_seen(examples, settings.training_contexts)}
        print(json.dumps({name: seen | curve(checked, settings.thresholds.sentence)}), flush=True)


if __name__ == "__main__":
    main()
