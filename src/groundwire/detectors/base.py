"""What every detector takes and gives."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

from groundwire.text.claims import Claim
from groundwire.text.sentences import Range
from groundwire.text.talk import Talk
from groundwire.types import Evidence


@dataclass(frozen=True)
class Finding:
    """A score from 0 to 1, higher being worse, or the reason why there is none."""

    score: float | None = None
    reason: str | None = None
    contradiction: float = 0.0
    word_scores: dict[Range, float] = field(default_factory=dict)
    """By place in the answer."""
    evidence: list[Evidence] = field(default_factory=list)
    talk: Talk | None = None
    """Set where the detector finds that the sentence asserts nothing after all."""


class Detector(Protocol):
    @property
    def name(self) -> str: ...

    def find(self, claims: Sequence[Claim]) -> list[Finding]: ...
