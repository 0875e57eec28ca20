"""One epoch over the samples, which goes on from its checkpoint after an interruption.

A stored checkpoint counts steps in this order of batches and on this schedule, so neither can be the Trainer's.
"""

import hashlib
import io
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from groundwire.errors import InputError
from groundwire.models.batching import length_batches
from groundwire.models.encoders.backend import Floats
from groundwire.models.encoders.entailment import Pair
from groundwire.recipes import latest_recipe
from groundwire.storage import disk
from groundwire.training.tuning.checkpoint import recorded_recipe
from groundwire.training.tuning.trainer import gradient_step
from tools.presets.network import Network, NetworkOutput
from tools.presets.samples import IGNORED, Sample

_BATCH_TOKENS = 1_024
# Samples of one length are much alike, so a step takes several batches.
_BATCHES_PER_STEP = 2
_STEPS_PER_CHECKPOINT = 20
_WARMUP = 0.06
_DISTILLATION_WEIGHT = 0.3
_RANKING_WEIGHT = 0.5
_TOKEN_WEIGHT = 1 / 25


class Checkpoint:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._saved: dict[str, Any] = torch.load(path, "cpu", weights_only=True) if path.exists() else {}
        self.recipe = recorded_recipe(self._saved, path) if self._saved else latest_recipe()

    def restore(self, identity: str, network: Network, optimiser: torch.optim.Optimizer) -> int:
        """Gives the number of steps that are done."""
        if not self._saved:
            return 0
        if self._saved["identity"] != identity:
            raise InputError("changed_run", f"{self._path} is from other rows or settings. Delete it to start again.")
        _drop_talk_head(self._saved)
        network.load_state_dict(self._saved["network"])
        optimiser.load_state_dict(self._saved["optimiser"])
        return int(self._saved["done"])

    def save(self, identity: str, network: Network, optimiser: torch.optim.Optimizer, done: int) -> None:
        run = {"format_version": 1, "identity": identity, "recipe": self.recipe.version, "done": done}
        torch.save(run | {"network": network.state_dict(), "optimiser": optimiser.state_dict()}, packed := io.BytesIO())
        disk.replace_file(self._path, packed.getvalue())


def _drop_talk_head(saved: dict[str, Any]) -> None:
    """Older checkpoints have one. Its weight and bias come just before those of the last head."""
    if saved["network"].pop("talk.weight", None) is not None:
        del saved["network"]["talk.bias"]
        (group,) = saved["optimiser"]["param_groups"]
        for place in group["params"][-4:-2]:
            saved["optimiser"]["state"].pop(place, None)
        del group["params"][-4:-2]


def train(
    network: Network,
    samples: Sequence[Sample],
    teacher: Mapping[Pair, Floats],
    rate: float,
    checkpoint: Checkpoint,
    progress: Callable[[int, int, float], None],
    max_steps: int | None = None,
) -> None:
    """`teacher` has shares of "neutral" and "contradiction" for some pairs. `progress` gets step, steps and loss.

    `max_steps` cuts the epoch short and leaves the rate's schedule as it is, so that a later run can go further.
    """
    samples, steps = _in_steps(samples)
    trained = [weights for weights in network.parameters() if weights.requires_grad]
    optimiser = torch.optim.AdamW(trained, rate, betas=(0.9, 0.98), fused=True)
    inputs = (rate, network.adapter(), [(sample.pair, sample.label) for sample in samples])
    identity, last = hashlib.sha256(repr(inputs).encode()).hexdigest(), len(steps[:max_steps])
    for step in range(checkpoint.restore(identity, network, optimiser), last):
        losses = (_loss(forward(network, batch), batch, teacher) * len(steps) / len(samples) for batch in steps[step])
        share = min((step + 1) / (_WARMUP * len(steps) + 1), 1 - step / len(steps))
        loss = gradient_step(optimiser, losses, rate * share, step)
        if (step + 1) % _STEPS_PER_CHECKPOINT == 0 or step + 1 == last:
            checkpoint.save(identity, network, optimiser, step + 1)
        progress(step + 1, last, loss)


def _in_steps(samples: Sequence[Sample]) -> tuple[list[Sample], list[list[list[Sample]]]]:
    """Shuffled, and cut into steps of batches. A family stays together, so that what its members share cancels out."""
    random, families = Random(0), defaultdict(list)
    for place, sample in enumerate(random.sample(list(samples), len(samples))):
        families[sample.family or place].append(sample)
    shuffled = [sample for family in families.values() for sample in family]
    lengths = [max(len(sample.ids) for sample in family) for family in families.values() for _ in family]
    places = list(length_batches(lengths, _BATCH_TOKENS))
    batches = [[shuffled[place] for place in batch] for batch in random.sample(places, len(places))]
    return shuffled, [batches[at : at + _BATCHES_PER_STEP] for at in range(0, len(batches), _BATCHES_PER_STEP)]


def forward(network: Network, batch: Sequence[Sample]) -> NetworkOutput:
    ids = _padded([sample.ids for sample in batch]).to(network.embeddings.device)
    output: NetworkOutput = network(ids.clamp(min=0), ids != IGNORED)
    return output


def _padded(rows: Sequence[np.ndarray]) -> Tensor:
    return torch.nn.utils.rnn.pad_sequence(list(map(torch.from_numpy, rows)), batch_first=True, padding_value=IGNORED)


def _loss(output: NetworkOutput, batch: Sequence[Sample], teacher: Mapping[Pair, Floats]) -> Tensor:
    logits, device = output.logits, output.logits.device
    labels = logits.new_tensor([sample.label for sample in batch])
    shares = logits.new_tensor(np.array([teacher.get(sample.pair, (0, 0)) for sample in batch]))
    doubts = logits[:, 1:].logsumexp(1) - logits[:, 0]
    # A twin has to rank above its original, even where both are on the wrong side.
    is_twin = logits.new_tensor([[_is_twin(wrong, right) for right in batch] for wrong in batch])
    return (
        _summed(doubts, labels)
        + (functional.softplus(doubts - doubts[:, None]) * is_twin).sum() * _RANKING_WEIGHT
        + _summed(output.tokens, _padded([sample.token_labels for sample in batch]).to(device)) * _TOKEN_WEIGHT
        - (shares * logits[:, 1:].log_softmax(1)).sum() * _DISTILLATION_WEIGHT
    )


def _is_twin(wrong: Sample, right: Sample) -> bool:
    return wrong.family is not None and wrong.family == right.family and wrong.label > right.label


def _summed(logits: Tensor, labels: Tensor) -> Tensor:
    return functional.binary_cross_entropy_with_logits(logits, labels, (labels != IGNORED).float(), reduction="sum")
