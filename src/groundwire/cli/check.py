"""`groundwire check`."""

import json
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import StrEnum
from itertools import chain, repeat
from pathlib import Path
from typing import Annotated, TextIO

from rich.console import Console
from typer import Argument, Exit, Option

from groundwire.checker import Checker
from groundwire.choose import choose
from groundwire.cli import options
from groundwire.cli.console import messages, progress, tell
from groundwire.cli.output import destination, refuse_overwrite
from groundwire.errors import InputError
from groundwire.formats.cases import read_cases, usual_unit
from groundwire.formats.json_rows import at_least_one, count_rows
from groundwire.formats.shroom import submission_entry
from groundwire.formats.terminal import render, summary
from groundwire.models.endpoint import Endpoint
from groundwire.models.pool import Runtime
from groundwire.settings import Settings
from groundwire.types import Case, Report, RowError


class Format(StrEnum):
    table = "table"
    jsonl = "jsonl"
    shroom = "shroom"


def check(
    file: Annotated[Path | None, Argument(help="Cases in JSON Lines or JSON, or - for standard input.")] = None,
    answer: Annotated[str | None, Option(help="One answer to check, in place of a file.")] = None,
    context: Annotated[list[str] | None, Option(help="Its sources: one text or several.")] = None,
    question: Annotated[str | None, Option(help="The question that it answers.")] = None,
    layout: Annotated[Format | None, Option("--format", help="By default table on a terminal, and else jsonl.")] = None,
    output: Annotated[Path | None, Option("--output", "-o", help="Write the reports to this file.")] = None,
    checker: options.CheckerName = "default",
    detectors: options.Detectors = None,
    models: options.Models = None,
    threshold: options.Threshold = None,
    unit: options.JudgedUnit = None,
    device: options.Device = "cpu",
    endpoint: options.EndpointUrl = None,
    timeout: options.Timeout = Endpoint.timeout,
    retries: options.Retries = Endpoint.retries,
    concurrency: options.Concurrency = Endpoint.concurrency,
    fail_above: Annotated[
        float | None, Option(metavar="RATE", help="Exit with 1 above this share of hallucinated or incomplete rows.")
    ] = None,
) -> None:
    """Say which sentences of each answer its sources do not back."""
    if fail_above is not None and not 0 <= fail_above <= 1:
        raise InputError("bad_option", f"--fail-above is a share from 0 to 1, not {fail_above}.")
    output = None if str(output) == "-" else output
    runtime = Runtime(device, options.endpoint_of(endpoint, timeout, retries, concurrency))
    name, settings = choose(
        checker,
        detectors or (),
        models or (),
        threshold=threshold,
        unit=unit,
        usual_unit=lambda: usual_unit(file),
        has_endpoint=bool(endpoint),
    )
    cases = _cases(file, answer, context, question, settings)
    if file and output:
        refuse_overwrite(file, output)
    loaded = Checker(name, settings, runtime)
    outcomes: Counter[str] = Counter()
    with destination(output) as stream:
        layout = layout or (Format.table if stream.isatty() else Format.jsonl)
        # Reports on the terminal are their own progress, and a bar would be drawn over them.
        bar = progress("Checking", count_rows(file) if file else 1, shown=not stream.isatty())
        with _writer(stream, layout) as write, bar as advance:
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
    file: Path | None, answer: str | None, context: list[str] | None, question: str | None, settings: Settings
) -> Iterator[Case | RowError]:
    """Reads the first row at once, so that a wrong file is refused before the model loads."""
    if file is None:
        if answer is None or (not context and settings.needs_context(Case(answer))):
            raise InputError("bad_option", "Give a FILE, - for standard input, or both --answer and --context.")
        return iter([Case(answer, context or None, question)])
    if answer is not None or context or question is not None:
        raise InputError("bad_option", "Give either a FILE or --answer with --context, not both.")
    return at_least_one(read_cases(file, settings.needs_context), file)


@contextmanager
def _writer(stream: TextIO, layout: Format) -> Iterator[Callable[[Report | RowError], object]]:
    if layout is Format.table:
        console = Console(file=stream, highlight=False, width=None if stream.isatty() else 120)
        coloured = console.color_system is not None and not console.no_color
        yield lambda result: console.print(render(result, coloured=coloured))
    elif layout is Format.shroom:
        openings = chain(["["], repeat(","))
        yield lambda result: stream.write(f"{next(openings)}\n{json.dumps(submission_entry(result))}")
        stream.write("\n]\n")
    else:
        # Escaped, no text can act on a terminal or be refused by its encoding.
        escaped = stream.isatty() or stream.encoding.lower() != "utf-8"
        yield lambda result: print(result.model_dump_json(ensure_ascii=escaped), file=stream, flush=True)
