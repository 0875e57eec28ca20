"""A case's sources, cut into units and indexed by their terms."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from groundwire.limits import current_limits
from groundwire.text.languages import DEFAULT_LANGUAGE, Language, language_for
from groundwire.text.languages.identification import identify
from groundwire.text.sources.blocks import Blocks
from groundwire.text.sources.literals import Literals
from groundwire.text.sources.source import Source
from groundwire.text.sources.unit_languages import main_language_code, unit_language_codes
from groundwire.text.sources.units import Unit, too_many_units
from groundwire.text.terms import WORD, Analyzer, Term, word_count

_ANTECEDENT_REACH = 4
_LONG_PATH = 200
_MOST_KEPT = 1_000


class Context:
    def __init__(self, given: Sequence[Any], language: Language = DEFAULT_LANGUAGE) -> None:
        self.language = language
        self.sources = [Source.of(index, source) for index, source in enumerate(given)]
        self.units = list(_within_limit(unit for source in self.sources for unit in source.units(language)))
        self._codes = unit_language_codes(self.units, language.code)
        self.main_language_code = main_language_code(self.units, self._codes, language.code)
        self._is_foreign = any(code != language.code for code in self._codes)
        self.lengths = [word_count(unit.wording) for unit in self.units]
        # A set takes several times the memory of a tuple.
        keys = [tuple(self._find_keys(index)) for index in range(len(self.units))]
        self.keys: Callable[[int], frozenset[str]] = lru_cache(_MOST_KEPT)(lambda unit: frozenset(keys[unit]))
        subjects = {unit.subject for unit in self.units}
        self._subject_keys = {subject: self._analyzer_of(subject).keys_in(subject) for subject in subjects}
        self.units_with: dict[str, list[int]] = defaultdict(list)
        self._sources_about: dict[str, list[int]] = defaultdict(list)
        self._sources_with: dict[tuple[str, ...], frozenset[int]] = {}
        self.units_of: dict[int, list[int]] = defaultdict(list)
        self.source_lengths: dict[int, int] = defaultdict(int)
        for index, unit in enumerate(self.units):
            self.units_of[unit.excerpt.source].append(index)
            self.source_lengths[unit.excerpt.source] += self.lengths[index]
            for key in keys[index]:
                self.units_with[key].append(index)
        for source, indexes in self.units_of.items():
            for key in set().union(*set(map(self.subject_keys, indexes))):
                self._sources_about[key].append(source)

    def _find_keys(self, index: int) -> frozenset[str]:
        unit = self.units[index]
        keys = self.language_of(index).analyzer.keys_in(f"{unit.label} {unit.wording}")
        return keys | self.joined_name_keys(index) if unit.name else keys

    def language_code(self, unit: int) -> str:
        return self._codes[unit]

    def language_of(self, unit: int) -> Language:
        return language_for(self._codes[unit], self.language)

    def _analyzer_of(self, name: str) -> Analyzer:
        """For a title, a heading or a key. Among English sources a foreign one is just a name."""
        code = self.main_language_code
        return language_for(identify(name, code) if self._is_foreign else code, self.language).analyzer

    @cached_property
    def foreign_units(self) -> list[int]:
        return [unit for unit in range(len(self.units)) if self.language_code(unit) != "en"]

    def source_of(self, unit: int) -> int:
        return self.units[unit].excerpt.source

    def sources_holding(self, term: Term) -> frozenset[int]:
        # Found on demand, since few of a long context's keys are ever asked for.
        if (sources := self._sources_with.get(term.keys)) is None:
            about = (self._sources_about.get(key, ()) for key in term.keys)
            sources = frozenset(map(self.source_of, self.units_holding(term))).union(*about)
            self._sources_with[term.keys] = sources
        return sources

    def units_holding(self, term: Term) -> set[int]:
        return set().union(*(self.units_with.get(key, ()) for key in term.keys))

    def subject_keys(self, unit: int) -> frozenset[str]:
        return self._subject_keys[self.units[unit].subject]

    def owner_keys(self, unit: int) -> frozenset[str]:
        return self.blocks.keys_of_names(self.units[unit].owners)

    @cached_property
    def blocks(self) -> Blocks:
        return Blocks(self.units, lambda name: self._analyzer_of(name).keys_in(name))

    @cached_property
    def vocabulary(self) -> tuple[list[str], NDArray[np.float32]]:
        """Its stems that have a vector, and those vectors."""
        stems = self.language.vectors.known(self.units_with)
        return stems, self.language.vectors.of(stems)

    def name_terms(self, unit: int) -> list[Term]:
        """The terms that set a field's name apart from the other names in its source."""
        return self._name_terms[self.source_of(unit), self.units[unit].name]

    @cached_property
    def _name_terms(self) -> dict[tuple[int, str], list[Term]]:
        fields = {(unit.excerpt.source, unit.name) for unit in self.units}
        named = {(source, name): self._analyzer_of(name).terms(name) for source, name in fields}
        uses = Counter((source, term.keys) for (source, _), found in named.items() for term in found)
        return {
            (source, name): [term for term in found if uses[source, term.keys] == 1] or found
            for (source, name), found in named.items()
        }

    def joined_name_keys(self, unit: int) -> frozenset[str]:
        """A key cut into words may have been one word: "checkOut" also matches "checkout"."""
        neighbours = pairwise(self.units[unit].name.split())
        return frozenset(self.language.analyzer.stem(first + second) for first, second in neighbours)

    @cached_property
    def timed_units(self) -> list[int]:
        return sorted({unit for key, units in self.units_with.items() if key.startswith("@") for unit in units})

    @cached_property
    def records(self) -> dict[int, tuple[list[Term], frozenset[str]]]:
        """For each source that is one named record: the terms of its name, and the names of its fields."""
        found = {}
        for source, indexes in self.units_of.items():
            fields = frozenset(self.units[index].name for index in indexes) - {""}
            subject = self.units[indexes[0]].subject
            if fields and (name := self._analyzer_of(subject).terms(subject)):
                found[source] = (name, fields)
        return found

    def antecedent(self, unit: int) -> int | None:
        """The unit that says what this one's opening pronoun stands for."""
        for index in range(unit, max(-1, unit - _ANTECEDENT_REACH), -1):
            if self.source_of(index) != self.source_of(unit) or self.units[index].label != self.units[unit].label:
                break
            if not self.language_of(index).pronoun_opening.match(self.units[index].wording):
                return None if index == unit else index
        return None

    @cached_property
    def literals(self) -> Literals:
        return Literals("\n".join(source.literal_text() for source in self.sources))


def _within_limit(units: Iterable[Unit]) -> Iterator[Unit]:
    room = current_limits().units
    for unit in units:
        # Every value under a long key has its own copy of that key.
        if (room := room - 1 - len(unit.excerpt.path or "") // _LONG_PATH) < 0:
            raise too_many_units()
        yield unit


def fingerprints(given: Iterable[Any]) -> set[str]:
    """A short hash of each source's words, which spacing, case and punctuation do not change."""
    texts = (" ".join(WORD.findall(Source(0, Source.of(0, source).content).literal_text().lower())) for source in given)
    return {hashlib.sha256(text.encode()).hexdigest()[:12] for text in texts if text}
