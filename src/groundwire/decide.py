"""The one place that turns findings into statuses, spans, warnings and a verdict."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from groundwire.detectors.base import Finding
from groundwire.text.claims import Statement
from groundwire.text.sentences import Range
from groundwire.types import ReportWarning, Sentence, Span, Status, Verdict

_DIGITS = 4


@dataclass(frozen=True)
class Thresholds:
    sentence: float
    """A sentence is flagged at this risk or above."""
    word: float = 0.5
    """A word of a flagged sentence is marked at this risk or above."""


def decide_sentence(
    answer: str, statement: Statement, findings: Sequence[Finding], thresholds: Thresholds, detector: str
) -> Sentence:
    """`findings` has one for each of the statement's claims. The worst of them decides."""
    start, end = statement.place
    scored = sorted((found for found in findings if found.score is not None), key=lambda found: -(found.score or 0))
    worst = scored[0] if scored else Finding()
    status, risk = _status(statement, findings, worst, thresholds.sentence)
    marked: list[Range] = []
    if status in ("contradicted", "unsupported"):
        flagged = [found for found in scored if (found.score or 0) >= thresholds.sentence]
        words = [place for found in flagged for place in _marked_words(found, thresholds.word)]
        has_sources = all(claim.context.units for claim in statement.claims)
        marked = statement.missing_literals or (words if has_sources else []) or [statement.place]
    is_claim = status not in ("refusal", "no_claim")
    return Sentence(
        start=start,
        end=end,
        text=answer[start:end],
        status=status,
        risk=None if risk is None else round(risk, _DIGITS),
        reason=_reason(statement, findings, status),
        spans=[Span(start=low, end=high, text=answer[low:high]) for low, high in _joined(answer, marked)],
        evidence=list(dict.fromkeys(quote for found in scored for quote in found.evidence)) if is_claim else [],
        scores={} if worst.score is None else {detector: round(worst.score, _DIGITS)},
    )


def _status(
    statement: Statement, findings: Sequence[Finding], worst: Finding, threshold: float
) -> tuple[Status, float | None]:
    if statement.missing_literals:
        return "unsupported", 1.0
    if settled := statement.status or worst.talk:
        return settled, None if settled == "unchecked" else 0.0
    if not any(claim.context.units for claim in statement.claims):
        return "unsupported", 1.0
    if worst.score is not None and worst.score >= threshold:
        return "contradicted" if worst.contradiction >= 0.5 else "unsupported", worst.score
    if any(found.score is None for found in findings):
        return "unchecked", None
    return "supported", worst.score


def _reason(statement: Statement, findings: Sequence[Finding], status: Status) -> str | None:
    if statement.missing_literals:
        return "An address or identifier does not stand in any source exactly."
    if status == "unchecked":
        return statement.reason or next(found.reason for found in findings if found.score is None)
    return None


def _marked_words(finding: Finding, threshold: float) -> list[Range]:
    """Those at the threshold; failing that, the worst and any that are close to it."""
    highest = max(finding.word_scores.values(), default=0.0)
    return [place for place, score in finding.word_scores.items() if score >= min(threshold, 0.8 * highest)]


def _joined(answer: str, places: list[Range]) -> list[Range]:
    """Joins marks that only spaces, punctuation or one very short word stand between."""
    joined: list[Range] = []
    for start, end in sorted(places):
        if joined and sum(map(str.isalnum, answer[joined[-1][1] : start])) <= 3:
            joined[-1] = (joined[-1][0], max(end, joined[-1][1]))
        else:
            joined.append((start, end))
    return joined


def decide_verdict(sentences: Sequence[Sentence]) -> tuple[Verdict, float | None]:
    statuses = {sentence.status for sentence in sentences}
    risk = round(1 - math.prod(1 - (sentence.risk or 0.0) for sentence in sentences), _DIGITS + 2)
    if any(sentence.flagged for sentence in sentences):
        return "hallucinated", risk
    if "unchecked" in statuses:
        return "incomplete", None
    return "grounded" if "supported" in statuses else "abstained", risk


def citation_warnings(
    index: int, statement: Statement, sentence: Sentence, from_cited: Sequence[Finding], threshold: float
) -> Iterator[ReportWarning]:
    """`from_cited` are the findings on a supported sentence against only the sources that it cites."""
    falls_short = sentence.flagged or any((found.score or 0) >= threshold for found in from_cited)
    for name, source in {citation.name: citation.source for citation in statement.citations}.items():
        if source is None:
            problem = "names a source that is missing"
        elif falls_short or (from_cited and not statement.draws_on(source)):
            problem = "names a source that does not support this sentence"
        else:
            continue
        yield ReportWarning(code="citation_mismatch", message=f"[{name}] {problem}.", sentence=index)
