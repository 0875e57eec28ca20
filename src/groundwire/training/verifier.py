"""Fit a verifier: read the rows, fit the heads, and record what they were fitted on."""

from collections.abc import Callable, Sequence

from groundwire import saved
from groundwire.errors import InputError
from groundwire.evaluation.evaluate import group_of
from groundwire.models.hub import ModelRef
from groundwire.models.pool import entailment_model
from groundwire.models.reading_cache import CachedReader
from groundwire.text.context import fingerprints
from groundwire.training.fit_heads import FOLDS, fit_heads
from groundwire.training.table import answer_rows
from groundwire.training.talk_head import fit_talk, talk_states
from groundwire.types import Example

_FEWEST_OF_EACH = 10


def check_trainable(examples: Sequence[Example]) -> None:
    hallucinated = sum(example.hallucinated for example in examples)
    if min(hallucinated, len(examples) - hallucinated) < _FEWEST_OF_EACH:
        raise InputError(
            "too_few_labels",
            f"Fitting needs at least {_FEWEST_OF_EACH} rows of each label. "
            f"There are {hallucinated} hallucinated and {len(examples) - hallucinated} faithful.",
        )
    if (groups := len({group_of(example) for example in examples})) < FOLDS:
        raise InputError("too_few_labels", f"Fitting needs at least {FOLDS} groups or contexts. There are {groups}.")


def probed_layers(depth: int) -> tuple[int, int]:
    """Two thirds and five sixths of the way up: 8 and 10 of 12."""
    return max(1, depth * 2 // 3), max(1, depth * 5 // 6)


def train_verifier(
    examples: Sequence[Example],
    model: ModelRef,
    base: saved.Settings | None,
    device: str,
    advance: Callable[[int], None],
) -> saved.Settings:
    """`base` is a verifier on the same model to start from."""
    check_trainable(examples)
    network = entailment_model(model, device)
    reader = CachedReader(network, model)
    base_heads = base.heads if base else None
    layers = base_heads.layers if base_heads else probed_layers(network.depth)
    rows = list(answer_rows(examples, reader, layers, advance))
    if len({claim.label >= 0.5 for row in rows for claim in row.claims if claim.label is not None}) < 2:
        raise InputError("too_few_labels", "The rows need English claims with sources, both hallucinated and faithful.")
    talk = base_heads.talk if base_heads else fit_talk(talk_states(reader, layers), rows)
    heads, thresholds = fit_heads(rows, layers, talk, base_heads)
    contexts = fingerprints(source for example in examples for source in example.case.sources())
    return saved.Settings(
        model, thresholds, heads, frozenset(contexts) | (base.training_contexts if base else frozenset())
    )
