"""Find the financial statements in text that was copied from a PDF, where only spaces or line breaks part the cells."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

from groundwire.limits import current_limits
from groundwire.text.sources.tables import Rows
from groundwire.text.sources.units import too_many_units

_GAP = r"\s{1,80}+"
_LINE_END = r"[^\S\r\n]*+(?![^\r\n])"
_YEAR = r"(?:FY ?)?(?:19|20)\d\d"
_COLUMN = rf"(?:[A-Z][a-z]{{2,8}}\.?\s{{1,3}}\d\d?,{_GAP})?{_YEAR}(?!\S)"
_HEADER = re.compile(rf"(?<!\S){_COLUMN}(?:{_GAP}{_COLUMN}){{1,9}}")
_FIGURE = r"\d{1,15}+(?:,\d{2,3}){0,6}+(?:\.\d{1,6})?"
_CELL = rf"(?:[$€£¥₹]\s{{0,20}})?(?:\([$€£¥₹]?{_FIGURE}%?\s{{0,2}}\)|[-−]?{_FIGURE}|[—–-])(?:\s{{0,2}}%)?"
_ENDS_IN_A_CELL = re.compile(rf"\s{_CELL}$")
_SECTION = re.compile(rf"{_GAP}([^\W\d_][^\r\n]{{0,120}}?)(?<![.!?\s]){_LINE_END}")
_MOST_SECTIONS = 2
_FEWEST_ROWS = 2


def statements_within(text: str) -> Iterator[Rows]:
    """Each has years for a header, and then labels with one figure for each year."""
    position = 0
    while header := _HEADER.search(text, position):
        years = [" ".join(column.split()) for column in re.findall(_COLUMN, header[0])]
        body = list(_rows(text, header.end(), len(years))) if _follow_one_another(years) else []
        if is_table := sum(len(cells) > 1 for _, cells in body) >= _FEWEST_ROWS:
            yield [(header.span(), ["", *years]), *body]
        position = body[-1][0][1] if is_table else header.end()


def _follow_one_another(years: list[str]) -> bool:
    """As a header's do. Those in a row of data, such as when two firms were founded, seldom do."""
    steps = {int(later[-4:]) - int(year[-4:]) for year, later in pairwise(years)}
    return len(set(years)) == len(years) and (steps <= {-1, 0, 1} or steps in ({5}, {-5}, {10}, {-10}))


def _rows(text: str, position: int, years: int) -> Iterator[tuple[tuple[int, int], list[str]]]:
    """A label with no figures opens a section, and is part of the table only if a row follows. More years end it."""
    sections: Rows = []
    for _ in range(current_limits().units):
        row = _row_pattern(years).match(text, position)
        if row and all(re.fullmatch(_YEAR, cell) for cell in row.groups()[1:]):
            return
        if row and _is_whole(row):
            yield from sections
            yield (row.start(1), row.end()), [row[1], *("".join(cell.split()) for cell in row.groups()[1:])]
            position, sections = row.end(), []
        elif len(sections) < _MOST_SECTIONS and (section := _SECTION.match(text, position)):
            if _HEADER.search(section[1]):
                return
            sections.append((section.span(1), [section[1]]))
            position = section.end()
        else:
            return
    raise too_many_units()


def _is_whole(row: re.Match[str]) -> bool:
    """Not if its label may have taken the first of its figures."""
    return "\n" in row.string[row.end(1) : row.start(2)] or not _ENDS_IN_A_CELL.search(row[1])


@lru_cache
def _row_pattern(years: int) -> re.Pattern[str]:
    """With one more figure, such as a note's number, there is no telling which belongs to which year."""
    cells = rf"{_GAP}({_CELL})" * years
    label = r"[^\W\d_](?:(?![a-z]{4}[.!?] [A-Z])[^\r\n]){0,160}?"
    return re.compile(rf"{_GAP}({label}){cells}(?!\S)(?={_LINE_END}|{_GAP}[A-Z])(?!{_GAP}{_CELL}(?!\S))")
