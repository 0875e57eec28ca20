"""Whose the sources' figures are: the words that name each owner, and each figure's peers under the other owners."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property

from groundwire.text.languages import Language
from groundwire.text.ranges import Range
from groundwire.text.sources.units import Unit
from groundwire.text.terms import WORD
from groundwire.text.working.comparisons.figures import Figure, likeness
from groundwire.text.working.comparisons.table import content_stems

Owner = tuple[str, ...]
"""The names that it may go by."""
_RARE = 2e-5


class Owners:
    def __init__(self, figures: Sequence[Figure], units: dict[int, Unit], language: Language) -> None:
        """`units` are those that were read for figures."""
        self.figures, self.units, self.language = figures, units, language
        self._peers: dict[Figure, list[Figure]] = {}

    @cached_property
    def attribute_keys(self) -> frozenset[str]:
        return frozenset().union(*{one.keys for one in self.figures})

    @cached_property
    def stems(self) -> frozenset[str]:
        return frozenset().union(*(content_stems(unit.wording, self.language) for unit in self.units.values()))

    @cached_property
    def _field_keys(self) -> frozenset[str]:
        return frozenset().union(*{one.column.keys for one in self.figures if one.column})

    @cached_property
    def _keys(self) -> dict[Owner, frozenset[str]]:
        return {one.names: one.owner_keys - self._field_keys for one in self.figures if one.names}

    @cached_property
    def _holders(self) -> Counter[str]:
        return Counter(key for keys in self._keys.values() for key in keys)

    @cached_property
    def _in_prose(self) -> dict[tuple[int, int], list[Figure]]:
        by_paragraph = defaultdict(list)
        for one in self.figures:
            if one.unit is not None and one.unit in self.units and not one.is_field:
                by_paragraph[_paragraph(self.units[one.unit])].append(one)
        return by_paragraph

    @cached_property
    def _aliases(self) -> dict[str, frozenset[Owner]]:
        """The stems that are said of one owner, or in one paragraph, and nowhere else: "Hana's email"."""
        found = defaultdict[str, set[frozenset[Owner]]](set)
        paragraphs = {place: {one.names for one in figures} for place, figures in self._in_prose.items()}
        texts = {(frozenset([one.names]), one.around) for one in self.figures if one.is_field}
        for unit in self.units.values():
            if unit.kind == "text":
                texts.add((frozenset(paragraphs.get(_paragraph(unit), [unit.owners[-1:]])), unit.wording))
        for owners, text in texts:
            for stem in content_stems(text, self.language) - self._field_keys:
                found[stem].add(owners)
        sole = {stem: owners for stem, (owners, *others) in found.items() if not others and stem.isalpha()}
        return {stem: frozenset(owners & self._keys.keys()) for stem, owners in sole.items() if len(owners) <= 2}

    def described_in(self, text: str) -> set[Owner]:
        return {owner for stem in content_stems(text, self.language) for owner in self._aliases.get(stem, ())}

    def named_in(self, text: str, place: Range | None = None) -> dict[Owner, int]:
        """Those that a text names, in its order, each with its place. A word that many names share picks out none."""
        analyzer, holders, last = self.language.analyzer, self._holders, ""
        found, by_alias = dict[str, int](), dict[Owner, int]()
        for word in WORD.finditer(text, *place or (0, len(text))) if holders else ():
            written, stem, at = word[0], analyzer.stem(word[0]), word.start()
            if stem in holders:
                if written.isdecimal():
                    is_telling = len(written) > 2 or last in holders
                elif len(written) == 1:
                    is_telling = written.isupper() and (
                        not analyzer.is_function_word(written) or (at > 0 and written != "I")
                    )
                else:
                    is_telling = not analyzer.is_function_word(written)
                if is_telling:
                    found.setdefault(stem, at)
            elif (
                not written.islower() and stem in self._aliases and (at or analyzer.frequency(written.lower()) < _RARE)
            ):
                by_alias = dict.fromkeys(sorted(self._aliases[stem]), at) | by_alias
            last = stem
        held = {owner: keys & found.keys() for owner, keys in self._keys.items()} if found else {}
        least = 0.49 if len(self._keys) > 3 else 0.51
        held = {owner: keys for owner, keys in held.items() if sum(1 / holders[key] for key in keys) > least}
        kept = {owner: keys for owner, keys in held.items() if not any(keys < other for other in held.values())}
        named = {owner: min((holders[key], found[key]) for key in keys)[1] for owner, keys in kept.items()}
        return dict(sorted((named or by_alias).items(), key=lambda item: item[1]))

    @cached_property
    def _alike(self) -> dict[object, list[Figure]]:
        groups: dict[object, list[Figure]] = defaultdict(list)
        for one in self.figures:
            if one.names:
                groups[one.column or one.dimension].append(one)
        return groups

    def peers(self, figure: Figure) -> list[Figure]:
        """Each other owner's figure for the same attribute."""
        if figure not in self._peers:
            self._peers[figure] = self._find_peers(figure) if figure.names else []
        return self._peers[figure]

    def _find_peers(self, figure: Figure) -> list[Figure]:
        """By their words, and then by their order. Each has to be more like this than like its owner's others."""
        alike: dict[Owner, list[Figure]] = defaultdict(list)
        for one in self._alike[figure.column or figure.dimension]:
            if one is figure or figure.value_of(one) is not None:
                alike[one.names].append(one)
        own, found = alike.pop(figure.names), []
        at = own.index(figure)
        for others in alike.values():
            in_place = at if len(others) == len(own) else None
            fits = [
                likeness(figure, one) + 0.15 * (place == in_place) - 0.2 * (bool(one.bound) != bool(figure.bound))
                for place, one in enumerate(others)
            ]
            best = others[fits.index(max(fits))]
            if max(fits) > 0.1 and all(likeness(one, best) <= max(*fits, likeness(figure, best)) for one in own):
                found.append(best)
        return found


def _paragraph(unit: Unit) -> tuple[int, int]:
    return unit.excerpt.source, unit.paragraph
