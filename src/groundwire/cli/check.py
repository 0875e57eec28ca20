"""`groundwire check`."""

import os
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import StrEnum
from itertools import chain
from pathlib import Path
from typing import Annotated, TextIO

from rich.console import Console
from typer import Argument, Exit, Option

from groundwire.checker import Checker
from groundwire.cli import options
from groundwire.cli.console import messages, progress, tell
from groundwire.errors import InputError
from groundwire.formats.cases import read_cases
from groundwire.formats.json_rows import count_rows
from groundwire.formats.terminal import render, summary
from groundwire.types import Case, Report, RowError


class Format(StrEnum):
    table = "table"
    jsonl = "jsonl"


def check(
    file: Annotated[Path | None, Argument(help="Cases in JSON Lines or JSON, or - for standard input.")] = None,
    answer: Annotated[str | None, Option(help="One answer to check, in place of a file.")] = None,
    context: Annotated[list[str] | None, Option(help="Its sources: one text or several.")] = None,
    question: Annotated[str | None, Option(help="The question that it answers.")] = None,
    layout: Annotated[Format | None, Option("--format", help="By default table on a terminal, and else jsonl.")] = None,
    output: Annotated[Path | None, Option("--output", "-o", help="Write the reports to this file.")] = None,
    checker: options.CheckerName = "default",
    detector: options.DetectorName = None,
    model: options.ModelName = None,
    threshold: options.Threshold = None,
    device: options.Device = "cpu",
    fail_above: Annotated[
        float | None, Option(metavar="RATE", help="Exit with 1 above this share of hallucinated or incomplete rows.")
    ] = None,
) -> None:
    """Say which sentences of each answer its sources do not back."""
    if fail_above is not None and not 0 <= fail_above <= 1:
        raise InputError("bad_option", f"--fail-above is a share from 0 to 1, not {fail_above}.")
    output = None if str(output) == "-" else output
    cases = _cases(file, answer, context, question)
    if file and output:
        _refuse_overwrite(file, output)
    loaded = Checker.load(checker, detector=detector, model=model, threshold=threshold, device=device)
    outcomes: Counter[str] = Counter()
    with _destination(output) as stream:
        layout = layout or (Format.table if stream.isatty() else Format.jsonl)
        write = _writer(stream, layout)
        # Reports on the terminal are their own progress, and a bar would be drawn over them.
        with progress("Checking", count_rows(file) if file else 1, shown=not stream.isatty()) as advance:
            for result in loaded.check_many(cases, errors="report"):
                write(result)
                outcomes["error" if isinstance(result, RowError) else result.verdict] += 1
                if isinstance(result, RowError) and not (stream.isatty() and layout is Format.table):
                    tell(f"error: {result.error.message}", "red")
                advance(1)
    messages.print(summary(outcomes), soft_wrap=True)
    if outcomes["error"]:
        raise Exit(2)
    if fail_above is not None and (outcomes["hallucinated"] + outcomes["incomplete"]) / outcomes.total() > fail_above:
        raise Exit(1)


def _cases(
    file: Path | None, answer: str | None, context: list[str] | None, question: str | None
) -> Iterator[Case | RowError]:
    """Reads the first row at once, so that a wrong file is refused before the model loads."""
    if file is None:
        if answer is None or not context:
            raise InputError("bad_option", "Give a FILE, - for standard input, or both --answer and --context.")
        return iter([Case(answer, context, question)])
    if answer is not None or context or question is not None:
        raise InputError("bad_option", "Give either a FILE or --answer with --context, not both.")
    cases = read_cases(file)
    if (first := next(cases, None)) is None:
        raise InputError("no_rows", f"{'Standard input' if str(file) == '-' else file} has no rows.")
    return chain([first], cases)


def _refuse_overwrite(file: Path, output: Path) -> None:
    source = os.fstat(sys.stdin.fileno()) if str(file) == "-" else file.stat()
    if output.is_file() and os.path.samestat(source, output.stat()):
        raise InputError("bad_output", f"{output} is the input. Name another file for the reports.")


@contextmanager
def _destination(output: Path | None) -> Iterator[TextIO]:
    if output is None:
        yield sys.stdout
        return
    try:
        stream = output.open("w", encoding="utf-8")
    except OSError as error:
        raise InputError("bad_output", f"Cannot write to {output}: {error.strerror}.") from None
    with stream:
        yield stream


def _writer(stream: TextIO, layout: Format) -> Callable[[Report | RowError], None]:
    if layout is Format.table:
        console = Console(file=stream, highlight=False, width=None if stream.isatty() else 120)
        coloured = console.color_system is not None and not console.no_color
        return lambda result: console.print(render(result, coloured=coloured))
    # Escaped, no text can act on a terminal or be refused by its encoding.
    escaped = stream.isatty() or stream.encoding.lower() != "utf-8"

    def write(result: Report | RowError) -> None:
        stream.write(f"{result.model_dump_json(ensure_ascii=escaped)}\n")
        stream.flush()

    return write
