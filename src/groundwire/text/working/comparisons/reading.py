"""Read one comparison in a claim against one table: whom it names, by which attribute, and what else it says."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from groundwire.text.claims.claim import Claim
from groundwire.text.claims.wording import ADDED
from groundwire.text.languages import Language
from groundwire.text.languages.comparing import Form, Scale
from groundwire.text.ranges import Range, overlaps
from groundwire.text.terms import WORD
from groundwire.text.working.amounts import Amount, amounts_in
from groundwire.text.working.comparisons.mentions import Mention, mentions_in
from groundwire.text.working.comparisons.stating import say
from groundwire.text.working.comparisons.table import Column, Table, content_stems
from groundwire.text.working.measures import CURRENCIES, dimension_of

_LONGEST_SETTING = 600
_NEAR_TIE = 0.35
_NAMES_LISTED = 5


@dataclass(frozen=True)
class Attribute:
    column: Column
    way: int
    """1 where the comparison is towards more, and -1 towards less."""
    fit: float


def clause_around(text: str, place: Range, language: Language) -> Range:
    breaks = [found.span() for found in language.comparisons.clause_break.finditer(text)]
    start = max((end for _, end in breaks if end <= place[0]), default=0)
    return start, min((start for start, _ in breaks if start >= place[1]), default=len(text))


def _has_value(column: Column, amount: Amount) -> bool:
    value = amount.value_in(column.unit) if amount.unit and column.unit else amount.value
    return value in column.values.values()


class Reading:
    def __init__(self, claim: Claim, table: Table, cue: Range) -> None:
        self.claim, self.table, self.cue = claim, table, cue
        self.text, self.language, self.words = claim.text, claim.language, claim.language.comparisons
        self.clause = clause_around(self.text, cue, self.language)
        discourse = claim.discourse
        around = (discourse.lead_in, *reversed(discourse.previous), discourse.heading, discourse.question)
        self.setting = [text[:_LONGEST_SETTING] for text in around if text]
        """What stands before the sentence, nearest first."""

    def is_own(self, place: Range) -> bool:
        return self.claim.wording.offsets[place[0]] != ADDED

    def in_clause(self, place: Range) -> bool:
        return self.clause[0] <= place[0] < self.clause[1]

    @cached_property
    def mentions(self) -> list[Mention]:
        return [found for found in mentions_in(self.text, self.table) if not overlaps(found.place, [self.cue])]

    @cached_property
    def owners(self) -> list[Mention]:
        """The mentions that pick out one row, or give a name that several have."""
        distinct = {one.column for one in self.mentions if one.column and one.column.is_distinct}
        return [one for one in self.mentions if one.column is None or one.column in distinct]

    def subject(self, end: int | None = None) -> tuple[Mention | None, bool]:
        """Who the comparison is said of, and whether that is certain. It is named before `end`."""
        owners = [one for one in self.owners if end is None or one.place[0] < end]
        owners = [one for one in owners if self.is_own(one.place) or self.is_own(self.cue)]
        before = [one for one in owners if one.place[0] < self.cue[0]]
        inside = [one for one in owners if self.in_clause(one.place)]
        if inside:
            nearest = before[-1] if before and before[-1] in inside else inside[0]
            return nearest, len({one.rows for one in inside}) == 1 and len(nearest.rows) == 1
        if before:
            return before[0], len({one.rows for one in before}) == 1 and self._refers_back
        discourse = self.claim.discourse
        if self.has_other_subject():
            return None, False
        for text in (*reversed(discourse.previous), discourse.lead_in, discourse.heading, discourse.question):
            if named := [one for one in mentions_in(text[:_LONGEST_SETTING], self.table) if one.column is None]:
                is_sole = len({one.rows for one in named}) == 1 and len(named[0].rows) == 1
                return (Mention((0, 0), named[0].rows, None), False) if is_sole else (None, False)
        return None, False

    def has_other_subject(self) -> bool:
        """The sentence opens with a noun of its own, so it is not about what went before."""
        opening = self.text[: self.cue[0]].rpartition(":")[2].rpartition("?")[2]
        return bool(content_stems(opening, self.language) - self.words.idle) and not self.words.pronoun.search(opening)

    @property
    def _refers_back(self) -> bool:
        return bool(self.words.same_subject.match(self.text, self.clause[0]))

    @cached_property
    def phrase(self) -> Range:
        """The words straight after the cue, which may name the attribute."""
        stop = self.words.phrase_break.search(self.text, self.cue[1], self.clause[1])
        words = list(WORD.finditer(self.text, self.cue[1], stop.start() if stop else self.clause[1]))[:4]
        return self.cue[1], words[-1].end() if words else self.cue[1]

    @cached_property
    def _weights(self) -> dict[str, float]:
        """Of each stem, by how near the cue it is."""
        parts = (self.text, self.text[slice(*self.clause)], self.text[slice(*self.phrase)])
        weighted = [*((text, 0.8) for text in self.setting), *zip(parts, (1.2, 2.0, 3.0), strict=True)]
        return {stem: weight for text, weight in weighted for stem in content_stems(text, self.language)}

    def naming(self, column: Column) -> float:
        """How plainly the claim names a column."""
        weights, total = self._weights, 0.0
        for key in column.keys:
            kin = (name for scale in column.scales if key in scale.names for name in scale.names)
            longer = (stem for stem in weights if len(key) > 2 and stem.startswith(key))
            loose = max((weights.get(stem, 0) for stem in (*kin, *longer)), default=0)
            total += max(weights.get(key, 0), 0.7 * loose) * (0.3 if key in self.words.idle else 1) or -0.1
        return max(total, 0.5 * max((weights.get(name, 0) for name in column.measures), default=0))

    def quotes(self, column: Column) -> bool:
        return any(not one.is_worded and _has_value(column, one) for one in self._amounts)

    def quoted_owner(self, column: Column) -> Mention | None:
        """The row whose value the clause gives: "$9 is the lowest price"."""
        wanted = {one.value_as(column.unit) for one in self._amounts if not one.is_worded}
        rows = frozenset(row for row, value in column.values.items() if value in wanted)
        return Mention((0, 0), rows, None) if len(rows) == 1 else None

    @cached_property
    def _amounts(self) -> list[Amount]:
        return [amount for amount in amounts_in(self.text, self.language) if self.in_clause(amount.place)]

    def attributes(self, senses: Sequence[tuple[Scale | None, int]], *, is_merit: bool = False) -> list[Attribute]:
        """The column that is meant; or several, where the words do not decide."""
        columns = [column for column in self.table.columns if len(column.values) > 1]
        is_vague, found = any(scale is None for scale, _ in senses), []
        for column in columns:
            if self._is_of_another(column):
                continue
            may_be_named = is_vague and self._may_be_named(column, is_sole=len(columns) == 1)
            dimension = "moment" if column.is_dated else dimension_of(column.unit)
            named = self.naming(column) + 1.5 * self.quotes(column)
            scales = column.scales
            if any("rank" in scale.dimensions for scale in scales):
                continue
            for order, (scale, way) in enumerate(senses):
                if scale is None:
                    # A figure beside "the shortest" does not make it a temperature.
                    is_general = is_merit or len(senses) == 1 or bool(self.nouns) or self.naming(column) > 1.3
                    fit = 0.5 * (may_be_named and is_general and not column.is_dated)
                    way *= next((one.better for one in scales if one.better), 0) if is_merit else 1
                elif column.is_dated != ("moment" in scale.dimensions):
                    continue
                else:
                    is_other = dimension and scale.dimensions and dimension not in scale.dimensions
                    fit = 2.5 * (scale in scales and not is_other) or 1.5 * (dimension in scale.dimensions)
                    # "The largest share" is not the largest price, and "the smallest package" need not be the cheapest.
                    is_by_unit = dimension == "money" and scale not in scales
                    fit *= not is_vague or may_be_named or not (self.nouns or is_by_unit)
                if fit and way:
                    found.append(Attribute(column, way, fit + named - 0.1 * order))
                    break
        found.sort(key=lambda attribute: -attribute.fit)
        return [attribute for attribute in found if attribute.fit > found[0].fit - _NEAR_TIE][:4]

    @cached_property
    def nouns(self) -> frozenset[str]:
        """Those after the cue that are no word for the rows."""
        return content_stems(self.text[slice(*self.phrase)], self.language) - self.table.keys - self.words.idle

    def _is_of_another(self, column: Column) -> bool:
        """The claim ranks by some rate or figure that this column does not hold."""
        rate = self.words.per.search(self.text, self.cue[1], self.phrase[1] + 4)
        if rate and not column.is_dated and not any(cell.amount and cell.amount.per for cell in column.cells.values()):
            return column.unit not in CURRENCIES or bool(self.nouns)
        given = [one for one in self._amounts if self.words.at_value.search(self.text, self.cue[1], one.place[0])]
        return bool(given) and not given[0].hedge and not any(_has_value(column, one) for one in self._amounts)

    def _may_be_named(self, column: Column, *, is_sole: bool) -> bool:
        """Where the degree names no scale. A noun after it has to be the attribute."""
        if self.quotes(column):
            return True
        if self.nouns:
            is_shortened = any(key[2:] and noun.startswith(key) for key in column.keys for noun in self.nouns)
            return is_shortened or not self.nouns.isdisjoint(column.kin)
        naming = self.naming(column)
        return naming > 1.3 or ((is_sole or naming > 0.5) and not self.unexplained([column]))

    def unexplained(self, columns: Iterable[Column], places: Iterable[Range] = ()) -> list[Range]:
        """The clause's words that the table does not account for. They may narrow the comparison."""
        columns = list(columns)
        known = self.table.keys.union(self.words.idle, *(column.kin for column in columns))
        amounts = [one.place for one in self._amounts if any(_has_value(column, one) for column in columns)]
        amounts += [one.place for one in self._amounts if one.is_worded and one.value == len(self.table.names)]
        taken = [self.cue, *places, *amounts, *(one.place for one in self.owners)]
        terms = [term for term in self.claim.own_terms if self.in_clause((term.start, term.end))]
        return [
            (one.start, one.end) for one in terms if not (one.found_in(known) or overlaps((one.start, one.end), taken))
        ]

    @cached_property
    def is_plain(self) -> bool:
        """The clause asserts its comparison outright, in the answer's own words."""
        start, end = self.clause
        parts = (self.text[start : self.cue[0]], self.text[self.cue[1] : end])
        is_qualified = any(self.words.hedge.search(part) or self.language.negation.search(part) for part in parts)
        return self.is_own(self.cue) and not is_qualified

    def names(self, rows: Iterable[int]) -> str:
        names = list(dict.fromkeys(self.table.names[row] for row in sorted(rows)))
        return self.words.listed(names if len(names) <= _NAMES_LISTED else [*names[:3], self.say("and_others")])

    def scope(self, rows: frozenset[int]) -> str:
        is_all = rows == self.table.rows and self.table.is_exact
        return self.say("all_of", count=len(rows)) if is_all or len(rows) > _NAMES_LISTED else self.names(rows)

    def described(self, matters: Iterable[tuple[str, bool]], form: Form) -> str:
        return self.words.listed([self.words.describe(matter, holds, form) for matter, holds in matters])

    def say(self, name: str, /, *values: object, **named: object) -> str:
        return say(self.language, name, *values, **named)
