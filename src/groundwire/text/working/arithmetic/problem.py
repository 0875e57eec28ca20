"""The derivations that one figure may have, step by step. Only the likeliest of each step go on to the next."""

import heapq
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

from groundwire.text.languages import Language
from groundwire.text.working.arithmetic.candidates import Candidate, Fit
from groundwire.text.working.arithmetic.figures import Figure
from groundwire.text.working.arithmetic.groups import shares_of
from groundwire.text.working.arithmetic.operands import Operand, is_same
from groundwire.text.working.arithmetic.operations import Value, by_a_second_count, kinship_of, over_period, step, steps
from groundwire.text.working.arithmetic.relevance import Degrees
from groundwire.text.working.arithmetic.restatements import restatements
from groundwire.text.working.arithmetic.weights import weight_of
from groundwire.text.working.measures import PERCENT, dimension_of

OMITS_GIVEN, OMITS_STATED = "omits the user's", "omits one that is stated"

# For each step: how many operands and pairs are tried, and how many results of the step before.
_OPERANDS = (26, 12, 8, 6)
_PAIRS = (75, 100, 45, 24)
_CARRIED = (0, 18, 8, 5)
# That many steps would give a rounder figure mostly by luck.
_MOST_LUCK = (1.0, 0.045, 0.008, 0.002)
_OF_ITS_TYPE = 8
_CARRIED_OF_A_KIND, _CARRIED_LINES = 4, 7
_CARRIES = frozenset({"sum", "difference", "product", "times", "period", "quotient", "part", "plus_part", "minus_part"})
_NEARNESS = {
    "far apart": 0.1,
    "across a table": 0.05,
    "named alike": 0.2,
    "in one sentence": 4,
    "in one row, named alike": 3,
}
_DOUBTFUL = frozenset(
    {"quotient: by its like", "quotient: by no whole count", "like: other things", "like: across a table"}
)


@dataclass(frozen=True)
class Problem:
    figure: Figure
    is_held: bool
    """Whether a source plainly states the figure, of whatever thing."""
    values: Sequence[Value]
    """The operands, likeliest first."""
    degrees: Mapping[Operand, Degrees]
    totals: Sequence[Value]
    stated: frozenset[Operand]
    """Those that the answer has stated already."""
    expected: Mapping[str, int]
    """The bits of the operands that a derivation should use, by the trait of leaving one out."""
    language: Language

    def levels(self) -> Iterator[list[Candidate]]:
        """The derivations of one step, of two, and so on."""
        figure, fit = self.figure, Fit(self.figure, self.expected, self.language)
        ratios = figure.amount.dimension in ("percent", "multiple") or not (figure.amount.unit or figure.amount.counted)
        results = [*self.totals, *self._first_steps(ratios)]
        yield list(fit.candidates(results))
        # Several steps give some small count or plain fraction whatever the operands are.
        for depth in range(1, 1 if figure.is_commonplace else len(_PAIRS)):
            if figure.luck <= _MOST_LUCK[depth] * (5 if figure.amount.dimension == "money" or figure.settled else 1):
                results = list(self._next_steps(_carried(results, depth, fit), depth, ratios))
                yield list(fit.candidates(results))

    def restatements(self) -> list[Candidate]:
        return list(Fit(self.figure, self.expected, self.language).candidates(self._restated()))

    def _restated(self) -> Iterator[Value]:
        for value in self.values:
            yield from restatements(value, self.figure.amount, is_stated=value.operand in self.stated)

    def _first_steps(self, ratios: bool) -> Iterator[Value]:
        yield from self._restated()
        counts = [value for value in self._operands(0) if _is_a_given_count(value)]
        prices = [one.operand.keys for one in self._like if one.operand and one.operand.origin == "source"]
        priced = [count for count in counts if any(not count.things.isdisjoint(keys) for keys in prices)]
        for first, second in heapq.nlargest(_PAIRS[0], combinations(self._operands(0), 2), key=self._promise):
            for result in steps(first, second, ratios=ratios):
                yield result
                for count in counts if result.operation == "product" and result.parts[1] in counts else ():
                    # Counts that each have a price of their own are two lines of a bill.
                    if not (count in priced and result.parts[1] in priced):
                        yield from by_a_second_count(result, count)
        for value in self._operands(0):
            yield from self._alone(value)
        for total in (total for total in self.totals if ratios and "group: a column" in total.traits):
            yield from shares_of(total)

    def _operands(self, depth: int) -> list[Value]:
        return self._others[: _OPERANDS[depth]]

    @cached_property
    def _others(self) -> list[Value]:
        """A source's copy of the figure is no operand of it."""
        figure = self.figure.amount
        others = (value for value in self.values if value.operand and not is_same(value.operand.amount, figure))
        return sorted(others, key=lambda value: -value.weight * (_OF_ITS_TYPE if value in self._like else 1))

    @cached_property
    def _like(self) -> set[Value]:
        """The operands that measure what the figure does."""
        dimension = self.figure.amount.dimension
        is_a_measure = dimension not in ("", "percent", "multiple")
        return {value for value in self.values if is_a_measure and dimension_of(value.unit) == dimension}

    def _promise(self, pair: tuple[Value, Value]) -> float:
        """A sentence often names just one of two operands, and the other shows by its type or its place."""
        first, second = pair
        like = (first in self._like) + (second in self._like)
        fits = like == 2 or (like and PERCENT in (first.unit, second.unit))
        nearness = _NEARNESS.get(kinship_of(first.operand, second.operand), 1)
        return float((first.weight * second.weight) ** 0.6 * nearness * (_OF_ITS_TYPE if fits else 1))

    def _alone(self, value: Value) -> Iterator[Value]:
        """Steps whose other operand goes without saying."""
        for period in self.figure.periods if value.per else ():
            yield from over_period(value, period, ("period: stated",) if self.figure.amount.per else ())
        if value.unit == PERCENT and value.operand and 0 < value.number < 100:
            yield step("complement", 100 - value.number, (PERCENT, value.things, ""), (value,), ())

    def _next_steps(self, carried: list[Value], depth: int, ratios: bool) -> Iterator[Value]:
        operands = self._operands(depth)
        amounts = self.figure.amount.dimension not in ("percent", "multiple")
        for result in carried:
            yield from self._alone(result)
            for value in operands if result.operation == "sum" and not amounts else ():
                if value.used & result.used:
                    yield from (share for share in steps(result, value, amounts=False) if share.operation == "share")
        pairs = ((result, value) for result in carried for value in operands if not value.used & result.used)
        for result, value in heapq.nlargest(
            _PAIRS[depth], pairs, key=lambda pair: pair[0].weight ** 0.3 * pair[1].weight
        ):
            yield from steps(result, value, amounts=amounts, ratios=ratios)
        for first, second in combinations(carried if depth == 1 else [], 2):
            if _are_parallel(first, second) and (first.used & second.used).bit_count() <= (first.operation != "sum"):
                yield from steps(first, second, amounts=False, ratios=ratios)


def _is_a_given_count(value: Value) -> bool:
    is_count = dimension_of(value.unit) in ("time", "calendar") or (not value.unit and value.things)
    return bool(is_count and value.number > 1 and value.operand and value.operand.origin == "given")


def _are_parallel(first: Value, second: Value) -> bool:
    """As two lines of a bill are, or the totals of two columns."""
    if first.operation == "sum":
        return "group" in first.traits and "group" in second.traits
    is_scaling = {first.operation, second.operation} <= {"product", "period", "part", "quotient"}
    are_short = all(part.operand for line in (first, second) for part in line.parts)
    return is_scaling and are_short and first.unit == second.unit and first.parts[0] is not second.parts[0]


def _carried(results: list[Value], depth: int, fit: Fit) -> list[Value]:
    """The likeliest results, of several kinds, as the first half of a longer derivation."""
    usable = (result for result in results if result.operation in _CARRIES and result.number)
    usable = (result for result in usable if _DOUBTFUL.isdisjoint(result.traits))
    # A fraction of no unit is a ratio, and no amount to go on with.
    usable = (result for result in usable if result.operation != "quotient" or result.unit or result.number > 2)
    kinds: Counter[tuple[str, str, bool]] = Counter()
    carried = []
    distinct = {(one.number, one.unit, one.used): one for one in sorted(usable, key=lambda one: one.weight)}
    for result in heapq.nlargest(
        200, distinct.values(), key=lambda one: one.weight * weight_of((f"from a {one.operation}", *fit.omissions(one)))
    ):
        is_long = "group" in result.traits or "product: by a second count" in result.traits
        kind = (result.operation, result.unit, is_long)
        kinds[kind] += 1
        if kinds[kind] <= (_CARRIED_LINES if result.operation == "product" and not is_long else _CARRIED_OF_A_KIND):
            carried.append(result)
    return carried[: _CARRIED[depth]]
