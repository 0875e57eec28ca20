"""Make tables of what a source lays out itself: its rows, and its JSON records of one shape."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from groundwire.text.languages import Language
from groundwire.text.sources.context import Context
from groundwire.text.sources.records import key_in_words
from groundwire.text.working.amounts import Amount
from groundwire.text.working.comparisons.table import MOST_COLUMNS, MOST_ROWS, Cell, Column, Table, measure_in
from groundwire.text.working.source_amounts import amounts_of, keyed

Record = dict[str, Cell]
_FIELD = re.compile(r"(?:^|; )(?:(?P<key>[^;]{1,100}?): )?(?P<value>(?:(?!; [^;]{1,100}?: ).)*)")
_LONG_CELL = 60
_DEEPEST = 6


def row_tables(context: Context, units: Sequence[int]) -> Iterator[Table]:
    """Of the Markdown and CSV tables in one source."""
    for is_row, run in groupby(units, key=lambda unit: context.units[unit].kind == "field"):
        members = list(run)
        # A long row is cut into several units.
        rows = [list(parts) for _, parts in groupby(members, key=lambda unit: context.units[unit].excerpt.start)]
        if not is_row or len(rows) > MOST_ROWS + 1:
            continue
        above = context.units[members[0] - 1 if members[0] > units[0] else members[0]]
        title = f"{above.subject} {above.wording if above.kind == 'text' and len(above.wording) < 200 else ''}"
        if records := _rows(context, rows):
            yield from both_ways(records, title, context.language)


def _rows(context: Context, rows: list[list[int]]) -> list[Record]:
    records = [{key: cell for unit in row for key, cell in _fields(context, unit)} for row in rows]
    return [record for record in records if set(record) - {""}]


def sole_amount(amounts: Sequence[Amount], text: str) -> Amount | None:
    """The amount that a cell stands for. Any others have to be asides in brackets."""
    is_aside = len(amounts) > 1 and text.find("(") > text.find(amounts[0].text) >= 0
    is_plain = amounts and len(text) <= _LONG_CELL and not amounts[0].is_range_end
    return amounts[0] if is_plain and (len(amounts) == 1 or is_aside) and text.find(amounts[0].text) < 9 else None


def _fields(context: Context, unit: int, start: int = 0) -> Iterator[tuple[str, Cell]]:
    text, amounts = context.units[unit].wording.removesuffix(".")[start:], amounts_of(context, unit)
    for field in _FIELD.finditer(text):
        low, high = field.span("value")
        if field["value"]:
            inside = [amount for amount in amounts if low <= amount.place[0] - start < high]
            yield field["key"] or "", Cell(field["value"], unit, sole_amount(inside, field["value"]))


def leaves(context: Context, units: Iterable[int]) -> Iterator[tuple[tuple[str, ...], Cell]]:
    """Each short value of a JSON source, by its path."""
    for index in units:
        unit = context.units[index]
        path = tuple((unit.excerpt.path or "").split("/")[1:])
        if unit.kind in ("text", "null"):
            continue
        start = unit.wording.find(": ") + 2 if unit.name else 0
        if unit.excerpt.text.endswith("}"):
            yield from (((*path, key), cell) for key, cell in _fields(context, index, start))
        else:
            text = unit.wording[start:].removesuffix(".")
            yield path, Cell(text, index, sole_amount(amounts_of(context, index), text))


def record_tables(
    values: Sequence[tuple[tuple[str, ...], Cell]], language: Language, depth: int = 0
) -> Iterator[Table]:
    """Of the members of each array or object that have one shape. The paths share their first `depth` steps."""
    members: dict[str, list[tuple[tuple[str, ...], Cell]]] = defaultdict(list)
    for path, cell in values:
        if len(path) > depth:
            members[path[depth]].append((path, cell))
    if 1 < len(members) <= MOST_ROWS:
        title = " ".join(key_in_words(step) for step in values[0][0][:depth] if not step.isdecimal())
        records = {key: record_of(found, depth + 1) for key, found in members.items()}
        if all(set(record) == {""} for record in records.values()):
            yield from _one_attribute(records, title, language)
        elif alike := of_one_shape({key: record for key, record in records.items() if "" not in record}):
            is_array = all(key.isdecimal() and len(key) < 4 for key in alike)
            named = ({"": Cell(key_in_words(key), _first_unit(record)), **record} for key, record in alike.items())
            yield from both_ways(list(alike.values() if is_array else named), title, language)
    if depth < _DEEPEST and len(members) <= MOST_COLUMNS:
        for found in members.values():
            yield from record_tables(found, language, depth + 1)


def _first_unit(record: Record) -> int:
    return min(cell.unit for cell in record.values())


def record_of(values: Iterable[tuple[tuple[str, ...], Cell]], depth: int = 0) -> Record:
    own = ((path[depth:], cell) for path, cell in values)
    return {" ".join(map(key_in_words, path)): cell for path, cell in own if not any(map(str.isdecimal, path[:-1]))}


def of_one_shape(records: dict[str, Record]) -> dict[str, Record]:
    """Those that have at least half of their keys in common with a neighbour."""
    shapes = list(records.values())
    alike = {
        key: record
        for at, (key, record) in enumerate(records.items())
        if any(
            other is not record and 2 * len(record.keys() & other.keys()) >= max(len(record), 1)
            for other in (shapes[at - 1], shapes[(at + 1) % len(shapes)])
        )
    }
    return alike if len(alike) > 1 else {}


def _one_attribute(records: dict[str, Record], title: str, language: Language) -> Iterator[Table]:
    """An object such as "sales": {"north": 5, "south": 7}."""
    cells = [record[""] for record in records.values()]
    if title and all(cell.amount for cell in cells):
        cells = [replace(cell, amount=keyed(cell.amount, title, language)) for cell in cells if cell.amount]
        # The fields of a small record may all be numbers, too. Periods are plainly of one series.
        is_series = all(language.comparisons.period.search(key) for key in records)
        column = Column(title, dict(enumerate(cells)), language, is_exact=is_series)
        yield Table(list(map(key_in_words, records)), [column], language, title, [[cell.unit] for cell in cells])


def both_ways(records: list[Record], title: str, language: Language) -> Iterator[Table]:
    words = language.comparisons
    keys = list(dict.fromkeys(key for record in records for key in record))[:MOST_COLUMNS]
    naming = _naming_key(records, keys, language)
    records = [record for record in records if naming in record]
    others = [key for key in keys if key != naming]
    periods: dict[str, list[str]] = defaultdict(list)
    for key in others:
        if words.period.search(key):
            periods[measure_in(key, language)].append(key)
    for measure, headers in periods.items():
        if len(headers) > 1:
            yield _transposed(records, naming, headers, title, language, measure)
    is_sideways = _kinds(records, others, language) > _kinds(_turned(records, others), range(len(records)), language)
    if len(others) > 1 and not periods and (is_sideways or words.attribute_header.match(naming)):
        yield _transposed(records, naming, others, title, language)
    if not is_sideways and (table := _upright(records, naming, others, f"{title} {naming}", language)):
        yield table


def _upright(records: list[Record], naming: str, keys: list[str], title: str, language: Language) -> Table | None:
    records = [record for record in records if not language.comparisons.summary_row.match(record[naming].text)]
    # A bare number is a name only with its column's.
    prefix = f"{naming.removesuffix(' id')} " if all(record[naming].text.isdecimal() for record in records) else ""
    is_dated = all(language.comparisons.moment(record[naming].text) for record in records)
    names = [f"{'' if is_dated else prefix}{record[naming].text}" for record in records]
    columns = [
        Column(key, {row: record[key] for row, record in enumerate(records) if key in record}, language)
        for key in [*keys, naming][: len(keys) + is_dated]
    ]
    units = [sorted({cell.unit for cell in record.values()}) for record in records]
    return Table(names, [column for column in columns if column.cells], language, title, units) if names[1:] else None


def _naming_key(records: list[Record], keys: list[str], language: Language) -> str:
    full = [key for key in keys if all(key in record for record in records)] or keys
    distinct = [key for key in full if len({record[key].text for record in records if key in record}) == len(records)]
    named = (
        key
        for wanted in ("", *language.naming_keys[:-1])
        for key in distinct
        if key.lower().rpartition(" ")[2] == wanted
    )
    worded = (key for key in distinct[:2] if not any(record[key].amount for record in records) and key in keys[:3])
    return next(named, next(worded, full[0]))


def _turned(records: list[Record], keys: list[str]) -> list[dict[int, Cell]]:
    return [{row: record[key] for row, record in enumerate(records) if key in record} for key in keys]


def _kinds(
    records: Sequence[dict[str, Cell] | dict[int, Cell]], keys: Iterable[str | int], language: Language
) -> float:
    """How many kinds of value a column has, on average. An attribute has one."""

    def kind(cell: Cell) -> str:
        written = re.sub(r"[\d.,\s()-]", "", cell.amount.text) if cell.amount else ""
        return f"#{cell.amount.dimension if written else ''}" if cell.amount else ""

    columns = [{kind(record[key]) for record in records if key in record} for key in keys]  # type: ignore[index]
    return sum(map(len, columns)) / max(len(columns), 1)


def _transposed(
    records: list[Record], naming: str, keys: list[str], title: str, language: Language, measure: str = ""
) -> Table:
    columns = []
    for record in records[:MOST_COLUMNS]:
        name = f"{record[naming].text} {measure}".strip()
        cells = {row: record[key] for row, key in enumerate(keys) if key in record}
        columns.append(Column(name, cells, language))
    names = [
        " ".join(found[0] for found in language.comparisons.period.finditer(key)) if measure else key for key in keys
    ]
    units = sorted({record[naming].unit for record in records})
    names = [_as_written(name) for name in names]
    return Table(names, [one for one in columns if one.cells], language, title, [units] * len(keys), is_transposed=True)


def _as_written(header: str) -> str:
    """Units hold a header in lower case."""
    return " ".join(word[:1].upper() + word[1:] for word in header.split())
