"""HalluRAG's own classifier, trained as its authors' code does. Each finished seed is cached."""

import hashlib
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from itertools import pairwise

import numpy as np
import safetensors.numpy

from groundwire.detectors.heads import sigmoid
from groundwire.detectors.probe_heads import Network
from groundwire.errors import SetupError
from groundwire.models.backend import Floats
from groundwire.models.graph_cache import cache_root
from groundwire.models.store import Store, digest
from groundwire.models.torch_loading import available_device, torch
from groundwire.training.probe.oversampling import oversampled
from groundwire.training.probe.quick import platt, rescaled
from groundwire.training.probe.table import Table

_BALANCED_TRAITS = ("quantisation", "answerable", "chunk_size", "chunks", "template", "label")


@dataclass(frozen=True)
class Recipe:
    widths: tuple[int, ...] = (256, 128, 64, 1)
    input_dropout: float = 0.15
    learning_rate: float = 2.5e-6
    weight_decay: float = 1e-5
    batch_size: int = 32
    epochs: int = 800
    patience: int = 30


def fit_paper(
    train: Table, validation: Table, taps: Sequence[str], seed: int, recipe: Recipe, device: str
) -> tuple[Network, float]:
    """The network and its threshold. Calibration moves both alike, and so changes none of the paper's decisions."""
    (rows, labels), held_out = _balanced(train, taps), _balanced(validation, taps)
    content = [hashlib.sha256(part.tobytes()).hexdigest() for part in (rows, labels, *held_out)]
    store, key = Store(cache_root() / "probes.sqlite", "networks"), digest([content, seed, astuple(recipe)])
    if (packed := store.get([key]).get(key)) is None:
        layers = _trained((rows, labels), held_out, seed, recipe, available_device(device))
        store.put({key: (packed := safetensors.numpy.save({str(at): layer for at, layer in enumerate(layers)}))})
    tensors = safetensors.numpy.load(packed)
    network = Network(taps, [tensors[str(at)] for at in range(len(tensors))])
    scores = Network(["rows"], network.layers).risks({"rows": rows})
    cut = max(np.linspace(0, 1, 101), key=lambda cut: np.mean((scores > cut) == labels)).clip(1e-9, 1 - 1e-9)
    slope, intercept = platt(network.log_odds(validation), validation)
    threshold = float(sigmoid(np.asarray(slope * np.log(cut / (1 - cut)) + intercept)))
    return rescaled(network, slope, intercept), max(threshold, 1e-9)


def _balanced(table: Table, taps: Sequence[str]) -> tuple[Floats, Floats]:
    chosen = oversampled([table.columns[trait] for trait in _BALANCED_TRAITS])
    return np.hstack([table[tap] for tap in taps])[chosen], table.labels[chosen].astype(np.float32)


def _trained(
    train: tuple[Floats, Floats], validation: tuple[Floats, Floats], seed: int, recipe: Recipe, device: torch.device
) -> list[Floats]:
    rows, labels, held_out, held_labels = (torch.from_numpy(part).to(device) for part in (*train, *validation))
    loss_of = torch.nn.functional.binary_cross_entropy_with_logits
    with torch.random.fork_rng([device] if device.type == "cuda" else []):
        torch.manual_seed(seed)
        linears = [torch.nn.Linear(*sizes) for sizes in pairwise((rows.shape[1], *recipe.widths))]
        stages = [stage for linear in linears for stage in (linear, torch.nn.ReLU())][:-1]
        network = torch.nn.Sequential(torch.nn.Dropout(recipe.input_dropout), *stages).to(device)
        optimiser = torch.optim.Adam(
            network.parameters(), recipe.learning_rate, weight_decay=recipe.weight_decay, fused=True
        )
        best: list[Floats] = []
        lowest, lowest_at = float("inf"), -1
        for epoch in range(recipe.epochs):
            network.train()
            for batch in torch.randperm(len(rows)).split(recipe.batch_size):  # type: ignore[no-untyped-call]
                optimiser.zero_grad()
                loss_of(network(rows[batch])[:, 0], labels[batch]).backward()  # type: ignore[no-untyped-call]
                optimiser.step()
            with torch.no_grad():
                if (loss := float(loss_of(network.eval()(held_out)[:, 0], held_labels))) < lowest:
                    lowest, lowest_at = loss, epoch
                    best = [torch.vstack([linear.weight.T, linear.bias]).cpu().numpy() for linear in linears]
            if epoch - lowest_at >= recipe.patience:
                break
    if not best:
        raise SetupError("model_failed", "The probe's validation loss is not a finite number.")
    return best
