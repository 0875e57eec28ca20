"""Follow a text's title, headings and labelled lines, to tell whose each sentence is."""

import re

from groundwire.text.segments.markdown import Segment
from groundwire.text.segments.tags import opening_layout
from groundwire.text.sources.entries import Entries, opening_label
from groundwire.text.sources.nesting import Nesting
from groundwire.text.terms import SENTENCE_MARKS, first_words, word_count

OWNER_WORDS = 12
_TITLE_WORDS = 8
# Below the six levels of Markdown's headings.
_BOLD_LEVEL, _SENDER_LEVEL, _TITLE_LEVEL = 7, 8, 9
_NEARBY = 200
_SENDER = re.compile(r"(?:[^|]*\| )*?(From): +(\w[^<|;—\n]*?)(?: *[<|;—]|,? \w+: |\.?$)")
_MAIL_HEADER = re.compile(r"(?:From|To|Cc|Bcc|Date|Sent|Subject): ")
_NEXT_LINE = re.compile(r"[ \t]*(?:\r\n?|\n)([^\r\n]*)")
_DELIMITER = re.compile(r"[|;\t]|, ")
_DIGIT = re.compile(r"\d")


def as_owner(text: str) -> str:
    return first_words(text[:_NEARBY], OWNER_WORDS).rstrip(":.;：。")


class Outline:
    """Is told each segment in turn."""

    def __init__(self, text: str, title: str) -> None:
        self._text, self._end = text, 0
        self._headings = {-1: as_owner(title)} if title else {}
        self._entries, self._nesting = Entries(text), Nesting(text)
        self._caption = ""
        self._label_stands_alone = False
        self._run_in: list[int] = []
        """The paragraphs that open with a title of their own, with no blank line after it."""
        self._last_paragraph = len(text[: max(0, text.rstrip().rfind("\n\n"))])
        self._owners = tuple(self._headings.values())
        self.paragraph = 0

    def owners(self, segment: Segment, line: str) -> tuple[str, ...]:
        """Outermost first. `line` is the segment without emphasis."""
        gap = self._text[self._end : segment.start] + opening_layout(self._text, segment.start)
        is_first = not self._end
        opens_line, opens_paragraph = is_first or "\n" in gap, is_first or gap.count("\n") > 1
        self.paragraph += opens_paragraph and not is_first
        self._end = segment.end
        if segment.form == "heading":
            self._open(gap.rpartition("\n")[2].count("#") or _BOLD_LEVEL, line)
        elif opens_paragraph and segment.form == "prose" and self._is_title(segment, line):
            self._open_title(segment, line, is_first=is_first)
        elif segment.form.startswith("table"):
            self._nesting.close()
            self._entries.open(self._caption)
        elif opens_line:
            self._open_line(segment, line, opens_paragraph=opens_paragraph)
        else:
            self._caption = ""
            self._entries.go_on(line, segment.end)
        owners = (*self._headings.values(), *self._nesting.names, *filter(None, [self._entries.label]))
        # Units share one tuple, which saves memory.
        self._owners = self._owners if owners == self._owners else owners
        return self._owners

    def _open(self, level: int, heading: str) -> None:
        outer = {above: text for above, text in self._headings.items() if above < level}
        self._headings, self._caption, self._label_stands_alone = outer | {level: as_owner(heading)}, "", False
        self._entries.open("")
        self._nesting.close()

    def _open_title(self, segment: Segment, line: str, *, is_first: bool) -> None:
        if self._line_after(segment):
            # The text's first line was then only the first of several such titles.
            if self._run_in == [0]:
                self._headings.pop(0, None)
            self._run_in.append(self.paragraph)
        self._open(0 if is_first else _TITLE_LEVEL, line)

    def _open_line(self, segment: Segment, line: str, *, opens_paragraph: bool) -> None:
        # After titled entries of one paragraph each, a closing paragraph is about them all.
        if segment.start > self._last_paragraph and self._run_in[-2:] == [self.paragraph - 2, self.paragraph - 1]:
            self._headings.pop(_TITLE_LEVEL, None)
        if sender := _SENDER.match(line[:_NEARBY]):
            self._open(_SENDER_LEVEL, " ".join(sender.groups()))
        self._caption = as_owner(line) if line[-1:] not in SENTENCE_MARKS else ""
        if _SENDER_LEVEL in self._headings and _MAIL_HEADER.match(line):
            self._entries.open("")
            return
        self._nesting.open_line(segment.start, segment.end, line, opens_paragraph=opens_paragraph)
        if self._nesting.names and (line[-1:] not in SENTENCE_MARKS or self._line_after(segment) is not None):
            # A field of one sentence needs no owner but its record.
            self._entries.open("")
            return
        label = opening_label(line)
        # A label on a line of its own has the rest of its paragraph.
        if label or opens_paragraph or segment.form != "prose" or not self._label_stands_alone:
            self._label_stands_alone = bool(label) and line.endswith(":") and ": " not in line
            self._entries.open(label)

    def _line_after(self, segment: Segment) -> str | None:
        """None unless the segment ends its line."""
        found = _NEXT_LINE.match(self._text, segment.end, segment.end + _NEARBY)
        return found[1].strip() if found else None

    def _is_title(self, segment: Segment, line: str) -> bool:
        if (following := self._line_after(segment)) is None or word_count(line) > _TITLE_WORDS:
            return False
        shape = _DELIMITER.findall(line)
        is_row = shape and shape == _DELIMITER.findall(following) and _DIGIT.search(line) and following[-1] != "."
        return not is_row and line[-1:] not in f'{SENTENCE_MARKS}:,;"”：」' and not opening_label(line)
