"""The ways to arrive at a length of time or an age."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from fractions import Fraction
from itertools import combinations
from typing import Any

from groundwire.text.roots import roots
from groundwire.text.stated_times import times_in
from groundwire.text.times import DAY, SECONDS, Moment, Period, TimeUnit
from groundwire.text.working.dates.arithmetic import span, states
from groundwire.text.working.dates.moments import origins
from groundwire.text.working.dates.operands import (
    IN_CLAIM,
    IN_EVIDENCE,
    NEARBY,
    SAID,
    Operand,
    Operands,
    same_period,
    start_of_day,
)
from groundwire.text.working.dates.working import UNLIKELY, Working

_MOST_TERMS = 6
_MOST_TIMES = 400


def period_workings(claimed: Period, operands: Operands) -> Iterator[Working]:
    periods = [
        each for each in operands.periods() if not same_period(each.stated, claimed) and _converts(each.stated, claimed)
    ]
    yield from _spans(claimed, periods, operands)
    phrases = operands.calendar.phrases
    for each in periods:
        working = _working(claimed, phrases.same, (each,), each.stated.seconds, operands)
        if working.fits or (working.is_near and each.stated.unit != claimed.unit):
            # A lone operand says little about what the claim meant, unless the claim has it too.
            is_same = each.stated.seconds == claimed.seconds
            yield replace(working, is_sure=working.is_sure and each.cost == IN_CLAIM, penalty=-each.cost * is_same)
    yield from _totals(claimed, periods, operands)
    yield from _products(claimed, periods, operands)
    if operands.calendar.difference.search(operands.claim.text):
        for pair in combinations(periods, 2):
            longer, shorter = sorted(pair, key=lambda each: -each.stated.seconds)
            seconds = longer.stated.seconds - shorter.stated.seconds
            working = _working(claimed, phrases.difference, (longer, shorter), seconds, operands, 0.3)
            yield replace(working, is_one_of_many=_leaves_its_like(pair, periods))


def _leaves_its_like(used: Sequence[Operand[Period]], periods: list[Operand[Period]]) -> bool:
    if all(each.cost <= SAID for each in used):
        return False
    units = {each.stated.unit for each in used}
    unused = (each for each in periods if not any(same_period(each.stated, one.stated) for one in used))
    return any(each.stated.unit in units and each.cost < NEARBY for each in unused)


def _converts(period: Period, claimed: Period) -> bool:
    if "business day" in (period.unit, claimed.unit):
        return period.unit == claimed.unit
    return claimed.amount / 100 <= period.seconds / SECONDS[claimed.unit] <= claimed.amount * 100


def _is_exact(period: Period, claimed: Period) -> bool:
    return (period.unit in ("month", "year")) == (claimed.unit in ("month", "year"))


def _working(
    claimed: Period,
    template: str,
    used: tuple[Operand[Any], ...],
    seconds: Fraction,
    operands: Operands,
    penalty: float = 0,
) -> Working:
    amount = seconds / SECONDS[claimed.unit]
    is_exact = all(_is_exact(each.stated, claimed) for each in used if isinstance(each.stated, Period))
    return Working(
        template=template,
        operands=used,
        result=operands.calendar.spell_period(amount, claimed.unit),
        # People call 90 days three months.
        fits=states(claimed, amount) or (not is_exact and abs(amount - claimed.amount) <= claimed.amount / 50),
        is_near=amount >= 1 and abs(amount - claimed.amount) <= max(min(amount, claimed.amount) / 2, claimed.step),
        is_sure=is_exact and not claimed.hedge and not any(getattr(each.stated, "hedge", "") for each in used),
        penalty=penalty,
    )


def ends(one: Moment, other: Moment, unit: TimeUnit) -> list[tuple[datetime, datetime]]:
    """The readings of two moments, cut down to what both tell. None if that is too coarse for the unit."""
    shared = one.known & other.known
    pairs = [(first, second) for first in one.readings for second in other.readings]
    if SECONDS[unit] < DAY and "time" in shared:
        move = timedelta(minutes=other.zones[0] - one.zones[0] if one.zones and other.zones else 0)
        if "day" in shared:
            return [(first + move, second) for first, second in pairs if 1 < first.year < 9999]
        # Clock times alone are within a day of each other, and may lie across midnight.
        gaps = [(datetime.combine(first, second.time()) - first - move) % timedelta(1) for first, second in pairs]
        return [(datetime.min, datetime.min + gap) for gap in sorted(gaps)[:1]]
    if SECONDS[unit] < DAY or (unit == "business day" and "weekday" not in shared):
        return []
    if "day" in shared and ("year" in shared or (unit != "year" and "year" not in one.known | other.known)):
        return [(start_of_day(first), start_of_day(second)) for first, second in pairs]
    if "year" in shared and (unit == "year" or (unit == "month" and "month" in shared)):
        first, second = (datetime(each.year, each.month if "month" in shared else 1, 1) for each in pairs[0])
        return [(first, second)]
    return []


def _spans(claimed: Period, periods: list[Operand[Period]], operands: Operands) -> Iterator[Working]:
    is_short = SECONDS[claimed.unit] < DAY
    moments = operands.moments("time") if is_short else operands.moments("year", "day")
    named = operands.named(moments)
    for pair in combinations(moments, 2):
        is_meant = sum(each in named or each.cost <= SAID or each.stated.is_today for each in pair) >= min(
            2, len(named)
        )
        orders = [
            (first, second, found)
            for first, second in (pair, pair[::-1])
            for found in ends(first.stated, second.stated, claimed.unit)
            if found[0] < found[1]
        ]
        # Of the two ways round the clock, the order in one sentence is likeliest, and then the shorter.
        orders.sort(key=lambda order: (not _in_order(order[0], order[1]), order[2][1] - order[2][0]))
        is_clock = is_short and not all("day" in each.stated.known for each in pair)
        for rank, (first, second, (start, end)) in enumerate(orders):
            if rank and is_clock and end - start > timedelta(hours=12):
                continue
            for working in _span_readings(claimed, first, second, span(start, end, claimed.unit), periods, operands):
                is_sure = working.is_sure and (len(orders) == 1 or (is_clock and not rank))
                yield replace(working, is_sure=is_sure, penalty=working.penalty + rank + (0 if is_meant else UNLIKELY))


def _in_order(first: Operand[Moment], second: Operand[Moment]) -> bool:
    return first.passage == second.passage and (first.unit or 0, first.stated.place) < (
        second.unit or 0,
        second.stated.place,
    )


def _span_readings(
    claimed: Period,
    first: Operand[Moment],
    second: Operand[Moment],
    amount: Fraction,
    periods: list[Operand[Period]],
    operands: Operands,
) -> Iterator[Working]:
    calendar, size, text = operands.calendar, SECONDS[claimed.unit], operands.claim.text
    if not claimed.amount / 20 <= amount <= claimed.amount * 20:
        return
    if claimed.is_age and first.words.isdisjoint(roots(calendar.birth, operands.claim.language)):
        return
    template = calendar.phrases.age if claimed.is_age else calendar.phrases.span
    penalty = -0.5 * (first.passage == second.passage) - 0.5 * (
        claimed.from_now and (first.stated.is_today or second.stated.is_today)
    )
    working = _working(claimed, template, (first, second), amount * size, operands, penalty)
    if claimed.unit in ("month", "year"):
        is_rough = "day" not in first.stated.known & second.stated.known
        fits = states(claimed, amount, completed=True)
        if claimed.is_age:
            # The birthday may not have come yet.
            fits = fits or (is_rough and amount.denominator == 1 and amount - 1 == claimed.amount)
        else:
            fits = (
                fits
                or abs(amount - claimed.amount) <= min(claimed.step / 4, claimed.amount / 10)
                or (is_rough and bool(claimed.hedge) and abs(amount - claimed.amount) <= 1)
            )
            fits = fits or (
                claimed.unit == "year"
                and not claimed.hedge
                and second.stated.readings[0].year - first.stated.readings[0].year == claimed.amount
            )
        working = replace(working, fits=fits, result=calendar.spell_period(Fraction(math.floor(amount)), claimed.unit))
    yield working
    is_count_of_days = claimed.unit in ("day", "business day", "week") and not claimed.direction
    is_range = first.passage == second.passage and 0 <= second.stated.place[0] - first.stated.place[1] <= len(
        " through "
    )
    if (
        is_count_of_days
        and amount * size + DAY == claimed.seconds
        and (is_range or calendar.both_ends.search(f"{text} {operands.asked}"))
    ):
        yield replace(working, template=calendar.phrases.span_with_both_ends, fits=True, penalty=penalty + 0.1)
    is_difference = bool(calendar.difference.search(text))
    for other in periods[:3]:
        gap = amount * size - other.stated.seconds
        if other.stated.direction < 0 or first not in origins(
            other.stated, operands.moments("time") if size < DAY else operands.moments("year", "day"), operands
        ):
            continue
        if gap > 0 and (size < DAY or is_difference):
            # A shift less its break, or the days past a limit.
            template = calendar.phrases.span_less
        elif gap < 0 and is_difference:
            template = calendar.phrases.left
        else:
            continue
        is_linked = not first.words.isdisjoint(roots(other.stated.origin, operands.claim.language))
        rest = _working(
            claimed, template, (first, second, other), abs(gap), operands, penalty + (-0.5 if is_linked else 0.7)
        )
        yield replace(rest, is_sure=False, is_linked=is_linked)


def _totals(claimed: Period, periods: list[Operand[Period]], operands: Operands) -> Iterator[Working]:
    calendar = operands.calendar
    is_asked = bool(calendar.total.search(f"{operands.claim.text} {operands.asked}"))
    # Two steps of a recipe may take equally long, so here a value counts as often as the sources state it.
    stated = [
        each
        for each in operands.all_periods
        if each.unit is not None
        and _converts(each.stated, claimed)
        and (each.stated.seconds < DAY or SECONDS[claimed.unit] >= DAY)
    ]
    stated.sort(key=lambda each: (each.unit, each.stated.place))
    in_claim = [
        each for each in times_in(operands.claim.text, operands.claim.language)[1] if each.place != claimed.place
    ]
    groups = [
        [known for each in in_claim for known in periods if same_period(known.stated, each)],
        *([each for each in periods if each.cost <= most] for most in (SAID, IN_EVIDENCE + 0.5)),
        *([each for each in stated if each.cost <= most] for most in (SAID, IN_EVIDENCE + 0.5, 2 * NEARBY)),
    ]
    named = [each for each in periods if each.cost <= SAID or each.shares_words or len(periods) == 2]
    pairs = [list(pair) for pair in combinations(named, 2)] if is_asked else []
    # The low ends of ranges add up, and so do the high ones.
    groups, pairs = (
        [[each for each in group if each.stated.end != end] for group in some for end in ("low", "high")]
        for some in (groups, pairs)
    )
    for group in (*groups, *pairs):
        is_alike = len({max(SECONDS[each.stated.unit], SECONDS["hour"]) for each in group}) == 1
        # Unasked, only the steps of one job are added up, and not terms, notices and warranties.
        is_natural = is_asked or group in groups[:2] or all(each.stated.seconds < DAY for each in group)
        if 2 <= len(group) <= _MOST_TERMS and is_natural and (is_alike or (is_asked and len(group) <= 3)):
            penalty = 0.6 * (group not in groups) + 0.8 * (not is_asked)
            seconds = sum((each.stated.seconds for each in group), Fraction())
            working = _working(claimed, calendar.phrases.total, tuple(group), seconds, operands, penalty)
            names = (calendar.phrases.plus.join(each.stated.text for each in group),)
            is_sure = working.is_sure and is_asked and group in groups
            is_one_of_many = group not in groups and _leaves_its_like(group, periods)
            yield replace(working, names=names, is_sure=is_sure, is_one_of_many=is_one_of_many)


def _products(claimed: Period, periods: list[Operand[Period]], operands: Operands) -> Iterator[Working]:
    """Three sessions of 45 minutes. The count is the user's or a source's, and is named or asked about."""
    claim = operands.claim
    repeated = [each for each in periods[:3] if each.stated.is_each]
    if not repeated:
        return
    analyzer = claim.language.analyzer
    given = set().union(*map(analyzer.keys_in, operands.texts))
    for text in (claim.text, operands.asked):
        moments, lengths = times_in(text, claim.language)
        places = [each.place for each in moments] + [
            each.place for each in lengths if SECONDS[each.unit] <= SECONDS[claimed.unit]
        ]
        for count in analyzer.quantities(text):
            key = count.keys[0]
            if (
                key in given
                and text[count.start - 1 : count.start] in " ("
                and key[0] == "#"
                and key[1:].isdecimal()
                and 2 <= int(key[1:25]) <= _MOST_TIMES
                and not any(low <= count.start < high for low, high in places)
            ):
                counted = roots(text[count.end : count.end + 24], claim.language)
                for each in (each for each in repeated if not counted.isdisjoint(each.words)):
                    working = _working(
                        claimed,
                        operands.calendar.phrases.product,
                        (each,),
                        each.stated.seconds * int(key[1:]),
                        operands,
                        0.5,
                    )
                    yield replace(working, names=(key[1:], each.stated.text), is_sure=False)
