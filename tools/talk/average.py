"""python -m tools.talk.average OUT MODEL ...: the mean of models that went on from one another.

Each run has a few odd misses of its own, and the mean has fewer.
"""

import shutil
import sys
from pathlib import Path

import torch

from tools.talk.network import Network, export, load_exported, token_ids


def main() -> None:
    out, *models = map(Path, sys.argv[1:])
    vocabulary = models[0] / "vocabulary.txt"
    network = Network(token_ids(vocabulary.read_text(encoding="utf-8").split()))
    states = []
    for model in models:
        load_exported(network, model / "model.onnx")
        states.append({name: weights.clone() for name, weights in network.state_dict().items()})
    network.load_state_dict({name: torch.stack([state[name] for state in states]).mean(0) for name in states[0]})
    out.mkdir(parents=True, exist_ok=True)
    shutil.copy(vocabulary, out)
    export(network, out / "model.onnx")


if __name__ == "__main__":
    main()
