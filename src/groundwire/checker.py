"""Cases in, reports out."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice
from os import PathLike, fspath
from pathlib import Path
from typing import Any, Literal, Self, overload

from groundwire import saved
from groundwire.decide import Thresholds, citation_warnings, decide_sentence, decide_verdict
from groundwire.detectors.base import Detector, Finding
from groundwire.detectors.entailment import Entailment
from groundwire.detectors.verifier import Verifier
from groundwire.errors import InputError
from groundwire.models.entailment import PairReader
from groundwire.models.hub import model_ref, pinned
from groundwire.models.pool import entailment_model
from groundwire.text.claims import Claim, Statement, statements
from groundwire.text.context import Context
from groundwire.types import Case, CheckerStamp, Report, ReportWarning, RowError, Sentence

_BATCH_CLAIMS = 128
_BATCH_CASES = 64
_BATCH_UNITS = 50_000


@dataclass(frozen=True)
class _Job:
    id: str
    case: Case
    context: Context
    statements: list[Statement]


class Checker:
    """Checks answers against their sources. Make one with `Checker.load`. It can be shared between threads."""

    def __init__(self, name: str, settings: saved.Settings, reader: PairReader) -> None:
        self._settings = settings
        self._stamp = CheckerStamp(name=name, fingerprint=settings.fingerprint)
        self._detector: Detector = Verifier(reader, settings.heads) if settings.heads else Entailment(reader)

    @classmethod
    def load(
        cls,
        name: str | PathLike[str] = "default",
        *,
        detector: str | None = None,
        model: str | None = None,
        threshold: float | None = None,
        device: str = "cpu",
    ) -> Self:
        """Load a preset, or a saved checker's folder, and its model.

        `detector="entailment"` uses the model's own verdict with no fitted heads, and then `model` may be any
        entailment checkpoint. `threshold` is the risk at which a sentence is flagged.
        """
        settings = saved.load(fspath(name))
        label = Path(name).resolve().name
        if detector not in (None, "verifier", "entailment"):
            raise InputError("bad_option", f"Unknown detector {detector!r}. Use verifier or entailment.")
        if threshold is not None and not 0 < threshold <= 1:
            raise InputError("bad_option", f"The threshold must be above 0 and at most 1, not {threshold}.")
        chosen = model_ref(model) if model else settings.model
        if detector == "entailment" or (detector is None and chosen.name != settings.model.name):
            settings, label = saved.Settings(pinned(chosen), Thresholds(0.5)), "entailment"
        elif detector == "verifier" and (not settings.heads or chosen.name != settings.model.name):
            raise InputError(
                "bad_option",
                f"The checker {label} has no verifier heads for {chosen.name}. "
                "Fit them with `groundwire train verifier`, or use the entailment detector.",
            )
        if threshold is not None:
            settings = replace(settings, thresholds=replace(settings.thresholds, sentence=threshold))
        return cls(label, settings, entailment_model(settings.model, device))

    def save(self, folder: str | PathLike[str]) -> None:
        """Pin this checker, heads and threshold included, against later releases."""
        saved.save(self._settings, Path(folder))

    def check(self, answer: str | Case, context: object = None, question: str | None = None, **fields: Any) -> Report:
        """Check one Case, or the one that these arguments make."""
        if isinstance(answer, Case) and (context is not None or question is not None or fields):
            raise InputError("bad_option", "Give a Case, or an answer with its fields, but not both.")
        case = answer if isinstance(answer, Case) else Case(answer, context, question, **fields)
        return self._reports([_job(case, "1")])[0]

    @overload
    def check_many(
        self, cases: Iterable[Case | Mapping[str, Any]], *, errors: Literal["raise"] = ...
    ) -> Iterator[Report]: ...

    @overload
    def check_many(
        self, cases: Iterable[Case | Mapping[str, Any] | RowError], *, errors: Literal["report"]
    ) -> Iterator[Report | RowError]: ...

    def check_many(
        self, cases: Iterable[Case | Mapping[str, Any] | RowError], *, errors: Literal["raise", "report"] = "raise"
    ) -> Iterator[Report | RowError]:
        """Check cases lazily and in order, in shared batches.

        A bad case raises once the reports before it are out. With `errors="report"`, a RowError takes its place.
        """
        if errors not in ("raise", "report"):
            raise InputError("bad_option", f'`errors` is "raise" or "report", not {errors!r}.')
        for batch in _batches(_jobs(cases, errors)):
            reports = iter(self._reports([job for job in batch if isinstance(job, _Job)]))
            yield from (next(reports) if isinstance(job, _Job) else job for job in batch)

    def _reports(self, jobs: list[_Job]) -> list[Report]:
        thresholds = self._settings.thresholds
        located = [(job, statement) for job in jobs for statement in job.statements]
        findings = self._find([statement.claims for _, statement in located])
        sentences = [
            decide_sentence(job.case.answer, statement, found, thresholds, self._detector.name)
            for (job, statement), found in zip(located, findings, strict=True)
        ]
        from_cited = self._find(
            [
                statement.cited_claims() if sentence.status == "supported" else []
                for (_, statement), sentence in zip(located, sentences, strict=True)
            ]
        )
        decided = zip(sentences, from_cited, strict=True)
        return [self._report(job, list(islice(decided, len(job.statements)))) for job in jobs]

    def _find(self, groups: Sequence[Sequence[Claim]]) -> list[list[Finding]]:
        claims = [claim for group in groups for claim in group]
        # A very long answer is read a part at a time, so that its states are never all in memory.
        step = 2 * _BATCH_CLAIMS
        found = (
            item for start in range(0, len(claims), step) for item in self._detector.find(claims[start : start + step])
        )
        return [list(islice(found, len(group))) for group in groups]

    def _report(self, job: _Job, decided: list[tuple[Sentence, list[Finding]]]) -> Report:
        sentences = [sentence for sentence, _ in decided]
        warnings = []
        if not job.context.units:
            warnings.append(ReportWarning(code="no_sources", message="The context is empty, so it supports no claim."))
        for index, (statement, (sentence, from_cited)) in enumerate(zip(job.statements, decided, strict=True)):
            warnings += citation_warnings(index, statement, sentence, from_cited, self._settings.thresholds.sentence)
        verdict, risk = decide_verdict(sentences)
        return Report(
            id=job.id,
            verdict=verdict,
            risk=risk,
            warnings=warnings,
            metadata=job.case.metadata,
            checker=self._stamp,
            sentences=sentences,
        )


def _job(case: Case, default_id: str) -> _Job:
    context = Context(case.sources())
    return _Job(default_id if case.id is None else case.id, case, context, statements(case, context))


def _jobs(cases: Iterable[object], errors: str) -> Iterator[_Job | RowError]:
    for number, given in enumerate(cases, 1):
        try:
            if isinstance(given, RowError):
                yield given
            elif isinstance(given, Case) or (isinstance(given, Mapping) and all(type(key) is str for key in given)):
                yield _job(given if isinstance(given, Case) else Case(**given), str(number))
            else:
                raise InputError("bad_row", f"expected a Case or a mapping of field names, got {type(given).__name__}.")
        except InputError as error:
            if errors == "raise":
                raise InputError(error.code, f"Case {number}: {error.message}") from None
            given_id = given.get("id") if isinstance(given, Mapping) else getattr(given, "id", None)
            yield RowError.of(str(number if given_id is None else given_id), error)


def _batches(jobs: Iterator[_Job | RowError]) -> Iterator[list[_Job | RowError]]:
    """Batches start small and grow, so that the first report comes quickly."""
    batch: list[_Job | RowError] = []
    most_cases, claims, units = 1, 0, 0
    try:
        for job in jobs:
            batch.append(job)
            if isinstance(job, _Job):
                claims, units = claims + len(job.statements), units + len(job.context.units)
            if len(batch) >= most_cases or claims >= _BATCH_CLAIMS or units >= _BATCH_UNITS:
                yield batch
                batch, most_cases, claims, units = [], min(_BATCH_CASES, 4 * most_cases), 0, 0
    except Exception:
        # Whatever stopped the input, the cases before it are still checked.
        yield batch
        raise
    yield batch


def training_contexts(checker: Checker) -> frozenset[str]:
    """Fingerprints of the sources that the checker was fitted on."""
    return checker._settings.training_contexts


@cache
def _default_checker() -> Checker:
    return Checker.load()


def check(answer: str, context: object = None, question: str | None = None, **fields: Any) -> Report:
    """Check one answer with the default checker, which is loaded once. Takes the fields of a Case."""
    case = Case(answer, context, question, **fields)
    case.sources()
    return _default_checker().check(case)
