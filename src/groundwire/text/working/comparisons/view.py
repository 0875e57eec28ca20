"""Find the tables that bear on a claim. Each source is read once, when a claim first needs it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

from groundwire.text.claims.claim import Claim
from groundwire.text.sources.context import Context
from groundwire.text.working.comparisons import grids, layouts, passages
from groundwire.text.working.comparisons.figures import Figure, table_figures, unit_figures
from groundwire.text.working.comparisons.owners import Owners
from groundwire.text.working.comparisons.table import Cell, Table

_LARGEST_SOURCE = 3000
_LARGEST_TEXT = 400
_SOURCES_READ = 4
_TABLES_READ = 12
_UNITS_READ = 120
_MOST_CELLS = 600


@dataclass
class _View:
    within: dict[int, list[Table]] = field(default_factory=dict)
    across: list[Table] | None = None
    figures: dict[Table | int, list[Figure]] = field(default_factory=dict)
    """Of each table, and of each unit outside the tables."""
    last: tuple[tuple[Table | int, ...], Owners] | None = None
    """The next claim most often reads the same units and tables."""


_VIEWS: WeakKeyDictionary[Context, _View] = WeakKeyDictionary()


def tables_for(claim: Claim, evidence: Sequence[int]) -> list[Table]:
    """Those that hold the evidence come first."""
    context = claim.context
    view = _VIEWS.setdefault(context, _View())
    is_small = len(context.sources) <= _SOURCES_READ
    sources = dict.fromkeys([*map(context.source_of, evidence), *(context.units_of if is_small else ())])
    tables: list[Table] = []
    for source in [source for source in sources if claim.may_use(source)][:_SOURCES_READ]:
        if source not in view.within:
            view.within[source] = list(_within(context, source))
        tables += view.within[source]
    if view.across is None:
        view.across = list(_across(context))
    tables += view.across if claim.cited is None else []
    chosen = set(evidence)
    tables.sort(key=lambda table: all(chosen.isdisjoint(units) for units in table.units))
    return tables[:_TABLES_READ]


def owners_for(claim: Claim, evidence: Sequence[int], tables: Sequence[Table]) -> Owners:
    """Of long sources, only the tables and the evidence are read."""
    context = claim.context
    view = _VIEWS.setdefault(context, _View())
    units: Sequence[int] = evidence
    if len(context.units) <= _UNITS_READ:
        units = [unit for unit in range(len(context.units)) if claim.may_use(context.source_of(unit))]
    key: tuple[Table | int, ...] = (*units, *(table for table in tables if table.is_exact))
    if view.last is None or view.last[0] != key:
        figures = _figures(context, view, units, tables)
        view.last = key, Owners(figures, {unit: context.units[unit] for unit in units}, context.language)
    return view.last[1]


def _figures(context: Context, view: _View, units: Sequence[int], tables: Sequence[Table]) -> list[Figure]:
    found: list[Figure] = []
    for table in tables:
        if table.is_exact and len(found) + len(table.names) * len(table.columns) <= _MOST_CELLS:
            if table not in view.figures:
                view.figures[table] = list(table_figures(table))
            # A table that reads both ways is read in the first.
            taken = {(one.unit, one.amount.value) for one in found}
            found += [one for one in view.figures[table] if (one.unit, one.amount.value) not in taken]
    tabled = {(one.unit, one.amount.value) for one in found}
    for unit in units:
        if unit not in view.figures:
            view.figures[unit] = list(unit_figures(context, unit))
        found += [one for one in view.figures[unit] if (unit, one.amount.value) not in tabled]
    return found


def _values(context: Context, source: int) -> list[int]:
    """The units that are JSON's. Those may stand among text, as a tool's result does after its lead-in."""
    return [unit for unit in context.units_of[source] if context.units[unit].excerpt.path is not None]


def _within(context: Context, source: int) -> Iterator[Table]:
    units = context.units_of[source]
    if len(units) > _LARGEST_SOURCE:
        return
    if values := _values(context, source):
        yield from grids.record_tables(list(grids.leaves(context, values)), context.language)
    if not (units := sorted({*units} - {*values})):
        return
    yield from grids.row_tables(context, units)
    if len(units) <= _LARGEST_TEXT:
        laid_out = list(layouts.laid_out_tables(context, units))
        taken = {unit for table in laid_out for row in table.units for unit in row}
        yield from laid_out
        yield from passages.text_tables(context, [unit for unit in units if unit not in taken] or units[:1])


def _across(context: Context) -> Iterator[Table]:
    """Where each source describes one thing."""
    if not 1 < len(context.units_of) <= passages.MOST_PASSAGES or len(context.units) > _LARGEST_SOURCE:
        return
    records, texts = {}, []
    for source, units in context.units_of.items():
        title = context.sources[source].title
        if not (values := _values(context, source)):
            opening = context.units[units[0]].wording
            short = opening.rstrip(".:") if len(opening.split()) <= 6 and ": " not in opening else ""
            if name := title or short or passages.opening_name(opening, context.language):
                texts.append(passages.whole(context, name, units))
        elif record := grids.record_of(grids.leaves(context, values)):
            records[str(source)] = ({"": Cell(title, units[0])} if title else {}) | record
    if alike := grids.of_one_shape(records):
        yield from grids.both_ways(list(alike.values()), "", context.language)
    yield from passages.passage_table(context, texts, "")
