"""Sums and averages of several amounts that belong together: a column, a row, a list, or an order's lines."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence

from groundwire.text.working.arithmetic.operations import NOTHING, Value, step
from groundwire.text.working.measures import FRACTION, MONEY, PERCENT, TIMES, dimension_of

_MOST_GROUPS = 30


def totals(values: Sequence[Value], mentioned: Sequence[Value], wanted: set[str]) -> list[Value]:
    """Of a column, the rows that share a word in `wanted` are a group too. `mentioned` are those in the answer."""
    groups: dict[tuple[str, Hashable], list[Value]] = defaultdict(list)
    for value in [*values, *_line_totals(values)]:
        operand = value.operands()[0]
        if value.unit in (FRACTION, TIMES) or operand.is_total or not operand.row:
            continue
        # Of a record's amounts of money, only some have a key that says so.
        kind = ("" if value.unit == MONEY else value.unit, value.operation)
        if operand.column:
            groups["a column", (operand.column, kind)].append(value)
            for key in sorted(operand.around & wanted):
                groups["part of a column", (operand.column, kind, key)].append(value)
        if value.operand:
            groups["a row" if operand.column else "a sentence", (operand.row, kind)].append(value)
        if value.unit and not operand.table:
            groups["a source", (operand.row.partition(":")[0], kind, value.per)].append(value)
    for value in mentioned:
        groups["the answer's", value.unit].append(value)
    distinct: dict[tuple[Value, ...], str] = {}
    for (name, _), group in groups.items():
        if len(group) > 2 or (len(group) == 2 and (group[0].parts or name == "a column")):
            distinct.setdefault(tuple(group), name)
    found = [total for group, name in distinct.items() for total in _total_and_mean(group, name)]
    return sorted(found, key=lambda total: -total.weight)[: 2 * _MOST_GROUPS]


def _total_and_mean(group: tuple[Value, ...], name: str) -> Iterator[Value]:
    first = max(group, key=lambda value: bool(value.unit))
    traits = ("group", f"group: {name}", *(("group: percentages",) if first.unit == PERCENT else ()))
    number, things = math.fsum(value.number for value in group), frozenset().union(*(value.things for value in group))
    yield step("sum", number, (first.unit, things, first.per), group, traits)
    yield step("mean", number / len(group), (first.unit, things, first.per), group, traits)


def shares_of(total: Value) -> Iterator[Value]:
    """Each part's share of its column."""
    for part in total.parts if total.operation == "sum" and total.unit != PERCENT else ():
        if 0 < part.number < total.number:
            yield step(
                "share", 100 * part.number / total.number, (PERCENT, NOTHING, ""), (part, total), ("of its column",)
            )


def _line_totals(values: Sequence[Value]) -> Iterator[Value]:
    """A price times a quantity, in each record that has one of each."""
    rows: dict[str, list[Value]] = defaultdict(list)
    for value in values:
        if value.operand and value.operand.column:
            rows[value.operand.row].append(value)
    for row in rows.values():
        prices = [value for value in row if dimension_of(value.unit) == "money"]
        counts = [value for value in row if value.unit in ("", "h") and value.number > 0]
        if len(prices) == len(counts) == 1:
            price, count = prices[0], counts[0]
            yield step("product", price.number * count.number, (price.unit, price.things, ""), (price, count), ())
