"""What comes out: a report and its parts, or an error in its place."""

from typing import Any, Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    JsonValue,
)

from groundwire.errors import InputError
from groundwire.types.case import is_unset

Status = Literal["supported", "contradicted", "unsupported", "refusal", "no_claim", "unchecked"]
Verdict = Literal["hallucinated", "incomplete", "grounded", "abstained"]
AnswerUnit = Literal["sentence", "answer"]
Cause = Literal[
    "not_in_sources",
    "contradiction",
    "number",
    "calculation",
    "comparison",
    "identifier",
    "wrong_record",
    "schema",
    "stated_in_sources",
    "judge",
    "detector",
]


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True)


class Span(_Record):
    start: int
    end: int
    text: str


class Evidence(_Record):
    """A quote from a source. In a JSON value it has a `path`, and offsets only where it is part of a string."""

    source: int
    source_id: str | None = Field(default=None, exclude_if=is_unset)
    path: str | None = Field(default=None, exclude_if=is_unset)
    start: int | None = Field(default=None, exclude_if=is_unset)
    end: int | None = Field(default=None, exclude_if=is_unset)
    text: str


class Sentence(Span):
    path: str | None = Field(default=None, exclude_if=is_unset)
    """In a JSON answer, the JSON Pointer of the value."""
    status: Status
    risk: float | None
    cause: Cause | None = Field(default=None, exclude_if=is_unset)
    reason: str | None = Field(default=None, exclude_if=is_unset)
    decided_by: str | None = Field(default=None, exclude_if=is_unset)
    """The stage that settled it, if the checker is a cascade."""
    spans: list[Span] = Field(default_factory=list)
    evidence: list[Evidence] = Field(default_factory=list)
    scores: dict[str, float] = Field(default_factory=dict)

    @property
    def flagged(self) -> bool:
        return self.status in ("contradicted", "unsupported")


class Argument(_Record):
    """One value in a tool call. A fault of the whole call has the empty path."""

    path: str
    value: JsonValue = None
    status: Status
    risk: float | None
    cause: Cause | None = None
    reason: str
    evidence: list[Evidence] = Field(default_factory=list)
    decided_by: str | None = Field(default=None, exclude_if=is_unset)
    """Only where a judge settled it."""

    @property
    def flagged(self) -> bool:
        return self.status in ("contradicted", "unsupported")


class ToolCall(_Record):
    id: str | None
    name: str
    arguments: list[Argument]

    @property
    def flagged(self) -> bool:
        return any(argument.flagged for argument in self.arguments)


class ReportWarning(_Record):
    code: str
    message: str
    sentence: int | None = None


class CheckerStamp(_Record):
    name: str
    fingerprint: str
    dtype: str | None = Field(default=None, exclude_if=is_unset)
    """The arithmetic of its entailment models, if it runs any."""


class Usage(_Record):
    """What an endpoint was asked. Tokens are as its server counts them."""

    requests: int = 0
    input_tokens: int = 0
    output_tokens: int = 0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(**{name: count + getattr(other, name) for name, count in self})


class Report(_Record):
    """What a checker found in one answer."""

    id: str
    task: str | None = Field(default=None, exclude_if=is_unset)
    verdict: Verdict
    risk: float | None
    warnings: list[ReportWarning]
    metadata: dict[str, Any]
    checker: CheckerStamp
    sentences: list[Sentence]
    judge_usage: Usage | None = Field(default=None, exclude_if=is_unset)
    """If the checker has a judge for doubtful sentences."""
    tool_calls: list[ToolCall] = Field(default_factory=list, exclude_if=lambda calls: not calls)


class Problem(_Record):
    code: str
    message: str


class RowError(_Record):
    """Stands in the place of a report for a row that could not be checked."""

    id: str
    error: Problem

    @classmethod
    def of(cls, row_id: str, error: InputError, place: str = "") -> Self:
        return cls(id=row_id, error=Problem(code=error.code, message=place + error.message))
