"""What code has worked out about one part of a claim."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from groundwire.text.ranges import Range

_OPERAND_UNITS = 4


@dataclass(frozen=True, kw_only=True)
class WorkedFact:
    cause: Literal["calculation", "comparison"]
    outcome: Literal["right", "wrong", "open", "unworkable"]
    """Of the claim's figure or comparison. It is `open` where the working only helps a model to judge."""
    place: Range
    """Of that figure or comparison, in the claim's text."""
    statement: str = ""
    """What is true, as a sentence that joins the evidence: "14 seats at $27 a seat is $378." """
    reason: str = ""
    """For the report, where that is not the statement: "14 seats at $27 a seat is $378, not $368." """
    figure: str = ""
    """As the claim writes it, where the fact is `open` and the reason corrects it."""
    agrees: bool | None = None
    """Where the fact is `open`: whether the claim's likeliest reading comes out true, if that can be told."""
    units: tuple[int, ...] = ()
    """Those of the context that it rests on."""


def operand_units(facts: Iterable[WorkedFact]) -> list[int]:
    """The units that the right facts rest on, which join the evidence."""
    return [unit for fact in facts if fact.outcome == "right" for unit in fact.units[:_OPERAND_UNITS]]


def statements(facts: Iterable[WorkedFact]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(fact.statement for fact in facts if fact.statement))
