"""Put a JSON value into words, a field at a time."""

import json
import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from groundwire.text.languages import Language, Phrases
from groundwire.text.segments.markdown import segments
from groundwire.text.segments.sentences import split_pieces
from groundwire.text.sources.json_positions import JsonText, Member, pointer
from groundwire.text.sources.outline import as_owner
from groundwire.text.sources.units import UNIT_WORDS, Excerpt, Unit, as_sentence

_SHORT_VALUE = 100
_SMALL_RECORD = 220
_MOST_OWNERS = 5
_WORDED = re.compile(r"[^\W\d_]{2}")


@lru_cache(maxsize=4096)
def key_in_words(key: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|_+", " ", key)
    return " ".join(word if word.isupper() else word.lower() for word in spaced.split())


def record_ids(value: Any) -> Iterator[str]:
    """What the records in a JSON value go by: their own field of ids, or the key that they stand under."""
    if isinstance(value, dict):
        yield from (key for key, child in value.items() if isinstance(child, dict | str))
        fields = (
            key for key in value if key_in_words(key).lower().rpartition(" ")[2] == "id" and _is_plain(value[key])
        )
        # Beside `id`, a `seller_id` names some other record.
        if field := min(fields, key=len, default=None):
            yield _scalar(value[field])
    for child in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from record_ids(child)


class _Above(NamedTuple):
    owners: tuple[str, ...]
    lineage: tuple[str, ...]

    def then(self, owner: str, key: str) -> "_Above":
        """With a record that stands under `key`."""
        names = [owner] if owner.lower().startswith(key.lower()) else [as_owner(key), owner]
        return _Above((*self.owners[-_MOST_OWNERS:], owner), (*self.lineage[-2 * _MOST_OWNERS :], *names))


class RecordReader:
    def __init__(
        self, excerpt: Callable[..., Excerpt], language: Language, text: JsonText | None = None, root: str = ""
    ) -> None:
        """`excerpt` makes a quote of the source. With `text`, the JSON that was parsed, quotes are slices of that."""
        self._excerpt, self._language, self._text = excerpt, language, text
        self._unread = text.members(root) if text else iter(())

    def units(self, value: Any, subject: str, owners: tuple[str, ...], path: str = "") -> Iterator[Unit]:
        return self._units(value, subject, _Above(owners, owners), path, ())

    def _units(self, value: Any, subject: str, above: _Above, path: str, keys: tuple[str, ...]) -> Iterator[Unit]:
        label = _label(keys)
        if not path and value in (None, [], {}):
            return
        if isinstance(value, dict) and (own := self._identity(value, path, keys)):
            above = above.then(as_owner(own), keys[-1] if keys else "")
        if isinstance(value, str) and len(value) > _SHORT_VALUE:
            yield from self._sentences(value, path, label, subject, above)
        elif wording := _whole(value, label, self._language.phrases, nested=bool(path)):
            kind = "null" if value is None else "false" if value is False else "field"
            quote, name = self._quote(value, path), keys[-1] if keys else ""
            wording = as_sentence(wording, self._language)
            yield Unit(quote, wording, subject, "", kind, name, *above)  # type: ignore[arg-type]
        elif isinstance(value, dict):
            subject = _name_of(value, self._language.naming_keys) or subject
            for key, child in value.items():
                yield from self._units(child, subject, above, pointer(path, key), (*keys, key_in_words(key)))
        elif isinstance(value, list):
            for index, child in enumerate(value):
                yield from self._units(child, subject, above, pointer(path, index), keys)

    def _identity(self, record: dict[str, Any], path: str, keys: tuple[str, ...]) -> str:
        """Its name; or else its key; or in a list, its first worded value or its number."""
        if name := _name_of(record, self._language.naming_keys):
            return name
        if not (place := path.rpartition("/")[2]).isdecimal() or keys[-1:] == (place,):
            return keys[-1] if keys else ""
        worded = (one for one in record.values() if isinstance(one, str) and _is_plain(one) and _WORDED.search(one))
        return next(worded, f"{keys[-1] if keys else '#'} {int(place) + 1}")

    def _quote(self, value: Any, path: str) -> Excerpt:
        if self._text:
            start, _, end = self._member(path)
            return self._excerpt(path=path, start=start, end=end, text=self._text.text[start:end])
        if isinstance(value, str):
            return self._excerpt(path=path, start=0, end=len(value), text=value)
        return self._excerpt(path=path, start=None, end=None, text=json.dumps(value, ensure_ascii=False))

    def _sentences(self, value: str, path: str, label: str, subject: str, above: _Above) -> Iterator[Unit]:
        offsets = self._text.string_offsets(self._member(path)) if self._text else range(len(value) + 1)
        quoted = self._text.text if self._text else value
        for segment in segments(value, self._language):
            for start, end in split_pieces(value, segment.start, segment.end, UNIT_WORDS):
                low, high = offsets[start], offsets[end]
                quote = self._excerpt(path=path, start=low, end=high, text=quoted[low:high])
                yield Unit(quote, as_sentence(value[start:end], self._language), subject, label, "text", "", *above)

    def _member(self, path: str) -> Member:
        """Values are read in the order of the text."""
        return next(member for found, member in self._unread if found == path)


def _label(keys: tuple[str, ...]) -> str:
    """The field's key, after its parent's unless it repeats that."""
    repeats = len(keys) > 1 and not set(keys[-2].split()).isdisjoint(keys[-1].split())
    return ", ".join(keys[-1 if repeats else -2 :])[-_SHORT_VALUE:]


def _whole(value: Any, label: str, phrases: Phrases, *, nested: bool) -> str:
    """The value in one short phrase, or nothing if it has to be taken apart."""
    if value is None or value == "":
        return phrases.not_stated.format(label) if label else ""
    if isinstance(value, list | dict) and len(value) > _SMALL_RECORD:
        return ""
    if isinstance(value, list):
        plain = all(map(_is_plain, value))
        stated = (", ".join(map(_scalar, value)) or phrases.none) if plain else ""
    elif isinstance(value, dict):
        plain = nested and all(map(_is_plain, value.values()))
        stated = "; ".join(f"{key_in_words(key)}: {_scalar(child)}" for key, child in value.items()) if plain else ""
    else:
        stated = _scalar(value) if not isinstance(value, bool) else phrases.yes if value else phrases.no
    if isinstance(value, list | dict) and not 0 < len(stated) <= _SMALL_RECORD:
        return ""
    return f"{_capitalised(label)}: {stated}" if label else stated


def _is_plain(value: Any) -> bool:
    return type(value) in (int, float) or (isinstance(value, str) and 0 < len(value) <= _SHORT_VALUE)


def _scalar(value: Any) -> str:
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def _capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def _name_of(record: dict[str, Any], naming_keys: tuple[str, ...]) -> str:
    plain = {key_in_words(key).lower(): value for key, value in record.items() if _is_plain(value)}
    for wanted in naming_keys:
        for key, value in plain.items():
            if key.rpartition(" ")[2] == wanted:
                return f"{_capitalised(key)} {value}" if wanted == "id" else str(value)
    return ""
