"""`groundwire train verifier` and `train reference`, which fit heads on a frozen model."""

from pathlib import Path
from typing import Annotated

from rich.console import Console
from typer import Argument, Option

from groundwire import saved
from groundwire.cli import options
from groundwire.cli.console import progress, tell, tell_saved
from groundwire.cli.labelled import training_examples
from groundwire.models.hub import DEFAULT_MODEL, model_ref, pinned


def verifier(
    data: Annotated[Path, Argument(help="Labelled rows, a RAGTruth folder, or the folder of all the public sets.")],
    output: options.OutputFolder,
    split: options.TrainingSplit = None,
    from_scratch: Annotated[bool, Option("--from-scratch", help="Do not start from the default's heads.")] = False,
    model: options.ModelName = None,
    device: options.Device = "cpu",
) -> None:
    """Fit the verifier's heads. What the model has read is cached, so a second run picks up where the first stopped."""
    # scikit-learn takes a second to import, which `check` should not pay.
    from groundwire.training.mix import is_public_mix, public_mix
    from groundwire.training.verifier import train_verifier

    saved.check_destination(output)
    is_mix = is_public_mix(data)
    examples = public_mix(data) if is_mix else training_examples(data, split)
    chosen = pinned(model_ref(model))
    base = None if from_scratch or is_mix or chosen != DEFAULT_MODEL else saved.load("default").members[0]
    start = "the default's heads" if base else "scratch"
    tell(f"Fitting on {len(examples):,} rows, starting from {start}.")
    with progress("Reading", len(examples)) as advance:
        settings = train_verifier(examples, chosen, base, device, advance)
    saved.save(settings, output)
    tell_saved(output, settings)


def reference(
    data: Annotated[Path, Argument(help="Labelled rows whose sources are references, or a SHROOM file or folder.")],
    output: options.OutputFolder,
    split: options.TrainingSplit = None,
    models: Annotated[
        list[str] | None, Option("--model", metavar="NAME|DIR", help="An entailment model to probe. Repeat for more.")
    ] = None,
    device: options.Device = "cpu",
) -> None:
    """Fit probes that hold a whole answer against a reference, as the shroom preset does."""
    from groundwire.evaluation.tables import comparison_table, headline
    from groundwire.training.reference import USUAL_MODELS, train_reference

    saved.check_destination(output)
    examples = training_examples(data, split)
    chosen = list(dict.fromkeys(pinned(model_ref(model)) for model in models)) if models else USUAL_MODELS
    with progress("Reading", len(examples) * len(chosen)) as advance:
        fitted = train_reference(examples, chosen, device, advance)
    saved.save(fitted.settings, output)
    Console(highlight=False).print(comparison_table({"reference": headline(fitted.held_out)}))
    if unread := len(examples) - len(fitted.held_out):
        tell(f"Left out {unread:,} rows that are empty, too long or not in English.", "yellow")
    tell_saved(output, fitted.settings)
