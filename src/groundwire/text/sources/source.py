"""Read one source, whatever it holds, into units."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Self

from groundwire.text.languages import Language
from groundwire.text.sources.insets import json_insets
from groundwire.text.sources.json_positions import JsonText
from groundwire.text.sources.outline import as_owner
from groundwire.text.sources.records import RecordReader, record_ids
from groundwire.text.sources.texts import TextReader
from groundwire.text.sources.units import SUBJECT_CHARACTERS, Excerpt, Unit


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

    @cached_property
    def record_ids(self) -> frozenset[str]:
        if not isinstance(self.content, str):
            return frozenset(record_ids(self.content))
        whole = self._json_text()
        texts = [whole] if whole else [parsed for inset in json_insets(self.content) for _, parsed in inset.values]
        return frozenset(record_ids([parsed.value for parsed in texts]))

    def literal_text(self) -> str:
        """All that the source spells out, for matching addresses and code exactly."""
        content = parsed.value if (parsed := self._json_text()) else self.content
        raw = self.content if parsed else ""
        return "\n".join([self.title, self.url, self.id or "", raw, *_leaves(content)])

    def units(self, language: Language) -> Iterator[Unit]:
        excerpt, parsed = partial(Excerpt, source=self.index, source_id=self.id), self._json_text()
        if isinstance(self.content, str) and not parsed:
            return TextReader(excerpt, language, self.content, self.title).units()
        value, owners = parsed.value if parsed else self.content, (as_owner(self.title),) if self.title else ()
        return RecordReader(excerpt, language, parsed).units(value, self.title[:SUBJECT_CHARACTERS], owners)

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
