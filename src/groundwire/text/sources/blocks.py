"""A block is a run of units about one thing: a record, a table's row, a section, a speaker's turn or a paragraph."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import lru_cache

from groundwire.text.sources.outline import as_owner
from groundwire.text.sources.units import Unit

_MOST_KEPT, _MOST_BLOCKS_KEPT = 20_000, 1_000


class Blocks:
    """Each goes by the place of its first unit."""

    def __init__(self, units: Sequence[Unit], keys_in: Callable[[str], frozenset[str]]) -> None:
        self._units = units
        self._starts = [index for index, unit in enumerate(units) if not index or _parts(units[index - 1], unit)]
        self.keys_of_name = of_name = lru_cache(_MOST_KEPT)(keys_in)
        self.keys_of_names = lru_cache(_MOST_BLOCKS_KEPT)(lambda names: frozenset[str]().union(*map(of_name, names)))
        self.named_by: dict[str, list[int]] = defaultdict(list)
        for block in self._starts:
            for key in self.keys(block):
                self.named_by[key].append(block)

    def of(self, unit: int) -> int:
        return self._starts[bisect_right(self._starts, unit) - 1]

    def units(self, block: int) -> range:
        following = bisect_right(self._starts, block)
        return range(block, self._starts[following] if following < len(self._starts) else len(self._units))

    def names(self, block: int) -> tuple[str, ...]:
        """Its owners. Prose that has none is known by its opening words."""
        first = self._units[block]
        return first.owners or ((as_owner(first.wording),) if first.excerpt.path is None else ())

    def keys(self, block: int) -> frozenset[str]:
        return self.keys_of_names(self.names(block))


def _parts(before: Unit, unit: Unit) -> bool:
    is_new_paragraph = not unit.owners and before.paragraph != unit.paragraph
    return is_new_paragraph or before.owners != unit.owners or before.excerpt.source != unit.excerpt.source
