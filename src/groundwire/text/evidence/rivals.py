"""Notice where a claim's words lead to a neighbour's fact, and fetch the same fact about the claim's own subject."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from groundwire.text.claims.claim import Claim
from groundwire.text.terms import Term, distinct, share_found

_CHECKED_UNITS = 3
_MOST_BLOCKS = 200
_MOST_SIBLINGS = 300
_LEAST_RARITY = 1.0
_PARALLEL_SHARE = 0.4
_SHORT_ENTRY = 3


@dataclass
class Rivalry:
    own: list[int] = field(default_factory=list)
    """What the claim's subject has in place of the rivals."""
    rivals: frozenset[int] = frozenset()
    openings: list[int] = field(default_factory=list)
    """These say whose the others are, in prose without headings."""


def find_rivals(claim: Claim, chosen: Sequence[int]) -> Rivalry:
    context, blocks, found = claim.context, claim.context.blocks, Rivalry()
    for unit in chosen[:_CHECKED_UNITS]:
        said = context.keys(unit) - blocks.keys(blocks.of(unit))
        for naming in _namings(claim):
            terms = [term for term in naming if not term.found_in(said)]
            owners = _named_blocks(claim, terms, unit)
            if owners is None:
                break
            if parallel := parallel_units(claim, unit, owners):
                found.own += parallel
                found.rivals |= {unit}
                found.openings += [blocks.of(one) for one in (*parallel, unit) if _is_bare_prose(claim, one)]
                break
    return found


def _namings(claim: Claim) -> Iterator[list[Term]]:
    """What may name the claim's subject, nearest first."""
    yield distinct(claim.terms)
    before = claim.discourse
    for text in (before.lead_in, before.heading, *reversed(before.previous), before.question):
        yield distinct(claim.language.analyzer.terms(text))


def _named_blocks(claim: Claim, terms: list[Term], unit: int) -> list[int] | None:
    """Those that the terms name in place of the unit's block. None where they name that one."""
    blocks = claim.context.blocks
    block = blocks.of(unit)
    own_keys = blocks.keys(block)
    scores: Counter[int] = Counter()
    for term in terms:
        named = [other for key in term.keys for other in blocks.named_by.get(key, ())]
        if not term.found_in(own_keys) and len(named) <= _MOST_BLOCKS:
            scores.update(dict.fromkeys(named, term.rarity))
    allowed = {other: score for other, score in scores.items() if claim.may_use(claim.context.source_of(other))}
    best = max(allowed.values(), default=0.0)
    leaders = sorted(other for other, score in allowed.items() if score >= max(_LEAST_RARITY, 0.9 * best))
    telling = own_keys.difference(*map(blocks.keys, leaders))
    is_named = sum(term.rarity for term in terms if term.found_in(telling)) >= max(_LEAST_RARITY, 0.5 * best)
    return None if is_named else leaders


def parallel_units(claim: Claim, unit: int, owners: list[int]) -> list[int]:
    """The units of those blocks that speak of the same attribute. Where several do equally well, the first two."""
    if not owners:
        return []
    context, rival = claim.context, claim.context.units[unit]
    names = context.owner_keys(unit)
    said = claim.language.analyzer.terms(f"{rival.label} {rival.wording}")
    attribute = [term for term in distinct(said) if term.kind == "word" and not term.found_in(names)]
    held = context.keys(unit) - names
    claimed = [term for term in claim.terms if term.kind == "word" and term.found_in(held)]

    def likeness(other: int) -> float:
        if rival.name or context.units[other].name:
            return float(rival.name == context.units[other].name)
        keys = context.keys(other)
        return (share_found(attribute, keys) + share_found(claimed, keys)) / 2

    siblings = [other for block in owners for other in context.blocks.units(block)[:_MOST_SIBLINGS]]
    scores = {other: likeness(other) for other in siblings[:_MOST_SIBLINGS]}
    if len(owners) == 1 and len(siblings) <= _SHORT_ENTRY and _is_entry_beside(claim, siblings[0], unit):
        return siblings[:1] if max(scores.values()) < _PARALLEL_SHARE else [max(scores, key=scores.__getitem__)]
    least = max([_PARALLEL_SHARE, *scores.values()])
    return [other for other, score in scores.items() if score >= least][:2]


def _is_entry_beside(claim: Claim, entry: int, unit: int) -> bool:
    """As in a list of error codes, where a claim that names nothing can only be about the entry that was asked for."""
    first, second = (claim.context.units[one] for one in (entry, unit))
    are_siblings = bool(first.owners) and (first.owners[:-1], first.paragraph) == (second.owners[:-1], second.paragraph)
    return are_siblings and first.kind == "text" and bool(claim.language.pronoun_opening.match(claim.text))


def _is_bare_prose(claim: Claim, unit: int) -> bool:
    return not claim.context.units[unit].owners and claim.context.units[unit].excerpt.path is None
