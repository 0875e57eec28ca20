"""Read the limits and ranges in a text: "up to 20 kg", "$50 or more", "5 to 10 days"."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import lru_cache

from groundwire.text.languages import Language
from groundwire.text.ranges import Range
from groundwire.text.working.amounts import Amount, amounts_in

_REACH = 32


@dataclass(frozen=True, kw_only=True)
class Bound:
    place: Range
    text: str
    low: Amount | None = None
    high: Amount | None = None
    is_strict: bool = False
    """Its end is left out."""
    is_implied: bool = False
    """Only a word nearby, such as "limit", makes it a bound."""

    @property
    def amount(self) -> Amount:
        end = self.high or self.low
        assert end
        return end

    @property
    def is_range(self) -> bool:
        return bool(self.low and self.high)

    def holds(self, value: Decimal, unit: str) -> bool | None:
        """None where the two cannot be compared."""
        for end, way in ((self.low, 1), (self.high, -1)):
            if end is None:
                continue
            if (limit := end.value_in(unit) if unit and end.unit else end.value) is None:
                return None
            if (value - limit) * way < 0 or (value == limit and self.is_strict):
                return False
        return True


def are_alike(first: Amount, second: Amount) -> bool:
    """Whether they measure or count the same kind of thing."""
    if first.is_year or second.is_year or (first.per and second.per and first.per != second.per):
        return False
    if first.unit or second.unit:
        return first.dimension != "multiple" and first.value_in(second.unit) is not None
    return not set(first.counted).isdisjoint(second.counted)


def is_near(figure: Amount, limit: Amount, times: int) -> bool:
    """A limit of quite another size is for some other matter."""
    size = abs(limit.value_as(figure.unit))
    times = min(times, 3) if figure.unit != limit.unit and figure.dimension in ("time", "calendar") else times
    return are_alike(figure, limit) and size <= abs(figure.value) * times and abs(figure.value) <= size * times


@lru_cache(maxsize=1024)
def bounds_in(text: str, language: Language) -> tuple[Bound, ...]:
    return bounds_among(amounts_in(text, language), text, language)


def bounds_among(amounts: Sequence[Amount], text: str, language: Language) -> tuple[Bound, ...]:
    words, found = language.comparisons, list[Bound]()
    for amount, following in zip(amounts, [*amounts[1:], None], strict=False):
        start, end = amount.place
        if (found and start < found[-1].place[1]) or amount.dimension == "multiple":
            continue
        before = words.before_bound.search(text, max(0, start - _REACH), start)
        opens_range = amount.is_range_end or (before and before.lastgroup == "between")
        if following and opens_range and words.range_joint.fullmatch(text, end, following.place[0]):
            low = amount if amount.unit else replace(amount, unit=following.unit)
            place = (before.start() if before else start, following.place[1])
            if low.unit == following.unit and low.value < following.value:
                found.append(Bound(place=place, text=text[slice(*place)], low=low, high=following))
                continue
        after = words.after_bound.match(text, end) or words.after_bound.match(text, start + len(amount.phrase))
        label = words.bounding_label.search(amount.label)
        if not (cue := before or after or label) or cue.lastgroup == "between":
            continue
        place = (before.start(), end) if before else (start, after.end()) if after else amount.place
        is_low = cue.lastgroup in ("over", "from_")
        found.append(
            Bound(
                place=place,
                text=text[slice(*place)],
                low=amount if is_low else None,
                high=None if is_low else amount,
                is_strict=cue.lastgroup in ("over", "under"),
                is_implied=cue is label,
            )
        )
    return tuple(found)
