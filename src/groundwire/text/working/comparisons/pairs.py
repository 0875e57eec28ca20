"""One owner against another, or against the rest."""

from groundwire.text.languages.comparing import Degree
from groundwire.text.working.amounts import amounts_in
from groundwire.text.working.comparisons.conditions import conditions_of
from groundwire.text.working.comparisons.degree import MOST_RANKED, degree_in_words, is_certain, valued
from groundwire.text.working.comparisons.mentions import mentions_in
from groundwire.text.working.comparisons.reading import Attribute, Reading
from groundwire.text.working.comparisons.stating import Outcome, fact
from groundwire.text.working.fact import WorkedFact


def against_others(reading: Reading, degree: Degree, attribute: Attribute) -> WorkedFact | None:
    column, values = attribute.column, attribute.column.values
    than = reading.words.than.search(reading.text, degree.place[1], reading.clause[1])
    following = [
        one for one in amounts_in(reading.text, reading.language) if than and 0 < one.place[0] - than.end() < 3
    ]
    subject, is_named = reading.subject(than.start() if than else None)
    named = [one for one in reading.owners if than and than.end() <= one.place[0] < reading.clause[1]]
    if subject is None or len(subject.rows) > 1 or (following and not named) or not subject.rows <= values.keys():
        return None
    (own,) = subject.rows
    if not (reading.table.is_exact or column.is_exact or named or column.name):
        return None
    others = frozenset().union(*(one.rows for one in named)) or _implied_rivals(reading, own, has_than=bool(than))
    if not (others := others - {own}) or len(others) > MOST_RANKED or not others <= values.keys():
        return None
    beaten = [row for row in sorted(others) if (values[own] - values[row]) * attribute.way > 0]
    holds = len(beaten) == len(others)
    shown = beaten if holds else sorted(others - {*beaten})
    left = reading.unexplained([column], [than.span()] if than else [])
    if not holds and (len(left) > 2 or not (named or is_named)):
        return None
    verb, wording = degree_in_words(reading, attribute)
    statement = reading.say(
        f"{verb}_beyond" if holds else f"{verb}_not_beyond",
        owner=reading.table.names[own],
        value=column.shown(own),
        degree=wording,
        other=reading.words.listed([valued(reading, attribute, row) for row in shown]),
    )
    before = {one.rows for one in reading.owners if than and reading.clause[0] <= one.place[0] < than.start()}
    is_sure = bool(named) and is_named and len(before) <= 1 and not left and is_certain(reading, attribute, [])
    is_sure = is_sure and all(len(one.rows) == 1 for one in named) and not conditions_of(reading)
    outcome: Outcome = "open" if not is_sure else "right" if holds else "wrong"
    return fact(outcome, degree.place, statement, (column.cells[row].unit for row in (own, *shown)), agrees=holds)


def _implied_rivals(reading: Reading, own: int, *, has_than: bool) -> frozenset[int]:
    """The other of two; or the others that the sentence or the lines before it name; or the period before."""
    table = reading.table
    if len(table.names) == 2 or (has_than and reading.words.the_rest.search(reading.text, *reading.clause)):
        return table.rows
    if own in table.timeline[1:]:
        return frozenset([table.timeline[table.timeline.index(own) - 1]])
    for mentions in (reading.owners, *(mentions_in(text, table) for text in reading.setting)):
        if rows := frozenset(row for one in mentions if one.column is None for row in one.rows) - {own}:
            return rows if len(rows) == 1 else frozenset()
    return frozenset()
