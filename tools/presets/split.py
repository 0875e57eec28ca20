"""Share the rows between the network and its heads, which would be too sure on rows that it learnt from.

Of a row for the network, `weight` is the share of its faithful claims that are learnt: they are most of the tokens.
"""

from collections.abc import Iterable, Iterator
from pathlib import Path
from random import Random

from groundwire.readers.benchmarks import public_sets as older_sets
from groundwire.readers.benchmarks.public_sets import stable_share
from groundwire.readers.benchmarks.ragtruth import read_ragtruth
from groundwire.training.public_mix import sample
from groundwire.training.synthetic.minimal_pairs import minimal_pairs
from groundwire.training.synthetic.records import record_claim, record_rows, table_claim
from groundwire.training.synthetic.written import written_rows
from groundwire.types import Example
from tools.presets import pairs, public_sets
from tools.presets.records import varied_record_rows

REPORTED = 0.3
"""The share of the groups of Quintd, LFQA, AttributionBench, TabFact and SGD that nothing is fitted on."""
_FOR_HEADS = 0.2
_FRONTIER_FAITHFUL, _FRONTIER_UNFAITHFUL = 200, 150


def network_rows(data: Path) -> list[Example]:
    """None is from a source that figures are given on."""
    ragtruth = list(read_ragtruth(data / "ragtruth"))
    reported = reported_sources(ragtruth)
    train = [row for row in ragtruth if row.group not in reported]
    modern = [row for row in public_sets.read_faithjudge(data) if row.group not in reported]
    located = [row for row in modern if row.spans]
    halueval = list(filter(_may_tune_on, older_sets.read_halueval(data / "halueval")))
    summedits = filter(_may_tune_on, _summedits(data))
    written = list(pairs.written_answers())
    short = list(pairs.written_answers(pairs.FOLDER / "short"))
    return [
        *(answer.faithful for answer in (*written, *short)),
        *_weighted((twin for answer in (*written, *short) for twin in answer.twins), 0),
        *_weighted(pairs.with_false_premises(written, 160, Random(0)), 0),
        *_weighted([*located, *map(public_sets.corrected, located)], 0),
        *_weighted(sample((row for row in modern if not row.hallucinated), 2_600), 0.3),
        *_weighted((row for row in train if row.case.task != "QA"), 0.3),
        *_weighted(sample((row for row in train if row.case.task == "QA" and row.hallucinated), 800), 0.25),
        *sample(_unreported(public_sets.read_sgd_replies(data)), 400),
        *sample(_unreported(public_sets.read_cases(data, "attributionbench")), 1_200),
        *_weighted(sample(_unreported(public_sets.read_cases(data, "lfqa")), 240), 0.6),
        *_weighted(sample(summedits, 2_500), 0.3),
        *sample(public_sets.read_infotabs(data, "train"), 1_200),
        *sample((row for row in halueval if len(row.case.answer.split()) <= 6), 200),
        *sample(filter(_may_tune_on, older_sets.read_factcg(data / "factcg")), 600),
        *minimal_pairs([*halueval, *train], 100),
        *varied_record_rows(600),
        *Random(0).sample(list(written_rows(sorted(Path(__file__).parent.glob("rows/*.txt")))), 700),
    ]


def head_rows(data: Path) -> list[Example]:
    """Here `weight` is a weight. Sets with half of their claims wrong have little, or they would skew the risks."""
    ragtruth = list(read_ragtruth(data / "ragtruth"))
    reported = reported_sources(ragtruth)
    summedits = (row for row in _summedits(data) if not _may_tune_on(row))
    halueval = [row for row in older_sets.read_halueval(data / "halueval") if not _may_tune_on(row)]
    written = list(pairs.written_answers(pairs.FOLDER / "for-heads"))
    twins = [twin for answer in written for twin in answer.twins]
    # Few, and easily lost among courtesies, but an invented action is among the costliest errors.
    actions = pairs.written_answers(pairs.FOLDER / "actions")
    others = [
        *sample(older_sets.read_wice(data / "wice", "dev"), 80),
        *sample(summedits, 100),
        *(row for row in halueval if len(row.case.answer.split()) <= 6),
        *minimal_pairs(halueval, 100),
        *record_rows(120, [table_claim, record_claim, record_claim, record_claim]),
    ]
    return [
        *(row for row in ragtruth if row.split == "test" and row.group in reported),
        *frontier_rows(data, reported),
        *_weighted((answer.faithful for answer in written), 3.0),
        # At half the weight of the true ones, under six in ten false absences are caught.
        *(
            twin.model_copy(update={"weight": 3.0 if twin.case.metadata["kind"] == "absence" else 1.0})
            for twin in twins
        ),
        *_weighted((row for answer in actions for row in (answer.faithful, *answer.twins)), 6.0),
        *_weighted(others, 0.5),
        *sample(older_sets.read_begin(data / "begin", "dev"), 200),
        *_weighted(written_rows(), 2.0),
    ]


def reported_sources(ragtruth: Iterable[Example]) -> set[str | None]:
    """Half of the test split's. The adapters get the other half, since its train split has hardly any summaries."""
    return {row.group for row in ragtruth if row.split == "test" and stable_share(f"tuned {row.group}") >= 0.5}


def frontier_rows(data: Path, groups: set[str | None]) -> list[Example]:
    """A sample of frontier models' answers to those sources. Unfaithful ones are rare, so more of them are taken."""
    rows = [row for row in public_sets.read_faithjudge(data) if public_sets.is_by_frontier_model(row)]
    rows = [row for row in rows if row.group in groups]
    return [
        *_weighted(sample((row for row in rows if not row.hallucinated), _FRONTIER_FAITHFUL), 2.0),
        *sample((row for row in rows if row.hallucinated), _FRONTIER_UNFAITHFUL),
    ]


def _summedits(data: Path) -> Iterator[Example]:
    return (row for row in older_sets.read_summedits(data / "summedits") if row.split == "train")


def _weighted(rows: Iterable[Example], weight: float) -> Iterator[Example]:
    return (row.model_copy(update={"weight": weight}) for row in rows)


def _unreported(rows: Iterable[Example]) -> Iterator[Example]:
    return (row for row in rows if stable_share(str(row.group)) >= REPORTED)


def _may_tune_on(row: Example) -> bool:
    return stable_share(f"heads {row.group}") >= _FOR_HEADS
