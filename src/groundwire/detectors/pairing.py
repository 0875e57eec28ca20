"""Pair each claim with its evidence and have an entailment model read the pair, unless it needs no model."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from groundwire.detectors.base import Finding
from groundwire.models.entailment import Pair, PairReader, Reading
from groundwire.text.claims import Claim
from groundwire.text.evidence import Selection, premise, select_evidence
from groundwire.text.language import is_foreign
from groundwire.text.terms import has_pronoun
from groundwire.types import Evidence

_NO_SOURCES = "There are no sources."
_TAKES_BACK = re.compile(r"(?:That|This|But|However|False|Wrong|Not)\b")
_QUOTES = 5


@dataclass(frozen=True)
class Judged:
    claim: Claim
    selection: Selection
    reading: Reading

    @property
    def evidence(self) -> list[Evidence]:
        return _quotes(self.claim, self.selection.units)


def judge(claims: Sequence[Claim], reader: PairReader, layers: Sequence[int] = ()) -> list[Judged | Finding]:
    prepared = [_prepare(claim, reader) for claim in claims]
    readings = iter(reader.read([item[1] for item in prepared if isinstance(item, tuple)], layers))
    return [
        Judged(claim, item[0], next(readings)) if isinstance(item, tuple) else item
        for claim, item in zip(claims, prepared, strict=True)
    ]


def _prepare(claim: Claim, reader: PairReader) -> tuple[Selection, Pair] | Finding:
    selection = select_evidence(claim)
    units, text = selection.units, claim.wording.text
    if not units and claim.context.units:
        return Finding(score=1.0)
    if copied := [unit for unit in units if _is_copy(claim, unit)]:
        return Finding(score=0.0, evidence=_quotes(claim, copied))
    if units and is_foreign(claim.own_text):
        return Finding(reason="The sentence is not in English, the only language that the model covers.")
    if units and all(is_foreign(claim.context.units[unit].wording) for unit in units):
        return Finding(reason="The sources are not in English, the only language that the model covers.")
    for count in range(len(units), 0, -1) if units else [0]:
        if reader.fits(pair := Pair(premise(claim, units[:count]) or _NO_SOURCES, text)):
            return replace(selection, units=units[:count]), pair
    return Finding(reason="The sentence and its evidence come to more tokens than the model reads.")


def _is_copy(claim: Claim, index: int) -> bool:
    """A whole sentence of a source, word for word. A part of one, or one with a pronoun, could still mislead."""
    unit, text = claim.context.units[index], claim.wording.text
    is_same = text.rstrip(".") == unit.wording.replace("’", "'").rstrip(".")
    if not is_same or unit.kind != "text" or unit.subject or unit.label or text.count(" ") < 3 or has_pronoun(text):
        return False
    return not any(_TAKES_BACK.match(following.wording) for following in claim.context.units[index + 1 : index + 2])


def _quotes(claim: Claim, units: list[int]) -> list[Evidence]:
    """Without the units that were only there to be read around the others, and with a record's name last."""
    context = claim.context
    telling = [unit for unit in units if any(term.found_in(context.keys[unit]) for term in claim.terms)] or units
    ordered = sorted(
        (context.units[unit] for unit in telling), key=lambda unit: unit.wording.endswith(f": {unit.subject}.")
    )
    return list(dict.fromkeys(unit.quote for unit in ordered))[:_QUOTES]
