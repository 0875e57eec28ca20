"""How well each figure accounts for the words around one comparison."""

import math
from collections.abc import Mapping
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from groundwire.text.claims.claim import Claim
from groundwire.text.languages.comparing import Assertion
from groundwire.text.ranges import Range
from groundwire.text.vectors import cosines
from groundwire.text.working.comparisons.figures import Figure
from groundwire.text.working.comparisons.reading import clause_around
from groundwire.text.working.comparisons.scene import Scene
from groundwire.text.working.comparisons.table import content_stems

# How well a figure accounts for a word that is: only near it; a name for its scale; a name for what its unit measures.
_AROUND, _KIN, _MEASURE = 0.4, 0.75, 0.5
REGIONS = ("subject", "phrase", "standard", "sentence", "last", "question")


def clause_of(claim: Claim, assertion: Assertion) -> Range:
    """In "it has the highest rent and the smallest floor", each comparison has its own part."""
    text, words, (start, end) = claim.text, claim.language.comparisons, assertion.place
    opening, close = clause_around(text, assertion.place, claim.language)
    opening = max(opening, text.rfind("?", 0, start) + 1)
    for other in words.assertions(text):
        if other.is_plain and opening <= other.place[0] < start:
            opening = max([opening, *(one.end() for one in words.joint.finditer(text, other.place[1], start))])
        elif other.is_plain and end <= other.place[0] < close:
            close = max((one.start() for one in words.joint.finditer(text, end, other.place[0])), default=close)
    return opening, close


class Pointing:
    def __init__(self, scene: Scene, assertion: Assertion) -> None:
        text, language, owners = scene.claim.text, scene.language, scene.owners
        self.scene, self.assertion, self.text, self.words = scene, assertion, text, language.comparisons
        start, end = assertion.place
        self.clause = opening, close = clause_of(scene.claim, assertion)
        at = min(assertion.standard_at or close, close)
        self.subject_place, self.standard_place = (opening, start), (at, close)
        named = owners.named_in(text, self.subject_place)
        patterns, after = (language.second_person, self.words.pronoun), max(named.values(), default=opening)
        self.pronoun = next(filter(None, (pattern.search(text, after, start) for pattern in patterns)), None)
        # In "on Team it is under the limit", Team is not the subject. In "the plan that is cheapest", the plan is.
        is_fronted = self.pronoun and (not self.words.narrowing.match(self.pronoun[0]) or "," in text[after:start])
        self.subjects = [] if is_fronted else [*named]
        self.standards = [*owners.named_in(text, self.standard_place)]
        self.others = [*owners.named_in(text, (end, at)), *(named if is_fronted else ())]
        """Those that the clause names as neither its subject nor its standard: "it is highest for Corvo"."""
        self.described = [owners.described_in(part) for part in (text[opening:start], text[at:close], scene.question)]
        self.discussed = scene.discussed_in([text[:opening], *scene.setting])
        self.is_of_a_limit = bool(self.words.limit_noun.search(text, end, close))
        regions = self._regions()
        self.stems = sorted(frozenset().union(*regions))
        self.has_words = [bool(region - self.words.idle) for region in regions]
        idle = np.array([0.3 if stem in self.words.idle else 1 for stem in self.stems])
        self.regions = np.array([[stem in region for stem in self.stems] for region in regions], float) * idle
        """The weight of each stem in each of the `REGIONS`."""

    def _regions(self) -> list[frozenset[str]]:
        """The stems that may name an attribute."""
        scene, text, (start, end), at = self.scene, self.text, self.assertion.place, self.standard_place[0]

        def stems(*parts: str) -> frozenset[str]:
            return frozenset().union(*(content_stems(part, scene.language) for part in parts))

        stop = self.words.phrase_break.search(text, end, at)
        cut = stop.start() if stop else at
        own = [stems(text[slice(*self.subject_place)], text[cut:at]), stems(text[end:cut])]
        own.append(stems(text[slice(*self.standard_place)]))
        rest = stems(text).difference(*own, stems(text[start:end]))
        named = {*self.subjects, *self.standards, *self.others}
        spent = stems(*(name for one in named for name in one))
        spent |= stems(*(one.amount.text for one in scene.stated if not one.moment))
        spent |= stems(*self.words.limit_noun.findall(text)) - scene.owners.attribute_keys
        regions = (*own, rest, stems(scene.last), stems(scene.question))
        # Of numbers, only a year says which figure is meant.
        return [frozenset(one for one in region - spent if len(one) == 4 or not one.isdecimal()) for region in regions]

    @cached_property
    def strengths(self) -> NDArray[np.float64]:
        """How well each figure's attribute accounts for each stem, and last for the cue's own word."""
        figures, language = self.scene.figures, self.scene.language
        keys = sorted(frozenset().union(*(one.keys for one in figures)))
        rows = {key: row for row, key in enumerate(keys)}
        asked = [*self.stems, language.analyzer.stem(self.text[slice(*self.assertion.place)].rpartition(" ")[2])]
        like = np.clip(1.5 * cosines(language.vectors.of(keys), language.vectors.of(asked)) - 0.3, 0, 0.8).astype(float)
        measured: dict[str, list[int]] = {}
        for at, stem in enumerate(asked):
            for scale in self.words.scales:
                if stem in scale.names:
                    for name in scale.names & rows.keys():
                        like[rows[name], at] = max(like[rows[name], at], _KIN)
                    for dimension in scale.dimensions:
                        measured.setdefault(dimension, []).append(at)
            if stem in rows:
                like[rows[stem], at] = 1
        by_attribute: dict[tuple[frozenset[str], str], NDArray[np.float64]] = {}
        for one in figures:
            if (one.keys, one.dimension) not in by_attribute:
                named = like[[rows[key] for key in one.keys]].max(axis=0, initial=0)
                if places := measured.get(one.dimension):
                    named[places] = np.maximum(named[places], _MEASURE)
                by_attribute[one.keys, one.dimension] = named
        # Rounded, so that a tie falls the same way on every processor.
        return np.array([by_attribute[one.keys, one.dimension] for one in figures]).round(2)

    @cached_property
    def named(self) -> Mapping[Figure, list[float]]:
        """For each region, how plainly it names the figure's attribute; and last, how plainly the cue does."""
        weighted = self.strengths[:, None, :-1] * self.regions
        best = weighted.max(axis=2, initial=0)
        scores = np.column_stack([best + 0.4 * np.minimum(weighted.sum(axis=2) - best, 2), self.strengths[:, -1]])
        return dict(zip(self.scene.figures, scores.round(2).tolist(), strict=True))

    @cached_property
    def _rows(self) -> Mapping[Figure, list[float]]:
        return dict(zip(self.scene.figures, self.strengths.tolist(), strict=True))

    @cached_property
    def _own(self) -> list[tuple[int, str, float]]:
        return [
            (at, stem, weight)
            for at, (stem, weight) in enumerate(zip(self.stems, self.regions[:3].max(axis=0).tolist(), strict=True))
            if weight
        ]

    def unexplained(self, first: Figure, second: Figure) -> tuple[float, float]:
        """Grows with the clause's words that neither accounts for: those that the sources lack, and that they have."""
        one, two, left = self._rows[first], self._rows[second], [0.0, 0.0]
        for at, stem, weight in self._own:
            is_near = stem in first.around_keys or stem in second.around_keys
            left[stem in self.scene.owners.stems] += weight * (1 - max(one[at], two[at], _AROUND * is_near))
        return 2 * math.log1p(left[0]), 2 * math.log1p(left[1])

    def unasked(self, figure: Figure) -> float:
        """How many words of its key or column nothing asks for, as "previous" in "latency, previous day"."""
        return min(len(figure.keys - self._asked), 3) if figure.is_field else 0

    @cached_property
    def _asked(self) -> frozenset[str]:
        return frozenset(self.stems)
