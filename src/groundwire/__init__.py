"""Check, sentence by sentence, whether an LLM's answer is backed by its sources."""

from groundwire.checker import Checker, check
from groundwire.errors import GroundwireError, InputError, SetupError
from groundwire.types import Case, Evidence, Report, RowError, Sentence, Span

__all__ = [
    "Case",
    "Checker",
    "Evidence",
    "GroundwireError",
    "InputError",
    "Report",
    "RowError",
    "Sentence",
    "SetupError",
    "Span",
    "check",
]
