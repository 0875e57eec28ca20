"""Hold the sources' figure against a limit that the claim sets: "it weighs under 2 kg"."""

from collections.abc import Sequence

from groundwire.text.claims.claim import Claim
from groundwire.text.ranges import Range, overlaps
from groundwire.text.working.amounts import amounts_in
from groundwire.text.working.comparisons.bounds import Bound, are_alike
from groundwire.text.working.comparisons.conditions import measuring
from groundwire.text.working.comparisons.reading import Reading, clause_around
from groundwire.text.working.comparisons.stating import Outcome, fact
from groundwire.text.working.comparisons.table import Table
from groundwire.text.working.fact import WorkedFact
from groundwire.text.working.source_amounts import amounts_of


def is_claims_own(claim: Claim, bound: Bound, evidence: Sequence[int]) -> bool:
    """The claim holds something against this limit, rather than repeats a limit of the sources'."""
    given = [one for unit in evidence for one in amounts_of(claim.context, unit)]
    ends = [end for end in (bound.low, bound.high) if end]
    is_stated = all(any(end.value in (one.value, one.value_in(end.unit)) for one in given) for end in ends)
    if bound.amount.is_year or (is_stated and not (bound.is_range and bound.text[0].isalpha())):
        return False
    others = [one for one in amounts_in(claim.text, claim.language) if not overlaps(one.place, [bound.place])]
    is_allowance = claim.language.comparisons.allowance.match(bound.text)
    return not (is_allowance or any(are_alike(one, ends[0]) for one in others))


def against_bound(claim: Claim, bound: Bound, tables: Sequence[Table]) -> WorkedFact | None:
    facts = (found for table in tables if (found := _in_table(Reading(claim, table, bound.place), bound)))
    return next(facts, None)


def _in_table(reading: Reading, bound: Bound) -> WorkedFact | None:
    column, is_sure = measuring(reading, bound.amount, reading.text[slice(*reading.clause)])
    if column is None:
        return None
    values, (subject, is_named) = column.values, reading.subject()
    if bound.is_range and not is_named:
        ends = [extreme(values, key=values.__getitem__) for extreme in (min, max)]
        low, high = (reading.say("valued", owner=column.shown(row), value=reading.table.names[row]) for row in ends)
        if reading.owners or len(reading.unexplained([column])) > 1:
            return None
        statement = reading.say("span", attribute=column.name or reading.say("it"), low=low, high=high)
        agrees = all(bound.holds(values[row], column.unit) for row in ends)
        return fact("open", bound.place, statement, (column.cells[row].unit for row in ends), agrees=agrees)
    if (
        subject is None
        or len(subject.rows) > 1
        or (row := min(subject.rows)) not in values
        or is_a_difference(reading.claim, bound.place)
    ):
        return None
    if not is_named and reading.naming(column) < 1:
        return None
    holds, left = bound.holds(values[row], column.unit), reading.unexplained([column])
    if holds is None or (not holds and len(left) > 1):
        return None
    value = reading.say("of_owner", attribute=column.name, owner=reading.table.names[row], value=column.shown(row))
    is_sure = is_sure and is_named and reading.is_plain and not left and reading.naming(column) > 1
    outcome: Outcome = "open" if not is_sure else "right" if holds else "wrong"
    statement = reading.say("meets" if holds else "misses", value=value, bound=bound.text)
    return fact(outcome, bound.place, statement, [column.cells[row].unit], agrees=holds)


def is_a_difference(claim: Claim, place: Range) -> bool:
    """As in "over $5 cheaper", or "rose by more than 5%"."""
    words, (start, end) = claim.language.comparisons, clause_around(claim.text, place, claim.language)
    follows = any(place[1] <= one.place[0] < min(end, place[1] + 16) for one in words.degrees(claim.text))
    return follows or bool(words.trend.search(claim.text, start, end))
