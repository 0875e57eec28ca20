"""The highest and the lowest."""

from collections.abc import Iterator

from groundwire.text.languages.comparing import Degree
from groundwire.text.working.amounts import amounts_in
from groundwire.text.working.comparisons.conditions import Condition, conditions_around, conditions_of, meeting
from groundwire.text.working.comparisons.degree import (
    SURE_FIT,
    degree_in_words,
    is_certain,
    is_plainly_meant,
)
from groundwire.text.working.comparisons.mentions import mentions_in
from groundwire.text.working.comparisons.reading import Attribute, Reading
from groundwire.text.working.comparisons.stating import Outcome, fact
from groundwire.text.working.comparisons.table import Column
from groundwire.text.working.fact import WorkedFact


def _leaders(attribute: Attribute, rows: frozenset[int], rank: int) -> frozenset[int]:
    values = {row: value * attribute.way for row, value in attribute.column.values.items() if row in rows}
    ordered = sorted(values.values(), reverse=True)
    return frozenset(
        row for row, value in values.items() if len(ordered) >= max(rank, 2) and value == ordered[rank - 1]
    )


def _scopes(reading: Reading, conditions: list[Condition]) -> Iterator[tuple[frozenset[int], str]]:
    """The rows that the claim ranks, and then those that it may be ranking, each with its wording."""
    everyone = frozenset(reading.table.rows)

    def narrowed(found: list[Condition]) -> tuple[frozenset[int], str]:
        rows, said = meeting(found, everyone), reading.described((one.matter for one in found), "modifier")
        return rows, reading.say("those", condition=said) if found else ""

    yield narrowed(conditions)
    around = conditions_around(reading)
    for extra in [around, *([one] for one in around)] if around else []:
        yield narrowed([*conditions, *extra])
    named = [reading.owners, *(mentions_in(text, reading.table) for text in reading.setting)]
    for mentions in [*named, [one for found in named for one in found]]:
        rows = frozenset().union(*(one.rows for one in mentions if one.column is None or one in reading.owners))
        yield rows, reading.names(rows)


def extreme(reading: Reading, degree: Degree, attribute: Attribute) -> WorkedFact | None:
    column, (subject, is_named) = attribute.column, reading.subject()
    subject = subject if is_named or reading.owners else reading.quoted_owner(column) or subject
    if len(set(column.values.values())) == 1 or (subject is None and not _may_lack_subject(reading, column)):
        return None
    conditions = conditions_of(reading)
    scopes = list(_scopes(reading, conditions))
    verb, wording = degree_in_words(reading, attribute)

    def stated(outcome: Outcome, at: int, template: str, owner: int, other: int) -> WorkedFact:
        rows, scope = scopes[at]
        statement = reading.say(
            template,
            degree=wording,
            owner=reading.table.names[owner],
            value=column.shown(owner),
            other=reading.table.names[other],
            other_value=column.shown(other),
        )
        agrees = owner == other if subject else None
        scope = scope or reading.scope(rows & column.values.keys())
        units = [column.cells[row].unit for row in (owner, other, *sorted(rows & column.values.keys()))]
        return fact(outcome, degree.place, reading.say("among", scope=scope, statement=statement), units, agrees=agrees)

    for at, (rows, _) in enumerate(scopes if subject else []):
        if subject and (hits := subject.rows & _leaders(attribute, rows, degree.rank)):
            is_right = not at and is_named and reading.is_plain and is_plainly_meant(reading, column)
            return stated("right" if is_right else "open", at, f"{verb}_extreme", min(hits), min(hits))
    if not (leaders := _leaders(attribute, scopes[0][0], degree.rank)):
        return None
    left = reading.unexplained([column, *(one.column for one in conditions if one.column)], _places(conditions))
    left = [place for place in left if not reading.words.trend.fullmatch(reading.text, *place)]
    # The last word of the phrase is most often the noun for the rows: "the cheapest hotel".
    is_loose = len(left) > 2 or any(degree.place[1] <= start and end != reading.phrase[1] for start, end in left)
    if subject is None:
        is_telling = (
            attribute.fit >= SURE_FIT and len(left) <= 3 and column.shown(min(leaders)) not in reading.table.names
        )
        return stated("open", 0, f"{verb}_extreme", min(leaders), min(leaders)) if is_telling else None
    if not (own := subject.rows & column.values.keys()):
        return None
    if is_loose or not reading.is_plain or len(own) > 1:
        return None
    is_sure = is_named and not left and is_certain(reading, attribute, conditions) and own <= scopes[0][0]
    return stated(
        "wrong" if is_sure and not _may_be_narrowed(reading) else "open",
        0,
        f"{verb}_not_extreme",
        min(own),
        min(leaders),
    )


def _may_lack_subject(reading: Reading, column: Column) -> bool:
    """As in "the cheapest costs $9". In prose, what we take for owners may be no such thing, unless one is named."""
    is_exact = reading.table.is_exact or column.is_exact
    return is_exact and reading.is_own(reading.cue) and not reading.has_other_subject()


def _places(conditions: list[Condition]) -> list[tuple[int, int]]:
    return [place for condition in conditions for place in condition.places]


def _may_be_narrowed(reading: Reading) -> bool:
    """The user's own needs, or words earlier in the sentence, may have ruled some rows out."""
    needs = (one for one in amounts_in(reading.claim.discourse.question[:600], reading.language) if not one.is_worded)
    return any(needs) or bool(conditions_around(reading)) or bool(reading.words.hedge.search(reading.text))
