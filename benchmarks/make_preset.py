"""Make a preset: tune its model and fit heads on rows that it did not learn from, or join the two tuned presets."""

import argparse
from dataclasses import replace
from pathlib import Path

from rich.progress import Progress, track

from groundwire import saved
from groundwire.models.hub import AdaptedModel
from groundwire.training.adapting.course import RECIPES, lessons_of, tuned_adapter
from groundwire.training.adapting.split import head_rows, network_rows
from groundwire.training.committee import JOINED_PRESETS, train_committee
from groundwire.training.folds import contexts_of
from groundwire.training.verifier import train_verifier


def tuned(recipe, data, work, device):
    work.mkdir(parents=True, exist_ok=True)
    taught, rows = network_rows(data), head_rows(data)
    lessons = lessons_of(recipe, track(taught, "Pairing"))
    with Progress() as bars:
        tuning, reading = bars.add_task("Tuning"), bars.add_task("Reading", total=len(rows))

        def show(step, steps, loss):
            bars.update(tuning, completed=step, total=steps, description=f"Tuning, loss {loss:.2f}")

        adapter = tuned_adapter(recipe, lessons, work / "tuning.pt", device, show)
        model = AdaptedModel(recipe.model.name, recipe.model.revision, adapter=adapter)
        settings = train_verifier(rows, model, None, device, lambda count: bars.advance(reading, count))
    (member,) = settings.members
    member = replace(member, training_contexts=member.training_contexts | contexts_of(taught))
    return replace(settings, members=(member,))


def joined(data, device):
    members = [replace(saved.preset(preset).members[0], name=name) for name, preset in JOINED_PRESETS.items()]
    rows = head_rows(data)
    with Progress() as bars:
        reading = bars.add_task("Reading", total=len(rows) * len(members))
        return train_committee(rows, members, device, lambda count: bars.advance(reading, count))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("preset", choices=(*RECIPES, "accurate"))
    parser.add_argument("data", type=Path, help="the folder of public sets (see docs/benchmarks.md)")
    parser.add_argument("work", type=Path, help="a folder for the checkpoint, from which a stopped run goes on")
    parser.add_argument("output", type=Path, help="the folder to write the checker to")
    parser.add_argument("--device", default="cpu")
    given = parser.parse_args()
    saved.check_destination(given.output)
    recipe = RECIPES.get(given.preset)
    settings = tuned(recipe, given.data, given.work, given.device) if recipe else joined(given.data, given.device)
    saved.save(settings, given.output)


if __name__ == "__main__":
    main()
