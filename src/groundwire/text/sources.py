"""Read one source, whatever it holds, into units."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

from groundwire.text.json_positions import JsonText
from groundwire.text.markdown import cells, segments
from groundwire.text.records import record_units
from groundwire.text.sentences import Range, split_pieces
from groundwire.text.tables import csv_rows, row_in_words
from groundwire.text.units import UNIT_WORDS, Unit, as_sentence
from groundwire.types import Evidence

_EMPHASIS = re.compile(r"\*{2,}|`+")
_SUBJECT_CHARACTERS = 120


@dataclass(frozen=True)
class Source:
    index: int
    content: Any
    id: str | None = None
    title: str = ""
    url: str = ""

    @classmethod
    def of(cls, index: int, given: Any) -> Self:
        if not (isinstance(given, dict) and given.get("type") == "source"):
            return cls(index, given)
        source_id = None if given.get("id") is None else str(given["id"])
        return cls(index, given["content"], source_id, str(given.get("title") or ""), str(given.get("url") or ""))

    def literal_text(self) -> str:
        """All that the source spells out, for matching addresses and code exactly."""
        content = parsed.value if (parsed := self._json_text()) else self.content
        raw = self.content if parsed else ""
        return "\n".join([self.title, self.url, self.id or "", raw, *_leaves(content)])

    def units(self) -> Iterator[Unit]:
        origin = Evidence(source=self.index, source_id=self.id, text="")
        subject = self.title[:_SUBJECT_CHARACTERS]
        if not isinstance(self.content, str):
            return record_units(self.content, origin, subject)
        if parsed := self._json_text():
            return record_units(parsed.value, origin, subject, parsed)
        return _text_units(self.content, origin, subject)

    def _json_text(self) -> JsonText | None:
        try:
            return JsonText(self.content) if isinstance(self.content, str) else None
        except ValueError:
            return None


def _leaves(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for child in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from _leaves(child)
    else:
        yield value if isinstance(value, str) else json.dumps(value)


def _text_units(text: str, origin: Evidence, title: str) -> Iterator[Unit]:
    def quote(place: Range) -> Evidence:
        return origin.model_copy(update={"start": place[0], "end": place[1], "text": text[slice(*place)]})

    def row_units(place: Range, columns: list[str], values: list[str]) -> Iterator[Unit]:
        wording, whole_row = _EMPHASIS.sub("", row_in_words(columns, values)), quote(place)
        for start, end in split_pieces(wording, 0, len(wording), UNIT_WORDS):
            subject = values[0][:_SUBJECT_CHARACTERS] if start else title
            yield Unit(whole_row, as_sentence(wording[start:end]), subject, kind="field")

    if rows := csv_rows(text):
        for place, values in rows[1:]:
            yield from row_units(place, rows[0][1], values)
        return
    section = title
    for segment in segments(text):
        place = (segment.start, segment.end)
        if segment.form == "table_row":
            yield from row_units(place, list(segment.columns), cells(text[slice(*place)]))
            continue
        for piece in split_pieces(text, *place, UNIT_WORDS):
            wording = as_sentence(_EMPHASIS.sub("", text[slice(*piece)]))
            yield Unit(quote(piece), wording, title if segment.form == "heading" else section)
        if segment.form == "heading":
            section = _EMPHASIS.sub("", text[slice(*place)])[:_SUBJECT_CHARACTERS]
