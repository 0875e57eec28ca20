"""How well a result's type and last operation suit the figure that it might give."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from groundwire.text.languages import Language
from groundwire.text.working.amounts import EACH
from groundwire.text.working.arithmetic.figures import REACH, Figure
from groundwire.text.working.arithmetic.operations import Value, factor
from groundwire.text.working.arithmetic.weights import Traits, weight_of
from groundwire.text.working.measures import FRACTION, PERCENT, POINTS, TIMES, dimension_of

_CUES = {
    "sum": {"total"},
    "mean": {"average"},
    "difference": {"more", "less", "gap", "rest"},
    "product": {"total"},
    "times": {"total"},
    "period": {"total"},
    "quotient": {"each", "average"},
    "share": {"share"},
    "rise": {"more", "gap"},
    "fall": {"less", "gap"},
    "complement": {"rest"},
    "part": {"discount", "surcharge", "less", "more"},
    "plus_part": {"surcharge", "total"},
    "minus_part": {"discount", "rest"},
}
_SCALES = (1e3, 1e6, 1e9)


class Candidate(NamedTuple):
    weight: float
    number: float
    """In the figure's unit."""
    value: Value
    traits: Traits
    """Of its fit to the figure."""


class Fit:
    def __init__(self, figure: Figure, expected: Mapping[str, int], language: Language) -> None:
        self._expected = [(trait, bits) for trait, bits in expected.items() if bits]
        self._figure, self._amount = figure, figure.amount
        self._things = frozenset(figure.amount.counted)
        self._is_points = not figure.amount.unit and not self._things.isdisjoint(language.arithmetic.points)
        self._is_whole = figure.amount.step == 1
        is_loose = figure.amount.hedge or figure.amount.unit == FRACTION
        self._inexact = (
            f"inexact: {'hedged' if is_loose else 'a percentage' if figure.amount.unit == PERCENT else 'plain'}"
        )
        self._known: dict[tuple[str, str, frozenset[str], str, bool], tuple[Traits, float]] = {}

    def candidates(self, results: Iterable[Value]) -> Iterator[Candidate]:
        """Those of the figure's type and size."""
        low, high = self._figure.size / REACH, self._figure.size * REACH
        may_rescale = self._amount.step >= 100 or self._figure.size % 1000 == 0
        for result in results:
            kind = (result.operation, result.unit, result.things, result.per, result.is_untyped)
            traits, scale = self._known.get(kind) or self._known.setdefault(kind, self._fit(*kind))
            size = abs(result.number * scale)
            if low < size < high:
                traits += self._shape(result)
                if 1e-6 < size * 100 % 1 < 1 - 1e-6 or (self._is_whole and 1e-6 < size % 1 < 1 - 1e-6):
                    traits = (*traits, self._inexact)
                yield Candidate(result.weight * weight_of(traits), result.number * scale, result, traits)
            elif may_rescale and 0 < size < low and self._may_lack_scale(result):
                # A table's scale may stand where it was not found.
                for times in (times for times in _SCALES if low < size * times < high):
                    traits = (*traits, *self._shape(result), "rescaled")
                    yield Candidate(result.weight * weight_of(traits), result.number * scale * times, result, traits)

    def omissions(self, result: Value) -> Traits:
        return tuple(trait for trait, bits in self._expected for _ in range(min(2, (bits & ~result.used).bit_count())))

    def _shape(self, result: Value) -> Traits:
        earlier = [part.operation for part in result.parts[:2] if part.parts]
        omissions = self.omissions(result)
        omissions += tuple(f"same: {trait}" for trait in omissions[:1] if result.operation == "same")
        lines = ["lines of a bill"] * (result.operation == "sum" and earlier == ["product", "product"])
        return (
            *omissions,
            *lines,
            *(f"from a {one}" for one in earlier),
            *(f"{one}, then {result.operation}" for one in earlier),
        )

    def _may_lack_scale(self, result: Value) -> bool:
        if result.operation not in ("same", "sum", "difference", "mean") or self._amount.dimension != "money":
            return False
        return all(
            operand.amount.step <= 1 and (operand.column or (not operand.amount.unit and operand.amount.value >= 20))
            for operand in result.operands()
        )

    def _is_ruled_out(self, operation: str, how: str, per: str) -> bool:
        """What the wording, or the lack of a type, leaves no room for."""
        figure, amount = self._figure, self._amount
        direction = figure.settled & {"more", "less"}
        if operation in ("rise", "fall"):
            own = "more" if operation == "rise" else "less"
            return own not in direction if direction else not figure.far & {own, "gap", "discount", "surcharge"}
        if operation in ("share", "mean", "complement") and direction:
            return True
        if how == "untyped" and amount.dimension not in ("money", "percent"):
            return amount.dimension in ("time", "calendar") or operation not in ("sum", "difference", "mean")
        if operation == "quotient" and dimension_of(per) and not amount.per:
            return not figure.far & {"each", "average"}
        # Nearly any two numbers give some small count.
        is_small_count = not amount.unit and figure.size <= 12 and amount.step == 1 and operation != "same"
        return is_small_count and how != "same" and not figure.settled and not figure.near & {"rest", "total", "each"}

    def _fit(self, operation: str, unit: str, things: frozenset[str], per: str, untyped: bool) -> tuple[Traits, float]:
        amount = self._amount
        how, scale = ("as restated", 1.0) if operation == "same" else self._unit_fit(unit, things, untyped)
        if operation == "part" and {unit, amount.unit} == {"g", "ml"}:
            # Recipes give water as a share of the flour's weight.
            how, scale = "converted", 1
        if self._is_ruled_out(operation, how, per):
            return (), 0
        traits = [operation, f"{operation} gives {self._figure.kind}", f"unit: {how}", *self._wording_fit(operation)]
        if amount.per and per and EACH not in (amount.per, per) and amount.per != per:
            rescale = factor(amount.per, per) if dimension_of(per) else 0
            traits.append("per: converted" if rescale else "per: another")
            scale *= rescale or 1
        elif bool(amount.per) != bool(per):
            traits.append("per: only the figure's" if amount.per else "per: only the result's")
        elif per:
            traits.append("per: the same")
        return tuple(traits), scale * float(amount.per_many)

    def _wording_fit(self, operation: str) -> Iterator[str]:
        figure, cues = self._figure, _CUES.get(operation, set())
        settled = figure.settled - {"gap"} if figure.settled & {"more", "less"} else figure.settled
        if self._amount.dimension not in ("percent", "multiple"):
            settled -= {"share"}
        if cues & settled:
            yield "cue: touching"
            yield f"cue: touching {operation}"
        elif settled:
            yield "cue: against"
        elif cues & figure.far:
            yield "cue: near" if cues & figure.near else "cue: far"
        if operation == "mean" and not cues & (figure.far | settled):
            yield "mean: no cue"

    def _unit_fit(self, unit: str, things: frozenset[str], untyped: bool) -> tuple[str, float]:
        """With the factor that gives the result in the figure's unit, or zero."""
        wanted = self._amount.unit
        if wanted == FRACTION:
            return "same", 0.01 * (unit == PERCENT)
        if wanted in (POINTS, "bp") or (self._is_points and unit == POINTS):
            return "same" if unit else "untyped", factor(POINTS, wanted or POINTS) * (unit == POINTS or untyped)
        if wanted == PERCENT and unit == POINTS:
            return "points as percent", 1
        if wanted and unit:
            scale = factor(unit, wanted) if unit != FRACTION else 0
            return "same" if scale == 1 else "converted", scale
        if wanted:
            return "untyped", float(untyped and wanted not in (PERCENT, TIMES))
        if unit:
            return "bare figure", float(not self._things and unit not in (PERCENT, FRACTION))
        return "same" if things & self._things else "other things" if things and self._things else "counts", 1
