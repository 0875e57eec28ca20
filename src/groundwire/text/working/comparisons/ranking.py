"""Choose the table and the column that a superlative or a comparative speaks of."""

from collections.abc import Sequence

from groundwire.text.claims.claim import Claim
from groundwire.text.languages.comparing import Degree
from groundwire.text.working.comparisons.changes import changes
from groundwire.text.working.comparisons.degree import change_in
from groundwire.text.working.comparisons.extremes import extreme
from groundwire.text.working.comparisons.pairs import against_others
from groundwire.text.working.comparisons.reading import Attribute, Reading
from groundwire.text.working.comparisons.stating import settled
from groundwire.text.working.comparisons.table import Table
from groundwire.text.working.fact import WorkedFact


def ranked(claim: Claim, degree: Degree, tables: Sequence[Table]) -> WorkedFact | None:
    words, options = claim.language.comparisons, []
    if not (degree.is_superlative or words.than.search(claim.text, degree.place[1]) or words.trend.search(claim.text)):
        return None
    for table in tables:
        reading = Reading(claim, table, degree.place)
        if attributes := _attributes(reading, degree):
            named = 2 if reading.owners else bool(reading.subject()[0])
            fit = attributes[0].fit + 2 * named + table.is_exact + _is_over_time(reading)
            options.append((fit, reading, attributes))
    best = max((fit for fit, _, _ in options), default=0)
    work = extreme if degree.is_superlative else against_others
    likely = [(reading, one) for fit, reading, found in options if fit > best - 0.3 for one in found]
    fact = settled([work(reading, degree, one) for reading, one in likely])
    # `relations` guesses better, but it sees no changes, reads a table one way only, and reads no question.
    is_unseen = any(change_in(one) or one.table.is_transposed or not one.is_own(one.cue) for one, _ in likely)
    return fact if fact and (fact.outcome != "open" or is_unseen) else None


def _attributes(reading: Reading, degree: Degree) -> list[Attribute]:
    """The biggest rise in a column is not its biggest value."""
    found = reading.attributes(degree.senses, is_merit=degree.is_merit)
    if not (change := change_in(reading)):
        return found
    if listed := [one for one in found if reading.words.trend.search(one.column.name)]:
        return listed if change.lastgroup == "up" else []
    way = degree.senses[0][1] * {"up": 1, "down": -1}.get(change.lastgroup or "", 0)
    fits = {column: 1.5 + max(reading.naming(column), 0) for column in changes(reading.table) if way}
    return [Attribute(column, way, fit) for column, fit in fits.items() if fit > max(fits.values()) - 1.1][:2]


def _is_over_time(reading: Reading) -> float:
    """A table reads both ways. "Sales were highest in May" ranks months; "the top seller in May", rows."""
    if not (reading.table.is_transposed and reading.table.timeline):
        return 0
    return -1.5 if reading.nouns - reading.table.column_keys else 1.5
