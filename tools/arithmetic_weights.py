"""Fit the factors by which the arithmetic weighs derivations, on written pairs and generated problems.

Run it from the repository's root, as `PYTHONPATH=benchmarks python -m tools.arithmetic_weights`. It runs no model.
It reads every other file of the pairs, and the developed templates, so that the rest can measure it.
The derivations that give a faithful figure should hold most of the belief, and those that give an edited one little.
"""

import json
import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from random import Random

import numpy as np
from calculation_problems.developed import TEMPLATES
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.sparse import csr_matrix
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from groundwire.text.claims.claim import Claim
from groundwire.text.evidence.covering import cover_claim
from groundwire.text.ranges import Range, overlaps
from groundwire.text.working.arithmetic import needs_working
from groundwire.text.working.arithmetic.operands import Operand
from groundwire.text.working.arithmetic.operations import Value, power_of
from groundwire.text.working.arithmetic.problem import Problem
from groundwire.text.working.arithmetic.search import SHARES, closeness, searched, signs
from groundwire.text.working.arithmetic.sheet import Sheet
from groundwire.text.working.arithmetic.weights import FACTORS, FILE, weight_of
from groundwire.training.labels import claims_of
from groundwire.types import Case, Example
from tools.presets.pairs import FOLDER, written_answers

# Set by judgement. A few hundred figures can correct them, but could not replace them.
_PRIOR = {
    8: "lines of a bill; product: by a second count; product: by what it is the price of; "
    "change: in one row, named alike; cue: touching; group: a column; group: part of a column; named in the "
    "clause; period: stated",
    5: "named in the sentence; of its column; origin: given; product: by its own unit; quotient: by a rate; "
    "same; stated in this sentence; the last result; worked in this sentence",
    3: "product: one from a source, named alike; "
    "change: in one column; change: in one row; change: in one sentence; cue: near; implied in the clause; "
    "named in the question; of a total; part: in one sentence; placed in the clause; placed in the sentence; "
    "product: by its own dimension; product: in one row; product: in one row, named alike; product: in one "
    "sentence; quotient: in one row; quotient: in one row, named alike; quotient: in one sentence; same: "
    "converted, in words; same: hedged; same: in its unit, in words; share: in one column; share: in one row;"
    " share: in one row, named alike; share: in one sentence; sum: in one sentence; what the figure is per; "
    "worked in the last sentence",
    2: "beside one that is stated; change: close; early in the evidence; group: the answer's; implied in the "
    "question; implied in the sentence; like: neither from a source; like: one from a source; like: the same "
    "things; named in the earlier; origin: cell; part: of money; part: one from a source; per: the same; "
    "placed in the question; product: by a count, per each; product: neither from a source; product: of "
    "money; product: one from a source; stated in the last sentence; sum: in one column; unit: same",
    0.5: "after a name; "
    "a duration; a tally; bare and small; change: far apart; change: named alike; complement; fall; group: a "
    "source; inexact: hedged; like: far apart; like: one per; like: two units; minus_part; not named; omits "
    "one that is stated; omits the user's; part: far apart; plus_part; product: by a count, per a measure; "
    "product: by a count, per nothing; product: of a number; quotient; quotient: far apart; rescaled; rise; "
    "same: the user's; same: untyped; unit: converted; unit: points as percent; unit: untyped",
    0.25: "a range's end; change: unlike; cue: against; inexact: a percentage; like: one untyped; like: other per; "
    "like: other things; omits one that is counted in; per: another; product: by a measure; product: by no "
    "whole count; product: far apart; quotient: by its like; quotient: by no whole count; share: unlike; "
    "small over large; spent; sum: unlike; unit: bare figure; unit: other things",
    0.1: "same: omits one that is stated; same: omits the user's; "
    "before_part; group: percentages; inexact: plain; large over small; like: across a table; mean: no cue; "
    "one; part: across a table; product: across a table; product: in one column; quotient: across a table; "
    "quotient: in one column; ratio of percentages; same: of one that is stated; whole",
}
_PULL = 2.0
_ROUNDS = 2
_GENERATED = 8
"""Problems of each template."""
_SAMPLED = 80
_CHANCE = 0.05
"""Of a figure that no derivation accounts for."""
_EDITS = ("derived", "number", "binding")

Vector = NDArray[np.float64]


@dataclass(frozen=True)
class Row:
    sheet: Sheet
    figure: Operand
    is_faithful: bool

    @property
    def problem(self) -> Problem:
        return self.sheet.problem(self.figure, {self.figure})


def rows_of(claim: Claim, evidence: Sequence[int], edits: Sequence[Range], *, is_faithful: bool) -> Iterator[Row]:
    """A faithful figure that is held, or a small count, is seldom derived, unless a twin miscalculates it."""
    sheet = Sheet(claim, evidence)
    for own in sheet.own:
        place = claim.wording.place(*own.amount.place)
        is_derived = is_faithful and not sheet.is_as_written(own) and sheet.figure(own).kind != "a small count"
        if place and (is_derived or overlaps(place, edits)) and needs_working(own, sheet):
            yield Row(sheet, own, is_faithful)


def written_rows() -> Iterator[Row]:
    files = {path.stem for path in sorted(FOLDER.glob("*.toml"))[::2]}
    for written in written_answers():
        if str(written.faithful.group).rpartition("-")[0] not in files:
            continue
        twins = [twin for twin in written.twins if twin.case.metadata["kind"] in _EDITS]
        derived = [twin for twin in twins if twin.case.metadata["kind"] == "derived"]
        starts = [(start, start + 1) for twin in derived for start, _ in twin.spans or []]
        for example in [written.faithful, *twins]:
            for claim in claims_of(example):
                if not example.spans or overlaps(claim.place, example.spans):
                    yield from rows_of(claim, _evidence(claim), example.spans or starts, is_faithful=not example.spans)


def generated_rows() -> Iterator[Row]:
    for number in range(_GENERATED * len(TEMPLATES)):
        problem = TEMPLATES[number % len(TEMPLATES)](Random(f"weights {number}"))
        start = problem.answer.index("@")
        for figure in (problem.right, problem.wrong):
            case = Case(problem.answer.replace("@", figure), problem.context, problem.question)
            for claim in claims_of(Example(case=case, label=False)):
                place = (start, start + len(figure))
                yield from rows_of(claim, _evidence(claim), [place], is_faithful=figure == problem.right)


def _evidence(claim: Claim) -> list[int]:
    """That of an absence has no worked fact's operands in it."""
    return cover_claim(replace(claim, absent=True)).units


def _degrees(value: Value, problem: Problem, known: dict[Value, Mapping[str, float]]) -> Mapping[str, float]:
    """The power of each factor in its weight."""
    if value.operand:
        return problem.degrees[value.operand]
    if value not in known:
        found: dict[str, float] = dict(Counter(value.traits))
        for part in value.parts:
            power = power_of(part, len(value.parts))
            for trait, degree in _degrees(part, problem, known).items():
                found[trait] = found.get(trait, 0) + power * degree
        known[value] = found
    return known[value]


class Candidates:
    """Of each row and level: all that give the figure, and a sample of the rest."""

    def __init__(self, rows: Sequence[Row]) -> None:
        random, owners = Random(0), list[int]()
        traits, counts, credits, levels, lucks = [], [], [], [], []
        for number, row in enumerate(rows):
            problem, known = row.problem, dict[Value, Mapping[str, float]]()
            lucks.append(problem.figure.luck)
            for depth, found in enumerate(problem.levels()):
                total = sum(one.weight for one in found)
                kept: list[tuple[dict[str, float], float, float]] = [({f"none of {depth + 1} steps": 1}, 1, 0)]
                for one in found:
                    close = closeness(problem.figure, one.number, one.value)
                    chance = 1 if close else _SAMPLED * (one.weight / total + 1 / len(found)) / 2
                    if random.random() < chance:
                        degrees = dict(_degrees(one.value, problem, known))
                        for trait in one.traits:
                            degrees[trait] = degrees.get(trait, 0) + 1
                        kept.append((degrees, max(1, 1 / chance), close * SHARES[depth]))
                for degrees, count, credit in kept:
                    traits.append(degrees)
                    counts.append(count)
                    credits.append(credit)
                    levels.append(len(owners))
                owners.append(number)
        columns = DictVectorizer()
        self.matrix: csr_matrix = columns.fit_transform(traits)
        self.names: list[str] = columns.feature_names_
        self.counts, self.credits, self.levels, self.owners = map(np.array, (counts, credits, levels, owners))
        self.lucks, self.faithful = np.array(lucks), np.array([row.is_faithful for row in rows])

    def loss(self, logs: Vector) -> tuple[float, Vector]:
        weights = self.counts * np.exp(self.matrix @ logs)
        shares = weights / np.bincount(self.levels, weights)[self.levels]
        by_level = np.bincount(self.levels, shares * self.credits)
        beliefs = np.bincount(self.owners, by_level)
        chance = _CHANCE * self.lucks
        # An edited figure costs only once it has about the belief that would pass it.
        floor = np.where(self.faithful, chance, 2 * _CHANCE * self.lucks**0.6)
        sign = np.where(self.faithful, -1, 1)
        slopes = (sign / (beliefs + floor))[self.owners][self.levels]
        gradient = self.matrix.T @ (slopes * shares * (self.credits - by_level[self.levels]))
        return float(sign @ np.log(beliefs + floor)), gradient


def fitted_traits(candidates: Candidates, prior: Mapping[str, float], pull: float) -> dict[str, float]:
    start = np.log([prior.get(name, 1.0) for name in candidates.names])

    def loss(logs: Vector) -> tuple[float, Vector]:
        value, gradient = candidates.loss(logs)
        return value + pull * float((logs - start) @ (logs - start)) / 2, gradient + pull * (logs - start)

    logs = minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 40}).x
    return {**prior, **dict(zip(candidates.names, np.exp(logs).tolist(), strict=True))}


def fitted_signs(rows: Sequence[Row]) -> dict[str, float]:
    found, labels = [], []
    for row in rows:
        problem = row.problem
        *_, (best, rival) = searched(problem)
        if best:
            found.append(signs(problem, best, rival))
            labels.append(row.is_faithful)
    columns = DictVectorizer(sparse=False)
    logs = LogisticRegression(fit_intercept=False, max_iter=1000).fit(columns.fit_transform(found), labels).coef_[0]
    return dict(zip(columns.feature_names_, np.exp(logs).tolist(), strict=True))


def _use(factors: Mapping[str, float]) -> None:
    FACTORS.clear()
    FACTORS.update({name: float(f"{factor:.2g}") for name, factor in factors.items() if abs(math.log(factor)) > 0.1})
    weight_of.cache_clear()


def fit(rows: Sequence[Row]) -> None:
    """The weights decide which derivations are tried at all, so each round starts from the last."""
    prior = {trait: float(factor) for factor, traits in _PRIOR.items() for trait in traits.split("; ")}
    _use(prior)
    for _ in range(_ROUNDS):
        _use(fitted_traits(Candidates(rows), prior, _PULL))
    _use(FACTORS | fitted_signs(rows))
    FILE.write_text(json.dumps(FACTORS, indent=0, sort_keys=True) + "\n", encoding="utf-8")


if __name__ == "__main__":
    fit([*written_rows(), *generated_rows()])
