"""Find how a figure was reached, without believing every coincidence.

Among enough numbers and operations, nearly any figure can be reached. So one unit of belief is shared among all the
derivations of the figure's type and size, by their weights. The odds that the figure is derived rise with the belief
in those that give it, and fall with the belief in a rival that gives something else.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

from groundwire.text.working.arithmetic.candidates import Candidate
from groundwire.text.working.arithmetic.figures import Figure
from groundwire.text.working.arithmetic.operations import Value
from groundwire.text.working.arithmetic.plain_steps import plain_step
from groundwire.text.working.arithmetic.problem import OMITS_GIVEN, OMITS_STATED, Problem
from groundwire.text.working.arithmetic.relevance import Degrees
from groundwire.text.working.arithmetic.weights import weight_by_degree, weight_of

SHARES = (0.76, 0.17, 0.05, 0.02)
"""Of the belief, for derivations of one step, and of each further one."""
# The odds that a figure was so derived, to call it right and to show the working at all.
_SURE, _POSSIBLE = 2.5, 1.1
# Of a figure's belief, over its luck to that power.
_INCONCEIVABLE, _MEANT, _LUCK_POWER = 0.004, 0.1, 0.6
_RARE = 0.012
_LEAST_BELIEF = 0.002


@dataclass(frozen=True)
class Derivation:
    value: Value
    number: float
    """In the figure's unit."""
    belief: float


@dataclass(frozen=True)
class Outcome:
    found: Derivation | None = None
    """One that gives the figure."""
    is_sure: bool = False
    """Whether it does so by more than luck."""
    rival: Derivation | None = None
    """The likeliest of one step that gives something else."""
    is_conceivable: bool = True
    restated: Derivation | None = None
    """The one amount that it is likeliest to be a slip for, where nothing speaks of a calculation."""


def derive(problem: Problem) -> Outcome:
    best, rival, odds, depth = None, None, 0.0, 0
    for depth, (best, rival) in enumerate(searched(problem)):  # noqa: B007
        odds = weight_by_degree(signs(problem, best, rival)) if best else 0.0
        if best and odds >= _SURE and not _strays(best, rival, problem):
            return Outcome(best, is_sure=True)
    beyond_luck = best.belief / (problem.figure.luck + 1e-9) ** _LUCK_POWER if best else 0
    is_conceivable = not depth or beyond_luck >= _INCONCEIVABLE
    # A figure of many digits that some derivation gives exactly was worked out that way, rightly or not.
    is_meant = best and problem.figure.is_exactly(best.number) and problem.figure.luck < _RARE and beyond_luck >= _MEANT
    # These are as often the likeliest of a faithful figure that was reached in some other way.
    if rival and (problem.expected[OMITS_GIVEN] & ~rival.value.used or abs(rival.number) > 2 * problem.figure.size):
        rival = None
    if not is_meant and odds < _POSSIBLE:
        best = Derivation(plain, plain.number, 0) if (plain := plain_step(problem)) else None
    best = None if best and _strays(best, rival, problem) else best
    return Outcome(best, rival=rival, is_conceivable=is_conceivable, restated=_restated(problem))


def _restated(problem: Problem) -> Derivation | None:
    figure = problem.figure
    if figure.settled or figure.near - {"share"} or problem.expected[OMITS_GIVEN] or problem.expected[OMITS_STATED]:
        return None
    # A bound may be true of an amount that is far from it.
    is_bound = figure.amount.hedge in ("above", "below") or figure.amount.is_range_end
    candidates = [] if is_bound else problem.restatements()
    found = _likeliest(candidates, 1 / (weight_of(("none of 1 steps",)) + sum(one.weight for one in candidates)))
    return found if found and not figure.allows(found.number) else None


def _strays(best: Derivation, rival: Derivation | None, problem: Problem) -> bool:
    """Whether it passes over the sum that the sentence spells out, or gets there only by a long way round."""
    stated = problem.expected[OMITS_STATED]
    if not (rival and stated) or stated & ~rival.value.used:
        return False
    is_spelled_out = rival.value.used == stated
    return bool(stated & ~best.value.used) or (is_spelled_out and len(best.value.operands()) > 3)


def searched(problem: Problem) -> Iterator[tuple[Derivation | None, Derivation | None]]:
    """After each level: the likeliest derivation of the figure, with the belief in all of them, and its rival."""
    figure = problem.figure
    rival, best, belief = None, None, 0.0
    # What the answer has worked out already is no attempt at another figure.
    told = {float(one.amount.value) for one in problem.stated if one.origin == "answer"}
    for depth, candidates in enumerate(problem.levels()):
        # Some belief is kept back, so that a level does not spend its share on a few unnatural candidates.
        total = weight_of((f"none of {depth + 1} steps",)) + sum(candidate.weight for candidate in candidates)
        scale = SHARES[depth] / total
        matches = {one: close for one in candidates if (close := closeness(figure, one.number, one.value))}
        if not depth:
            others = [one for one in candidates if one not in matches]
            repeats = sum(one.weight for one in others if one.number in told)
            rival = _likeliest([one for one in others if one.number not in told], 1 / (total - repeats))
        if (found := _likeliest(list(matches), scale)) and (not best or found.belief > best.belief):
            best = found
        belief += scale * sum(one.weight * close for one, close in matches.items())
        yield best and replace(best, belief=belief), rival


def signs(problem: Problem, best: Derivation, rival: Derivation | None) -> Degrees:
    """What tells a figure that was so derived from one that the derivation gives by chance."""
    figure = problem.figure
    # A rival that stops short, with only some of the same operands, says little against it.
    is_a_part = rival and best.value.used != rival.value.used and not rival.value.used & ~best.value.used
    return {
        "sign: any": 1,
        "sign: belief": math.log(best.belief + _LEAST_BELIEF),
        "sign: luck": math.log(figure.luck + _LEAST_BELIEF),
        "sign: weight": math.log1p(best.value.weight) / 3,
        "sign: a rival": rival.belief if rival and not is_a_part else 0,
        "sign: held": problem.is_held,
        "sign: called a result": figure.is_called_a_result,
        "sign: many operands": len(best.value.operands()) > 2 and "group" not in best.value.traits,
    }


def _likeliest(candidates: list[Candidate], scale: float) -> Derivation | None:
    if not candidates:
        return None
    best = max(candidates, key=lambda candidate: candidate.weight)
    return Derivation(
        best.value, best.number, scale * sum(one.weight for one in candidates if one.number == best.number)
    )


def closeness(figure: Figure, number: float, value: Value) -> float:
    """How far it counts as giving the figure. Writers mostly say so when they round, except in percentages."""
    amount = figure.amount
    if not figure.allows(number):
        # Whole things are rounded up or down, as the matter demands.
        is_whole = "quotient: by a rate" in value.traits and not amount.unit and amount.step == 1
        return 0.5 * (is_whole and number > 1 and abs(number - figure.size) < 1)
    if value.operation in ("sum", "difference") and not (figure.is_exactly(number) or figure.far or figure.settled):
        # With no word for a sum in sight, being near one says little.
        return 0.05
    if amount.hedge or amount.dimension in ("percent", "multiple") or figure.is_exactly(number):
        return 1
    is_exact_work = value.operation in ("same", "sum", "difference") and "same: converted" not in value.traits
    return 0 if is_exact_work and amount.step == 1 and figure.size < 100 and not value.number % 0.5 else 0.4
