"""Make a preset: tune its model, and fit heads on rows that it did not learn from."""

import argparse
from functools import partial
from pathlib import Path

from rich.progress import Progress, track

from groundwire.checker import saving
from groundwire.checker.settings import Settings
from groundwire.models.hub import AdaptedModel, ModelRef
from groundwire.models.pool import Runtime
from groundwire.recipes import Recipe, latest_recipe
from groundwire.training.folds import contexts_of
from groundwire.training.heads.features import AnswerFeatures
from groundwire.types import Example
from tools.presets.cascade import verifier_of, with_large_model
from tools.presets.heads import features_of, fitted
from tools.presets.multilingual.making import make_multilingual
from tools.presets.presets import PRESETS, Preset, samples_of, tuned_with_progress
from tools.presets.split import head_rows, network_rows
from tools.presets.training import Checkpoint


def tuned_model(
    preset: Preset, rows: list[Example], work: Path, runtime: Runtime, start: ModelRef | None = None
) -> tuple[ModelRef, Recipe]:
    """With the recipe that the tuning began under. `start` is a tuned model to go on from."""
    checkpoint = Checkpoint(work / "tuning.pt")
    samples = samples_of(preset, checkpoint.recipe, track(rows, "Pairing"))
    first = start.adapter if isinstance(start, AdaptedModel) else None
    return tuned_with_progress(preset, samples, checkpoint, runtime, first), checkpoint.recipe


def with_heads(
    model: ModelRef, recipe: Recipe, rows: list[Example], seen: frozenset[str], runtime: Runtime
) -> Settings:
    """`seen` has the fingerprints of the sources that the model learnt from."""
    features = _read(rows, model, recipe, runtime)
    return fitted(features, model, recipe, runtime.entailment(model).depth, seen | contexts_of(rows))


def _read(rows: list[Example], model: ModelRef, recipe: Recipe, runtime: Runtime) -> list[AnswerFeatures]:
    with Progress() as bars:
        return features_of(
            rows, model, recipe, runtime, partial(bars.advance, bars.add_task("Reading", total=len(rows)))
        )


def main() -> None:
    parser = argparse.ArgumentParser("python -m tools.presets", description=__doc__)
    parser.add_argument("preset", choices=PRESETS)
    parser.add_argument("data", type=Path, help="the folder of public sets (see docs/reference/benchmarks.md)")
    parser.add_argument("work", type=Path, help="a folder for the checkpoint, from which a stopped run goes on")
    parser.add_argument("output", type=Path, help="the folder to write the checker to")
    begins = parser.add_mutually_exclusive_group()
    begins.add_argument("--heads-only", action="store_true", help="keep the shipped adapter")
    begins.add_argument("--go-on", action="store_true", help="tune the shipped adapter further")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--dtype", default="int8", help="for reading and for tuning")
    given = parser.parse_args()
    saving.check_destination(given.output)
    runtime = Runtime(given.device, keep_readings=True, dtype=given.dtype)
    given.work.mkdir(parents=True, exist_ok=True)
    if given.preset == "multilingual":
        if given.go_on:
            parser.error("multilingual is tuned afresh, or not at all.")
        make_multilingual(given.data, given.work, given.output, runtime, heads_only=given.heads_only)
        return
    rows = head_rows(given.data)
    shipped = saving.preset(given.preset) if given.heads_only or given.go_on else None
    start, seen = (verifier_of(shipped).adapted, shipped.training_contexts) if shipped else (None, frozenset())
    if start and given.heads_only:
        model, recipe = start, latest_recipe()
    else:
        tuning_rows = network_rows(given.data)
        model, recipe = tuned_model(PRESETS[given.preset], tuning_rows, given.work, runtime, start)
        seen |= contexts_of(tuning_rows)
    if given.preset == "accurate":
        default = saving.preset("default")
        features = _read(rows, verifier_of(default).adapted, verifier_of(default).recipe, runtime)
        saving.save(with_large_model(default, features, model, seen, runtime), given.output)
    else:
        saving.save(with_heads(model, recipe, rows, seen, runtime), given.output)


if __name__ == "__main__":
    main()
