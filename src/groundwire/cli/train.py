"""`groundwire train`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from groundwire import saved
from groundwire.cli import options
from groundwire.cli.console import progress, tell
from groundwire.cli.labelled import good_examples
from groundwire.errors import InputError
from groundwire.models.hub import model_ref, pinned


def verifier(
    data: Annotated[Path, Argument(help="Labelled rows, a RAGTruth folder, or the folder of all the public sets.")],
    output: Annotated[Path, Option("--output", "-o", metavar="DIR", help="The folder to write the checker to.")],
    split: Annotated[str | None, Option(help="A split's name, or all. By default train, where there is one.")] = None,
    from_scratch: Annotated[bool, Option("--from-scratch", help="Do not start from the default's heads.")] = False,
    model: options.ModelName = None,
    device: options.Device = "cpu",
) -> None:
    """Fit the verifier's heads. What the model has read is cached, so a second run picks up where the first stopped."""
    # scikit-learn takes a second to import, which `check` should not pay.
    from groundwire.evaluation.evaluate import choose_split
    from groundwire.training.mix import is_public_mix, public_mix
    from groundwire.training.verifier import check_trainable, train_verifier

    saved.check_destination(output)
    if is_public_mix(data):
        examples, from_scratch = public_mix(data), True
    else:
        examples, bad = good_examples(data)
        if bad:
            raise InputError("bad_row", f"{data} has {bad:,} bad {'row' if bad == 1 else 'rows'}. Nothing was fitted.")
        examples, split = choose_split(examples, split, "train")
    check_trainable(examples)
    chosen = pinned(model_ref(model))
    base = None if from_scratch else saved.load("default")
    base = base if base and base.model == chosen else None
    start = "the default's heads" if base else "scratch"
    tell(f"Fitting on {len(examples):,} rows{f' of the split {split}' if split else ''}, starting from {start}.")
    with progress("Reading", len(examples)) as advance:
        settings = train_verifier(examples, chosen, base, device, advance)
    saved.save(settings, output)
    tell(f"Saved {output}, with the threshold {settings.thresholds.sentence}. Use it with --checker {output}.")
