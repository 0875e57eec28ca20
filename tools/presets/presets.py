"""Each tuned preset's hyperparameters, and the way from labelled rows to its adapter."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random

import torch
from rich.progress import Progress
from scipy.special import softmax

from groundwire.models.encoders.adapter import Adapter
from groundwire.models.encoders.backend import Floats
from groundwire.models.encoders.entailment import Pair
from groundwire.models.hub import ModelRef, adapted
from groundwire.models.pool import Runtime
from groundwire.models.torch_loading import available_device
from groundwire.recipes import Recipe
from groundwire.text.claims.claim import Claim
from groundwire.types import Example
from tools.presets.network import Network
from tools.presets.samples import Sample, SampleEncoder
from tools.presets.training import Checkpoint, train

_UNLEARNABLE = Path(__file__).with_name("unlearnable.txt")
_LATER_RATE = 0.7


@dataclass(frozen=True)
class Preset:
    model: ModelRef
    kept_layers: Sequence[int]
    frozen_layers: int
    rank: int
    learning_rate: float
    scale: float
    """Of what was learnt. Going only part of the way costs little on such rows, and does better on other kinds."""
    distilled_samples: int = 200
    max_steps: int | None = None


_DEFAULT = Preset(
    ModelRef("MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli", "6f5cf0a2b59cabb106aca4c287eed12e357e90eb"),
    kept_layers=range(12),
    frozen_layers=3,
    rank=16,
    learning_rate=7e-4,
    scale=1.0,
)
# Even untuned, this checkpoint does no worse without its second and third layers.
_FAST = Preset(
    ModelRef("cross-encoder/nli-deberta-v3-xsmall", "a150876415327c80daeff35ca6f68f5ed8cf5c24"),
    kept_layers=(0, *range(3, 12)),
    frozen_layers=2,
    rank=16,
    learning_rate=1e-3,
    scale=0.6,
)
# This one is little better than chance without any five layers in a row that were tried, so it keeps all.
_ACCURATE = Preset(
    ModelRef("MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli", "b3546ea6b0346eb6f8d5d68b13c7dc6d0376b3d7"),
    kept_layers=range(24),
    frozen_layers=13,
    rank=16,
    learning_rate=5e-4,
    scale=0.6,
    # The whole pass takes over an hour on two cores, and what it would gain has not been measured.
    max_steps=180,
)
_MULTILINGUAL = replace(
    _DEFAULT,
    model=ModelRef(
        "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7", "b5113eb38ab63efdd7f280f8c144ea8b13f978ce"
    ),
    frozen_layers=6,
)
PRESETS = {"default": _DEFAULT, "fast": _FAST, "accurate": _ACCURATE, "multilingual": _MULTILINGUAL}


def samples_of(
    preset: Preset, recipe: Recipe, examples: Iterable[Example], is_wanted: Callable[[Claim], bool] = lambda _: True
) -> list[Sample]:
    """A pair that comes twice is learnt once, and one whose label does not follow from it is left out."""
    encoder = SampleEncoder(preset.model, recipe)
    samples = (sample for example in examples for sample in encoder.of_example(example, is_wanted))
    unlearnable = set(_UNLEARNABLE.read_text(encoding="ascii").split())
    return list({sample.pair: sample for sample in samples if sample.fingerprint not in unlearnable}.values())


def tuned_adapter(
    preset: Preset,
    samples: Sequence[Sample],
    checkpoint: Checkpoint,
    runtime: Runtime,
    progress: Callable[[int, int, float], None],
    start: Adapter | None = None,
) -> Adapter:
    """`start` is an adapter of this preset to go on from."""
    torch.manual_seed(0)
    network = Network(preset.model, preset.kept_layers, preset.frozen_layers, preset.rank)
    if start:
        network.start_from(start)
    network.to(available_device(runtime.device))
    if runtime.dtype == "bfloat16":
        network.in_bfloat16()
    elif (runtime.dtype, runtime.device) == ("int8", "cpu"):
        network.in_int8()
    teacher = _teacher_shares(preset, samples, runtime)
    rate = preset.learning_rate * (_LATER_RATE if start else 1)
    train(network, samples, teacher, rate, checkpoint, progress, preset.max_steps)
    return network.adapter(1.0 if start else preset.scale)


def tuned_with_progress(
    preset: Preset, samples: Sequence[Sample], checkpoint: Checkpoint, runtime: Runtime, start: Adapter | None = None
) -> ModelRef:
    with Progress() as bars:
        tuning = bars.add_task("Tuning")

        def show(step: int, steps: int, loss: float) -> None:
            bars.update(tuning, completed=step, total=steps, description=f"Tuning, loss {loss:.2f}")

        return adapted(preset.model, tuned_adapter(preset, samples, checkpoint, runtime, show, start))


def _teacher_shares(preset: Preset, samples: Sequence[Sample], runtime: Runtime) -> dict[Pair, Floats]:
    """The labels do not tell a contradiction from a gap, so that is distilled from the untuned model."""
    wrong = [sample.pair for sample in samples if sample.label == 1]
    pairs = Random(0).sample(wrong, min(preset.distilled_samples, len(wrong)))
    readings = runtime.entailment(preset.model).read(pairs)
    return {pair: softmax(reading.logits[1:]) for pair, reading in zip(pairs, readings, strict=True)}
