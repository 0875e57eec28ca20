"""The one form in which comparisons see a context: owners in rows, and their attributes in columns."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property, lru_cache
from itertools import pairwise

from groundwire.text.languages import Language
from groundwire.text.languages.comparing import Moment, Scale
from groundwire.text.terms import WORD
from groundwire.text.working.amounts import Amount
from groundwire.text.working.measures import dimension_of

MOST_ROWS = 500
MOST_COLUMNS = 60
NAME_WORDS = 8
_FIGURE = re.compile(r"\W{0,2}\w{0,3} ?\W?\d")


def stems_in(text: str, language: Language) -> tuple[str, ...]:
    """Of every word, since the "A" of "Plan A" tells it from the others."""
    return tuple(map(language.analyzer.stem, WORD.findall(text)))


@lru_cache(maxsize=1024)
def content_stems(text: str, language: Language) -> frozenset[str]:
    analyzer = language.analyzer
    return frozenset(analyzer.stem(word) for word in WORD.findall(text) if not analyzer.is_function_word(word))


def moment_value(when: Moment) -> Decimal:
    year, month, day, minute = when
    return Decimal(((year * 13 + month) * 100 + day) * 1500 + minute)


@dataclass(frozen=True, slots=True)
class Cell:
    text: str
    unit: int
    """Of the context."""
    amount: Amount | None = None


@dataclass(eq=False)
class Column:
    name: str
    cells: dict[int, Cell]
    """By row."""
    language: Language
    is_exact: bool = True
    """The source itself lines these cells up. In prose, we do."""

    @cached_property
    def keys(self) -> frozenset[str]:
        counted = Counter(stem for amount in self._amounts.values() for stem in amount.counted[:2])
        return content_stems(self.name, self.language) | {
            stem for stem, n in counted.items() if n > len(self.cells) / 2
        }

    @cached_property
    def scales(self) -> list[Scale]:
        return [scale for scale in self.language.comparisons.scales if scale.names & self.keys]

    @cached_property
    def measures(self) -> frozenset[str]:
        """The names of what its unit measures."""
        scales, dimension = self.language.comparisons.scales, dimension_of(self.unit)
        return frozenset(name for scale in scales if dimension in scale.dimensions for name in scale.names)

    @cached_property
    def kin(self) -> frozenset[str]:
        """The stems that may name it."""
        return self.keys.union(self.measures, *(scale.names for scale in self.scales))

    @cached_property
    def is_distinct(self) -> bool:
        return len({cell.text for cell in self.cells.values()}) == len(self.cells)

    @cached_property
    def _amounts(self) -> dict[int, Amount]:
        return {row: cell.amount for row, cell in self.cells.items() if cell.amount}

    @cached_property
    def unit(self) -> str:
        units = Counter(amount.unit for amount in self._amounts.values() if amount.unit)
        return units.most_common(1)[0][0] if units else ""

    @cached_property
    def values(self) -> dict[int, Decimal]:
        """Of the cells that can be put in order: amounts in `unit`, or else dates and times."""
        if self.is_dated:
            return self._moments
        rates = {(amount.per, amount.per_many) for amount in self._amounts.values() if amount.per}
        found = {row: one.value_in(self.unit) if one.unit else one.value for row, one in self._amounts.items()}
        is_mixed = len(rates) > 1 or None in found.values() or 2 * len(found) <= len(self.cells)
        return {} if is_mixed else {row: value for row, value in found.items() if value is not None}

    @cached_property
    def _moments(self) -> dict[int, Decimal]:
        read = self.language.comparisons.moment
        found = {row: when for row, cell in self.cells.items() if len(cell.text) < 40 and (when := read(cell.text))}
        # A date with no year cannot be ranked against one that has.
        if len({(bool(year), bool(year or month or day)) for year, month, day, _ in found.values()}) > 1:
            return {}
        return {row: moment_value(when) for row, when in found.items()}

    @cached_property
    def is_dated(self) -> bool:
        amounts = sum(not amount.is_year for amount in self._amounts.values())
        return 2 * amounts < len(self.cells) < 2 * len(self._moments)

    @cached_property
    def truths(self) -> dict[int, bool]:
        """Of a column that says yes or no. Beside a "no", any other cell says yes."""
        known = self.language.comparisons.truths
        said = {
            row: known.get(cell.text.lower().partition(",")[0].partition(" (")[0]) for row, cell in self.cells.items()
        }
        is_plain = False in said.values() or None not in said.values()
        return {row: truth is not False for row, truth in said.items()} if is_plain else {}

    def shown(self, row: int) -> str:
        """The cell, with the unit that only its column's name has."""
        cell = self.cells[row]
        if not cell.amount:
            return cell.text
        unit, text = cell.amount.unit, cell.amount.text
        if not re.fullmatch(r"[\d.,-]+", text) or unit in ("", "¤") or cell.amount.step > 1:
            return text
        return (
            f"{unit}{text}"
            if unit in "$€£¥₹"
            else f"{text}{unit}"
            if unit == "%"
            else f"{text} {unit}"
            if len(unit) < 4 and unit != "day"
            else text
        )


@dataclass(eq=False)
class Table:
    names: list[str]
    columns: list[Column]
    language: Language
    title: str = ""
    """What the rows are: a key, a heading or a caption."""
    units: Sequence[Sequence[int]] = ()
    """Of each row."""
    is_exact: bool = True
    """The source itself says what the rows are."""
    is_transposed: bool = False
    is_list: bool = False
    """The rows are the items under a lead-in, which is the title."""
    texts: Sequence[str] = field(default_factory=tuple)
    """Of each row, where the rows are passages."""

    @property
    def rows(self) -> frozenset[int]:
        return frozenset(range(len(self.names)))

    @cached_property
    def keys(self) -> frozenset[str]:
        """The words for all of its rows at once."""
        shared = frozenset.intersection(*(content_stems(name, self.language) for name in self.names))
        return content_stems(self.title, self.language) | shared

    @cached_property
    def column_keys(self) -> frozenset[str]:
        return frozenset().union(*(column.keys for column in self.columns))

    @cached_property
    def text_keys(self) -> list[frozenset[str]]:
        return [content_stems(text, self.language) for text in self.texts]

    @cached_property
    def timeline(self) -> list[int]:
        """The rows from first to last, if they are periods."""
        return _in_order(self.names, self.language)

    @cached_property
    def periods(self) -> dict[str, list[Column]]:
        """The columns that give one measure for several periods, from first to last."""
        groups: dict[str, list[Column]] = defaultdict(list)
        for column in self.columns:
            if self.language.comparisons.period.search(column.name):
                groups[measure_in(column.name, self.language)].append(column)
        orders = {measure: _in_order([one.name for one in found], self.language) for measure, found in groups.items()}
        return {measure: [groups[measure][at] for at in order] for measure, order in orders.items() if len(order) > 1}

    @cached_property
    def spellings(self) -> dict[tuple[str, ...], tuple[frozenset[int], Column | None, bool]]:
        """For each run of stems: the rows that it picks, the column that holds it, and whether it is a whole cell."""
        found: dict[tuple[str, ...], tuple[frozenset[int], Column | None, bool]] = {}
        worded = [column for column in self.columns if self.is_exact and not column.truths]
        lists = [(None, dict(enumerate(self.names))), *((column, _worded_cells(column)) for column in worded)]
        for is_whole in (True, False):
            for column, texts in lists:
                for stems, rows in self._runs(texts, is_whole=is_whole).items():
                    if column or is_whole or len(rows) < len(self.names):
                        found.setdefault(stems, (frozenset(rows), column, is_whole))
        return found

    def _runs(self, texts: dict[int, str], *, is_whole: bool) -> dict[tuple[str, ...], set[int]]:
        runs: dict[tuple[str, ...], set[int]] = defaultdict(set)
        for row, text in texts.items():
            stems = stems_in(text, self.language)
            if not 0 < len(stems) <= NAME_WORDS:
                continue
            if is_whole:
                others = self.language.comparisons.other_names(text)
                found: Iterable[tuple[str, ...]] = [stems, *(stems_in(name, self.language) for name in others)]
            else:
                found = (stems[start : start + size] for size in (1, 2, 3) for start in range(len(stems) - size + 1))
            for run in found:
                runs[run].add(row)
        return runs


def measure_in(header: str, language: Language) -> str:
    """A column's name without its period."""
    return " ".join(re.findall(r"[^\W\d]+", language.comparisons.period.sub("", header)))


def _in_order(names: list[str], language: Language) -> list[int]:
    moments = {when: at for at, name in enumerate(names) if (when := language.comparisons.moment(name))}
    if len(moments) < len(names):
        return []
    # With no year, December may come before January. But a statement puts the latest period first.
    is_backwards = all(later < when and when[1] - later[1] <= 6 for when, later in pairwise(moments))
    return [
        moments[when] for when in (sorted(moments) if all(when[0] for when in moments) or is_backwards else moments)
    ]


def _worded_cells(column: Column) -> dict[int, str]:
    return {
        row: cell.text
        for row, cell in column.cells.items()
        if column.is_dated or not (cell.amount and _FIGURE.match(cell.text))
    }
