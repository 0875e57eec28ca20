"""Fit the weights with which a loosely worded comparison is matched to its figures.

Nobody says which figures a sentence compares. But the right reading holds in a faithful sentence and fails in its
twin, so the weights are those under which that is likeliest. Run it from the repository's root, as
`python -m tools.comparison_weights`. It reports on each half of the files as fitted on the other, and then fits on all.
"""

import json
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, sparse

from groundwire.recipes import latest_recipe
from groundwire.text.claims.claim import Claim
from groundwire.text.ranges import overlaps
from groundwire.text.working.comparisons import open_assertions, weights
from groundwire.text.working.comparisons.matching import Matcher
from groundwire.text.working.comparisons.relations import LEAST_SHARE
from groundwire.text.working.comparisons.scene import Scene
from groundwire.text.working.comparisons.traits import Traits
from groundwire.text.working.comparisons.view import owners_for, tables_for
from groundwire.training.labels import claims_of
from tools.presets.pairs import FOLDER, written_answers

Floats = NDArray[np.float64]
Readings = list[tuple[bool | None, Traits]]
"""Of one comparison: whether each holds, or None for the reading that nothing is compared."""
_OTHERS_KEPT = 0.5
_PULL = 1.5
# How well each result bears out a sentence's label. A faithful sentence with no twin most often compares nothing.
_LIKELIHOODS = {
    "wrong": {False: 0.98, True: 0.02, None: 0.5},
    "faithful": {False: 0.02, True: 0.98, None: 0.5},
    "other": {False: 0.02, True: 0.75, None: 0.75},
}
# Set by judgement. The fit starts from these, and is pulled back towards them.
_START = {
    4.5: "idle",
    3: "attribute: in the phrase; the gap is given",
    2.5: "both values are given; peers: named; standard: named; subject: named",
    2: "change: in order; extreme: all peers; idle: of a change; idle: the evidence has a change"
    "; peers: the rest; ruling: by the limit; standard: its value is given; subject: its value is given"
    "; subject: named in passing; subject: the user's",
    1.8: "subject: in focus",
    1.5: "a limit is meant, and is one; adjective: by the limit; attribute: in the standard"
    "; attribute: in the subject; fit: by the limit; idle: ruling; idle: the evidence has the cue"
    "; sense: measured; sense: named; standard: described; subject: described"
    "; subject: its value is in the line before; the only standard of its kind",
    1: "a span; attribute: in the cue; attribute: in the last; degree: peers"
    "; idle: before a figure of the sources; likeness; peers: as many as it says"
    "; peers: the only ones of their kind; standard: beside the focus; standard: described in the question"
    "; standard: in focus; standard: the user's; standard: the user's, for a pronoun; subject: addressed"
    "; subject: described in the question; subject: its value is in the claim; subject: the answer's"
    "; subject: the claim's",
    0.7: "attribute: in the question; standard: a limit; standard: discussed; subject: beside the focus"
    "; subject: the user's, for a pronoun",
    0.6: "attribute: in the sentence",
    0.5: "a limit against a figure; attribute: each on its side; idle: of a rate; link: said and sourced"
    "; standard: nobody's",
    0.3: "subject: discussed",
    -0.3: "sense: not the first; side: peers; unasked words of a field",
    -0.5: "adjective: despite the limit; subject: a limit; subject: an owner's, for you"
    "; subject: another is named; words left over",
    -0.7: "attribute: short of the best",
    -1: "far apart; loosely worded; of the period before; peers: discussed; sense: last"
    "; sense: none, of moments; subject: not named, beside a noun; the sources' words left over; two limits"
    "; very far apart; years",
    -1.5: "adjective: by the limit alone; change: in no order; equal peers; fit: despite the limit"
    "; sense: against merit; sense: unshown; the clause has another unit",
    -1.7: "subject: unnamed",
    -2: "another gap is given"
    "; a peer, but the standard is something else; counted, but alone; equal; link: said; link: two owners"
    "; peers: all alike; peers: others are named; ruling: despite the limit"
    "; standard: another owner is named; standard: another value is given; subject: another owner is named"
    "; the rest are meant",
    -2.5: "a limit is meant, but it is a peer",
    -3: "peers: narrowed",
}
_STARTS = {name: weight for weight, names in _START.items() for name in names.split("; ")}


@dataclass(frozen=True)
class Sentence:
    half: int
    kind: str
    comparisons: list[Readings]


def sentences() -> Iterator[Sentence]:
    files, random = [path.stem for path in sorted(FOLDER.glob("*.toml"))], Random(0)
    for answer in written_answers():
        half = files.index((answer.faithful.group or "").rpartition("-")[0]) % 2
        twins = [one for one in answer.twins if one.case.metadata["kind"] == "comparison"]
        if not twins and random.random() > _OTHERS_KEPT:
            continue
        edited = [[one for one in claims_of(twin) if overlaps(one.place, twin.spans or [])] for twin in twins]
        yield from (Sentence(half, "wrong", list(_comparisons(claims))) for claims in edited if claims)
        starts, faithful = {claims[0].place[0] for claims in edited if claims}, claims_of(answer.faithful)
        for start in dict.fromkeys(one.place[0] for one in faithful):
            claims = [one for one in faithful if one.place[0] == start]
            yield Sentence(half, "faithful" if start in starts else "other", list(_comparisons(claims)))


def _comparisons(claims: Sequence[Claim]) -> Iterator[Readings]:
    for claim in claims:
        has_cue = claim.language.comparisons.assertions(claim.text)
        evidence = latest_recipe().select_evidence(claim).units if has_cue else []
        for assertion in open_assertions(claim, evidence):
            if (owners := owners_for(claim, evidence, tables_for(claim, evidence))).figures:
                matcher = Matcher(Scene(claim, owners, evidence), assertion)
                yield [(None, matcher.idle_traits()), *((one.holds, one.traits) for one in matcher.matches())]


def fitted(rows: Sequence[Sentence]) -> dict[str, float]:
    groups = [(row, readings) for row in rows for readings in row.comparisons]
    flat = [traits for _, readings in groups for _, traits in readings]
    places = {name: at for at, name in enumerate(sorted(set(_STARTS).union(*flat)))}
    cells = [
        (float(value), at, places[name]) for at, traits in enumerate(flat) for name, value in traits.items() if value
    ]
    values, *indices = zip(*cells, strict=True)
    table = sparse.csr_matrix((values, indices), shape=(len(flat), len(places)))
    group = np.repeat(np.arange(len(groups)), [len(readings) for _, readings in groups])
    fits = np.array([_LIKELIHOODS[row.kind][holds] for row, readings in groups for holds, _ in readings])
    # Of several comparisons in a wrong sentence, only one is wrong.
    trust = np.array([0.3 if row.kind == "wrong" and len(row.comparisons) > 1 else 1 for row, _ in groups])
    start = np.array([_STARTS.get(name, 0.0) for name in places])

    def loss(found: Floats) -> tuple[float, Floats]:
        odds = np.exp(table @ found)
        shares = odds / np.bincount(group, odds)[group]
        likelihoods, moved = np.bincount(group, shares * fits), found - start
        slope = table.T @ (trust[group] * shares * (1 - fits / likelihoods[group]))
        return _PULL * moved @ moved / 2 - trust @ np.log(likelihoods), slope + _PULL * moved

    best = optimize.minimize(loss, start, jac=True, method="L-BFGS-B").x.round(1)
    return {name: float(weight) for name, weight in zip(places, best, strict=True) if weight}


def _leans(row: Sentence, found: dict[str, float]) -> set[bool]:
    leans = set()
    for readings in row.comparisons:
        odds = np.exp([sum(found.get(name, 0) * value for name, value in traits.items()) for _, traits in readings])
        for side in (True, False):
            if odds @ [holds == side for holds, _ in readings] > LEAST_SHARE * odds.sum():
                leans.add(side)
    return leans


def main() -> None:
    rows = list(sentences())
    for half in (0, 1):
        found = fitted([row for row in rows if row.half != half])
        for kind in _LIKELIHOODS:
            leans = [_leans(row, found) for row in rows if (row.half, row.kind) == (half, kind)]
            against, agreeing = np.mean([(False in one, one == {True}) for one in leans], axis=0)
            sys.stdout.write(f"half {half}, {len(leans)} {kind}: {against:.1%} against, {agreeing:.1%} agreeing\n")
    about = "The log odds that each trait adds to a reading. `python -m tools.comparison_weights` writes this file."
    table = json.dumps(fitted(rows), indent=4).replace("\n}", ",\n}")
    Path(weights.__file__).write_text(f'"""{about}"""\n\nWEIGHTS = {table}\n', encoding="utf-8")


if __name__ == "__main__":
    main()
