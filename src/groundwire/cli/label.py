"""`groundwire label`."""

import json
from collections import Counter
from collections.abc import Iterator
from enum import StrEnum
from itertools import islice
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from groundwire import disk
from groundwire.choose import choose
from groundwire.cli import options
from groundwire.cli.console import tell, tracked
from groundwire.cli.output import destination, refuse_overwrite
from groundwire.detectors.judge import REPLY_TOKENS, JudgeSettings
from groundwire.errors import InputError, SetupError
from groundwire.formats.cases import LABELLING
from groundwire.formats.json_rows import Row, at_least_one, count_rows, read_rows
from groundwire.models.endpoint import Endpoint
from groundwire.models.pool import Runtime
from groundwire.training.label import FORMAT_VERSION, Labeller, Output, PassedOn


class Prompt(StrEnum):
    by_task = "by_task"
    general = "general"
    definition = "definition"
    translation = "translation"
    paraphrase = "paraphrase"


def label(
    file: Annotated[Path, Argument(help="Cases in JSON Lines or JSON, a SHROOM file, or - for standard input.")],
    output: Annotated[Path, Option("--output", "-o", metavar="FILE", help="The JSON Lines file to write.")],
    model: Annotated[str | None, Option(metavar="NAME|DIR", help="The judge: local, or at the endpoint.")] = None,
    checker: Annotated[str, Option(metavar="DIR", help="Or a judge from `train llm`.", show_default=False)] = "default",
    votes: Annotated[int, Option(help="How many replies to sample for each row.")] = 5,
    prompt: Annotated[Prompt, Option(help="by_task goes by each row's task.")] = Prompt.by_task,
    reply_tokens: Annotated[int, Option(help="The longest reply. Raise it for a model that reasons.")] = REPLY_TOKENS,
    relabel: Annotated[bool, Option("--relabel", help="Also judge the rows that have a label.")] = False,
    resume: Annotated[bool, Option("--resume", help="Keep the rows that the output has, and do the rest.")] = False,
    device: options.Device = "cpu",
    endpoint: options.EndpointUrl = None,
    timeout: options.Timeout = Endpoint.timeout,
    retries: options.Retries = Endpoint.retries,
    concurrency: options.Concurrency = Endpoint.concurrency,
) -> None:
    """Have a judge model label rows, for training."""
    runtime = Runtime(device, options.endpoint_of(endpoint, timeout, retries, concurrency))
    rows = at_least_one(read_rows(file), file)
    refuse_overwrite(file, output)
    if not resume and output.is_file() and output.stat().st_size:
        raise InputError("bad_output", f"{output} exists. Add --resume to go on with it, or name another file.")
    named = f"judge,votes={votes},prompt={prompt},reply_tokens={reply_tokens}"
    settings = choose(checker, [named], [model] if model else [], has_endpoint=bool(endpoint))[1].members[0].detector
    assert isinstance(settings, JudgeSettings)
    labeller = Labeller(settings, relabel)
    earlier, done = _earlier(output, rows, labeller)
    judge = settings.load(runtime)
    if output.is_file():
        again = [at for at, one in enumerate(done) if not isinstance(one, PassedOn) and one.get("label") is None]
        for index, labelled in zip(again, labeller.label((earlier[at] for at in again), judge), strict=True):
            done[index] = labelled
        disk.replace_file(output.resolve(), "".join(map(_line, done)).encode())
    tally = _Tally()
    for labelled in done:
        tally.add(labelled)
    total = count_rows(file)
    with destination(None if str(output) == "-" else output, "a") as stream:
        for labelled in tracked(labeller.label(rows, judge), "Labelling", total and total - len(done)):
            stream.write(_line(labelled))
            stream.flush()
            tally.add(labelled)
    tally.report(settings.model)


def _line(output: Output) -> str:
    # A bad row may hold what UTF-8 cannot.
    return f"{json.dumps(output, ensure_ascii='error' in output)}\n"


def _earlier(output: Path, rows: Iterator[Row], labeller: Labeller) -> tuple[list[Row], list[Output]]:
    """The input rows that the output has answered, and its answers. A last line with no end was torn."""
    *lines, torn = (output.read_bytes() if output.is_file() else b"").split(b"\n")
    taken, done = list(islice(rows, len(lines))), []
    refusal = f"{output} is not from this input with this judge, prompt and votes. Name another file."
    if len(taken) < len(lines) or torn[:1] not in (b"", b"{"):
        raise InputError("changed_run", refusal)
    for row, line in zip(taken, lines, strict=True):
        try:
            done.append(json.loads(line))
            if done[-1].get(LABELLING, {}).get("format_version", 0) > FORMAT_VERSION:
                raise SetupError("run_too_new", f"{output} is from a later groundwire. Upgrade to resume it.")
        except (ValueError, AttributeError, TypeError):
            raise InputError("changed_run", f"Line {row.number} of {refusal}") from None
        if not labeller.made(row, done[-1]):
            raise InputError("changed_run", f"Line {row.number} of {refusal}")
        done[-1] = labeller.passed_on(row) or done[-1]
    return taken, done


class _Tally:
    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._problem = ""

    def add(self, output: Output) -> None:
        if output.keys() == {"id", "error", "row"}:
            tell(f"error: {output['error']['message']}", "red")
            self._counts["bad"] += 1
        elif not isinstance(output, PassedOn):
            record = output[LABELLING]
            outcome = "unlabelled" if output["label"] is None else "labelled"
            self._counts.update({outcome: 1, "replies": record["replies"], "valid": record["valid"]})
            self._problem = self._problem or record.get("problem", "")
        else:
            self._counts["kept"] += 1

    def report(self, model: str) -> None:
        counts = self._counts
        share = f" ({counts['valid'] / counts['replies']:.1%})" if counts["replies"] else ""
        tell(f"{model} labelled {counts['labelled']:,} rows.")
        tell(f"Valid replies: {counts['valid']:,} of {counts['replies']:,}{share}.")
        if counts["kept"]:
            tell(f"{counts['kept']:,} rows kept the label that they had. --relabel judges those too.")
        if counts["unlabelled"]:
            tell(f"warning: {counts['unlabelled']:,} rows stay unlabelled. The first: {self._problem}", "yellow")
        if counts["unlabelled"] and not counts["labelled"]:
            raise Exit(3)
        if counts["bad"]:
            raise Exit(2)
