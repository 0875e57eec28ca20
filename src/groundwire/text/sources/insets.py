"""Find the JSON and the tables that stand among other text, as in a tool's result or under a title."""

import json
import re
from bisect import bisect
from collections.abc import Iterator
from dataclasses import dataclass, field

from groundwire.text.ranges import Range, changed
from groundwire.text.sources.json_positions import JsonText
from groundwire.text.sources.statements import statements_within
from groundwire.text.sources.tables import Rows, tables_within

_RECORD = re.compile(r"""(?:\[\s*){0,3}\{\s*(["'])""")
_PYTHON_TOKEN = re.compile(r"""'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+"|True|False|None|[{}\[\]]""")
_PYTHON_WORDS = {"True": "true", "False": "false", "None": "null"}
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
    for find_tables in (tables_within, statements_within):
        rest = _blanked(text, sorted((one.start, one.end) for one in insets))
        insets += (Inset(rows[0][0][0], rows[-1][0][1], rows=rows) for rows in find_tables(rest))
    if not insets:
        return text, []
    insets.sort(key=lambda one: one.start)
    rest = _blanked(text, [(one.start, one.end) for one in insets])
    fences: list[Range] = []
    code: list[int] = []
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
        while opening := _RECORD.match(text, start):
            position = start + 1
            try:
                is_python = opening[1] == "'"
                written = _as_json(text, start) if is_python else text[start : _decoder.raw_decode(text, start)[1]]
                position = start + len(written)
                inset.values.append((start, JsonText(written)))
            except (ValueError, RecursionError) as error:
                # The whole values inside a broken one would have lost their owners.
                is_placed = isinstance(error, json.JSONDecodeError) and error.doc is text
                position, failures = max(position, getattr(error, "pos", 0) if is_placed else 0), failures + 1
                break
            inset.end, start = position, _BETWEEN.match(text, position).end()  # type: ignore[union-attr]
        if inset.values and (inset.end - inset.start > _LONGEST_IN_A_SENTENCE or _LINE_END.match(text, inset.end)):
            yield inset


def _as_json(text: str, start: int) -> str:
    """The value that Python printed here, with each character in its place."""
    changes, depth, end = [], 0, len(text)
    for token in _PYTHON_TOKEN.finditer(text, start):
        word = token[0]
        other = '"' + word[1:-1].replace('"', "”") + '"' if word[0] == "'" else _PYTHON_WORDS.get(word, word)
        changes.append(((token.start() - start, token.end() - start), other))
        if not (depth := depth + (word in "{[") - (word in "}]")):
            end = token.end()
            break
    return changed(text[start:end], changes)
