"""Where each value of a JSON text stands in that text. The standard parser does not say."""

import json
import re
from array import array
from collections.abc import Generator, Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

_DEEPEST = 64
_SEPARATORS = re.compile(r"[\s,:]*")
_CHARACTER = re.compile(r"\\u[dD][89abAB]..\\u[dD][c-fC-F]..|\\u....|\\.|.", re.DOTALL)
_decoder = json.JSONDecoder(strict=False)


def pointer(parent: str, key: str | int) -> str:
    return f"{parent}/{str(key).replace('~', '~0').replace('/', '~1')}"


class Member(NamedTuple):
    start: int
    """Of its key, if it has one."""
    value_start: int
    end: int


class JsonText:
    """A parsed JSON object or array. Raises ValueError on other text, and where parsing would lose a part."""

    def __init__(self, text: str) -> None:
        self.text = text
        if text.lstrip()[:1] not in ("{", "["):
            raise ValueError("not an object or an array")
        try:
            self.value: Any = json.loads(text, strict=False, object_pairs_hook=_without_repeats)
            json.dumps(self.value, ensure_ascii=False).encode()
        except RecursionError:
            raise ValueError("nested too deeply") from None
        if _is_deeper(self.value, _DEEPEST):
            raise ValueError("nested too deeply")

    def members(self, root: str = "") -> Iterator[tuple[str, Member]]:
        """Each value by its JSON Pointer, in the order in which they end. All at once would fill the memory."""
        return self._scan(root, self._skip(0), self._skip(0))

    def _skip(self, position: int) -> int:
        separators = _SEPARATORS.match(self.text, position)
        return separators.end() if separators else position

    def _scan(self, path: str, member_start: int, start: int) -> Generator[tuple[str, Member], None, int]:
        if self.text[start] in "{[":
            position, count = self._skip(start + 1), 0
            while self.text[position] not in "}]":
                key, after_key = (
                    _decoder.raw_decode(self.text, position) if self.text[start] == "{" else (count, position)
                )
                position = self._skip((yield from self._scan(pointer(path, key), position, self._skip(after_key))))
                count += 1
            end = position + 1
        else:
            end = _decoder.raw_decode(self.text, start)[1]
        yield path, Member(member_start, start, end)
        return end

    def string_offsets(self, string: Member) -> Sequence[int]:
        """Where each character of the string starts, escapes included, and then where the string ends."""
        characters = _CHARACTER.finditer(self.text, string.value_start + 1, string.end - 1)
        return array("q", chain((found.start() for found in characters), [string.end - 1]))


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(found := dict(pairs)) < len(pairs):
        raise ValueError("a key is repeated")
    return found


def _is_deeper(value: Any, levels: int) -> bool:
    children = value.values() if isinstance(value, dict) else value
    return any(not levels or (isinstance(child, (dict, list)) and _is_deeper(child, levels - 1)) for child in children)
