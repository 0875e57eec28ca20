"""A figure in a sentence as the result of a calculation: which values it stands for, and how it was reached."""

import math
import re
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property, lru_cache

from groundwire.text.languages import Language
from groundwire.text.working.amounts import Amount, amounts_in, per_of
from groundwire.text.working.measures import FRACTION, TIMES, dimension_of

REACH = 4
"""A result is taken for an attempt at the figure only if it is within this factor of it."""
_SLACK = 1e-9
_WIDEST_ROUNDING = 0.05
_WIDEST_APPROXIMATION = 0.1
_WIDEST_BOUND = 0.3
_KINDS = {"money": "money", "percent": "a percentage", "multiple": "a multiple", "time": "a time", "calendar": "a time"}


@dataclass(frozen=True)
class Figure:
    amount: Amount
    low: float
    high: float
    """The values, without sign, that its digits and its approximator allow."""
    luck: float
    """The chance that some unrelated result falls between them."""
    settled: frozenset[str]
    """Cues that touch it: total, more, less, gap, rest, share or average."""
    near: frozenset[str]
    """Cues in its clause. There are also: each, discount and surcharge."""
    far: frozenset[str]
    """Cues in its sentence or the question."""
    periods: tuple[str, ...]
    """What it may be an amount for: what it is per, or else the periods that its sentence or the question names."""

    def allows(self, number: float) -> bool:
        return self.low <= abs(number) <= self.high

    def is_exactly(self, number: float) -> bool:
        return abs(abs(number) - self.size) <= _SLACK * self.size

    @cached_property
    def size(self) -> float:
        return abs(float(self.amount.value))

    @property
    def is_called_a_result(self) -> bool:
        """ "Of" follows too many plain figures to count."""
        return bool(self.settled - {"share"})

    @property
    def is_commonplace(self) -> bool:
        """Nearly any operands give such a figure in some way."""
        return self.kind in ("a small count", "a fraction", "a multiple")

    @property
    def kind(self) -> str:
        amount = self.amount
        if not amount.unit:
            return "a small count" if self.size <= 12 and amount.step == 1 else "a number"
        return _KINDS.get(amount.dimension, "a measure") if amount.unit != FRACTION else "a fraction"


def figures_in(text: str, language: Language) -> list[Amount]:
    """The sentence's amounts, with "one in six" as one fraction."""
    found: list[Amount] = []
    for amount in amounts_in(text, language):
        last = found[-1] if found else None
        if last and not (last.unit or amount.unit) and 0 < last.value < 10 and last.value < amount.value <= 100:
            is_fraction = language.arithmetic.out_of.fullmatch(text, last.place[1], amount.place[0])
            if is_fraction and (last.value == 1 or amount.value == 10 or last.hedge):
                place = (last.place[0], amount.place[1])
                whole, value = text[slice(*place)], last.value / amount.value
                found[-1] = replace(last, place=place, text=whole, phrase=whole, value=value, unit=FRACTION, counted=())
                continue
        if not amount.is_year or text.endswith(("= ", "≈ "), 0, amount.place[0]):
            found.append(amount)
    return found


def figure_of(amount: Amount, text: str, question: str, language: Language) -> Figure:
    words = language.arithmetic
    start, end = amount.place
    before = text[max(0, start - 60) : start]
    ends = {end, start + len(amount.phrase)}
    settled = {cue for cue, pattern in words.just_before.items() if pattern.search(before)}
    settled |= {cue for cue, pattern in words.just_after.items() if any(pattern.match(text, at) for at in ends)}
    near, far = _cues_in(amount.label, language), _cues_in(text, language) | _cues_in(question, language)
    low, high = allowed_range(amount, language)
    size = abs(float(amount.value)) or 1.0
    # Round operands give round results, so zeros at the end are no evidence.
    luck = min(1.0, max(high - low, _grain(amount)) / size) / (2 * math.log(REACH))
    periods = (amount.per,) if amount.per else _periods_in(text, language) or _periods_in(question, language)
    return Figure(amount, low, high, luck, frozenset(settled), near, words.assumed_cues | far, periods)


@lru_cache(maxsize=256)
def _cues_in(text: str, language: Language) -> frozenset[str]:
    return frozenset(cue for cue, pattern in language.arithmetic.cues.items() if pattern.search(text))


@lru_cache(maxsize=256)
def _periods_in(text: str, language: Language) -> tuple[str, ...]:
    units = (per_of(word, language) for word in re.findall(r"[^\W\d]{3,}", text))
    return tuple(dict.fromkeys(unit for unit in units if dimension_of(unit) in ("time", "calendar")))


def allowed_range(amount: Amount, language: Language) -> tuple[float, float]:
    """Rounding goes no further than the figure's own digits; its closing zeros count only after an approximator."""
    size, step, slack = abs(float(amount.value)), float(amount.step), abs(float(amount.value)) * _SLACK
    is_loose = amount.unit == FRACTION or (amount.unit == TIMES and (amount.is_worded or step == 1))
    if is_loose:
        exact, rough = size * _WIDEST_ROUNDING, size * _WIDEST_APPROXIMATION * 1.2
    else:
        exact = step / 2 if amount.dimension == "percent" or step != 1 else min(step / 2, size * _WIDEST_ROUNDING)
        # Whoever writes "about 4.0" or "about 5.5" means the last digit.
        grain = step if re.search(rf"\d{re.escape(amount.decimal_sign)}\d\b", amount.text) else _grain(amount)
        rough = max(min(step / 2, size / 5), min(grain / 2, size * _WIDEST_APPROXIMATION))
    below = above = rough if amount.hedge == "about" else exact
    if amount.hedge == "about" and language.arithmetic.from_below.search(amount.hedge_words):
        below, above = min(2 * rough, size * 0.15), 0
    elif amount.hedge == "about" and language.arithmetic.from_above.search(amount.hedge_words):
        below, above = 0, min(2 * rough, size * 0.15)
    elif amount.hedge in ("above", "below") and not language.arithmetic.inclusive.search(amount.hedge_words):
        reach = size * _WIDEST_BOUND if is_loose else min(_grain(amount), size * _WIDEST_BOUND)
        below, above = (0, reach) if amount.hedge == "above" else (reach / 2, 0)
    return size - below - slack, size + above + slack


def _grain(amount: Amount) -> float:
    """What its last digit other than zero is worth; five times that, if it is a five."""
    if amount.unit == FRACTION or not amount.value:
        return abs(float(amount.value)) / 5
    _, digits, exponent = amount.value.normalize().as_tuple()
    return float(Decimal(5 if digits[-1] == 5 and len(digits) > 1 else 1).scaleb(int(exponent)))
