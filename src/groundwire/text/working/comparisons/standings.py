"""Say beside each figure of the evidence where it stands: among its peers, or against a limit or the user's figure.

This takes no reading of whose figures the claim compares, and so holds where the other solvers misread it or give up.
"""

import re
from collections.abc import Sequence
from decimal import Decimal

from groundwire.text.claims.claim import Claim
from groundwire.text.languages.comparing import Assertion
from groundwire.text.working.comparisons.figures import Figure, likeness, unit_figures
from groundwire.text.working.comparisons.peers import peer_values
from groundwire.text.working.comparisons.scene import users_said
from groundwire.text.working.comparisons.stating import spelled
from groundwire.text.working.comparisons.table import Table, content_stems
from groundwire.text.working.comparisons.view import owners_for, tables_for

_REST_OF_WORD = re.compile(r"(?:[-:'’]?\w)*")
_MOST_HELD_AGAINST = 2
# How many times larger or smaller than a limit the user's figure may be, and a source's.
_USERS_REACH, _SOURCES_REACH = 15, 3


def with_standings(claim: Claim, evidence: Sequence[int]) -> dict[int, str]:
    """The wording of each unit that gains any: "Ardle asked $41,000 (highest)"."""
    context, language = claim.context, claim.language
    if claim.absent or any(one.notation for one in (language, *map(context.language_of, evidence))):
        return {}
    users = users_said(claim)
    # "Covers" and "allows" compare only where the user has given a figure.
    assertions = [one for one in language.comparisons.assertions(claim.text) if one.kind != "ruling"]
    assertions = [one for one in assertions if one.is_plain or one.kind != "fit" or users]
    if not (assertions or users):
        return {}
    if not (shown := [one for unit in evidence for one in unit_figures(context, unit) if not _opens_a_range(one)]):
        return {}
    standings, wordings = _Standings(claim, evidence, shown, users, assertions), dict[int, str]()
    for figure in sorted(shown, key=_end, reverse=True):
        if figure.unit is not None and (words := standings.of(figure)):
            text = wordings.get(figure.unit, context.units[figure.unit].wording)
            end = _end(figure) + len(_REST_OF_WORD.findall(text, _end(figure))[0])
            wordings[figure.unit] = f"{text[:end]} ({words}){text[end:]}"
    return wordings


def _as_compared(claim: Claim, tables: list[Table], assertions: list[Assertion]) -> list[Table]:
    """A table with periods for columns reads both ways, and the first way that it is given ranks its cells."""
    words = claim.language.comparisons
    if any(one.kind == "change" for one in assertions) or len(words.period.findall(claim.text)) > 1:
        return tables
    measures = frozenset().union(*(scale.names for scale in words.scales))

    def lists_owners(table: Table) -> bool:
        is_dated = not table.is_transposed and any(words.period.search(column.name) for column in table.columns)
        return is_dated and measures.isdisjoint(content_stems(" ".join(table.names), claim.language))

    return sorted(tables, key=lambda table: not lists_owners(table))


def _opens_a_range(figure: Figure) -> bool:
    return bool(figure.bound and figure.bound.is_range and figure.amount.place[1] < figure.bound.place[1])


def _end(figure: Figure) -> int:
    return max(figure.amount.place[1], figure.bound.place[1] if figure.bound else 0)


class _Standings:
    def __init__(
        self,
        claim: Claim,
        evidence: Sequence[int],
        shown: list[Figure],
        users: list[Figure],
        assertions: list[Assertion],
    ) -> None:
        self._owners = owners_for(claim, evidence, _as_compared(claim, tables_for(claim, evidence), assertions))
        self._is_whole = len(self._owners.units) == len(claim.context.units)
        self._shown, self._users, self._words = shown, users, claim.language.comparisons.standings
        self._kinds = {one.kind for one in assertions}
        self._has_a_standard = not self._kinds.isdisjoint({"side", "fit", "degree"})
        self._scales = [scale for one in assertions for scale, _ in one.senses]
        self._dates = [one for one in shown if one.moment in ("day", "date")]
        self._named = _named_fields(claim, shown, assertions)

    def of(self, figure: Figure) -> str:
        known = self._as_known(figure)
        is_limit = bool(figure.bound or known.bound)
        if is_limit or self._has_a_standard:
            users = [one for one in self._users if not (one.bound and is_limit)]
            if held := _nearest(known, users, _USERS_REACH):
                sides = ((spelled(one.amount), self._side(one, known)) for one in held)
                return ", ".join(self._words["side_of_user"].format(*side) for side in sides)
        if self._has_a_standard and not is_limit:
            limits = (one for one in self._shown if one.unit == figure.unit or not (one.is_field and figure.is_field))
            if held := _nearest(figure, [one for one in limits if one.bound], _SOURCES_REACH):
                named = (one.bound.text if one.bound and one.bound.is_range else one.amount.text for one in held)
                return ", ".join(f"{self._side(figure, one)} {name}" for one, name in zip(held, named, strict=True))
        if not self._is_ranked(figure) or (is_limit and self._kinds <= {"side", "fit"}):
            return ""
        # A part of the sources is never ranked as if it were the whole.
        peers = peer_values(known, self._owners) if known is not figure and (known.column or self._is_whole) else []
        return self._rank(known, peers) if peers else ""

    def _as_known(self, figure: Figure) -> Figure:
        """The same among the owners' figures, where a cell has its column."""
        same = [
            one for one in self._owners.figures if (one.unit, one.amount.value) == (figure.unit, figure.amount.value)
        ]
        return max(
            same, key=lambda one: (one.amount.place == figure.amount.place, likeness(one, figure)), default=figure
        )

    def _is_ranked(self, figure: Figure) -> bool:
        """Only "earlier" and its like rank dates, and "cheaper" ranks no weights. A named field spares the others."""
        measures = [scale.dimensions if scale else frozenset() for scale in self._scales]
        if figure.moment:
            is_on_a_day = figure.moment == "clock" and len({one.amount.value for one in self._dates}) > 1
            return not is_on_a_day and any("moment" in dimensions for dimensions in measures)
        if figure.is_field and self._named:
            return figure in self._named
        return any(not (dimensions and figure.dimension) or figure.dimension in dimensions for dimensions in measures)

    def _side(self, figure: Figure, limit: Figure) -> str:
        value, bound = figure.amount.value_as(limit.amount.unit), limit.bound
        low, high = (bound.low, bound.high) if bound and bound.low and bound.high else (limit.amount, limit.amount)
        if low.value <= value <= high.value:
            return self._words["level" if low is high else "inside"]
        return self._words[f"{'under' if value < low.value else 'over'}{'_in_time' * bool(limit.moment)}"]

    def _rank(self, figure: Figure, peers: list[Decimal]) -> str:
        own = figure.amount.value
        above, below = sum(value > own for value in peers), sum(value < own for value in peers)
        ahead = min(above, below)
        if above == below:
            return self._words["middle" if ahead else "all_level"]
        if f"after_{ahead}" not in self._words:
            return self._words["upper_half" if above < below else "lower_half"]
        end = f"{'top' if above < below else 'bottom'}{'_of_two' * (len(peers) == 1)}{'_in_time' * bool(figure.moment)}"
        return self._words["joint" if not ahead and own in peers else f"after_{ahead}"].format(self._words[end])


def _named_fields(claim: Claim, shown: list[Figure], assertions: list[Assertion]) -> list[Figure]:
    """None, unless there are as many kinds of them as the claim makes comparisons."""
    scales = (scale for one in assertions for scale, _ in one.senses if scale)
    words = content_stems(claim.text, claim.language).union(*(scale.names for scale in scales))
    fields = [one for one in shown if one.is_field]
    named = [one for one in fields if any(map(str.isalpha, one.keys & words))]
    # A row of periods or of products is named by its first cell, and not by its columns.
    is_in_columns = len({one.unit for one in named}) > 1
    return named if is_in_columns and len({one.keys for one in named}) >= len(assertions) else []


def _nearest(figure: Figure, others: Sequence[Figure], reach: int) -> list[Figure]:
    """Those of its kind and of about its size, unless they are too many to tell which belongs with it."""
    size = abs(figure.amount.value)
    values = {value: one for one in others if one.moment != "year" and (value := figure.value_of(one)) is not None}
    near = [one for value, one in values.items() if size <= reach * abs(value) and abs(value) <= reach * size]
    near = [one for one in near if one.amount.unit == figure.amount.unit] or near
    return near if len(near) <= _MOST_HELD_AGAINST else []
