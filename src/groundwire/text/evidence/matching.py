"""Find the units that hold a claim's terms, or words of like meaning."""

import heapq
import math
from collections import Counter, defaultdict
from dataclasses import dataclass

from groundwire.text.claims.claim import Claim
from groundwire.text.terms import Term, distinct, keys_of
from groundwire.text.vectors import cosines

_LEAST_COSINE = 0.42
_LIKE_WORDS = 5
_CANDIDATES = 60
# A unit that stands under a name is about it, but says less of it than one that spells it out.
_OWNER_STRENGTH = 0.6
_ELSEWHERE_SHARE = 0.4
_TOPIC_SHARE, _TOPIC_RARITY = 0.4, 4.0


@dataclass(frozen=True)
class Matches:
    weights: dict[Term, float]
    """Of the claim's terms, and of those before it that say what it is about."""
    strengths: dict[int, dict[Term, float]]
    """For each of the likeliest units, the terms that it holds and how well, up to 1."""


def matches(claim: Claim, sources: frozenset[int]) -> Matches:
    """A unit outside the related `sources` counts only if it holds much of the claim."""
    context, shares = claim.context, _topic_shares(claim) | dict.fromkeys(distinct(claim.terms), 1.0)
    terms = list(shares)
    weights: dict[Term, float] = {}
    holders: dict[Term, dict[int, float]] = {}
    overlap: Counter[int] = Counter()
    for term, like in zip(terms, like_keys(claim, terms), strict=True):
        own = holders[term] = {}
        for key, strength in sorted((like | dict.fromkeys(term.keys, 1.0)).items(), key=lambda item: item[1]):
            own.update(dict.fromkeys(context.units_with.get(key, ()), strength))
        exact = sum(context.source_of(unit) in sources for unit in context.units_holding(term))
        weight = weights[term] = shares[term] * term.rarity / (1 + 0.3 * math.log(max(1, exact)))
        overlap.update({unit: strength * weight for unit, strength in own.items()})
    least = _ELSEWHERE_SHARE * sum(weights.values())
    allowed = [
        unit
        for unit in sorted(overlap)
        if not context.units[unit].is_header
        if (source := context.source_of(unit)) in sources or (overlap[unit] >= least and claim.may_use(source))
    ]
    likeliest = heapq.nlargest(_CANDIDATES, allowed, key=lambda unit: overlap[unit] * shortness(claim, unit))
    return Matches(weights, _strengths(claim, likeliest, holders))


def _topic_shares(claim: Claim) -> dict[Term, float]:
    """The fewer terms a claim has, the more it leans on what stands before it."""
    before, own = claim.discourse, keys_of(claim.terms)
    text = " ".join([before.question, before.heading, before.lead_in, *before.previous[-1:]])
    found = distinct(claim.language.analyzer.terms(text))
    topic = [term for term in found if not term.found_in(own) and claim.context.sources_holding(term)]
    return dict.fromkeys(topic, min(_TOPIC_SHARE, _TOPIC_RARITY / (sum(term.rarity for term in topic) or 1)))


def shortness(claim: Claim, unit: int) -> float:
    return float((claim.context.lengths[unit] + 10) ** -0.25)


def like_keys(claim: Claim, terms: list[Term]) -> list[dict[str, float]]:
    stems, vectors = claim.context.vocabulary
    likeness = cosines(claim.language.vectors.of([term.keys[0] for term in terms]), vectors)
    return [
        {
            stems[place]: min(0.8, 1.5 * float(row[place]) - 0.3)
            for place in (-row).argsort(kind="stable")[: _LIKE_WORDS + 1]
            if row[place] >= _LEAST_COSINE
        }
        for row in likeness
    ]


def _strengths(claim: Claim, units: list[int], holders: dict[Term, dict[int, float]]) -> dict[int, dict[Term, float]]:
    strengths: dict[int, dict[Term, float]] = {unit: {} for unit in units}
    by_owners = defaultdict(list)
    for unit in units:
        by_owners[claim.context.owner_keys(unit)].append(unit)
    for term, own in holders.items():
        held = {unit: own[unit] for unit in strengths.keys() & own.keys()}
        for keys in filter(term.found_in, by_owners):
            held |= {unit: max(_OWNER_STRENGTH, held.get(unit, 0.0)) for unit in by_owners[keys]}
        for unit, strength in held.items():
            strengths[unit][term] = strength
    return strengths
