"""A sentence as the model reads it, with a way back from each character to the answer."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Self

from groundwire.text.languages import Language
from groundwire.text.ranges import Change, Range
from groundwire.text.segments.latex import latex_changes
from groundwire.text.segments.markdown import Segment
from groundwire.text.segments.marks import marks
from groundwire.text.segments.tags import html_changes, row_changes
from groundwire.text.segments.wrapping import broken_word_changes

_MARKUP = re.compile(
    r"\*{2,}|__|`+|~~|(?<![\w*])[*_](?=\w)|(?<=[\w.!?])[*_](?![\w*])|\]\([^()\s]{0,2000}\)|\[(?=[^\[\]]{1,200}\]\()"
    r"|[\U0001f000-\U0001faff\u2600-\u27bf\ufe0f\u200b-\u200d\ufeff\u00ad]"
    # ChatGPT wraps a name in characters of private use, among words for its kind.
    r'|\ue200entity\ue202\["\w{1,40}", ?"|"(?:, ?(?:\d{1,3}|"[^"]{0,200}"))?\]\ue201|[\ue203\ue204]'
)
_SPACE = re.compile(r"(?<=\s)\s+|^\s+|\s(?=[.,;:!?](?:\s|$))|\s$")
_QUOTED_LINE = re.compile(r"(?<=\n)[^\S\n]*>")
ADDED = -1


class _Stretch(int):
    """The offset of a character that stands for all of the answer from there to `end`."""

    end: int


@dataclass(frozen=True)
class Wording:
    text: str
    offsets: tuple[int, ...]
    """For each character, its place in the answer, or ADDED."""

    @classmethod
    def of(cls, answer: str, start: int, end: int) -> Self:
        return cls(re.sub(r"\s", " ", answer[start:end]).replace("’", "'"), tuple(range(start, end)))

    @classmethod
    def of_segment(cls, answer: str, segment: Segment, language: Language) -> "Wording":
        """Without its layout. A table's row is written as in Markdown."""
        text, whole = answer[segment.start : segment.end], cls.of(answer, segment.start, segment.end)
        if segment.form in ("table_header", "table_row"):
            return whole._changed(row_changes(text))
        layout = [*segment.markers, *(found.span() for found in _QUOTED_LINE.finditer(text))]
        return whole.without([*layout, *(place for place, _ in broken_word_changes(text, language))])

    @classmethod
    def added(cls, text: str) -> Self:
        return cls(text, (ADDED,) * len(text))

    def __add__(self, other: "Wording") -> "Wording":
        return Wording(self.text + other.text, self.offsets + other.offsets)

    def __getitem__(self, part: slice) -> "Wording":
        return Wording(self.text[part], self.offsets[part])

    @classmethod
    def joined(cls, parts: Sequence["Wording"]) -> Self:
        return cls("".join(part.text for part in parts), tuple(chain.from_iterable(part.offsets for part in parts)))

    def without(self, ranges: list[Range]) -> "Wording":
        nothing = Wording("", ())
        return self._replaced((place, nothing) for place in sorted(ranges))

    def _replaced(self, changes: Iterable[tuple[Range, "Wording"]]) -> "Wording":
        """The changes are in order."""
        parts, position = [], 0
        for (start, end), other in changes:
            parts += [self[position:start], other]
            position = max(position, end)
        return Wording.joined([*parts, self[position:]]) if parts else self

    def _changed(self, changes: Iterable[Change]) -> "Wording":
        """New text points at what it stands for: its last character at the end of that, and the others at the start."""

        def pointing(start: int, end: int, text: str) -> Wording:
            offsets = self.offsets[start : start + 1] * len(text)
            return Wording(text, offsets[:-1] + self.offsets[end - 1 : end] if len(text) > 1 else offsets)

        return self._replaced((place, pointing(*place, text)) for place, text in changes)

    def _without_matches(self, pattern: re.Pattern[str]) -> "Wording":
        return self.without([found.span() for found in pattern.finditer(self.text)])

    def plain(self, language: Language) -> "Wording":
        """Without Markdown, HTML, LaTeX, emoji, and words that only point at the sources."""
        shown = self._changed(html_changes(self.text))
        shown = shown._changed(latex_changes(shown.text))
        spelled = shown._changed(marks(shown.text, language))
        unmarked = spelled._without_matches(_MARKUP)._without_matches(_SPACE)._without_matches(_SPACE)
        stated = unmarked._without_matches(language.attribution)._without_matches(_SPACE)
        # The 2 of "passage 2" is no fact, and no source holds it.
        numbered = language.numbered_source.finditer(stated.text)
        stated = stated._replaced((found.span(), Wording.added(language.phrases.any_source)) for found in numbered)
        if stated.text[:1].islower() and stated.text[:1].isascii() and stated.offsets[0] != unmarked.offsets[0]:
            return Wording(stated.text[0].upper() + stated.text[1:], stated.offsets)
        return stated

    def place(self, start: int, end: int) -> Range | None:
        """Where these characters stand in the answer, unless all were added."""
        own = [offset for offset in self.offsets[start:end] if offset != ADDED]
        return (int(own[0]), own[-1].end if isinstance(own[-1], _Stretch) else own[-1] + 1) if own else None

    def reworded(self, text: str) -> "Wording":
        """Other words for these. To mark any of them is to mark all of these."""
        if (place := self.place(0, len(self.text))) is None:
            return Wording.added(text)
        offset = _Stretch(place[0])
        offset.end = place[1]
        return Wording(text, (offset,) * len(text))
