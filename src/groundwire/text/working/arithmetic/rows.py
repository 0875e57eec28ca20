"""Read a line of text as a table's row, where a line beside it has the same shape."""

import re
from dataclasses import replace
from functools import lru_cache

from groundwire.text.languages import Language
from groundwire.text.sources.context import Context
from groundwire.text.sources.records import key_in_words
from groundwire.text.working.amounts import Amount, amounts_in
from groundwire.text.working.source_amounts import captioned, keyed

_HEADER_REACH = 40
_CELL_WORDS = 6
# Each with the fewest cells that show a row. With no delimiter, a row is a name and then figures.
_DELIMITERS = {
    r"\|": 2,
    r"\t": 2,
    r" / |: (?=\S+ / )": 3,
    ", ": 3,
    "": 3,
    r"(?<!\$) {2,}": 2,
    r",(?!\d{3}\b)": 3,
    ",": 3,
}
_FIGURE = re.compile(r"[(+−-]?[$€£¥₹]?\(?\d[\d,.]*[%x]?\)?|[—–-]")
_ONE_FIGURE = re.compile(r"\W*\d{1,3}(?:,\d{3})+\W*")
_PERIOD = re.compile(r"(?:[QH]\d )?(?:FY ?\d\d(?:\d\d)?|(?:19|20)\d\d)\b|[QH]\d")


def laid_out_row(context: Context, index: int) -> tuple[str, str, list[tuple[str, Amount]]] | None:
    """Its table, its name, and its amounts by column, each labelled with the column's heading if there is one."""
    language = context.language_of(index)
    for delimiter, cells in _cuts(_line(context, index, index), language):
        shape = (delimiter, len(cells))
        if shape not in {*_shapes(context, index - 1, index), *_shapes(context, index + 1, index)}:
            continue
        top = index
        while top > index - _HEADER_REACH and shape in _shapes(context, top - 1, index):
            top -= 1
        headings = _headings(_line(context, top - 1, index), len(cells))
        name = next((cell for cell in cells if cell[:1].isalpha()), cells[0])
        found = []
        for column, (heading, cell) in enumerate(zip(headings, cells, strict=True)):
            for amount in amounts_in(cell, language)[:1] if cell != name else ():
                value = -abs(amount.value) if cell[0] == "(" else amount.value
                amount = replace(amount, label=heading, value=value, is_year=amount.is_year and not column)
                if not language.amounts.naming_label.search(heading):
                    found.append((str(column), captioned(keyed(amount, heading, language), name, context, index)))
        return f"{context.source_of(index)}:{shape}:{top}", name, found
    return None


def _line(context: Context, index: int, beside: int) -> str:
    is_near = 0 <= index < len(context.units) and context.source_of(index) == context.source_of(beside)
    return context.units[index].excerpt.text if is_near and context.units[index].kind == "text" else ""


def _shapes(context: Context, index: int, beside: int) -> list[tuple[str, int]]:
    return [(delimiter, len(cells)) for delimiter, cells in _cuts(_line(context, index, beside), context.language)]


@lru_cache(maxsize=4096)
def _cuts(line: str, language: Language) -> tuple[tuple[str, list[str]], ...]:
    """Each way to cut it into short cells, some of which are amounts."""
    if line.endswith(".") or _ONE_FIGURE.fullmatch(line) or not any(map(str.isdigit, line)):
        return ()
    return tuple(
        (delimiter, cells)
        for delimiter, fewest in _DELIMITERS.items()
        if len(cells := _cells(line, delimiter)) >= fewest
        and all(len(cell.split()) <= _CELL_WORDS for cell in cells)
        and any(_FIGURE.fullmatch(cell.split()[0]) for cell in cells[1:] if cell)
        and not all(amount.is_year for cell in cells[1:] for amount in amounts_in(cell, language))
    )


def _cells(line: str, delimiter: str) -> list[str]:
    if delimiter:
        return [cell.strip(" *") for cell in re.split(delimiter, line.strip("| "))]
    words = re.sub(r"[$€£¥₹] +", "", line).split()
    first = max((at + 1 for at, word in enumerate(words) if not _FIGURE.fullmatch(word)), default=0)
    return [" ".join(words[:first]).rstrip(":"), *words[first:]] if first else []


def _headings(text: str, size: int) -> list[str]:
    """A header may leave out the first column, and have no more than spaces between its names."""
    line = text.rpartition("\n")[2]
    ways = [*(_cells(line, delimiter) for delimiter in _DELIMITERS if delimiter), _PERIOD.findall(line), line.split()]
    cells = next((cells for cells in ways if len(cells) in (size, size - 1) and len(cells) > 1), [""] * size)
    return [key_in_words(cell.rpartition(": ")[2]) for cell in ["", *cells][-size:]]
