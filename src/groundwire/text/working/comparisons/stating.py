"""Put a comparison's result into words, as a worked fact."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Literal

from groundwire.text.languages import Language
from groundwire.text.ranges import Range
from groundwire.text.working.amounts import Amount
from groundwire.text.working.fact import WorkedFact

Outcome = Literal["right", "wrong", "open"]
_UNITS_QUOTED = 5


def say(language: Language, name: str, /, *values: object, **named: object) -> str:
    return language.comparisons.statements[name].format(*values, **named)


def spelled(amount: Amount) -> str:
    """With what it counts."""
    if amount.unit:
        return amount.text
    return " ".join(amount.phrase.split()[: len(amount.text.split()) + 1]) or amount.text


def fact(
    outcome: Outcome, place: Range, statement: str, units: Iterable[int], *, agrees: bool | None = None
) -> WorkedFact:
    statement = " ".join(statement.split()).replace(" :", ":").replace(" ,", ",").rstrip(".")
    first = statement.partition(" ")[0]
    statement = f"{statement[0].upper() if first.islower() else statement[0]}{statement[1:]}."
    return WorkedFact(
        cause="comparison",
        outcome=outcome,
        place=place,
        statement=statement,
        reason=statement if outcome == "wrong" else "",
        agrees=agrees,
        units=tuple(dict.fromkeys(units))[:_UNITS_QUOTED],
    )


def settled(facts: Sequence[WorkedFact | None]) -> WorkedFact | None:
    """Of several ways to read one comparison. Where they differ, the kindest is left to the model."""
    found = sorted(filter(None, facts), key=lambda one: ("right", "open", "wrong").index(one.outcome))
    is_agreed = len({one.outcome if one else None for one in facts}) == 1
    if not found:
        return None
    agrees = found[0].agrees if len({one.agrees for one in found}) == 1 else None
    return (
        replace(found[0], agrees=agrees) if is_agreed else replace(found[0], outcome="open", reason="", agrees=agrees)
    )
