"""Read rows from JSON Lines or JSON. A broken line spoils only itself."""

import codecs
import io
import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import IO, Any, TypeVar

from groundwire.errors import InputError

Item = TypeVar("Item")
_BYTE_ORDER_MARKS = {codecs.BOM_UTF32_LE: "utf-32", codecs.BOM_UTF16_LE: "utf-16", codecs.BOM_UTF16_BE: "utf-16"}
_OTHER_FORMATS = {b"\x1f\x8b": "compressed with gzip", b"PK\x03\x04": "a zip or Excel file", b"PAR1": "a Parquet file"}


@dataclass(frozen=True)
class Row:
    number: int
    """From 1. Blank lines do not count."""
    place: str
    """Opens a message about the row."""
    value: Any = None
    error: InputError | None = None


def read_rows(path: Path) -> Iterator[Row]:
    """`-` is standard input. Lines are read as they are needed."""
    name = "standard input" if str(path) == "-" else str(path)
    with _opened(path, name) as file:
        lines = ((number, line) for number, line in enumerate(file, 1) if line.strip())
        if (first := next(lines, None)) is None:
            return
        opening = first[1].strip()
        row = _parsed(opening, 1, "")
        if isinstance(row.value, list) or (
            row.error and opening[0] in "[{" and (opening[0] == "[" or opening[-1] in "{[,")
        ):
            rest = list(lines)
            if (document := _document(name, [first, *rest])) is not None:
                yield from document
                return
            lines = (line for line in rest)
        for count, (number, line) in enumerate(chain([first], lines), 1):
            place = f"{name}, row {count}: " if count == number else f"{name}, row {count} (line {number}): "
            yield _parsed(line, count, place)


def at_least_one(rows: Iterator[Item], path: Path) -> Iterator[Item]:
    """Reads the first row at once, and refuses a file with none."""
    if (first := next(rows, None)) is None:
        raise InputError("no_rows", f"{'Standard input' if str(path) == '-' else path} has no rows.")
    return chain([first], rows)


def count_rows(path: Path) -> int | None:
    """For a progress bar: the rows of a JSON Lines file, and None for a stream or a JSON document."""
    if not path.is_file():
        return None
    with path.open("rb") as file:
        lines = filter(None, (line.removeprefix(codecs.BOM_UTF8).strip() for line in file))
        first = next(lines, b"")
        return 1 + sum(1 for _ in lines) if first.startswith(b"{") and first.endswith(b"}") else None


def strict_rows(path: Path) -> Iterator[Row]:
    for row in read_rows(path):
        if row.error:
            raise InputError(row.error.code, row.place + row.error.message)
        yield row


def _document(name: str, lines: list[tuple[int, str]]) -> list[Row] | None:
    """The rows of one JSON document; or None if it is JSON Lines after all, with a bad first line."""
    text = "".join(
        "\n" * (number - before - 1) + line
        for (before, _), (number, line) in zip([(0, ""), *lines], lines, strict=False)
    )
    whole = _parsed(text, 1, "", show_line=True)
    if whole.error is None:
        values = whole.value if isinstance(whole.value, list) else [whole.value]
        return [Row(number, f"{name}, row {number}: ", value) for number, value in enumerate(values, 1)]
    if lines[0][1].strip() not in ("[", "{") and any(
        isinstance(_parsed(line, 1, "").value, dict) for _, line in lines[1:2]
    ):
        return None
    raise InputError(whole.error.code, f"{name}: {whole.error.message}")


def _parsed(text: str, number: int, place: str, *, show_line: bool = False) -> Row:
    try:
        text.encode()
        return Row(number, place, json.loads(text, parse_constant=lambda _: None))
    except UnicodeEncodeError:
        error = InputError("bad_encoding", "the text is not UTF-8. Save the file as UTF-8.")
    except json.JSONDecodeError as broken:
        where = f"line {broken.lineno}, column {broken.colno}" if show_line else f"column {broken.pos + 1}"
        error = InputError("bad_json", f"not valid JSON ({broken.msg.removesuffix(' at')} at {where}).")
    except (RecursionError, ValueError):
        error = InputError("too_large", "the JSON is nested too deeply, or holds too long a number.")
    return Row(number, place, error=error)


@contextmanager
def _opened(path: Path, name: str) -> Iterator[IO[str]]:
    try:
        raw = open(sys.stdin.fileno() if str(path) == "-" else path, "rb", closefd=str(path) != "-")  # noqa: SIM115
        head = raw.peek(4)
    except OSError as error:
        raise InputError("bad_file", f"Cannot read {name}: {error.strerror}.") from None
    with raw:
        if kind := next((kind for magic, kind in _OTHER_FORMATS.items() if head.startswith(magic)), None):
            raise InputError("bad_file", f"{name} is {kind}. Give JSON Lines or JSON.")
        encoding = next((known for mark, known in _BYTE_ORDER_MARKS.items() if head.startswith(mark)), "utf-8-sig")
        try:
            yield io.TextIOWrapper(raw, encoding, errors="surrogateescape")
        except UnicodeError:
            raise InputError("bad_encoding", f"{name} is not valid {encoding}. Save it as UTF-8.") from None
