"""Read a text into units: its sentences, and the rows and records among them."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from heapq import merge
from itertools import chain, count, pairwise, repeat

from groundwire.text.languages import Language
from groundwire.text.ranges import Range
from groundwire.text.segments.markdown import Segment, cells, segments
from groundwire.text.segments.plain import plain_text
from groundwire.text.segments.sentences import split_pieces
from groundwire.text.sources.insets import Inset, split_insets
from groundwire.text.sources.outline import Outline, as_owner
from groundwire.text.sources.records import RecordReader
from groundwire.text.sources.tables import Rows, csv_rows, lists_pairs, only_names_columns, row_in_words
from groundwire.text.sources.units import SUBJECT_CHARACTERS, UNIT_WORDS, Excerpt, Unit, as_sentence
from groundwire.text.terms import COLONS

_EMPHASIS = re.compile(r"\*{2,}|`+")
_TITLE_ABOVE = re.compile(r"([A-Z][^\r\n<]{0,37}[\w)]) *\r?\n(?=\S[^\r\n]{84})")


class TextReader:
    def __init__(self, excerpt: Callable[..., Excerpt], language: Language, text: str, title: str) -> None:
        """`excerpt` makes a quote of the source."""
        self._excerpt, self._language, self._text, self._title = excerpt, language, text, title
        self._subject = title[:SUBJECT_CHARACTERS]

    def units(self) -> Iterator[Unit]:
        if rows := csv_rows(self._text):
            return self._table_units(rows, (as_owner(self._title),) if self._title else ())
        return self._mixed_units()

    def _mixed_units(self) -> Iterator[Unit]:
        (text, insets), section, lead_in = split_insets(self._text), self._subject, ""
        outline = Outline(text, self._title)
        # Several records in one text are numbered like those of an array.
        roots = (f"/{number}" for number in count()) if sum(bool(one.values) for one in insets) > 1 else repeat("")
        parts: Iterator[Segment | Inset] = merge(self._segments(text), insets, key=lambda part: part.start)
        for part, following in pairwise(chain(parts, [None])):
            if isinstance(part, Inset):
                owners = outline.owners(Segment(part.start, part.end, "table_header"), "")
                if part.rows:
                    yield from self._table_units(part.rows, owners)
                else:
                    yield from self._records(part, next(roots), owners)
                continue
            assert part is not None
            line = _unemphasised(text[part.start : part.end])
            plain = plain_text(line, self._language) if "<" in line else line
            owners = outline.owners(part, plain)
            if (row := self._markdown_row(part, following, section, owners)) is not None:
                yield from row
                continue
            subject = self._subject if part.form == "heading" else section
            for start, end in split_pieces(text, part.start, part.end, UNIT_WORDS):
                wording = as_sentence(_unemphasised(text[start:end]), self._language)
                label, quote = lead_in if part.form == "item" else "", self._quote(start, end)
                yield Unit(quote, wording, subject, label, owners=owners, paragraph=outline.paragraph)
            if part.form == "heading":
                section = plain[:SUBJECT_CHARACTERS]
            if part.form != "item":
                lead_in = plain[:-1] if plain.endswith(COLONS) and len(plain) <= SUBJECT_CHARACTERS else ""

    def _segments(self, text: str) -> Iterator[Segment]:
        """A short line was not wrapped if a much longer one follows it: it is a title, even before a small letter."""
        for segment in segments(text, self._language):
            opens_paragraph = not text[max(0, segment.start - 2) : segment.start].strip("\r\n")
            found = opens_paragraph and segment.form == "prose" and _TITLE_ABOVE.match(text, segment.start)
            if found and found.end() < segment.end and not self._language.dangling.search(found[1]):
                yield Segment(segment.start, found.end(1), "prose")
                yield Segment(found.end(), segment.end, "prose")
            else:
                yield segment

    def _markdown_row(
        self, segment: Segment, following: Segment | Inset | None, section: str, owners: tuple[str, ...]
    ) -> Iterator[Unit] | None:
        """None for what is to be read as prose."""
        place, line = (segment.start, segment.end), self._text[segment.start : segment.end]
        if segment.form == "table_row":
            columns, values = list(map(_unemphasised, segment.columns)), cells(_unemphasised(line))
            return self._row_units(place, [] if lists_pairs(columns, values) else columns, values, owners)
        if not isinstance(following, Segment) or not following.columns or list(following.columns) != cells(line):
            return None
        first, second = cells(_unemphasised(line)), cells(_unemphasised(self._text[following.start : following.end]))
        if lists_pairs(first, second):
            return self._row_units(place, [], first, owners)
        is_marked = "-" in self._text[segment.end : following.start] or "<th" in line
        if not only_names_columns(first, second, is_marked=is_marked):
            return None
        wording = as_sentence(_unemphasised(line), self._language)
        return iter([Unit(self._quote(*place), wording, section, owners=owners, is_header=True)])

    def _table_units(self, rows: Rows, owners: tuple[str, ...]) -> Iterator[Unit]:
        (header_place, columns), *body = rows
        if lists_pairs(columns, body[0][1]):
            body, columns = rows, []
        else:
            # With no header, the first row is data.
            quote, wording = self._quote(*header_place), as_sentence(", ".join(columns), self._language)
            is_header = only_names_columns(columns, body[0][1])
            yield Unit(quote, wording, self._subject, kind="field", owners=owners, is_header=is_header)
        for place, values in body:
            yield from self._row_units(place, columns, values, owners)

    def _row_units(
        self, place: Range, columns: list[str], values: list[str], owners: tuple[str, ...]
    ) -> Iterator[Unit]:
        owners = (*owners, as_owner(_unemphasised(values[0]))) if values and values[0] else owners
        wording, whole_row = _unemphasised(row_in_words(columns, values)), self._quote(*place)
        for start, end in split_pieces(wording, 0, len(wording), UNIT_WORDS):
            subject = values[0][:SUBJECT_CHARACTERS] if start else self._subject
            yield Unit(whole_row, as_sentence(wording[start:end], self._language), subject, kind="field", owners=owners)

    def _records(self, inset: Inset, root: str, owners: tuple[str, ...]) -> Iterator[Unit]:
        for number, (offset, parsed) in enumerate(inset.values):
            path = f"/{number}" if len(inset.values) > 1 else ""
            reader = RecordReader(partial(self._quote_within, offset, root), self._language, parsed, path)
            yield from reader.units(parsed.value, self._subject, owners, path)

    def _quote_within(self, offset: int, root: str, *, path: str, start: int, end: int, text: str) -> Excerpt:
        return self._quote(offset + start, offset + end)._replace(path=root + path)

    def _quote(self, start: int, end: int) -> Excerpt:
        return self._excerpt(start=start, end=end, text=self._text[start:end])


def _unemphasised(text: str) -> str:
    return _EMPHASIS.sub("", text) if "**" in text or "`" in text else text
