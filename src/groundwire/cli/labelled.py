"""Read labelled rows for a command, telling the user of each bad one."""

from pathlib import Path

from groundwire.cli.console import tell
from groundwire.errors import InputError
from groundwire.formats.cases import read_examples
from groundwire.types import Example, RowError


def good_examples(path: Path) -> tuple[list[Example], int]:
    """The rows that can be used, and how many cannot."""
    examples, bad = [], 0
    for row in read_examples(path):
        if isinstance(row, RowError):
            tell(f"error: {row.error.message}", "red")
            bad += 1
        else:
            examples.append(row)
    if not examples:
        raise InputError("no_rows", f"{path} has no labelled rows.")
    return examples, bad
