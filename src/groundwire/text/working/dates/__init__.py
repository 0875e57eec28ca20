"""Work out the dates, clock times, periods and ages in a claim."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from groundwire.text.claims.claim import Claim
from groundwire.text.claims.wording import ADDED
from groundwire.text.stated_times import resolved, stand_together, times_in
from groundwire.text.times import Moment, Period
from groundwire.text.working.dates.deadlines import deadline_fact, stated_orders
from groundwire.text.working.dates.moments import is_coded, moment_workings
from groundwire.text.working.dates.operands import IN_CLAIM, IN_EVIDENCE, SAID, Operand, Operands, holds, same_period
from groundwire.text.working.dates.periods import period_workings
from groundwire.text.working.dates.working import Working, as_statement, confirmed, corrected, likeliest
from groundwire.text.working.fact import WorkedFact

_MOST_VALUES = 12


def date_facts(claim: Claim, evidence: Sequence[int]) -> Iterator[WorkedFact]:
    calendar = claim.language.calendar
    if claim.whole or not calendar.hint.search(claim.text.lower()):
        return
    moments, periods = times_in(claim.text, claim.language)
    both: list[Moment | Period] = [*moments, *periods]
    own = sorted((each for each in both if claim.wording.offsets[each.place[0]] != ADDED), key=lambda each: each.place)
    deadline = calendar.deadline.search(claim.text)
    if not own and not deadline:
        return
    solver = _Solver(Operands(claim, evidence), moments)
    facts = list(solver.facts(own[:_MOST_VALUES]))
    yield from facts
    is_compared = any(fact.cause == "comparison" for fact in facts)
    if (
        deadline
        and not is_compared
        and (fact := deadline_fact((deadline.start(), deadline.start() + 1), solver.operands))
    ):
        yield fact


def _is_definite(value: Moment | Period) -> bool:
    """ "Today" and "a year" are seldom the result of a sum."""
    return bool(value.known) if isinstance(value, Moment) else value.amount != 1


def _breadth(value: Moment | Period) -> int:
    """How many results are tried. The fewer values a claim could have had, the fewer tries it gets."""
    if isinstance(value, Period):
        return 3 if value.amount < 13 else 5
    return 8 if value.known & {"day", "time"} else 2 if value.known <= {"weekday"} else 4


class _Solver:
    def __init__(self, operands: Operands, moments: Sequence[Moment]) -> None:
        self.operands, self._claim = operands, operands.claim
        self._parts = moments
        self._settled: list[Moment | Period] = []

    def facts(self, values: list[Moment | Period]) -> Iterator[WorkedFact]:
        dates = {each.place: date for each in values if isinstance(each, Moment) and (date := self._date_beside(each))}
        pending = []
        for value in values:
            if value.place in dates:
                continue
            if self._is_given(value):
                self._settle(value)
            else:
                pending.append(value)
        # An invented value must never be an operand, so each waits until it has been worked out itself.
        while fact := next(filter(None, map(self._confirm, pending)), None):
            yield fact
            self._settle(next(each for each in pending if each.place == fact.place))
            pending = [each for each in pending if each.place != fact.place]
        yield from filter(None, map(self._correct, pending))
        for weekday in self._parts:
            if weekday.place in dates and dates[weekday.place] in self._settled:
                yield from self._weekday(weekday, dates[weekday.place])
        yield from stated_orders([each for each in self.operands.wholes if self._is_settled(each)], self.operands)

    def _settle(self, value: Moment | Period) -> None:
        self._settled.append(value)
        if isinstance(value, Period):
            self.operands.admit(value)
        elif self._is_settled(whole := self.operands.whole_of(value)):
            self.operands.admit(resolved(whole, self.operands.today))

    def _is_settled(self, whole: Moment) -> bool:
        parts = [each for each in self._parts if whole.place[0] <= each.place[0] < whole.place[1]]
        return all(each in self._settled or self._date_beside(each) for each in parts)

    def _date_beside(self, weekday: Moment) -> Moment | None:
        if weekday.known != {"weekday"}:
            return None
        text, language = self._claim.text, self._claim.language
        for date in self._parts:
            first, second = sorted((weekday, date), key=lambda each: each.place)
            if "day" in date.known and stand_together(first, second, text, language):
                return date
        return None

    def _is_given(self, value: Moment | Period) -> bool:
        """Whether a source or the user states it, in words that a model can match."""
        operands = self.operands
        if isinstance(value, Period):
            given = any(same_period(each.stated, value) and not each.is_answers for each in operands.all_periods)
            return given or (value.is_age and self._is_in_sources(value))
        if not value.known:
            return value.text.lower() in operands.asked.lower()
        for each in operands.all_moments:
            stated = each.stated
            is_plain = stated.form == value.form or not (
                is_coded(stated) or (stated.from_today and "day" in value.known)
            )
            if value.known == {"weekday"}:
                is_plain = value.text.split()[-1][:3].lower() in stated.text.lower()
            if is_plain and not each.is_answers and holds(stated, value):
                return True
        return False

    def _is_in_sources(self, value: Moment | Period) -> bool:
        """Whether some unit has all its terms, perhaps in a form that is not read here."""
        terms = [term for term in self._claim.terms if value.place[0] <= term.start < value.place[1]]
        return bool(terms) and bool(set.intersection(*map(self._claim.context.units_holding, terms)))

    def _workings(self, value: Moment | Period) -> list[Working]:
        if isinstance(value, Period):
            return list(period_workings(value, self.operands))
        if not value.known or (value.from_today and len(value.text.split()) > 1):
            value = resolved(value, self.operands.today)
        return list(moment_workings(value, self.operands)) if value.known else []

    def _confirm(self, value: Moment | Period) -> WorkedFact | None:
        spelling = value.text
        if isinstance(value, Period):
            spelling = f"{self.operands.calendar.phrases.hedges.get(value.hedge, '')} {spelling.lower()}".strip()
        return confirmed(value, spelling, likeliest(self._workings(value), _breadth(value)))

    def _correct(self, value: Moment | Period) -> WorkedFact | None:
        workings = self._workings(value) if _is_definite(value) else []
        likely = likeliest(workings, _breadth(value))
        if not likely or self._is_misquoted(value, likely[0]):
            return None
        fact = corrected(value, likely, self.operands.calendar.phrases)
        if fact and (self._is_in_sources(value) or any(working.fits for working in workings)):
            return replace(fact, outcome="open", reason="", agrees=False)
        return fact

    def _is_misquoted(self, value: Moment | Period, working: Working) -> bool:
        """Whether the evidence has another value for the same thing, which the answer may have miscopied."""
        rivals: list[Operand[Any]]
        if isinstance(value, Period):
            alike = (each for each in self.operands.all_periods if each.stated.unit == value.unit)
            rivals = [each for each in alike if value.amount / 2 <= each.stated.amount <= value.amount * 2]
        else:
            rivals = [each for each in self.operands.all_moments if value.known <= each.stated.known]
        used = {(each.unit, each.stated.place) for each in working.operands}
        unused = (each for each in rivals if each.unit is not None and (each.unit, each.stated.place) not in used)
        return working.cost > SAID and any(IN_CLAIM < each.cost < IN_EVIDENCE - 0.2 for each in unused)

    def _weekday(self, weekday: Moment, date: Moment) -> Iterator[WorkedFact]:
        operands, calendar = self.operands, self.operands.calendar
        twins = [each for each in operands.all_moments if each.passage is not operands and holds(each.stated, date)]
        if any(weekday.text.split()[-1][:3] in each.stated.text and not each.is_answers for each in twins):
            return
        full = operands.with_year(date)
        if "weekday" not in full.known:
            full = operands.by_weekday(date)
        if "weekday" in full.known:
            right = any(map(weekday.agrees, full.readings))
            name = weekday.text.split()[-1] if right else calendar.spell_moment(full.readings[0], weekday)
            statement = calendar.phrases.weekday.format(date.text, result=name)
            is_sure = "year" in date.known or bool(twins) or operands.today is not None or "year" not in full.known
            yield WorkedFact(
                cause="calculation",
                outcome="right" if right else "wrong" if is_sure else "open",
                place=weekday.place,
                statement=as_statement(statement),
                reason="" if right else as_statement(calendar.phrases.correction.format(statement, weekday.text)),
            )
