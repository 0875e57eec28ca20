"""Show an evaluation to a person."""

from collections.abc import Iterator
from typing import Any

from rich import box
from rich.table import Table
from rich.text import Text

from groundwire.formats.terminal import printable

_COLUMNS = {
    "accuracy": "acc.",
    "balanced_accuracy": "bal.",
    "precision": "prec.",
    "recall": "rec.",
    "f1": "F1",
    "auroc": "AUROC",
    "calibration_error": "ECE",
}
_TITLES = {"answer": "Answers", "sentence": "Sentences", "span": "Spans, by character"}


def evaluation_tables(result: dict[str, Any]) -> Iterator[Table]:
    for level, title in _TITLES.items():
        if not result[level]:
            continue
        columns = [name for name in _COLUMNS if name in result[level]]
        table = Table(title=f"{title}, in % [95% interval]", title_justify="left", box=box.SIMPLE_HEAD, padding=0)
        table.add_column(overflow="fold")
        for heading in ("n", *(_COLUMNS[name] for name in columns)):
            table.add_column(heading, justify="right", no_wrap=True)
        for name, levels in [("all", result), *result["slices"].items()]:
            if figures := levels[level]:
                table.add_row(
                    Text(printable(name)), f"{figures['n']:,}", *(_cell(figures, column) for column in columns)
                )
        for name, figures in result[level]["baselines"].items():
            table.add_row(name.replace("_", " "), "", *(_cell(figures, column) for column in columns), style="dim")
        yield table


def _cell(figures: dict[str, Any], name: str) -> Text:
    if figures.get(name) is None:
        return Text("-")
    cell = Text(f"{100 * figures[name]:.1f}")
    if name in ("f1", "auroc") and (interval := figures.get("intervals", {}).get(name)):
        cell.append(f" [{100 * interval[0]:.0f}-{100 * interval[1]:.0f}]", "dim")
    return cell
