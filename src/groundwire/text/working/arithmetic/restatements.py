"""One amount in another form: rounded, converted, rescaled, or a fraction as a percentage."""

from collections.abc import Iterator

from groundwire.text.working.amounts import Amount
from groundwire.text.working.arithmetic.operations import Value, factor, step
from groundwire.text.working.measures import FRACTION, PERCENT, TIMES

_BINARY = {1000.0**power: 1024.0**power for power in range(-4, 5) if power}


def restatements(value: Value, wanted: Amount, *, is_stated: bool) -> Iterator[Value]:
    """In the wanted amount's unit."""
    if value.operand and value.operand.origin != "implied":
        traits = ["same: hedged"] * bool(wanted.hedge) + ["same: of one that is stated"] * is_stated
        traits += ["same: the user's"] * (value.operand.origin == "given")
        for how, number in _readings(value, value.operand.amount, wanted):
            result = step("same", number, (wanted.unit, value.things, wanted.per), (value,), (f"same: {how}", *traits))
            result.number /= float(wanted.per_many)
            yield result


def _readings(value: Value, amount: Amount, wanted: Amount) -> Iterator[tuple[str, float]]:
    number = float(amount.value)
    if amount.per and wanted.per and amount.per != wanted.per and factor(wanted.per, amount.per):
        if amount.unit != wanted.unit and (scale := factor(amount.unit, wanted.unit)):
            yield "converted", value.number * scale * factor(wanted.per, amount.per) * float(wanted.per_many)
    elif wanted.unit in (PERCENT, FRACTION):
        for how, percent in _as_percentages(value, amount):
            yield (how, percent) if wanted.unit == PERCENT else (f"{how}, in words", percent / 100)
    elif amount.unit and wanted.unit:
        yield from _converted(amount, wanted.unit)
    elif wanted.unit:
        if value.is_untyped and wanted.dimension not in ("multiple", "time", "calendar"):
            yield "untyped", number
    elif not amount.unit:
        yield "in its unit" if value.things.intersection(wanted.counted) else "untyped", number
    elif not wanted.counted and amount.dimension not in ("percent", "multiple"):
        yield "untyped", number


def _as_percentages(value: Value, amount: Amount) -> Iterator[tuple[str, float]]:
    number = float(amount.value)
    if amount.unit in (PERCENT, FRACTION, "bp"):
        yield (
            "in its unit" if amount.unit == PERCENT else "converted",
            number * {FRACTION: 100, "bp": 0.01}.get(amount.unit, 1),
        )
    elif amount.unit == TIMES and number > 1:
        yield "a multiple as a rise", 100 * (number - 1)
    elif value.is_untyped and abs(number) < 1:
        yield "converted", 100 * number
    elif value.is_untyped:
        yield "untyped", number


def _converted(amount: Amount, unit: str) -> Iterator[tuple[str, float]]:
    if amount.unit != FRACTION and (exact := amount.value_in(unit)) is not None:
        yield "in its unit" if exact == amount.value else "converted", float(exact)
        # Sizes of data are as often counted in 1,024s.
        if amount.dimension == "data" and (binary := _BINARY.get(factor(amount.unit, unit))):
            yield "converted", float(amount.value) * binary
