"""Work out how far each row of a table moved between its last two periods, so that rows can be ranked by that."""

from dataclasses import replace
from decimal import Decimal

from groundwire.text.working.comparisons.table import Cell, Column, Table
from groundwire.text.working.measures import PERCENT


def changes(table: Table) -> list[Column]:
    """For each measure that has a column for each period: its growth in percent, and its plain change."""
    words, found = table.language.comparisons, []
    for measure, columns in table.periods.items():
        before, now = columns[-2:]
        if before.unit and now.unit and before.unit != now.unit:
            continue
        rows = [row for row in now.values if before.values.get(row, 0) > 0 and now.cells[row].amount]
        moves = {row: now.values[row] - before.values[row] for row in rows}
        shares = {row: round(100 * move / before.values[row], 1) for row, move in moves.items()}
        for name, values, unit in (("growth", shares, PERCENT), ("change", moves, "")):
            cells = {row: _cell(now.cells[row], value, unit) for row, value in values.items()}
            found.append(Column(words.statements[name].format(measure).strip(), cells, table.language, is_exact=False))
    return [column for column in found if len(column.cells) > 1]


def _cell(now: Cell, value: Decimal, unit: str) -> Cell:
    assert now.amount
    text = f"{value.normalize():+,f}{unit}"
    return Cell(text, now.unit, replace(now.amount, text=text, value=value, unit=unit, counted=(), is_year=False))
