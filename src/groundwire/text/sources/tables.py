"""Recognise tables of delimited cells in text, and put a table's rows into words."""

import csv
import re
from collections.abc import Iterator, Sequence
from itertools import groupby, zip_longest

from groundwire.limits import current_limits
from groundwire.text.ranges import Range, trimmed
from groundwire.text.sources.records import key_in_words
from groundwire.text.sources.units import too_many_units

_COLUMN_NAME = re.compile(r"(?=.*[^\W\d_])\S+(?: \S+){0,4}(?<![.!?:])|\d{4}|")
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n|$)")
# Prose has a space after its commas, and a quoted cell may hold any.
_DELIMITER = re.compile(r'"[^"]*"|([,;](?! ))')
_RULE = re.compile(r"[\s|:+=]*-[\s|:+=-]*")
_NO_ROW = re.compile(r"\s*(?:[-*+•>]\s|#+\s+[^|\s]|\d{1,3}[.)]\s|[|<])")
_FIGURE = re.compile(r"[(+−~<>-]?[$€£¥₹]?\(?\d")
_YEAR = re.compile(r"(?:19|20)\d\d\b")
_HEADING_WORDS = 8
_NUMBER_WITH_A_COMMA = re.compile(r"\d,\d{1,3}\b")
_FEWEST_ROWS_IN_PROSE = 3

Rows = list[tuple[Range, list[str]]]


def csv_rows(text: str) -> Rows:
    """Each row's range and cells, the header first; or nothing, if the text is not a table."""
    lines = text.splitlines(keepends=True)
    header = next((line for line in lines if line.strip()), "")
    delimiter = max(",;\t", key=header.count)
    if len(lines) < 2 or delimiter not in header or header.lstrip().startswith("|"):
        return []
    if delimiter == "," and _NUMBER_WITH_A_COMMA.search(header):
        return []
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    rows: Rows = []
    start = lines_read = 0
    try:
        for cells in reader:
            end = start + sum(map(len, lines[lines_read : reader.line_num]))
            if any(cell.strip() for cell in cells):
                rows.append((trimmed(text, start, end), [cell.strip() for cell in cells]))
                if len(cells) != len(rows[0][1]):
                    return []
                if len(rows) > current_limits().units:
                    raise too_many_units()
            start, lines_read = end, reader.line_num
    except csv.Error:
        return []
    # Prose has a space or a line break after its commas, so such text needs more rows and columns to be a table.
    is_spaced = f"{delimiter} " in header or (delimiter != "\t" and delimiter not in header.rstrip()[:-1])
    enough = min(len(rows), len(rows[0][1])) >= (3 if is_spaced else 2) if rows else False
    return rows if enough and all(map(_COLUMN_NAME.fullmatch, rows[0][1])) and _is_filled(rows) else []


def tables_within(text: str) -> Iterator[Rows]:
    """Those among other lines, as under a title: runs of lines that have the same delimiters."""
    lines = (line for line in _LINE.finditer(text) if not _RULE.fullmatch(line[0]))
    for delimiters, run in groupby(lines, lambda line: _delimiters(line[0])):
        if len(set(delimiters)) != 1 or len(members := list(run)) < 2 or _NO_ROW.match(members[0][0]):
            continue
        offset = members[0].start()
        if delimiters[0] in ("|", "\t", "; ", ", "):
            yield from _unquoted_table(text, members, delimiters[0])
        elif len(members) >= _FEWEST_ROWS_IN_PROSE and (rows := csv_rows(text[offset : members[-1].end()])):
            yield [((offset + start, offset + end), cells) for (start, end), cells in rows]


def _delimiters(line: str) -> list[str]:
    """Those of the surest kind that it has. A bar or a tab outranks the commas inside cells."""
    if found := ["|"] * line.count("|") or ["\t"] * line.count("\t"):
        return found
    spaced = next(([mark] * line.count(mark) for mark in ("; ", ", ") if line.count(mark) > 1), [])
    tight = list(filter(None, _DELIMITER.findall(line))) if "," in line or ";" in line else []
    return spaced if len(spaced) > len(tight) and '"' not in line else tight


def _unquoted_table(text: str, lines: list[re.Match[str]], delimiter: str) -> Iterator[Rows]:
    if len(lines) > current_limits().units:
        raise too_many_units()
    rows = [(trimmed(text, *line.span()), [cell.strip() for cell in line[0].split(delimiter)]) for line in lines]
    header, body = rows[0][1], [cells for _, cells in rows[1:]]
    are_names = all(len(name.split()) <= _HEADING_WORDS and ": " not in name for name in header)
    is_plain = len(rows) >= _FEWEST_ROWS_IN_PROSE or (len(header) > 2 and only_names_columns(header, body[0]))
    if len(delimiter) > 1:
        # Prose has these delimiters too.
        is_terse = all(len(cell.split()) <= _HEADING_WORDS and cell[-1:] != "." for row in rows for cell in row[1])
        is_plain = is_terse and len(rows) >= _FEWEST_ROWS_IN_PROSE and only_names_columns(header, body[0])
    if are_names and _is_filled(rows) and is_plain and (len(header) == 2 or not _is_like(header, body[0])):
        yield rows


def _is_filled(rows: Rows) -> bool:
    """A tab that only indents lines leaves a column empty."""
    return sum(map(any, zip(*(cells for _, cells in rows), strict=True))) > 1


def _figures(cells: Sequence[str]) -> list[bool]:
    return [bool(_FIGURE.match(cell)) for cell in cells]


def _is_like(first: Sequence[str], second: Sequence[str]) -> bool:
    """Whether two rows have figures in the same columns, so that the first is no header."""
    has_amount = any(_FIGURE.match(cell) and not _YEAR.fullmatch(cell) for cell in first)
    return has_amount and _figures(first) == _figures(second)


def lists_pairs(first: Sequence[str], second: Sequence[str]) -> bool:
    """Whether a table that opens with these rows has no header, but a name and its value in each row."""
    return len(first) == 2 == len(second) and _figures(first) == [False, True] and not _YEAR.match(first[1])


def only_names_columns(first: Sequence[str], second: Sequence[str], *, is_marked: bool = False) -> bool:
    """Whether the first row is surely a header."""
    has_amount = any(_FIGURE.match(cell) and not _YEAR.fullmatch(cell) for cell in first)
    return not has_amount and (is_marked or any(_figures(second)))


def row_in_words(columns: Sequence[str], cells: Sequence[str]) -> str:
    if not columns and len(cells) == 2:
        return ": ".join(filter(None, cells))
    fields = zip_longest(map(key_in_words, columns), cells, fillvalue="")
    return "; ".join(f"{column}: {cell}" if column else cell for column, cell in fields if cell)
