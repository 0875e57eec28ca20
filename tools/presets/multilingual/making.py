"""Tune the model and fit the heads of the route that `multilingual` adds to `default`."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from random import Random

import numpy as np
from rich.progress import Progress

from groundwire.checker import saving
from groundwire.checker.settings import Settings
from groundwire.detectors.multilingual.detector import ClaimSorter, MultilingualVerifier
from groundwire.detectors.multilingual.talk import TalkHead
from groundwire.models.encoders.backend import Floats
from groundwire.models.hub import ModelRef
from groundwire.models.pool import Runtime
from groundwire.recipes import Recipe, latest_recipe
from groundwire.text.claims.claim import Claim
from groundwire.text.sources.context import Context
from groundwire.training.folds import contexts_of
from groundwire.training.heads.features import AnswerFeatures, ClaimFeatures, extract_features
from groundwire.training.heads.fit import fit_verifier, probed_layers
from groundwire.training.heads.multilingual import heads_of
from groundwire.types import Example
from tools.presets.multilingual import rows, talk
from tools.presets.presets import PRESETS, samples_of, tuned_with_progress
from tools.presets.training import Checkpoint

EMBEDDER = ModelRef(
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
)
_LAYERS = probed_layers(len(PRESETS["multilingual"].kept_layers), tuned=True)
_STATEMENTS = 900


def statements() -> list[talk.Row]:
    """Sentences of the written sources. The answers are kept from the talk head, so that they can measure it."""
    contexts = {row.group: row.case.sources() for row in rows.written_rows()}
    found = [
        talk.Row(unit.wording, "claim", context.language_code(index))
        for context in map(Context, contexts.values())
        for index, unit in enumerate(context.units)
        if context.language_code(index) != "en" and unit.wording == unit.excerpt.text
    ]
    return Random(0).sample(found, min(len(found), _STATEMENTS))


def talk_head(own: Sequence[talk.Row], runtime: Runtime) -> TalkHead:
    known = [*talk.english_rows(), *talk.with_claims(own, statements())]
    return talk.fitted_talk(known, runtime.token_embedder(EMBEDDER))


def head_rows(data: Path) -> list[Example]:
    return [*rows.written_rows(), *rows.blatant_rows(), *rows.xquad_rows(data), *rows.real_rows(data)]


def tuned_model(data: Path, work: Path, sorter: ClaimSorter, runtime: Runtime) -> ModelRef:
    """What it learns in English carries over, and there are far more rows in English."""
    preset = PRESETS["multilingual"]
    samples = [
        *samples_of(preset, sorter.recipe, rows.foreign_tuning_rows(), sorter.is_for_heads),
        *samples_of(preset, latest_recipe(), rows.english_tuning_rows(data), lambda claim: not claim.absent),
    ]
    return tuned_with_progress(preset, samples, Checkpoint(work / "tuning.pt"), runtime)


def features_of(
    examples: Sequence[Example],
    model: ModelRef,
    sorter: ClaimSorter,
    runtime: Runtime,
    advance: Callable[[int], None] = lambda _: None,
) -> list[AnswerFeatures]:
    def is_wanted(example: Example, claim: Claim) -> bool:
        return rows.is_wanted(example, claim) and sorter.is_for_heads(claim)

    return list(extract_features(examples, sorter.recipe, runtime.entailment(model), _LAYERS, advance, is_wanted))


def equal_errors(counted: list[bool], examples: Sequence[Example], worst: Floats) -> float:
    """Of the answers that are counted, the same share of faithful ones is flagged as of wrong ones passes.

    Many faithful ones draw conclusions that the model cannot follow. A threshold that passes 85% of them lets most
    errors pass too.
    """
    wrong, candidates = np.array([one.hallucinated for one in examples])[counted], np.arange(0.1, 0.9, 0.01)
    flagged = worst[counted] >= candidates[:, None]
    gaps = flagged[:, ~wrong].mean(1) - (~flagged[:, wrong]).mean(1)
    return round(float(candidates[np.abs(gaps).argmin()]), 2)


def _is_unworked(row: AnswerFeatures, claim: ClaimFeatures) -> bool:
    """A faithful sum that its evidence does not show would teach the heads to pass wrong numbers."""
    is_sum = claim.signals["uncited_numbers"] > 0 and not claim.signals["worked"]
    return is_sum and claim.label == 0 and row.example.case.metadata["set"] == "written"


def fitted(features: Sequence[AnswerFeatures], model: ModelRef, recipe: Recipe) -> Settings:
    kept = [replace(row, claims=[one for one in row.claims if not _is_unworked(row, one)]) for row in features]
    counted = [
        row.example.case.metadata["set"] == "written" and len(row.claims) == len(own.claims)
        for row, own in zip(features, kept, strict=True)
    ]
    return fit_verifier(kept, model, recipe, _LAYERS, threshold_rule=partial(equal_errors, counted))


def make_multilingual(data: Path, work: Path, output: Path, runtime: Runtime, *, heads_only: bool) -> None:
    """With `heads_only`, the shipped adapter and head for talk stay."""
    member = saving.preset("multilingual").members[0]
    assert member.route
    shipped, examples = member.route.detector, head_rows(data)
    head = shipped.talk if heads_only else talk_head(talk.language_rows(), runtime)
    sorter = ClaimSorter(EMBEDDER, head, runtime)
    model = shipped.adapted if heads_only else tuned_model(data, work, sorter, runtime)
    with Progress() as bars:
        reading = bars.add_task("Reading", total=len(examples))
        features = features_of(examples, model, sorter, runtime, lambda count: bars.advance(reading, count))
    heads, own = heads_of(fitted(features, model, sorter.recipe))
    verifier = MultilingualVerifier(PRESETS["multilingual"].model, EMBEDDER, heads, head)
    # The English rows for tuning are among the default's, whose sources the preset knows already.
    saving.save_extension("default", verifier, own, contexts_of([*examples, *rows.foreign_tuning_rows()]), output)
