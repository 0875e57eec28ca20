"""Check, sentence by sentence, whether an LLM's answer is backed by its sources."""

from groundwire.checker import Checker, check
from groundwire.detectors.base import Finding
from groundwire.errors import GroundwireError, InputError, SetupError
from groundwire.guard.gate import Step
from groundwire.guard.generation import generate
from groundwire.limits import set_limits
from groundwire.models.endpoint import Endpoint
from groundwire.text.claims import Claim
from groundwire.types import Case, Evidence, Report, RowError, Sentence, Span

__all__ = [
    "Case",
    "Checker",
    "Claim",
    "Endpoint",
    "Evidence",
    "Finding",
    "GroundwireError",
    "InputError",
    "Report",
    "RowError",
    "Sentence",
    "SetupError",
    "Span",
    "Step",
    "check",
    "generate",
    "set_limits",
]
