"""An entailment model's own verdict on each claim and its evidence, with nothing fitted."""

from collections.abc import Sequence
from dataclasses import dataclass

from groundwire.detectors.base import Finding
from groundwire.detectors.pairing import Judged, judge
from groundwire.models.entailment import PairReader
from groundwire.text.claims import Claim


@dataclass(frozen=True)
class Entailment:
    reader: PairReader
    name: str = "entailment"

    def find(self, claims: Sequence[Claim]) -> list[Finding]:
        return [_finding(item) if isinstance(item, Judged) else item for item in judge(claims, self.reader)]


def _finding(judged: Judged) -> Finding:
    _, neutral, contradiction = map(float, judged.reading.probabilities)
    return Finding(score=min(1.0, neutral + contradiction), contradiction=contradiction, evidence=judged.evidence)
