"""Pair each claim with the text that a model is to hold it against, unless it needs no model."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TypeVar

from groundwire.detectors.base import Find, Finding
from groundwire.models.encoders.entailment import EarlyExit, Pair, PairReader, Reading
from groundwire.recipes import Premise, ReadClaim, Recipe
from groundwire.text.claims.claim import Claim
from groundwire.text.evidence.selection import Selection, quotes
from groundwire.text.languages.identification import UNKNOWN, identify, language_name
from groundwire.text.terms import WORD, share_found

_MOST_CHARACTERS = 500_000
_OPERANDS = 5
# Short of certain, since the operands may have been misread.
_MISCALCULATED = 0.95

Fits = Callable[[Pair], bool]
SettledRisk = Callable[[ReadClaim], float | None]
Open = TypeVar("Open")
Done = TypeVar("Done")


def read_claims(
    claims: Sequence[Claim],
    recipe: Recipe,
    reader: PairReader,
    layers: Sequence[int] = (),
    settled_risk: SettledRisk | None = None,
) -> list[ReadClaim | Finding]:
    """A claim that gets a `settled_risk` from the first of the layers has its finding, and the model may stop there."""

    def read(premises: list[Premise]) -> Iterable[ReadClaim | Finding]:
        if settled_risk:
            return _read_until_settled(premises, reader, layers, settled_risk)
        return map(_with_reading, premises, reader.read([premise.pair for premise in premises], layers))

    return filled([premise_for(claim, recipe, reader.fits) for claim in claims], read)


def _with_reading(premise: Premise, reading: Reading) -> ReadClaim:
    return ReadClaim(premise.claim, premise.selection, premise.text, reading)


def _read_until_settled(
    premises: list[Premise], reader: PairReader, layers: Sequence[int], settled_risk: SettledRisk
) -> Iterator[ReadClaim | Finding]:
    pairs = [premise.pair for premise in premises]
    risks: dict[int, float | None] = {}

    def risk_of(index: int, reading: Reading) -> float | None:
        if index not in risks:
            risks[index] = settled_risk(_with_reading(premises[index], reading))
        return risks[index]

    def is_settled(pair: Pair, reading: Reading) -> bool:
        return all(risk_of(index, reading) is not None for index, other in enumerate(pairs) if other == pair)

    for index, reading in enumerate(reader.read(pairs, layers, EarlyExit(layers[0], is_settled))):
        read, risk = _with_reading(premises[index], reading), risk_of(index, reading)
        settled = Finding(score=risk, evidence=read.evidence, working=read.working, corrections=read.corrections)
        yield read if risk is None else settled


def filled(items: Sequence[Open | Finding], work: Callable[[list[Open]], Iterable[Done]]) -> list[Done | Finding]:
    """Does the work in one batch for the items that are not settled yet, and keeps the order."""
    pending = [item for item in items if not isinstance(item, Finding)]
    done = iter(work(pending) if pending else ())
    return [item if isinstance(item, Finding) else next(done) for item in items]


def premise_finder(recipe: Recipe, fits: Fits, findings: Callable[[list[Premise]], Iterable[Finding]]) -> Find:
    """For a detector that holds each claim against its premise."""

    def with_working(premises: list[Premise]) -> Iterable[Finding]:
        for one, found in zip(premises, findings(premises), strict=True):
            yield replace(found, working=one.working, corrections=one.corrections)

    return lambda claims: filled([premise_for(claim, recipe, fits) for claim in claims], with_working)


def premise_for(claim: Claim, recipe: Recipe, fits: Fits, *, one_language: bool = True) -> Premise | Finding:
    if claim.whole:
        return whole_premise_for(claim, recipe, fits, one_language=one_language)
    selection, one_language = recipe.select_evidence(claim), one_language and not recipe.any_language
    units = selection.units
    if not units and claim.context.units:
        return Finding(score=float(not claim.absent))
    if not (selection.rivals or selection.wording) and (copied := [unit for unit in units if _is_copy(claim, unit)]):
        return Finding(score=0.0, evidence=quotes(claim, copied))
    if one_language and units and claim.language_code != "en":
        return _foreign("The sentence is", claim.language_code)
    if one_language and units and "en" not in map(claim.context.language_code, units):
        return _foreign("The sources are", claim.context.language_code(units[0]))
    if settled := _by_working(claim, selection):
        return settled
    claim = replace(claim, wording=selection.wording) if selection.wording else claim
    for count in range(len(units), 0, -1) if units else [0]:
        text = recipe.premise_text(claim, units[:count]) or claim.language.phrases.no_sources
        text = " ".join([text, *selection.notes])
        if fits(Pair(text, claim.text)):
            return Premise(claim, replace(selection, units=units[:count]), text)
    return Finding(reason="The sentence and its evidence come to more tokens than the model reads.")


def _by_working(claim: Claim, selection: Selection) -> Finding | None:
    if wrong := [fact for fact in selection.facts if fact.outcome == "wrong"]:
        operands = [claim.context.units[unit].quote for unit in wrong[0].units[:_OPERANDS]]
        return Finding(
            score=_MISCALCULATED,
            contradiction=1.0,
            word_scores={place: 1.0 for fact in wrong if (place := claim.wording.place(*fact.place))},
            evidence=list(dict.fromkeys(operands)) or quotes(claim, selection.units),
            cause=wrong[0].cause,
            explanation=wrong[0].reason or wrong[0].statement,
        )
    unworkable = (fact for fact in selection.facts if fact.outcome == "unworkable")
    return next((Finding(reason=fact.reason or "The calculation cannot be worked out.") for fact in unworkable), None)


def whole_premise_for(claim: Claim, recipe: Recipe, fits: Fits, *, one_language: bool) -> Premise | Finding:
    context, language = claim.context, claim.language
    text = recipe.whole_premise_text(claim) or language.phrases.no_sources
    if len(text) + len(claim.text) > _MOST_CHARACTERS or not fits(Pair(text, claim.text)):
        return Finding(reason="The whole answer and its context come to more tokens than the model reads.")
    # A garbled answer, or one left untranslated, is what a comparison with an English reference is there to catch.
    # So is one that misses a reference of a foreign word or two.
    if one_language and (code := identify(text)) != "en" and (len(text.split()) > 4 or claim.language_code != "en"):
        return _foreign("The sources are", code)
    units = [unit for source, own in context.units_of.items() if claim.may_use(source) for unit in own]
    units.sort(key=lambda unit: -share_found(claim.terms, context.keys(unit)))
    return Premise(claim, Selection(units, frozenset(map(context.source_of, units))), text)


def _foreign(subject: str, code: str) -> Finding:
    if code == UNKNOWN:
        return Finding(reason=f"{subject} not in English, the only language that the model covers.")
    covered = "this model reads only English. The `multilingual` preset reads other languages"
    return Finding(reason=f"{subject} in {language_name(code)}, and {covered}.")


def _is_copy(claim: Claim, index: int) -> bool:
    """A whole sentence of a source, word for word. A part of one, or one with a pronoun, could still mislead."""
    unit, text = claim.context.units[index], claim.wording.text
    is_same = text.rstrip(".") == unit.wording.replace("’", "'").rstrip(".")
    if not is_same or unit.kind != "text" or unit.subject or unit.label or text.count(" ") < 3:
        return False
    if not claim.language.pronouns.isdisjoint(WORD.findall(text.lower())):
        return False
    following = claim.context.units[index + 1 : index + 2]
    return not (following and claim.language.retraction.match(following[0].wording))
