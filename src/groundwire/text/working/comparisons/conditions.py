"""Find the rows that a text's words pick out: "in stock", "shipped", "under $50"."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from groundwire.text.ranges import Range, overlaps
from groundwire.text.terms import WORD
from groundwire.text.working.amounts import Amount, amounts_in
from groundwire.text.working.comparisons.bounds import bounds_in
from groundwire.text.working.comparisons.mentions import Mention, mentions_in
from groundwire.text.working.comparisons.reading import Reading
from groundwire.text.working.comparisons.table import Column, content_stems
from groundwire.text.working.measures import dimension_of

_NEGATION_REACH = 28
_FAR = 30


@dataclass(frozen=True)
class Condition:
    places: tuple[Range, ...]
    rows: frozenset[int]
    matter: tuple[str, bool]
    """Such as "status shipped", and whether the rows have that or lack it."""
    column: Column | None
    is_sure: bool


def conditions_of(reading: Reading, *, with_equals: bool = False) -> list[Condition]:
    """In the cue's clause, in order."""
    start, end = reading.clause
    mentions = [one for one in reading.mentions if reading.in_clause(one.place) and one not in reading.owners]
    blanked = [(0, start), (end, len(reading.text)), reading.cue, *(one.place for one in reading.owners)]
    text = "".join(" " if overlaps((at, at + 1), blanked) else char for at, char in enumerate(reading.text))
    found = _conditions(reading, text, mentions)
    if with_equals:
        found = found or list(_equals(reading, text)) or list(_in_passages(reading))
    return sorted(found, key=lambda condition: condition.places)


def conditions_around(reading: Reading) -> list[Condition]:
    """Those that the question and the lines before may have set."""
    return [
        condition
        for text in reading.setting
        for condition in _conditions(reading, text, [one for one in mentions_in(text, reading.table) if one.column])
    ]


def meeting(conditions: Sequence[Condition], rows: frozenset[int]) -> frozenset[int]:
    return rows.intersection(*(condition.rows for condition in conditions))


def _conditions(reading: Reading, text: str, mentions: list[Mention]) -> list[Condition]:
    return [*_categories(reading, text, mentions), *_truths(reading, text), *_bounded(reading, text)]


def _is_negated(reading: Reading, text: str, place: Range) -> bool:
    return bool(
        reading.language.negation.search(text[max(0, place[0] - _NEGATION_REACH) : place[0]].rpartition(",")[2])
    )


def _categories(reading: Reading, text: str, mentions: list[Mention]) -> Iterator[Condition]:
    by_column: dict[Column, list[Mention]] = defaultdict(list)
    for mention in mentions:
        if mention.column:
            by_column[mention.column].append(mention)
    for column, found in by_column.items():
        rows = frozenset().union(*(one.rows for one in found))
        values = list(dict.fromkeys(column.cells[row].text for row in sorted(rows)))
        said = values[0] if len(values) == 1 else "/".join(text[slice(*one.place)] for one in found)
        is_negated = _is_negated(reading, text, found[0].place)
        matter = (f"{column.name} {said.replace('_', ' ')}", not is_negated)
        rows = frozenset(column.cells) - rows if is_negated else rows
        yield Condition(tuple(one.place for one in found), rows, matter, column, len(values) == len(found) == 1)


def _truths(reading: Reading, text: str) -> Iterator[Condition]:
    stem = reading.language.analyzer.stem
    places = {stem(word[0]): word.span() for word in WORD.finditer(text)}
    for column in reading.table.columns:
        keys = column.keys - reading.words.idle - reading.table.keys or column.keys
        named = sorted(places[key] for key in keys if key in places)
        if named and 2 * len(named) >= len(keys) and column.truths:
            wanted = not _is_negated(reading, text, named[0])
            rows = frozenset(row for row, truth in column.truths.items() if truth == wanted)
            is_sure = len(named) == len(keys) and len(column.cells) == len(reading.table.names)
            yield Condition(tuple(named), rows, (column.name, wanted), column, is_sure)


def measuring(reading: Reading, amount: Amount, text: str) -> tuple[Column | None, bool]:
    """The column that an amount is of, and whether that is certain."""
    stems = content_stems(text, reading.language)
    scored = []
    for column in reading.table.columns:
        if (
            not column.values
            or column.is_dated
            or (amount.unit and column.unit and amount.value_in(column.unit) is None)
        ):
            continue
        named = (
            len(stems & column.keys)
            + 0.7 * bool(stems & column.kin - column.measures)
            + len(column.keys & {*amount.counted})
        )
        if score := named + bool(amount.unit and dimension_of(column.unit)):
            scored.append((score, column))
    scored.sort(key=lambda entry: -entry[0])
    if not scored or (len(scored) > 1 and scored[0][0] == scored[1][0]):
        return None, False
    column = scored[0][1]
    # The figure is in other units, or at another scale.
    sizes = [abs(value) for value in column.values.values()]
    size = abs(amount.value_as(column.unit))
    if size and not min(sizes) / _FAR <= size <= max(sizes) * _FAR:
        return None, False
    rates = {cell.amount.per for cell in column.cells.values() if cell.amount}
    is_same_kind = bool(amount.unit) == bool(column.unit) and (not amount.per or amount.per in rates)
    return column, column.is_exact and is_same_kind and (len(scored) == 1 or scored[0][0] - scored[1][0] >= 1)


def _bounded(reading: Reading, text: str) -> Iterator[Condition]:
    for bound in bounds_in(text, reading.language):
        column, is_sure = measuring(reading, bound.amount, text)
        if column and not bound.is_implied:
            wanted = not _is_negated(reading, text, bound.place)
            rows = frozenset(row for row, value in column.values.items() if bound.holds(value, column.unit) == wanted)
            matter = (f"{column.name} {bound.text}", wanted)
            yield Condition((bound.place,), rows, matter, column, is_sure and len(column.values) == len(column.cells))


def _equals(reading: Reading, text: str) -> Iterator[Condition]:
    for amount in amounts_in(text, reading.language):
        column, _ = measuring(reading, amount, text) if amount.unit or not amount.is_worded else (None, False)
        value = amount.value_as(column.unit) if column else None
        if column and value in column.values.values():
            wanted = not _is_negated(reading, text, amount.place)
            rows = frozenset(row for row in column.cells if (column.values.get(row) == value) == wanted)
            yield Condition((amount.place,), rows, (f"{column.name} {amount.text}", wanted), column, False)


def _in_passages(reading: Reading) -> Iterator[Condition]:
    """Where the rows are text: those that hold the clause's other words, and do not deny them."""
    table, language = reading.table, reading.language
    places = reading.unexplained(()) if table.texts else []
    stems = {place: language.analyzer.stem(reading.text[slice(*place)]) for place in places}
    held = {place: stem for place, stem in stems.items() if any(stem in keys for keys in table.text_keys)}
    if not held or 3 * len(held) < 2 * len(stems):
        return
    wanted, rows = set(held.values()), set()
    for row, text in enumerate(table.texts):
        if wanted <= table.text_keys[row]:
            clauses = language.amounts.clause_break.split(text)
            if not any(language.negation.search(one) and wanted & content_stems(one, language) for one in clauses):
                rows.add(row)
    if rows and not _is_negated(reading, reading.text.replace(reading.text[slice(*reading.cue)], ""), min(held)):
        matter = (" ".join(reading.text[slice(*place)] for place in held), True)
        yield Condition(tuple(held), frozenset(rows), matter, None, False)
