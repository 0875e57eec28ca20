"""One way to arrive at a value, and the choice among many."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

from groundwire.text.times import Moment, Period, TimePhrases
from groundwire.text.working.dates.operands import Operand
from groundwire.text.working.fact import WorkedFact

_PLAUSIBLE = 3.0
"""A working that costs this much more than the likeliest is a coincidence."""
UNLIKELY = 10.0
"""The penalty of a working that never counts, but whose fit is still a reason not to contradict."""
_CLEAR = 0.9


@dataclass(frozen=True, kw_only=True)
class Working:
    template: str
    operands: tuple[Operand[Any], ...]
    result: str
    fits: bool
    """Whether the claim's value is a fair way to give the result."""
    is_near: bool = False
    """Whether the claim's value could be a slip in this very working."""
    is_sure: bool = True
    """Whether the operands and the operation have just one reading."""
    is_linked: bool = False
    """Whether a period names the moment that it is counted from."""
    is_one_of_many: bool = False
    """Whether it picks its operands from others of the same kind, and so may give a value by chance."""
    penalty: float = 0.0
    names: tuple[str, ...] = ()
    """For the template, if not the operands' own texts."""

    @property
    def cost(self) -> float:
        return 2 * sum(each.cost for each in self.operands) / len(self.operands) + self.penalty

    @property
    def is_pertinent(self) -> bool:
        """Whether the claim is about every operand, or about one that the others belong with."""
        named = [each for each in self.operands if each.is_pertinent]
        return bool(named) and (
            self.is_linked or all(any(each.passage == one.passage for one in named) for each in self.operands)
        )

    def sentence(self, result: str) -> str:
        return self.template.format(*(self.names or [each.stated.text for each in self.operands]), result=result)

    @property
    def units(self) -> tuple[int, ...]:
        return tuple(dict.fromkeys(each.unit for each in self.operands if each.unit is not None))


def likeliest(workings: Iterable[Working], breadth: int) -> list[Working]:
    """Enough workings will give any value, so only the first few results count."""
    ranked = sorted(workings, key=lambda working: working.cost)
    results = list(dict.fromkeys(working.result for working in ranked))[:breadth]
    return [
        each
        for each in ranked
        if each.result in results and each.cost <= min(ranked[0].cost + _PLAUSIBLE, UNLIKELY - 2)
    ]


def confirmed(claimed: Moment | Period, spelling: str, workings: list[Working]) -> WorkedFact | None:
    working = next((each for each in workings if each.fits), None)
    if not working:
        return None
    return _fact("open" if working.is_one_of_many else "right", claimed, working, working.sentence(spelling))


def corrected(claimed: Moment | Period, workings: list[Working], phrases: TimePhrases) -> WorkedFact | None:
    """`wrong` if one working is plainly the one meant, and `open` if it is only the likeliest."""
    near = [each for each in workings if each.is_near and each.cost <= workings[0].cost + _CLEAR]
    if not near or not near[0].is_pertinent:
        return None
    best = near[0]
    statement = best.sentence(best.result)
    is_alone = all(each.result == best.result or each.cost >= best.cost + _CLEAR for each in near)
    if is_alone and best.is_sure:
        return _fact("wrong", claimed, best, statement, phrases.correction.format(statement, claimed.text))
    return _fact("open", claimed, best, statement)


def _fact(
    outcome: Literal["right", "wrong", "open"],
    claimed: Moment | Period,
    working: Working,
    statement: str,
    reason: str = "",
) -> WorkedFact:
    return WorkedFact(
        cause="calculation",
        outcome=outcome,
        place=claimed.place,
        statement=as_statement(statement),
        reason=reason and as_statement(reason),
        agrees=False if outcome == "open" and not working.fits else None,
        units=working.units,
    )


def as_statement(text: str) -> str:
    return f"{text[0].upper()}{text[1:].removesuffix('.')}."
