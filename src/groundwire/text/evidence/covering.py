"""Choose evidence that covers a claim's meaning, belongs to what the claim is about, and has its sums worked out."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from groundwire.text.claims.claim import Claim
from groundwire.text.claims.wording import Wording
from groundwire.text.evidence.givens import givens
from groundwire.text.evidence.matching import Matches, matches, shortness
from groundwire.text.evidence.relevance import related_sources
from groundwire.text.evidence.rivals import find_rivals
from groundwire.text.evidence.selection import Selection, fallback, named_fields, time_of_day
from groundwire.text.evidence.subjects import unspoken_subject
from groundwire.text.terms import distinct, keys_of, share_found
from groundwire.text.working import worked_facts
from groundwire.text.working.fact import operand_units, statements

_LEAST_WORDS, _MOST_WORDS, _WORDS_PER_TERM = 55, 125, 5
# Evidence is filled out to so many words: the more, the less of the claim its best unit holds.
_PLAIN_WORDS, _LOOSE_WORDS = 20, 90
_WHOLE_CONTEXT_WORDS = 80
# A term that is covered keeps some weight: a second unit on the same matter may be the one that contradicts.
_COVERED_WEIGHT = 0.2
_LEAST_GAIN = 0.07
_NEIGHBOUR = 0.15
_MOST_UNITS = 10


def cover_claim(claim: Claim) -> Selection:
    context, sources = claim.context, related_sources(claim)
    if not sources:
        return Selection([], sources)
    found = matches(claim, sources)
    covering = _cover(claim, found) or [fallback(claim, sources)]
    rivalry = find_rivals(claim, covering)
    chosen = _joined(rivalry.own, covering, rivalry.openings)
    sources |= frozenset(map(context.source_of, chosen))
    if sum(context.source_lengths[source] for source in sources) <= _WHOLE_CONTEXT_WORDS:
        chosen = _joined(chosen, *(context.units_of[source] for source in sorted(sources)))
    else:
        chosen = _with_surroundings(claim, chosen, found)
        chosen = _joined(chosen, named_fields(claim, chosen, set(found.strengths)), time_of_day(claim, chosen, sources))
    if claim.absent:
        before, after = claim.language.phrases.is_stated.split("{}")
        return Selection(chosen, sources, wording=Wording.added(before) + claim.wording + Wording.added(after))
    facts = worked_facts(claim, chosen)
    chosen = _joined(chosen, operand_units(facts))
    notes = (*givens(claim, chosen), *statements(facts))
    selection = Selection(chosen, sources, notes, tuple(facts), rivalry.rivals)
    if not (subject := unspoken_subject(claim, covering)):
        return selection
    # The subject's words make no unit worth quoting.
    telling = [unit for unit in chosen if unit in rivalry.own or context.keys(unit) & keys_of(claim.terms)]
    wording = Wording.added(f"{subject.words}: ") + claim.wording
    return replace(selection, units=_joined(chosen, subject.units), wording=wording, telling=tuple(telling))


def _joined(*groups: Iterable[int]) -> list[int]:
    return list(dict.fromkeys(unit for group in groups for unit in group))


def _cover(claim: Claim, found: Matches) -> list[int]:
    """Greedily, the units that hold the most of what is not yet covered."""
    context, weights = claim.context, found.weights
    wanted = distinct([*claim.hints, *claim.terms])
    fit = {
        unit: (1 + 0.5 * share_found(wanted, context.keys(unit) | context.owner_keys(unit))) * shortness(claim, unit)
        for unit in found.strengths
    }
    room = min(_MOST_WORDS, _LEAST_WORDS + _WORDS_PER_TERM * len(claim.terms))
    least = min(1.2, _LEAST_GAIN * sum(weights.values()))
    covered, repeats = dict.fromkeys(weights, 0.0), dict.fromkeys(weights, _COVERED_WEIGHT)

    def gain(unit: int) -> float:
        held = found.strengths[unit].items()
        return sum(weights[term] * max(strength - covered[term], repeats[term] * strength) for term, strength in held)

    chosen: list[int] = []
    while len(chosen) < _MOST_UNITS and (fit := {one: fit[one] for one in fit if context.lengths[one] <= room}):
        best = max(fit, key=lambda unit: gain(unit) * fit[unit])
        if chosen and gain(best) < least:
            break
        chosen.append(best)
        room -= context.lengths[best]
        del fit[best]
        for term, strength in found.strengths[best].items():
            repeats[term] *= 0.4 if covered[term] and strength else 1
            covered[term] = max(covered[term], strength)
    return chosen


def _with_surroundings(claim: Claim, chosen: list[int], found: Matches) -> list[int]:
    """Adds what pronouns stand for and, to thin evidence, the likeliest units that stand close by."""
    context = claim.context
    antecedents = (context.antecedent(unit) for unit in chosen[:2])
    extended = _joined(chosen, (unit for unit in antecedents if unit is not None))
    total = sum(found.weights.values()) or 1.0
    scores: defaultdict[int, float] = defaultdict(float)
    for unit, strengths in found.strengths.items():
        scores[unit] = sum(found.weights[term] * strength for term, strength in strengths.items()) / total
    for rank, unit in enumerate(chosen[:3], 1):
        for step in (1, -1, 2, -2, 3, -3, 4):
            if 0 <= unit + step < len(context.units) and context.source_of(unit + step) == context.source_of(unit):
                is_same_block = context.blocks.of(unit + step) == context.blocks.of(unit)
                scores[unit + step] += (_NEIGHBOUR if is_same_block else _NEIGHBOUR / 3) / abs(step) / rank
    held = share_found(claim.terms, context.keys(chosen[0]) | context.owner_keys(chosen[0]))
    room = _LOOSE_WORDS - held * (_LOOSE_WORDS - _PLAIN_WORDS) - sum(context.lengths[unit] for unit in extended)
    for unit in sorted(
        scores.keys() - extended, key=lambda unit: (-scores[unit] / (context.lengths[unit] + 5) ** 0.6, unit)
    ):
        if room > context.lengths[unit] / 2:
            extended.append(unit)
            room -= context.lengths[unit]
    return extended
