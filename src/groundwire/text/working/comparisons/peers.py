"""Find the figures that a figure is ranked among."""

from collections import defaultdict
from decimal import Decimal

from groundwire.text.working.comparisons.figures import Figure
from groundwire.text.working.comparisons.owners import Owners

_MOST_IN_PROSE = 9
_ALIKE_IN_SIZE = 10


def peer_values(figure: Figure, owners: Owners) -> list[Decimal]:
    """In its own unit. None at all, if one of them cannot be put so."""
    values = [_value(figure, one) for one in (owners.peers(figure) if figure.is_field else _in_prose(figure, owners))]
    return [] if None in values else [value for value in values if value is not None]


def _in_prose(figure: Figure, owners: Owners) -> list[Figure]:
    """A peer's peers are its own too, or two ranks could not be held against each other."""
    if _is_a_total(figure):
        return []
    found = [figure]
    for member in found:
        found += [one for one in _nearest_peers(member, owners) if one not in found]
        if len(found) > _MOST_IN_PROSE:
            return []
    return found[1:]


def _nearest_peers(figure: Figure, owners: Owners) -> list[Figure]:
    """The most numerous: the other owners', those in the same place of like sentences, or the rest of its list."""
    by_sentence = defaultdict[int | None, list[Figure]](list)
    for one in owners.in_paragraph_of(figure):
        if one is figure or (_value(figure, one) is not None and not _is_a_total(one)):
            by_sentence[one.unit].append(one)
    own = by_sentence.pop(figure.unit)
    parallel = [others[own.index(figure)] for others in by_sentence.values() if len(others) == len(own)]
    owned = [one for one in owners.peers(figure) if not (one.is_field or _is_a_total(one))]
    return max(owned, [one for one in own if one is not figure], parallel, key=len)


def _is_a_total(figure: Figure) -> bool:
    return bool(figure.language.arithmetic.total_label.search(figure.amount.label))


def _value(figure: Figure, other: Figure) -> Decimal | None:
    """The other's, if the two compare. A list gives its unit only once: "41 days in York, 28 in Hull"."""
    if (value := figure.value_of(other)) is not None or figure.unit != other.unit or figure.moment or other.moment:
        return value
    first, second = sorted((figure.amount, other.amount), key=lambda one: one.place)
    small, large = sorted((abs(first.value), abs(second.value)))
    is_bare = not (second.unit or second.counted or second.is_worded) and first.dimension not in ("money", "percent")
    return other.amount.value if is_bare and large <= _ALIKE_IN_SIZE * small else None
