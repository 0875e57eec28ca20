"""python -m tools.talk DATA OUT"""

import argparse
import logging
import random
from pathlib import Path

import torch

from groundwire.text.claims.tagger import InputEncoder
from tools.talk.found import dialogue_rows, foreign_rows, pair_rows, real_rows
from tools.talk.frames import framed_rows, turned_questions
from tools.talk.network import Network, export, kept_tokens, load_exported, token_ids
from tools.talk.training import train
from tools.talk.written import ROWS, Row, read_kinds, read_rows, recombined


def main() -> None:
    parser = argparse.ArgumentParser(description="Train the reader of talk.")
    parser.add_argument("data", type=Path, help="the folder of public sets")
    parser.add_argument("out", type=Path, help="the model's folder")
    parser.add_argument("--epochs", type=int, default=5)
    parser.add_argument("--rate", type=float, default=2e-4)
    parser.add_argument("--start", type=Path, help="a model's folder, to go on from")
    options = parser.parse_args()
    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("tools").setLevel(logging.INFO)
    rng = random.Random(bool(options.start))
    torch.manual_seed(0)

    written = list(read_rows(sorted(ROWS.glob("*.txt"))))
    written += [row for path in sorted(ROWS.glob("by-kind/*.txt")) for row in read_kinds(path)]
    real, pairs, dialogues = (
        list(real_rows(options.data, rng)),
        # Each pass draws one side of every edit.
        list(dict.fromkeys(row for _ in range(3) for row in pair_rows(rng))),
        list(dialogue_rows(options.data, rng)),
    )
    labels = list({row.text: row for row in real if row.tags == {"talk"}}.values())
    real = [row for row in real if row.tags == {"claim"}]
    clauses = [row.text for row in written + pairs + real[:3000] if _is_plain_claim(row)]
    lacking = [row for row in pairs if "absent" in row.tags]
    pairs = [row for row in pairs if "absent" not in row.tags]
    questions = list(turned_questions(clauses))
    drawn = ((real, 450), (pairs, 2200), (lacking, 500), (dialogues, 80), (labels, 80), (questions, 120))
    epochs = [
        [
            *written,
            *(row for rows, count in drawn for row in rng.sample(rows, min(count, len(rows)))),
            *recombined(written, clauses, 1100, rng),
            *framed_rows(700, rng),
            *foreign_rows(rng, 100),
        ]
        for _ in range(options.epochs)
    ]

    if options.start:
        tokens = (options.start / "vocabulary.txt").read_text(encoding="utf-8").split()
    else:
        tokens = kept_tokens(row.text for row in written)
    network = Network(token_ids(tokens))
    if options.start:
        load_exported(network, options.start / "model.onnx")
    options.out.mkdir(parents=True, exist_ok=True)
    (options.out / "vocabulary.txt").write_text("".join(f"{token}\n" for token in tokens), encoding="utf-8")
    train(network, epochs, InputEncoder(options.out / "vocabulary.txt"), options.rate, rng)
    export(network, options.out / "model.onnx")


def _is_plain_claim(row: Row) -> bool:
    is_short = 3 <= len(row.text.split()) <= 12
    return (
        is_short
        and row.shape == "prose"
        and row.parts[0][1] == ("claim",)
        and len(row.parts) <= 2
        and row.tags == {"claim"}
    )


if __name__ == "__main__":
    main()
