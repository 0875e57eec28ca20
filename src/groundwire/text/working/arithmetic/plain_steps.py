"""The last resort: one step that gives the figure exactly, with no regard to types.

Sources often leave out what a price is per, and the typed search then has no way to the figure. Without types, only the
small number of results that are tried keeps luck out.
"""

from collections.abc import Iterable, Iterator
from itertools import combinations, product

from groundwire.text.working.arithmetic.figures import REACH, Figure
from groundwire.text.working.arithmetic.operations import NOTHING, Value, factor, step
from groundwire.text.working.arithmetic.problem import Problem
from groundwire.text.working.arithmetic.relevance import MENTIONS
from groundwire.text.working.measures import PERCENT, dimension_of

_MOST_LUCK = 0.15
"""That one of the results which are tried gives a wrong figure."""
_FROM_THE_EVIDENCE = 10
_PERIODS = ("week", "month", "quarter", "year")


def plain_step(problem: Problem) -> Value | None:
    """It tries the figures that the sentence or the user states, and then each of them with one from the evidence."""
    figure, tried = problem.figure, set[float]()
    if problem.is_held or figure.is_commonplace:
        return None
    traits = {one: problem.degrees[one.operand] for one in problem.values if one.operand and one.number > 0}
    near = (f"stated {MENTIONS[0]}", f"worked {MENTIONS[0]}", "origin: given", "the last result")
    said = [one for one, own in traits.items() if any(map(own.get, near))]
    shown = [one for one, own in traits.items() if own.get("in the evidence")][:_FROM_THE_EVIDENCE]
    gives = figure.allows if figure.amount.hedge or figure.amount.unit == PERCENT else figure.is_exactly
    for results in (
        _steps(combinations(said, 2), figure),
        _over_periods([*said, *shown], figure),
        _steps(product(said, shown), figure),
        _steps(combinations(shown, 2), figure),
    ):
        near_it = [one for one in results if figure.size / REACH < one.number < figure.size * REACH]
        tried |= {one.number for one in near_it}
        if len(tried) * figure.luck > _MOST_LUCK:
            return None
        if found := [one for one in near_it if gives(one.number)]:
            return max(found, key=lambda one: one.weight)
    return None


def _steps(pairs: Iterable[tuple[Value, Value]], figure: Figure) -> Iterator[Value]:
    kind = (figure.amount.unit, NOTHING, "")
    for pair in pairs:
        large, small = parts = pair if pair[0].number >= pair[1].number else pair[::-1]
        are_alike = not (large.unit and small.unit) or large.unit == small.unit
        if PERCENT in (large.unit, small.unit) or small.number == 1:
            continue
        if figure.amount.unit == PERCENT:
            gap = large.number - small.number
            shares = {"share": small.number / large.number, "rise": gap / small.number, "fall": gap / large.number}
            for operation, share in shares.items() if are_alike else ():
                yield step(operation, 100 * share, kind, parts[::-1] if operation == "share" else parts, ())
            continue
        if are_alike and _may_give(large, figure) and _may_give(small, figure):
            yield step("sum", large.number + small.number, kind, parts, ())
            yield step("difference", large.number - small.number, kind, parts, ())
        if {dimension_of(large.unit), dimension_of(small.unit)} != {"money"}:
            if _may_give(large, figure) or _may_give(small, figure):
                yield step("times", large.number * small.number, kind, parts, ())
            if _may_give(large, figure):
                yield step("quotient", large.number / small.number, kind, parts, ())


def _over_periods(values: list[Value], figure: Figure) -> Iterator[Value]:
    """Of an amount for the month or the year, which its source does not call so."""
    for value, wanted, per in product(values, figure.periods, ("month", "year")):
        if wanted in _PERIODS and wanted != per and value.per not in _PERIODS and _may_give(value, figure):
            yield step("period", value.number * factor(wanted, per), (value.unit, NOTHING, wanted), (value,), ())


def _may_give(value: Value, figure: Figure) -> bool:
    return not (value.unit and figure.amount.unit) or factor(value.unit, figure.amount.unit) == 1
