"""A reader probe on RAGTruth's human labels, out of fold. Usage: reader.py DATA [MODEL]"""

import sys
from pathlib import Path

import numpy as np

from groundwire.evaluation.grid import Grid
from groundwire.experiments.cells import cell
from groundwire.formats.ragtruth import read_ragtruth
from groundwire.models.hub import ModelRef, pinned
from groundwire.models.identity import StateSource
from groundwire.models.pool import Runtime
from groundwire.models.taps import taps_of
from groundwire.text.templates import USUAL_TEMPLATE
from groundwire.training.folds import FOLDS, folds_of
from groundwire.training.probe.fit import Plan, fit_probes
from groundwire.training.probe.read_rows import read_table, splits_of, usual_blocks, with_splits
from groundwire.training.probe.scoring import Decided, baselines, compared, decided

PLANS = {"probe": Plan(), "cev.middle.last_token alone": Plan(states=["cev.middle.last_token"])}


def main(data, model="HuggingFaceTB/SmolLM2-135M-Instruct"):
    examples = [row for row in read_ragtruth(Path(data) / "ragtruth") if row.split == "test"]
    reader = pinned(ModelRef(model))
    source = StateSource.of(Runtime().decoder(reader), reader, "none")
    taps = taps_of(usual_blocks(source.depth), ["last_token", "mean"])
    table = read_table("RAGTruth", with_splits(examples), Runtime(), source, taps, USUAL_TEMPLATE, lambda _: None)
    folds, found = folds_of(examples, "reader"), {}
    for fold in range(FOLDS):
        # States, penalties and calibration are all chosen inside the other four folds.
        marks = ["test" if own == fold else "train" for own in folds]
        splits = splits_of([row.model_copy(update={"split": mark}) for row, mark in zip(examples, marks, strict=True)])
        cut = table.with_column("split", np.array([splits[group] for group in table.columns["group"]]))
        test, held_out = cut.part("test"), cut.having("split", "test")
        scored = {name: decided(fit_probes(cut, plan)[0], test) for name, plan in PLANS.items()}
        for name, one in (scored | baselines(cut.part("train", "validation"), test)).items():
            whole = found.setdefault(name, Decided(np.zeros(len(held_out)), np.zeros(len(held_out), bool)))
            whole.risks[held_out], whole.flagged[held_out] = one
    tasks = sorted(set(table.columns["task"]))
    columns = {}
    for name, chosen in {"all": tasks, **{task: [task] for task in tasks}}.items():
        kept = table.having("task", *chosen)
        result = compared(
            table.where(kept), {key: Decided(*(part[kept] for part in one)) for key, one in found.items()}
        )
        columns[f"{name}: {result['n']:,} ({result['hallucinated']:,})"] = result["scores"]
    rows = [[name, *(cell(scores[name], "auroc") for scores in columns.values())] for name in found]
    print(Grid("Sentence AUROC; sentences (hallucinated)", ["", *columns], rows).markdown())


if __name__ == "__main__":
    main(*sys.argv[1:])
