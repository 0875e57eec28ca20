"""Time the default checker against the usual recipe, on the same RAGTruth answers. Run it on an idle machine."""

import argparse
import json
import os
import time
from pathlib import Path

import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from groundwire import Checker
from groundwire.formats.ragtruth import read_ragtruth
from groundwire.models.hub import DEFAULT_MODEL
from groundwire.text.markdown import segments
from groundwire.training.mix import sample

WINDOW_TOKENS = 400
BATCH = 4


def usual_recipe():
    """The same checkpoint in transformers: each sentence against each window of the context."""
    where = {"pretrained_model_name_or_path": DEFAULT_MODEL.name, "revision": DEFAULT_MODEL.revision}
    tokenizer = AutoTokenizer.from_pretrained(**where)
    model = AutoModelForSequenceClassification.from_pretrained(**where, dtype=torch.float32).eval()

    @torch.inference_mode()
    def check(case):
        context = "\n".join(source if isinstance(source, str) else json.dumps(source) for source in case.context)
        ids = tokenizer(context, add_special_tokens=False)["input_ids"]
        windows = [tokenizer.decode(ids[start : start + WINDOW_TOKENS]) for start in range(0, len(ids), WINDOW_TOKENS)]
        sentences = sorted((case.answer[part.start : part.end] for part in segments(case.answer)), key=len)
        for window in windows:
            for start in range(0, len(sentences), BATCH):
                batch = sentences[start : start + BATCH]
                model(**tokenizer([window] * len(batch), batch, padding=True, return_tensors="pt"))

    return check


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public sets (see docs/benchmarks.md)")
    tests = [example for example in read_ragtruth(parser.parse_args().data / "ragtruth") if example.split == "test"]
    tasks = sorted({example.case.task for example in tests})
    cases = [row.case for task in tasks for row in sample((row for row in tests if row.case.task == task), 10)]
    checker, usual = Checker.load(), usual_recipe()
    warm_up = cases[0].model_copy(update={"answer": "This warms both up.", "context": ["It does."]})
    checker.check(warm_up)
    usual(warm_up)
    ours = theirs = 0.0
    # In turns, so that a slow spell of the machine falls on both.
    for part in (cases[start::3] for start in range(3)):
        ours += seconds(lambda part=part: list(checker.check_many(part)))
        theirs += seconds(lambda part=part: [usual(case) for case in part])
    figures = {"groundwire_seconds": ours / len(cases), "usual_seconds": theirs / len(cases), "ratio": theirs / ours}
    print(json.dumps({"answers": len(cases), "cores": os.cpu_count(), **figures}))


if __name__ == "__main__":
    main()
