"""Find the figures that a figure is ranked among."""

from collections import defaultdict
from decimal import Decimal

from groundwire.text.working.comparisons.figures import Figure
from groundwire.text.working.comparisons.owners import Owners

_MOST_IN_PROSE = 9
_ALIKE_IN_SIZE = 10


def peer_values(figure: Figure, owners: Owners, *, is_in_time: bool) -> list[Decimal]:
    """In its own unit. With `is_in_time`, a cell's peers are its other periods."""
    peers = _of_cell(figure, owners, is_in_time=is_in_time) if figure.is_field else _in_prose(figure, owners)
    return [_value(figure, one) or one.amount.value for one in peers]


def _of_cell(cell: Figure, owners: Owners, *, is_in_time: bool) -> list[Figure]:
    if is_in_time and (column := cell.column) and column.has_period:
        row = (one for one in owners.figures if one is not cell and one.names == cell.names)
        if periods := [one for one in row if one.column and one.column.measure == column.measure]:
            return periods
    return owners.peers(cell)


def _in_prose(figure: Figure, owners: Owners) -> list[Figure]:
    """A peer's peers are its own too, or two ranks could not be held against each other."""
    found = [figure]
    for member in found:
        found += [one for one in _nearest_peers(member, owners) if one not in found]
        if len(found) > _MOST_IN_PROSE:
            return []
    return found[1:]


def _nearest_peers(figure: Figure, owners: Owners) -> list[Figure]:
    """The most numerous: the other owners', those in the same place of like sentences, or the rest of its list."""
    assert figure.unit is not None
    paragraph, by_sentence = owners.units[figure.unit].paragraph, defaultdict[int | None, list[Figure]](list)
    for one in owners.figures:
        is_near = one.unit in owners.units and owners.units[one.unit].paragraph == paragraph and not one.is_field
        if is_near and (one is figure or _value(figure, one) is not None):
            by_sentence[one.unit].append(one)
    own = by_sentence.pop(figure.unit)
    parallel = [others[own.index(figure)] for others in by_sentence.values() if len(others) == len(own)]
    owned = [one for one in owners.peers(figure) if not one.is_field]
    return max(owned, [one for one in own if one is not figure], parallel, key=len)


def _value(figure: Figure, other: Figure) -> Decimal | None:
    """The other's, if the two compare. A list gives its unit only once: "41 days in York, 28 in Hull"."""
    if (value := figure.value_of(other)) is not None or figure.unit != other.unit or figure.moment or other.moment:
        return value
    first, second = sorted((figure.amount, other.amount), key=lambda one: one.place)
    small, large = sorted((abs(first.value), abs(second.value)))
    is_bare = not (second.unit or second.counted or second.is_worded) and first.dimension not in ("money", "percent")
    return other.amount.value if is_bare and large <= _ALIKE_IN_SIZE * small else None
