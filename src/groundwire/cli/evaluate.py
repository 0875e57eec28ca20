"""`groundwire evaluate`."""

import json
from enum import StrEnum
from random import Random
from typing import Annotated

from rich.console import Console
from typer import Exit, Option, echo

from groundwire.checker import Checker
from groundwire.choose import choose
from groundwire.cli import options
from groundwire.cli.console import tell, tracked
from groundwire.cli.labelled import good_examples
from groundwire.errors import InputError
from groundwire.formats.cases import usual_unit
from groundwire.models.endpoint import Endpoint
from groundwire.models.pool import Runtime

_MOST_SLICES = 100


class Level(StrEnum):
    answer = "answer"
    sentence = "sentence"


def evaluate(
    data: options.LabelledData,
    as_json: options.AsJson = False,
    split: Annotated[str | None, Option(help="A split's name, or all. By default test, where there is one.")] = None,
    level: Annotated[Level, Option(help="What the JSON's top-level figures count.")] = Level.answer,
    slice_by: Annotated[
        str | None, Option(metavar="COLUMN", help="Figures for each value of this. By default task.")
    ] = None,
    limit: Annotated[int | None, Option(min=1, help="Score a fixed random sample of this many rows.")] = None,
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
) -> None:
    """Measure a checker against gold labels, beside trivial baselines."""
    # SciPy takes a second to import, which `check` should not pay.
    from groundwire.evaluation import evaluate as evaluation
    from groundwire.evaluation.tables import evaluation_tables

    runtime = Runtime(device, options.endpoint_of(endpoint, timeout, retries, concurrency))
    name, settings = choose(
        checker,
        detectors or (),
        models or (),
        threshold=threshold,
        unit=unit,
        usual_unit=lambda: usual_unit(data),
        has_endpoint=bool(endpoint),
    )
    examples, bad = good_examples(data, settings.needs_context)
    examples, split = evaluation.choose_split(examples, split, "test")
    if limit and limit < len(examples):
        examples = Random(0).sample(examples, limit)
    if slice_by and not 0 < len({evaluation.slice_of(row, slice_by) for row in examples} - {None}) <= _MOST_SLICES:
        raise InputError(
            "bad_option", f"--slice-by needs a column with 1 to {_MOST_SLICES} values; {slice_by!r} is not."
        )
    if level is Level.sentence and all(example.spans is None for example in examples):
        raise InputError("bad_option", "--level sentence needs rows with `spans`, and these have none.")
    loaded = Checker(name, settings, runtime)
    reports = tracked(loaded.check_many(example.case for example in examples), "Checking", len(examples))
    scored = list(zip(examples, reports, strict=True))
    figures = evaluation.evaluate(scored, settings.training_contexts, level=level.value, slice_by=slice_by or "task")
    result = {"split": split, "checker": scored[0][1].checker.model_dump(), "n_errors": bad, **figures}
    if as_json:
        echo(json.dumps(result, indent=1, allow_nan=False))
    else:
        Console(highlight=False).print(*evaluation_tables(result))
        tell(f"{len(scored):,} rows{f' of the split {split}' if split else ''}; {result['n_unchecked']:,} unchecked.")
    if seen := result["training_overlap"]["rows"]:
        tell(
            f"warning: {seen:,} of {len(scored):,} rows have a source that this checker was fitted on, "
            "so these figures are higher than new rows would give.",
            "yellow",
        )
    if bad:
        raise Exit(2)
