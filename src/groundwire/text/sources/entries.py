"""Tell which labelled entry a sentence is part of: a speaker's turn, or "Basic: Two seats. Billed yearly."."""

import re
from collections import Counter, defaultdict
from functools import cached_property

_NAME = r"[^\s:{}\[\]]*(?: [^\s:({}\[\]]+){0,4}"
_ASIDE = r"(?: ?\([^()\n]{1,60}\))?"
_TIME = r"(?:[\[(]?[\d:]{4,8}(?: ?[AaPp][Mm])?[\])]?(?: -)? )?"
_LABEL = re.compile(
    rf"{_TIME}(?:(?P<name>[^\W_]{_NAME})(?P<aside>{_ASIDE})(?: \[[\d:]{{4,8}}\])?:(?= |$)"
    r"|(?P<unspaced>[^\W\d_][^：，。]{0,15})：(?=.))"
)
_WITHIN_A_LINE = re.compile(
    rf"(?<=[.!?] )\**+(?P<name>[^\W\d_a-z][^\s:.*]{{0,30}}+(?: [^\s:(.*]{{1,30}}+){{0,4}}){_ASIDE}\**:\** "
)
_LINE = re.compile(r"[^\r\n]+")
_NEARBY = 400
_ASIDE_WORDS = 3


def opening_label(line: str) -> str:
    if ":" not in (line := line[:_NEARBY]) and "：" not in line:
        return ""
    if not (found := _LABEL.match(line)):
        return ""
    aside = found["aside"] or ""
    return found["unspaced"] or found["name"] + (aside if len(aside.split()) <= _ASIDE_WORDS else "")


def _bare(label: str) -> str:
    return label.partition("(")[0].strip()


class Entries:
    """Is told each sentence in turn."""

    def __init__(self, text: str) -> None:
        self._text = text
        self.label = ""
        self._length = self._longest = 0
        """In sentences: the present entry, and the longest before it on its line."""
        self._is_last = False

    def open(self, label: str) -> None:
        self.label, self._length, self._longest, self._is_last = label, 1, 0, False

    def go_on(self, sentence: str, end: int) -> None:
        """With a later sentence of the line, which stops at `end`."""
        label = opening_label(sentence)
        if label[:1].islower() or (label and self.label and self._is_part(_bare(label))):
            label = ""
        if label:
            self._longest = max(self._longest, self._length if self.label else 0)
            rest = self._text[max(0, end - 2) : end + _NEARBY].partition("\n")[0]
            self.label, self._length, self._is_last = label, 0, not _WITHIN_A_LINE.search(rest)
        self._length += 1
        # What follows the last of several entries, beyond their length, is about them all.
        if self._is_last and self._length > self._longest:
            self.label = ""

    def _is_part(self, label: str) -> bool:
        """Whether it belongs to the present entry: as a field that several entries have, or as a speaker's words."""
        openings, holders = self._uses
        is_said = openings[_bare(self.label)] > 1 and holders[label].total() < 2
        return not openings[label] and (len(holders[label]) > 1 or is_said)

    @cached_property
    def _uses(self) -> tuple[Counter[str], defaultdict[str, Counter[str]]]:
        """How many lines each label opens; and for each label within lines, the labels that open those."""
        openings: Counter[str] = Counter()
        holders: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for line in _LINE.finditer(self._text):
            if opening := _bare(opening_label(line[0][:_NEARBY].replace("*", "").lstrip(" \t-•"))):
                openings[opening] += 1
                for found in _WITHIN_A_LINE.finditer(line[0]):
                    holders[found["name"]][opening] += 1
        return openings, holders
