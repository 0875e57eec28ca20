"""Tell the lines that a line stands under: those that are less indented, and the first of a paragraph of fields."""

import re

from groundwire.text.sources.entries import opening_label
from groundwire.text.terms import SENTENCE_MARKS, word_count

_NAME_WORDS = 8
_DEEPEST = 4
_FEWEST_FIELDS = 3
_LONGEST_RECORD = 2_000
_INDENT = re.compile(r"[ \t]*")
_BLANK_LINE = re.compile(r"\n[ \t\r]*\n")


class Nesting:
    """Is told the first segment of each line in turn."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._parents: list[tuple[int, str]] = []
        """Each with its indent. That of a paragraph's first field is below any."""
        self.names: tuple[str, ...] = ()

    def open_line(self, start: int, end: int, line: str, *, opens_paragraph: bool) -> None:
        indent = self._indent(self._text.rfind("\n", max(0, start - _LONGEST_RECORD), start) + 1)
        self._parents = [(at, name) for at, name in self._parents if at < indent and not (opens_paragraph and at < 0)]
        rest, _, after = self._text[end : end + _LONGEST_RECORD].partition("\n")
        is_name = not rest.strip() and line[-1:] not in f"{SENTENCE_MARKS}," and word_count(line) <= _NAME_WORDS
        if is_name and after.strip():
            name = line.rstrip(":").replace(": ", " ", 1)
            if self._indent(end + len(rest) + 1) > indent and after.partition("\n")[0].strip():
                self._parents.append((indent, name))
            elif opens_paragraph and _are_fields([line, *_BLANK_LINE.split(f"\n{after}", 1)[0].splitlines()[1:]]):
                self._parents.append((-1, name))
        self.names = tuple(name for _, name in self._parents[-_DEEPEST:])

    def close(self) -> None:
        self._parents, self.names = [], ()

    def _indent(self, line_start: int) -> int:
        found = _INDENT.match(self._text, line_start, line_start + 80)
        return len(found[0]) if found else 0


def _are_fields(lines: list[str]) -> bool:
    """Speakers come round again. A first value with a figure is likelier one of a kind, as in prices by plan."""
    labels = [opening_label(line.replace("*", "").lstrip("- ")) for line in lines]
    values = [line.partition(":")[2].strip(" *") for line in lines]
    if len(lines) < _FEWEST_FIELDS or not all(labels) or not all(values) or len(set(labels)) < len(labels):
        return False
    has_figures = [any(map(str.isdecimal, value)) for value in values]
    return any(has_figures[1:]) and (not has_figures[0] or labels[0].lower().endswith("id"))
