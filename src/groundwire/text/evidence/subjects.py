"""Say what a claim is about, where only its question, a heading or an earlier sentence does.

"It keeps for 2 days" is true of some dish in the sources, whichever was asked about. So the model is to read
"soup: It keeps for 2 days", beside what the sources say of soup. Such words join the claim and not its evidence, so
they can support nothing. They are added only where a neighbour could be meant, since elsewhere they raise false alarms.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from groundwire.text.claims.claim import Claim
from groundwire.text.evidence.matching import like_keys
from groundwire.text.evidence.rivals import parallel_units
from groundwire.text.terms import Term, distinct, keys_of

# A longer claim says for itself what it is about.
_MOST_OWN_TERMS = 16
_MOST_WORDS = 3
_LEAST_RARITY = 1.0
_LEAST_LIKENESS = 0.45
_OPENING_CHARACTERS = 16
_MOST_HOLDERS = 40
_UNITS_COMPARED = 12
_ALIKE, _MUCH_ALIKE = 0.05, 0.2


class Subject(NamedTuple):
    words: str
    units: list[int]
    """What the sources say of it, where the claim's own words lead to a neighbour."""


class _Pointer(NamedTuple):
    term: Term
    word: str
    keys: frozenset[str]
    """Those of the sources' words that it stands for."""


def unspoken_subject(claim: Claim, evidence: Sequence[int]) -> Subject | None:
    """`evidence` is where the claim's own words lead, best first."""
    if len(claim.own_terms) > _MOST_OWN_TERMS or _names_its_subject(claim):
        return None
    for pointers in filter(None, _namings(claim)):
        for unit in evidence[:2]:
            if subject := _in_place_of(claim, pointers, unit):
                return subject
        if nearby := _within_block(claim, pointers, evidence[0]):
            return _in_prose(claim, nearby, evidence[0])
    return None


def _names_its_subject(claim: Claim) -> bool:
    opening = (term for term in claim.terms if term.start < _OPENING_CHARACTERS)
    return any(_is_a_name(claim, term) and claim.context.sources_holding(term) for term in opening)


def _is_a_name(claim: Claim, term: Term) -> bool:
    """A proper one, or a word that tells one record, row, section or speaker from the others."""
    blocks = claim.context.blocks
    named = (block for key in term.keys for block in blocks.named_by.get(key, ())[:_MOST_HOLDERS])
    names = {name for block in named for name in claim.context.units[block].owners[-1:]}
    owners = [name for name in names if term.found_in(blocks.keys_of_name(name))]
    is_an_owner = len(owners) == 1 and len(owners[0].split()) <= _MOST_WORDS
    return term.kind == "name" or (term.kind == "word" and is_an_owner)


def _namings(claim: Claim) -> Iterator[list[_Pointer]]:
    """Nearest first. Of the answer only names count, since its other words are claims that may be wrong."""
    before = claim.discourse
    # A summary moves from one matter to the next without saying so.
    stays_on_it = before.question or claim.language.pronoun_opening.match(claim.text)
    for text in (before.lead_in, before.heading):
        yield [one for one in _pointers(claim, text) if _is_a_name(claim, one.term)]
    for text in reversed(before.previous) if stays_on_it else ():
        opening = (one for one in _pointers(claim, text) if one.term.start < _OPENING_CHARACTERS)
        yield [one for one in opening if _is_a_name(claim, one.term)]
    yield _pointers(claim, before.question)


def _pointers(claim: Claim, text: str) -> list[_Pointer]:
    """The words of a text that the claim lacks and the sources have, or have something like."""
    context, own = claim.context, keys_of(claim.terms)
    terms = distinct(claim.language.analyzer.terms(text))
    terms = [term for term in terms if term.rarity >= _LEAST_RARITY and not term.found_in(own)]
    pointers = []
    for term, like in zip(terms, like_keys(claim, terms) if terms else (), strict=True):
        near = [key for key, strength in like.items() if strength >= _LEAST_LIKENESS]
        keys = frozenset(term.keys if context.sources_holding(term) else near)
        if keys and keys.isdisjoint(own):
            pointers.append(_Pointer(term, text[term.start : term.end], keys))
    return pointers


def _within_block(claim: Claim, pointers: list[_Pointer], unit: int) -> dict[_Pointer, int]:
    """The nearest unit of the same block that holds each."""
    context = claim.context
    units = sorted(context.blocks.units(context.blocks.of(unit)), key=lambda other: abs(other - unit))
    return {
        one: other
        for other in reversed(units[:_UNITS_COMPARED])
        for one in pointers
        if not one.keys.isdisjoint(context.keys(other) | context.owner_keys(other))
    }


def _in_prose(claim: Claim, nearby: dict[_Pointer, int], unit: int) -> Subject | None:
    """One paragraph, or one sentence, may speak of several things. A record or a section has one owner."""
    context = claim.context
    if context.units[unit].kind != "text" or any(one.keys & context.owner_keys(unit) for one in nearby):
        return None
    return Subject(_words(list(nearby)), [nearby[max(nearby, key=lambda one: one.term.rarity)]])


def _in_place_of(claim: Claim, pointers: list[_Pointer], unit: int) -> Subject | None:
    """A neighbour of the unit's owner that the words fit better."""
    context, block = claim.context, claim.context.blocks.of(unit)
    in_blocks: defaultdict[int, dict[_Pointer, int]] = defaultdict(dict)
    for one in pointers:
        holders = sorted({other for key in one.keys for other in context.units_with.get(key, ())})
        named = sorted({other for key in one.keys for other in context.blocks.named_by.get(key, ())})
        for other in [*holders, *named] if len(holders) <= _MOST_HOLDERS else ():
            if claim.may_use(context.source_of(other)) and not context.units[other].is_header:
                in_blocks[context.blocks.of(other)].setdefault(one, other)
    own = in_blocks.pop(block, {})

    def fit(held: Iterable[_Pointer]) -> float:
        return sum(one.term.rarity * (1 + _is_a_name(claim, one.term)) for one in held)

    for other in sorted(in_blocks, key=lambda other: (-fit(in_blocks[other]), other))[:_MOST_WORDS]:
        if fit(held := in_blocks[other]) > fit(own):
            telling, parallel = [one for one in held if one not in own], parallel_units(claim, unit, [other])[:1]
            if _likeness(claim, block, other) >= (_ALIKE if parallel else _MUCH_ALIKE):
                return Subject(_words(telling), [held[telling[0]], *parallel])
    return None


def _likeness(claim: Claim, block: int, other: int) -> float:
    """Things of one kind are described in much the same words."""
    context = claim.context
    first, second = (
        {key for unit in context.blocks.units(one)[:_UNITS_COMPARED] for key in context.keys(unit) if key[0].isalpha()}
        for one in (block, other)
    )
    return len(first & second) / max(1, len(first), len(second))


def _words(pointers: list[_Pointer]) -> str:
    rarest = sorted(pointers, key=lambda one: -one.term.rarity)[:_MOST_WORDS]
    return " ".join(one.word for one in sorted(rarest))
