"""The data that goes in and comes out."""

from groundwire.types.case import Case, Example, function_of, has_openai_shape
from groundwire.types.report import (
    AnswerUnit,
    Argument,
    Cause,
    CheckerStamp,
    Evidence,
    Problem,
    Report,
    ReportWarning,
    RowError,
    Sentence,
    Span,
    Status,
    ToolCall,
    Usage,
    Verdict,
)
from groundwire.types.size import check_size

__all__ = [
    "AnswerUnit",
    "Argument",
    "Case",
    "Cause",
    "CheckerStamp",
    "Evidence",
    "Example",
    "Problem",
    "Report",
    "ReportWarning",
    "RowError",
    "Sentence",
    "Span",
    "Status",
    "ToolCall",
    "Usage",
    "Verdict",
    "check_size",
    "function_of",
    "has_openai_shape",
]
