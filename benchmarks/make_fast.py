"""Make the `fast` preset: tune a small entailment model, then fit heads on rows that it did not learn from."""

import argparse
from dataclasses import replace
from pathlib import Path

from rich.progress import Progress, track

from groundwire import saved
from groundwire.models.hub import AdaptedModel
from groundwire.training.adapting.course import FAST, lessons_of, tuned_adapter
from groundwire.training.adapting.split import head_rows, network_rows
from groundwire.training.folds import contexts_of
from groundwire.training.verifier import train_verifier


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public sets (see docs/benchmarks.md)")
    parser.add_argument("work", type=Path, help="a folder for the checkpoint, from which a stopped run goes on")
    parser.add_argument("output", type=Path, help="the folder to write the checker to")
    parser.add_argument("--device", default="cpu")
    given = parser.parse_args()
    saved.check_destination(given.output)
    given.work.mkdir(parents=True, exist_ok=True)
    taught, rows = network_rows(given.data), head_rows(given.data)
    lessons = lessons_of(FAST.model, track(taught, "Pairing"))
    with Progress() as bars:
        tuning, reading = bars.add_task("Tuning"), bars.add_task("Reading", total=len(rows))

        def show(step, steps, loss):
            bars.update(tuning, completed=step, total=steps, description=f"Tuning, loss {loss:.2f}")

        adapter = tuned_adapter(FAST, lessons, given.work / "tuning.pt", given.device, show)
        model = AdaptedModel(FAST.model.name, FAST.model.revision, adapter=adapter)
        settings = train_verifier(rows, model, None, given.device, lambda count: bars.advance(reading, count))
    (member,) = settings.members
    member = replace(member, training_contexts=member.training_contexts | contexts_of(taught))
    saved.save(replace(settings, members=(member,)), given.output)


if __name__ == "__main__":
    main()
