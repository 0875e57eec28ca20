"""What may be done with two amounts, given their types, and the traits that make each step more or less natural."""

from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import cache, lru_cache

from groundwire.text.working.amounts import EACH
from groundwire.text.working.arithmetic.operands import Operand
from groundwire.text.working.arithmetic.weights import Traits, weight_of
from groundwire.text.working.measures import FRACTION, PERCENT, POINTS, TIMES, converted, dimension_of

NOTHING: frozenset[str] = frozenset()
_PARTS = (PERCENT, FRACTION)
_PURE = (PERCENT, FRACTION, TIMES, POINTS)
_PERIODS = ("time", "calendar")
_BY_TYPE = frozenset(
    {
        "product: by its own unit",
        "product: by what it is the price of",
        "product: by its own dimension",
        "product: by a multiple",
        "quotient: by a rate",
    }
)
_AREAS = {"m": "m²", "ft": "ft²", "km": "km²"}


@dataclass(slots=True, eq=False)
class Value:
    """An operand, or the result of an operation on other values."""

    operation: str
    number: float
    unit: str
    things: frozenset[str]
    per: str
    parts: tuple["Value", ...]
    traits: Traits
    weight: float
    """How likely it is that the sentence means this, up to a common factor."""
    is_untyped: bool
    """Nothing says what it is an amount of. A key's words are only a guess at that."""
    used: int
    """A bit for each of its operands."""
    operand: Operand | None = None

    @classmethod
    def of(cls, operand: Operand, weight: float, bit: int) -> "Value":
        amount = operand.amount
        number, things = float(amount.value / amount.per_many), frozenset(amount.counted)
        is_untyped = not amount.unit and (not things or bool(operand.column)) and not amount.is_worded
        return cls("", number, amount.unit, things, amount.per, (), (), weight, is_untyped, 1 << bit, operand)

    def operands(self) -> list[Operand]:
        return [self.operand] if self.operand else [operand for part in self.parts for operand in part.operands()]


def power_of(part: Value, count: int) -> float:
    """Every result weighs about as much as two operands do, however many it has."""
    return (2 if part.operand else 1.2) / count


def step(
    operation: str, number: float, kind: tuple[str, frozenset[str], str], parts: tuple[Value, ...], traits: Traits
) -> Value:
    """`kind` is the result's unit, what it counts and what it is per."""
    weight, used = weight_of(traits), 0
    if len(parts) == 2 and parts[0].operand and parts[1].operand:
        weight *= parts[0].weight * parts[1].weight
        used = parts[0].used | parts[1].used
    else:
        for part in parts:
            weight *= part.weight ** power_of(part, len(parts))
            used |= part.used
    return Value(operation, number, *kind, parts, traits, weight, not kind[0] and parts[0].is_untyped, used)


@cache
def factor(unit: str, wanted: str) -> float:
    """What turns a number of one unit into a number of the other, or zero."""
    if unit != wanted and dimension_of(unit) == "temperature":
        return float("°" in (unit, wanted))
    return float(converted(Decimal(1), unit, wanted) or 0)


def steps(first: Value, second: Value, *, amounts: bool = True, ratios: bool = True) -> Iterator[Value]:
    """Each result that the two may give, in either order: amounts of something, or pure ratios."""
    kinship = kinship_of(first.operand, second.operand)
    are_strangers = _are_strangers(first, second, kinship)
    yield from _of_like_amounts(first, second, kinship, ratios, are_strangers)
    for one, other in ((first, second), (second, first)) if amounts else ():
        if one.unit in _PURE or other.number <= 0:
            continue
        if other.unit in _PARTS:
            yield from _of_a_part(one, other, kinship)
        elif other.unit != POINTS:
            found = (*_products(one, other, kinship), *_rates(one, other, kinship))
            yield from (result for result in found if not (are_strangers and _BY_TYPE.isdisjoint(result.traits)))


def _are_strangers(first: Value, second: Value, kinship: str) -> bool:
    """Whether one is in prose that has nothing to do with the other, so that only their types could join them."""
    if kinship not in ("far apart", "with a result"):
        return False
    if first.operand and second.operand:
        return not (first.operand.column and second.operand.column)
    others = second.operands()
    for one in first.operands():
        for other in others:
            if (one.column and other.column) or kinship_of(one, other) != "far apart":
                return False
    return True


def kinship_of(first: Operand | None, second: Operand | None) -> str:
    """Operands mostly share a sentence, a row or a column; or one of them is the user's."""
    if not (first and second):
        return "with a result"
    if not (first.row or second.row):
        return "neither from a source"
    if not (first.row and second.row):
        return "one from a source" if first.keys.isdisjoint(second.keys) else "one from a source, named alike"
    if first.row == second.row:
        if first.column:
            are_alike = _are_named_alike(first.amount.label, second.amount.label)
            return "in one row, named alike" if are_alike else "in one row"
        return "in one sentence"
    if first.column and first.column == second.column:
        return "in one column"
    if first.table and first.table == second.table:
        return "across a table"
    if first.unit is not None and second.unit is not None and abs(first.unit - second.unit) == 1:
        return "in neighbouring units"
    return "far apart" if first.keys.isdisjoint(second.keys) else "named alike"


@lru_cache(maxsize=4096)
def _are_named_alike(first: str, second: str) -> bool:
    """As two periods of one line are, or "tonnes this year" and "tonnes last year"."""
    are_dated = all(any(map(str.isdigit, heading)) for heading in (first, second))
    return are_dated or not set(first.lower().split()).isdisjoint(second.lower().split())


def _likeness(first: Value, second: Value, kinship: str) -> tuple[str, float]:
    """How two amounts go into one sum, and the factor that gives the second in the first's unit, or zero."""
    if first.unit and second.unit:
        scale = factor(second.unit, first.unit) if first.unit not in (FRACTION, TIMES) else 0
        return ("percentages" if first.unit == PERCENT else "one unit" if scale == 1 else "two units"), scale
    if first.unit or second.unit:
        bare, typed = (second, first) if first.unit else (first, second)
        is_money = dimension_of(typed.unit) == "money" and (
            bare.number >= 20 or not bare.operand or bare.operand.column
        )
        is_near = kinship in ("in one sentence", "in one column") or bool(bare.operand and not bare.operand.row)
        is_bare = bare.is_untyped or not bare.things
        # A sentence may give its unit only once: "109%, against 117 a year ago".
        may_lend = typed.unit not in _PURE or (typed.unit == PERCENT and kinship == "in one sentence")
        return "one untyped", float(is_bare and may_lend and bool(is_money or is_near))
    if not first.things.isdisjoint(second.things):
        return "the same things", 1
    return ("untyped" if first.is_untyped and second.is_untyped else "other things"), 1


def _are_unlike_rates(first: str, second: str) -> bool:
    """A price per mile is not added to a fee, nor one per seat to one per month; one hour's pay may be."""
    if first == second or EACH in (first, second):
        return False
    return bool(first and second) or dimension_of(first or second) not in ("", *_PERIODS)


def _of_like_amounts(first: Value, second: Value, kinship: str, ratios: bool, are_strangers: bool) -> Iterator[Value]:
    likeness, scale = _likeness(first, second, kinship)
    is_unlike = likeness == "other things" or (likeness == "untyped" and min(first.number, second.number) < 13)
    if not scale or (is_unlike and are_strangers) or _are_unlike_rates(first.per, second.per):
        return
    one, other = first.number, second.number * scale
    large, small, parts = (one, other, (first, second)) if one > other else (other, one, (second, first))
    unit, per = first.unit or second.unit, first.per if first.per == second.per else ""
    rates = "same per" if first.per == second.per else "other per" if first.per and second.per else "one per"
    spread = abs(large / small) if small else 1
    apart = "close" if spread < 2 else "some way apart" if spread < 12 else "far apart" if spread < 200 else "unlike"
    alike = (f"like: {likeness}", f"like: {rates}", f"like: {kinship}")
    things = first.things | second.things
    yield step("sum", one + other, (unit, things, per), (first, second), (*alike, f"sum: {kinship}", f"sum: {apart}"))
    if one == other:
        return
    traits: Traits = (*alike, f"change: {kinship}", f"change: {apart}")
    yield step("difference", large - small, (POINTS if unit == PERCENT else unit, things, per), parts, traits)
    if spread < 2:
        yield step("mean", (one + other) / 2, (unit, things, per), (first, second), traits)
    if small <= 0 or not ratios:
        return
    of_percentages, percent = ("ratio of percentages",) * (unit == PERCENT), (PERCENT, NOTHING, "")
    traits += of_percentages
    yield step("rise", 100 * (large - small) / small, percent, parts, traits)
    yield step("fall", 100 * (large - small) / large, percent, parts, traits)
    yield step("ratio", large / small, (TIMES, NOTHING, ""), parts, traits)
    yield step("ratio", small / large, (TIMES, NOTHING, ""), parts[::-1], (*traits, "small over large"))
    traits = (*alike, *of_percentages, f"share: {kinship}", f"share: {apart}")
    is_of_total = parts[0].operand and parts[0].operand.is_total
    yield step("share", 100 * small / large, percent, parts[::-1], (*traits, "of a total") if is_of_total else traits)
    yield step("share", 100 * large / small, percent, parts, (*traits, "large over small"))


def _of_a_part(whole: Value, part: Value, kinship: str) -> Iterator[Value]:
    if part.operation not in ("", "sum", "complement") or (part.unit == PERCENT and part.number == 100):
        return
    share, parts = part.number / 100 if part.unit == PERCENT else part.number, (whole, part)
    kind = (whole.unit, whole.things, whole.per)
    traits = (f"part: {kinship}", "part: of money" if dimension_of(whole.unit) == "money" else "part: of others")
    yield step("part", whole.number * share, kind, parts, traits)
    yield step("plus_part", whole.number * (1 + share), kind, parts, traits)
    if share < 1:
        yield step("minus_part", whole.number * (1 - share), kind, parts, traits)
        yield step("whole", whole.number / share, kind, parts, traits)
        yield step("before_part", whole.number / (1 + share), kind, parts, traits)


def _counting(rate: Value, count: Value) -> tuple[str, float]:
    """How the second counts what the first is per, and the factor that gives it in that unit, or zero."""
    if rate.per and count.unit and (scale := factor(count.unit, rate.per)):
        return ("its own unit" if scale == 1 else "its own dimension"), scale
    if rate.per and rate.per == count.per:
        return "another rate", 0
    if rate.per and (rate.per in count.things or (count.operand and not count.unit and rate.per in count.operand.keys)):
        return "its own unit", 1
    if not (rate.per or count.unit) and rate.unit and rate.operand and not count.things.isdisjoint(rate.operand.keys):
        return "what it is the price of", 1
    if count.unit == TIMES:
        return "a multiple", float(not count.parts)
    per = (
        "each" if rate.per == EACH else "a measure" if dimension_of(rate.per) else "a thing" if rate.per else "nothing"
    )
    if not count.unit:
        is_whole = count.number == int(count.number)
        return (f"a count, per {per}" if is_whole else "a proportion" if count.number < 1 else "no whole count"), 1
    dimension = dimension_of(count.unit)
    is_price = dimension_of(rate.unit) == "money" or bool(rate.is_untyped and rate.operand and rate.operand.column)
    is_sensible = (is_price or per != "nothing") and per != "a measure"
    return "a measure", float(is_sensible and dimension not in ("money", "temperature", dimension_of(rate.unit)))


def _products(rate: Value, count: Value, kinship: str) -> Iterator[Value]:
    counting, scale = _counting(rate, count)
    parts, number = (rate, count), rate.number * count.number
    if scale and count.number * scale != 1:
        of = "money" if dimension_of(rate.unit) == "money" else "a measure" if rate.unit else "a number"
        traits: Traits = (f"product: {kinship}", f"product: by {counting}", f"product: of {of}")
        yield step("product", number * scale, (rate.unit, rate.things, count.per), parts, traits)
    traits = (f"product: {kinship}", "product: by its own dimension")
    if rate.unit == count.unit and rate.unit in _AREAS:
        yield step("times", number, (_AREAS[rate.unit], NOTHING, ""), parts, traits)
    if rate.unit in ("W", "kW") and (hours := factor(count.unit, "h")):
        yield step("times", number * hours, (f"{rate.unit}h", NOTHING, count.per), parts, traits)


def by_a_second_count(product: Value, count: Value) -> Iterator[Value]:
    """A price for so many guests and so many nights."""
    if dimension_of(product.unit) == "money" and not product.per and not product.used & count.used:
        kind = (product.unit, product.things, count.per)
        yield step("product", product.number * count.number, kind, (product, count), ("product: by a second count",))


def _rates(total: Value, divisor: Value, kinship: str) -> Iterator[Value]:
    if divisor.number == 1:
        return
    parts, number, related = (total, divisor), total.number / divisor.number, f"quotient: {kinship}"
    scale = factor(total.unit, divisor.unit)
    if scale and (total.unit or divisor.per):
        # How many of the one go into the other: $5,000 at $50 a day is 100 days.
        unit, things = (
            (divisor.per, NOTHING) if dimension_of(divisor.per) else ("", frozenset({divisor.per}) - {"", EACH})
        )
        by = "quotient: by a rate" if divisor.per and divisor.per != total.per else "quotient: by its like"
        result = step("quotient", number * scale, (unit, things, ""), parts, (related, by))
        result.is_untyped = False
        yield result
    elif total.unit in ("Wh", "kWh") and (scale := factor(total.unit[:-1], divisor.unit)):
        yield step("quotient", number * scale, ("h", NOTHING, ""), parts, (related, "quotient: by a rate"))
    elif dimension_of(divisor.unit) != "money":
        per = divisor.unit if divisor.unit not in ("", TIMES) else EACH
        by = "a measure" if divisor.unit else "a count" if divisor.number == int(divisor.number) else "no whole count"
        yield step("quotient", number, (total.unit, total.things, per), parts, (related, f"quotient: by {by}"))


def over_period(rate: Value, period: str, traits: Traits) -> Iterator[Value]:
    """$4 a month is $48 a year."""
    if rate.per != period and dimension_of(period) in _PERIODS and (scale := factor(period, rate.per)):
        yield step("period", rate.number * scale, (rate.unit, rate.things, period), (rate,), traits)
