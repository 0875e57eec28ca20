"""The content words and numbers of a text, in a form that matches across spellings and inflections."""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from operator import attrgetter
from typing import Literal, NamedTuple

from groundwire.text.ranges import Range


def vocabulary(words: str) -> frozenset[str]:
    return frozenset(words.split())


WORD = re.compile(r"[^\W_]+")
_COMPOUND = re.compile(r"[^\W_]+(?:-[^\W\d_]+)?")
_UNPLAIN = re.compile(r"[^\WA-Za-z_]")
_LONGEST_KEPT = 2_000
_MARKABLE = re.compile(r"[$€£]?\w(?:\S*[\w%])?")
_EAST = "\\u3005\\u3041-\\u30fa\\u30fc\\u3400-\\u9fff\\uf900-\\ufaff\\uff66-\\uff9f\\U00020000-\\U000323af"
_SOUTHEAST = "\\u0e01-\\u0eff\\u1000-\\u109f\\u1780-\\u17ff"
UNSPACED = re.compile(f"[{_EAST}{_SOUTHEAST}]")
"""A character of a script that has no spaces between words: Han, kana, Thai, Lao, Burmese or Khmer."""
_ABOUT_A_WORD = re.compile(rf"[{_EAST}]{{1,2}}|[{_SOUTHEAST}]{{1,5}}|\w[^\s{_EAST}{_SOUTHEAST}]*")
SENTENCE_MARKS = ".!?。．｡！？।॥؟۔"
QUESTION_MARKS = ("?", "？", "؟")
COLONS = (":", "：")


def word_count(text: str) -> int:
    """Where words have no spaces between them, an estimate."""
    return len(text.split() if text.isascii() or not UNSPACED.search(text) else _ABOUT_A_WORD.findall(text))


def first_words(text: str, count: int) -> str:
    if text.isascii() or not UNSPACED.search(text):
        return " ".join(text.split()[:count])
    following = next(islice(_ABOUT_A_WORD.finditer(text), count, None), None)
    return text[: following.start() if following else None].strip()


_RARITY = attrgetter("rarity")
Kind = Literal["word", "name", "number"]


class Term(NamedTuple):
    start: int
    end: int
    keys: tuple[str, ...]
    """The term is found wherever any one of these is."""
    kind: Kind
    frequency: float
    """Its share of the words in ordinary text."""
    rarity: float

    @classmethod
    def of(cls, place: Range, keys: tuple[str, ...], kind: Kind, frequency: float) -> "Term":
        return cls(*place, keys, kind, frequency, max(0.3, -math.log10(frequency) - 2.3))

    def found_in(self, keys: frozenset[str] | set[str]) -> bool:
        return not keys.isdisjoint(self.keys)


@dataclass(frozen=True)
class Quantity:
    start: int
    end: int
    keys: tuple[str, ...]
    """What it may mean, likeliest first: `#` and a number, or `@` and the minutes since midnight."""


@dataclass(frozen=True, eq=False)
class Analyzer:
    """Cuts a text whose words have spaces between them into terms."""

    quantities: Callable[[str], Iterable[Quantity]]
    stem: Callable[[str], str]
    frequency: Callable[[str], float]
    """Of a word in lower case."""
    is_function_word: Callable[[str], bool]
    weak_numbers: frozenset[str]
    """Numbers that are as often plain words."""

    def terms(self, text: str) -> list[Term]:
        return self._terms(text) if len(text) > _LONGEST_KEPT else self._kept_terms(text).copy()

    @lru_cache(maxsize=256)  # noqa: B019 (an analyzer lasts as long as its language)
    def _kept_terms(self, text: str) -> list[Term]:
        """The steps of one check ask for the same sentences and units many times."""
        return self._terms(text)

    def _terms(self, text: str) -> list[Term]:
        found: list[Term] = []
        position = 0
        for quantity in self.quantities(text):
            found += self._words(text, position, quantity.start)
            spelling = text[quantity.start : quantity.end].lower()
            kind: Literal["word", "number"] = "word" if spelling in self.weak_numbers else "number"
            frequency = 10 ** -min(6.0, 2.9 + 0.6 * len(quantity.keys[0][1:].rstrip("0") or "0"))
            found.append(Term.of((quantity.start, quantity.end), quantity.keys, kind, frequency))
            position = quantity.end
        return [*found, *self._words(text, position, len(text))]

    def word_places(self, text: str) -> list[Range]:
        """The pieces that a report may mark."""
        return [word.span() for word in _MARKABLE.finditer(text)]

    def _words(self, text: str, start: int, end: int) -> Iterator[Term]:
        for compound in _COMPOUND.finditer(text, start, end):
            offset = compound.start()
            for first, last, keys, _, frequency, rarity in self._compound_terms(compound[0]):
                named = text[offset + first].isupper() and not opens_sentence(text, offset + first)
                yield Term(offset + first, offset + last, keys, "name" if named else "word", frequency, rarity)

    @lru_cache(maxsize=30_000)  # noqa: B019
    def _compound_terms(self, compound: str) -> tuple[Term, ...]:
        joined = (self.stem(compound.replace("-", "")),) if "-" in compound else ()
        return tuple(
            Term.of(word.span(), (self.stem(word[0]), *joined), "word", self.frequency(word[0].lower()))
            for word in WORD.finditer(compound)
            if not self.is_function_word(word[0])
        )

    def keys_in(self, text: str) -> frozenset[str]:
        """`keys_of(terms(text))`, without the cost of the terms. A long context spends most of its time here."""
        words = text.split(" ")
        found = list(map(self._plain_keys, words))
        if None in found:
            # A quantity may run on over several words.
            first = found.index(None)
            found[first:] = self._keys_with_quantities(" ".join(words[first:]))
        return frozenset().union(*found)  # type: ignore[arg-type]

    def _keys_with_quantities(self, text: str) -> Iterator[tuple[str, ...]]:
        position = 0
        for quantity in self.quantities(text):
            yield quantity.keys
            yield from map(self._compound_keys, _COMPOUND.findall(text, position, quantity.start))
            position = quantity.end
        yield from map(self._compound_keys, _COMPOUND.findall(text, position))

    @lru_cache(maxsize=60_000)  # noqa: B019
    def _plain_keys(self, word: str) -> tuple[str, ...] | None:
        """Of what stands between two spaces. None where a quantity may start in it."""
        if _UNPLAIN.search(word) or any(self.quantities(word)):
            return None
        return tuple(key for compound in _COMPOUND.findall(word) for key in self._compound_keys(compound))

    @lru_cache(maxsize=60_000)  # noqa: B019
    def _compound_keys(self, compound: str) -> tuple[str, ...]:
        return tuple(keys_of(self._compound_terms(compound)))


def opens_sentence(text: str, position: int) -> bool:
    return text[max(0, position - 4) : position].rstrip(" \"“'(")[-1:] in ("", ".", "!", "?", ":")


def distinct(found: Iterable[Term]) -> list[Term]:
    return list({term.keys: term for term in found}.values())


def share_found(found: Sequence[Term], keys: frozenset[str] | set[str]) -> float:
    """How much of the terms' rarity is among the keys."""
    held = [term.rarity for term in found if not keys.isdisjoint(term.keys)]
    return sum(held) / (sum(map(_RARITY, found)) or 1) if held else 0.0


def keys_of(found: Iterable[Term]) -> frozenset[str]:
    return frozenset([key for term in found for key in term.keys])
