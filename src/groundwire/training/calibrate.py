"""Fit a checker's ensemble and threshold on labelled rows, and measure the result on rows that a fit did not see."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from groundwire.decide import Examined, decide_report, decide_sentences
from groundwire.ensemble import Ensemble
from groundwire.errors import InputError
from groundwire.evaluation.evaluate import Scored
from groundwire.panel import scores_of
from groundwire.settings import Member, Settings
from groundwire.text.context import fingerprints
from groundwire.text.sentences import overlaps
from groundwire.training.fit_ensemble import Bag, Goal, fit_logistic, fit_piecewise, fit_threshold
from groundwire.training.folds import FOLDS, check_trainable, folds_of, has_enough
from groundwire.types import CheckerStamp, Example

_UNSAVED = CheckerStamp(name="held out", fingerprint="")


@dataclass(frozen=True)
class Recipe:
    method: Literal["fitted", "paper"] = "fitted"
    goal: Goal | None = None
    """With none, the threshold is 0.5."""
    per_task: bool = False


@dataclass(frozen=True)
class Row:
    example: Example
    examined: Examined


@dataclass(frozen=True)
class Calibrated:
    settings: Settings
    held_out: list[Scored]
    """Each row under an ensemble and a threshold that were fitted without its fold."""
    missed_goal: str | None


def check_scored(rows: Sequence[Row], settings: Settings) -> None:
    for member in settings.members:
        found = [
            one[member.name] for row in rows for group in row.examined.findings for one in group if member.name in one
        ]
        if not any(one.score is not None for one in found):
            cause = found[0].reason if found else "No row has a claim and one of its tasks."
            raise InputError("too_few_labels", f"The detector {member.name} scored none of the rows. {cause}")
    check_trainable([row.example for row in rows if _bags(row, settings)], " that the detectors could score")


def calibrate(rows: Sequence[Row], start: Settings, recipe: Recipe) -> Calibrated:
    folds = folds_of([row.example for row in rows], "calibrate")
    held_out: dict[int, Scored] = {}
    worst: dict[int, float | None] = {}
    for fold in range(FOLDS):
        kept = [row for row, place in zip(rows, folds, strict=True) if place != fold]
        fitted = _with_ensemble(kept, start, recipe)
        fitted = _with_threshold(kept, [_worst(row, fitted) for row in kept], fitted, recipe.goal)
        for index in (index for index, place in enumerate(folds) if place == fold):
            held_out[index] = (rows[index].example, decide_report(rows[index].examined, fitted, _UNSAVED))
            worst[index] = _worst(rows[index], fitted)
    risks = [worst[index] for index in range(len(rows))]
    final = _with_threshold(rows, risks, _with_ensemble(rows, start, recipe), recipe.goal)
    contexts = fingerprints(source for row in rows for source in row.example.case.context or [])
    return Calibrated(
        replace(final, calibration_contexts=frozenset(contexts)),
        [held_out[index] for index in range(len(rows))],
        _missed_goal(rows, risks, final.thresholds.sentence, recipe.goal),
    )


def held_out_alone(rows: Sequence[Row], settings: Settings, member: Member, recipe: Recipe) -> list[Scored]:
    """How one member does by itself, on the rows of its tasks. Empty if it scored too few."""
    single = replace(settings, members=(member,), ensemble=None)
    own = []
    for row in rows:
        case = row.example.case
        if any(one is member for one in settings.members_for(case.task)) and not (
            case.context is None and member.detector.needs_context
        ):
            findings = [[{member.name: found[member.name]} for found in group] for group in row.examined.findings]
            own.append(Row(row.example, replace(row.examined, findings=findings, from_cited=())))
    scored = [row.example for row in own if _bags(row, single)]
    if not has_enough(scored) or len(set(folds_of(scored, ""))) < FOLDS:
        return []
    return calibrate(own, single, recipe).held_out


def _missed_goal(rows: Sequence[Row], worst: Sequence[float | None], threshold: float, goal: Goal | None) -> str | None:
    if goal is None or goal.kind in ("f1", "accuracy"):
        return None
    among = goal.kind == "recall"
    pairs = zip(rows, worst, strict=True)
    flagged = [risk >= threshold for row, risk in pairs if risk is not None and row.example.hallucinated == among]
    rate = sum(flagged) / len(flagged)
    if (goal.rate - rate if among else rate - goal.rate) < 1e-9:
        return None
    return (
        f"No threshold meets the target on these rows. The nearest gives {rate:.1%}, since rules and not scores "
        "settle some answers: an empty context, an unknown address, or no claim."
    )


def _with_ensemble(rows: Sequence[Row], start: Settings, recipe: Recipe) -> Settings:
    fit = fit_piecewise if recipe.method == "paper" else fit_logistic
    names = [member.name for member in start.members]
    tasks = sorted({row.example.case.task or "" for row in rows} - {""}) if recipe.per_task else []
    groups = {task: [row for row in rows if row.example.case.task == task and _bags(row, start)] for task in tasks}
    by_task = {
        task: fit([bag for row in group for bag in _bags(row, start)], names)
        for task, group in groups.items()
        if has_enough([row.example for row in group])
    }
    if not (bags := [bag for row in rows for bag in _bags(row, start)]):
        raise InputError("too_few_labels", "Too few groups of rows could be scored to hold any out.")
    return replace(start, ensemble=Ensemble(general=fit(bags, names), by_task=by_task))


def _with_threshold(
    rows: Sequence[Row], worst: Sequence[float | None], fitted: Settings, goal: Goal | None
) -> Settings:
    known = [(risk, row.example.hallucinated) for row, risk in zip(rows, worst, strict=True) if risk is not None]
    risks, gold = np.array(known, float).reshape(-1, 2).T
    threshold = fit_threshold(risks, gold, goal) if goal else 0.5
    return replace(fitted, thresholds=replace(fitted.thresholds, sentence=threshold))


def _worst(row: Row, settings: Settings) -> float | None:
    """The highest threshold at which the answer is flagged."""
    flag_all = replace(settings, thresholds=replace(settings.thresholds, sentence=0.0))
    risks = [sentence.risk for sentence in decide_sentences(row.examined, flag_all)]
    return max((risk for risk in risks if risk is not None), default=None if risks else 0.0)


def _bags(row: Row, settings: Settings) -> list[Bag]:
    """Only of claims whose status hangs on the scores. With spans, each sentence has its own label."""
    example, item = row.example, row.examined
    reads_sources = settings.reads_sources(example.case)
    if reads_sources and not item.context.units:
        return []
    bags, is_explained = [], False
    for statement, findings in zip(item.statements, item.findings, strict=True):
        if reads_sources and statement.missing_literals:
            is_explained = example.hallucinated and not example.spans
            continue
        claims = [scores_of(found) for found in findings if not any(one.talk for one in found.values())]
        bags.append(Bag([scores for scores in claims if scores], float(overlaps(statement.place, example.spans or []))))
    if not example.spans:
        bags = [Bag([scores for bag in bags for scores in bag.claims], example.label)]
    return [bag for bag in bags if bag.claims and not is_explained]
