"""The verifier's heads on a multilingual entailment model, with evidence and talk told by an embedder."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from groundwire.detectors.base import Find, Finding
from groundwire.detectors.multilingual.replies import reply_finding
from groundwire.detectors.multilingual.talk import TalkHead
from groundwire.detectors.pairing import filled
from groundwire.detectors.verifier.detector import VerifierSettings
from groundwire.detectors.verifier.heads import Heads
from groundwire.models.hub import ModelRef, adapted
from groundwire.models.pool import Runtime
from groundwire.recipes import Recipe
from groundwire.recipes.multilingual import multilingual_recipe
from groundwire.recipes.multilingual.evidence import EvidenceFinder
from groundwire.recipes.multilingual.ranking import LANGUAGES, readable_units
from groundwire.text.claims.claim import Claim
from groundwire.text.languages.identification import language_name

MOST_WORDS = 100_000
"""Of sources in other languages than the claim's, which all have to be embedded."""
# Less than this is as likely a name, a dish or a motto in an English text.
_FEWEST_FOREIGN_WORDS = 4
_NEAREST_UNITS, _NEARLY = 3, 0.85


@dataclass(frozen=True)
class MultilingualVerifier:
    model: ModelRef
    embedder: ModelRef
    heads: Heads
    talk: TalkHead

    @property
    def adapted(self) -> ModelRef:
        return adapted(self.model, self.heads.adapter)


class ClaimSorter:
    """Says which claims are for the multilingual model. Its embedder loads when the first may be."""

    def __init__(self, embedder: ModelRef, talk: TalkHead, runtime: Runtime) -> None:
        self._embedder, self._talk, self._runtime = embedder, talk, runtime

    @cached_property
    def _finder(self) -> EvidenceFinder:
        return EvidenceFinder(self._runtime.token_embedder(self._embedder))

    @cached_property
    def recipe(self) -> Recipe:
        return multilingual_recipe(self._finder)

    def takes(self, claim: Claim) -> bool:
        """Any claim that is not English, and an English one whose nearest evidence is not."""
        if claim.absent or claim.language_code != "en":
            return not claim.absent
        context = claim.context
        foreign = {unit for unit in context.foreign_units if claim.may_use(context.source_of(unit))}
        if not foreign:
            return False
        usable = (unit for source in filter(claim.may_use, context.units_of) for unit in context.units_of[source])
        if foreign.issuperset(usable):
            return True
        words = sum(context.lengths[unit] for unit in foreign if context.language_code(unit) in LANGUAGES)
        if not _FEWEST_FOREIGN_WORDS <= words <= MOST_WORDS:
            return words > MOST_WORDS
        ranks = self._finder.ranker.rank(claim, _NEAREST_UNITS)
        return any(unit in foreign and score >= _NEARLY * max(ranks.values()) for unit, score in ranks.items())

    def kind_of(self, claim: Claim) -> str:
        return self._talk.kind_of(claim, self._finder.embedder)

    def is_for_heads(self, claim: Claim) -> bool:
        return not (claim.absent or unreadable(claim)) and self.kind_of(claim) == "claim"


class LoadedVerifier:
    """Its models load when they are first needed."""

    def __init__(self, settings: MultilingualVerifier, runtime: Runtime) -> None:
        self._settings, self._runtime = settings, runtime
        self.sorter = ClaimSorter(settings.embedder, settings.talk, runtime)

    @cached_property
    def by_heads(self) -> Find:
        model, heads = self._settings.model, self._settings.heads
        verifier = VerifierSettings(model=model.name, revision=model.revision, recipe=self.sorter.recipe, heads=heads)
        return verifier.load(self._runtime)

    def find(self, claims: Sequence[Claim]) -> list[Finding]:
        return filled([self._settled(claim) or claim for claim in claims], lambda rest: self.by_heads(rest))

    def _settled(self, claim: Claim) -> Finding | None:
        if claim.language_code not in LANGUAGES:
            return unreadable(claim)
        if (kind := self.sorter.kind_of(claim)) in ("refusal", "courtesy"):
            return Finding(score=0.0, talk="refusal" if kind == "refusal" else "no_claim")
        if (reason := unreadable(claim)) or kind == "claim":
            return reason
        reader = self._runtime.entailment(self._settings.adapted)
        return reply_finding(claim, self.sorter.recipe, reader, affirms=kind == "yes")


def unreadable(claim: Claim) -> Finding | None:
    context, uncovered = claim.context, "which the multilingual model does not cover"
    if claim.language_code not in LANGUAGES:
        return Finding(reason=f"The sentence is in {language_name(claim.language_code)}, {uncovered}.")
    units = readable_units(claim)
    if not units and (usable := [own[0] for source, own in context.units_of.items() if claim.may_use(source)]):
        return Finding(reason=f"The sources are in {language_name(context.language_code(usable[0]))}, {uncovered}.")
    if sum(context.lengths[unit] for unit in units if context.language_code(unit) != claim.language_code) > MOST_WORDS:
        return Finding(
            reason=f"The sources have more than {MOST_WORDS:,} words in other languages than the sentence's."
        )
    return None
