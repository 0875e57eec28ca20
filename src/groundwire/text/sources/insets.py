"""Find the JSON and the delimited tables that stand among other text, as in a tool's result or under a title."""

import json
import re
from bisect import bisect
from collections.abc import Iterator
from dataclasses import dataclass, field

from groundwire.text.ranges import Range, changed
from groundwire.text.sources.json_positions import JsonText
from groundwire.text.sources.tables import Rows, tables_within

_RECORD = re.compile(r'(?:\[\s*){0,3}\{\s*"')
_BETWEEN = re.compile(r"[\s,]*")
_LINE_END = re.compile(r"[ \t,;.]*(?:[\r\n]|\Z|```|</)")
_FENCED = re.compile(r"^[ \t]*(`{3,}(?=[^`\n]*$)|~{3,})(?P<info>.*)\n(?P<body>(?s:.*?))(?:^[ \t]*\1.*|\Z)", re.M)
_LONGEST_IN_A_SENTENCE = 80
# Each failure costs a pass over the text before it.
_MOST_FAILURES = 200
_decoder = json.JSONDecoder(strict=False)


@dataclass
class Inset:
    start: int
    end: int
    values: list[tuple[int, JsonText]] = field(default_factory=list)
    """JSON values that follow one another, each with its start."""
    rows: Rows = field(default_factory=list)


def split_insets(text: str) -> tuple[str, list[Inset]]:
    """The text with blank space for its insets and their fences, and those insets in order."""
    insets = list(json_insets(text))
    rest = _blanked(text, [(one.start, one.end) for one in insets])
    insets += (Inset(rows[0][0][0], rows[-1][0][1], rows=rows) for rows in tables_within(rest))
    if not insets:
        return text, []
    insets.sort(key=lambda one: one.start)
    rest = _blanked(text, [(one.start, one.end) for one in insets])
    fences, code = [], []
    for block in _FENCED.finditer(rest):
        if block["body"].strip():
            code += block.span()
        elif len(block["info"].split()) < 2:
            fences.append(block.span())
    # A record or a table in a program is part of that program.
    insets = [one for one in insets if not bisect(code, one.start) % 2]
    return _blanked(text, sorted([*fences, *((one.start, one.end) for one in insets)], key=_outer_first)), insets


def _outer_first(place: Range) -> Range:
    return place[0], -place[1]


def _blanked(text: str, places: list[Range]) -> str:
    """Each blank parts the paragraphs around it."""
    outer: list[Range] = []
    for start, end in places:
        outer += [(start, end)] if not outer or start >= outer[-1][1] else []
    return changed(text, (((start, end), "\n".ljust(end - start - 1) + "\n") for start, end in outer))


def json_insets(text: str) -> Iterator[Inset]:
    position = failures = 0
    while failures < _MOST_FAILURES and (found := _RECORD.search(text, position)):
        inset = Inset(start := found.start(), start)
        while _RECORD.match(text, start):
            position = start + 1
            try:
                position = _decoder.raw_decode(text, start)[1]
                inset.values.append((start, JsonText(text[start:position])))
            except (ValueError, RecursionError) as error:
                # The whole values inside a broken one would have lost their owners.
                position = max(position, error.pos if getattr(error, "doc", None) is text else 0)  # type: ignore[union-attr]
                failures += 1
                break
            inset.end, start = position, _BETWEEN.match(text, position).end()  # type: ignore[union-attr]
        if inset.values and (inset.end - inset.start > _LONGEST_IN_A_SENTENCE or _LINE_END.match(text, inset.end)):
            yield inset
