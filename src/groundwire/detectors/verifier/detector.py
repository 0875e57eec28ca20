"""The default detector: probes on an entailment model's internal states, beside what the context's words lack."""

from collections.abc import Sequence
from functools import partial
from typing import Self

import numpy as np
from pydantic import InstanceOf, model_validator

from groundwire.detectors.base import Find, Finding, ModelSettings
from groundwire.detectors.linear import linear, sigmoid
from groundwire.detectors.pairing import read_claims
from groundwire.detectors.verifier.heads import Heads
from groundwire.models.encoders.entailment import PairReader
from groundwire.models.hub import ModelRef, adapted
from groundwire.models.pool import Runtime
from groundwire.recipes import ReadClaim
from groundwire.text.claims.claim import Claim


class VerifierSettings(ModelSettings):
    kind = "verifier"
    only_unit = "sentence"
    heads_type = Heads

    heads: InstanceOf[Heads]

    @model_validator(mode="after")
    def _heads_suit_the_recipe(self) -> Self:
        if self.heads.word_features != self.recipe.word_features:
            raise ValueError("its heads read other features than its recipe gives")
        return self

    @property
    def format_version(self) -> int:
        return 4 if self.heads.adapter else 1

    @property
    def checks_absences(self) -> bool:
        return self.heads.absence is not None

    @property
    def adapted(self) -> ModelRef:
        """The model as the heads read it."""
        return adapted(self.ref, self.heads.adapter)

    def load(self, runtime: Runtime) -> Find:
        return partial(self._find, runtime.entailment(self.adapted))

    def _find(self, reader: PairReader, claims: Sequence[Claim]) -> list[Finding]:
        early, names = self.heads.early, self.heads.signal_names
        settled_risk = partial(early.settled_risk, recipe=self.recipe, names=names) if early else None
        results = read_claims(claims, self.recipe, reader, self.heads.layers, settled_risk)
        return [self._finding(read) if isinstance(read, ReadClaim) else read for read in results]

    def _finding(self, read: ReadClaim) -> Finding:
        found = self.recipe.features(read)
        if read.claim.absent and self.heads.absence is not None:
            signals = np.array([found.signals[name] for name in self.recipe.absence_prior], np.float32)
            return Finding(score=float(sigmoid(linear(self.heads.absence, signals))), evidence=read.evidence)
        risk, word_risks = self.heads.risks(found)
        contradiction = _contradiction(found.signals)
        wrong_numbers = found.word_column("uncited_number")
        others_lacking = (found.word_column("uncited") - wrong_numbers).sum()
        if self.recipe.version > 1 and wrong_numbers.any() and not others_lacking:
            # The evidence is on this very matter, and a mere gap gives almost no sign of conflict: ten times the odds.
            contradiction = 10 * contradiction / (1 + 9 * contradiction)
        # Checkers of recipe 1 keep the spans that they were released with.
        is_worst = self.recipe.version > 1 and wrong_numbers[word_risks.argmax()]
        if contradiction >= 0.5 and wrong_numbers.any() and (others_lacking <= 1 or is_worst):
            # The number is the error, and the words around it only share its blame.
            word_risks = wrong_numbers
        return Finding(
            score=risk,
            contradiction=contradiction,
            word_scores=dict(zip(found.words, map(float, word_risks), strict=True)),
            evidence=read.evidence,
            working=read.working,
            corrections=read.corrections,
        )


def _contradiction(signals: dict[str, float]) -> float:
    """Entailment models also say "contradiction" of a field that is unknown, and of a matter the evidence ignores."""
    is_unknown = signals.get("unknown_field") and not signals["false_field"]
    is_elsewhere = signals["new_share"] >= 0.6 and not signals["new_numbers"]
    return 0.0 if is_unknown or is_elsewhere else signals["contradiction"]
