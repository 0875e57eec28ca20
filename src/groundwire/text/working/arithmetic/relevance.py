"""The traits that make an amount a likely operand of one figure: above all, that the sentence is about it."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from groundwire.text.claims.claim import Claim
from groundwire.text.languages import Language
from groundwire.text.vectors import cosines
from groundwire.text.working.amounts import Amount
from groundwire.text.working.arithmetic.operands import Operand, keys_in
from groundwire.text.working.arithmetic.weights import damped

Degrees = dict[str, float]
MENTIONS = ("in this sentence", "in the last sentence", "in an earlier sentence")
_NEARNESS = {"clause": 1.0, "sentence": 0.7, "question": 0.5, "earlier": 0.3}
_LEAST_NAMING = 0.1
_LEAST_COSINE = 0.35


class Topic(NamedTuple):
    """The keys of the words around a figure. Each key is only in the nearest part that has it."""

    clause: frozenset[str]
    sentence: frozenset[str]
    question: frozenset[str]
    """With the heading and the lead-in."""
    earlier: frozenset[str]

    @classmethod
    def of(cls, amount: Amount, sentences: Sequence[str], claim: Claim) -> "Topic":
        talk = claim.discourse
        texts = (amount.label, sentences[0], f"{talk.question} {talk.heading} {talk.lead_in}", " ".join(sentences[1:3]))
        seen, parts = keys_in(amount.text, claim.language), []
        for text in texts:
            parts.append(keys_in(text, claim.language) - seen)
            seen |= parts[-1]
        return cls(*parts)


def degrees_of(
    operands: Sequence[Operand],
    figure: Amount,
    topic: Topic,
    mentions: Mapping[Operand, str],
    evidence: Sequence[int],
    language: Language,
) -> dict[Operand, Degrees]:
    shared = _shared_words(operands, topic, language)
    near = [operand for operand, where in mentions.items() if operand.row and where != MENTIONS[-1]]
    rows, columns = {operand.row for operand in near}, {operand.column for operand in near} - {""}
    # A sentence mostly goes on from the result of the one before, and not from what that was worked out of.
    carried = [one for one, where in mentions.items() if where == MENTIONS[1] and one.origin == "answer"]
    result = max((one for one in carried if not _is_a_tally(one)), key=lambda one: one.amount.place, default=None)
    ranks = {unit: rank for rank, unit in enumerate(evidence)}
    naming = {one: sum(_NEARNESS[part] * degree for (_, part), degree in shared[one].items()) for one in operands}
    best: defaultdict[str, float] = defaultdict(float)
    for operand in operands:
        for line in (operand.row, operand.column):
            best[line] = max(best[line], naming[operand])
    found = {}
    for operand in operands:
        degrees = {f"{how} in the {part}": math.log1p(degree) for (how, part), degree in shared[operand].items()}
        degrees |= dict.fromkeys(_traits(operand, figure, mentions), 1.0)
        if result and mentions.get(operand) == MENTIONS[1]:
            degrees |= {"the last result": operand is result, "spent": operand.origin == "given"}
        if operand.origin == "source" and operand not in mentions:
            degrees["beside one that is stated"] = operand.row in rows
            degrees["in the column of one that is stated"] = operand.column in columns
            degrees["not named"] = naming[operand] < _LEAST_NAMING
            if operand.unit in ranks:
                degrees |= {"in the evidence": 1, "early in the evidence": 1 / (1 + ranks[operand.unit])}
            if operand.column:
                degrees["another row is named"] = min(1.0, best[operand.column] - naming[operand])
                degrees["another column is named"] = min(1.0, best[operand.row] - naming[operand])
        found[operand] = damped(degrees)
    return found


def _shared_words(
    operands: Sequence[Operand], topic: Topic, language: Language
) -> dict[Operand, dict[tuple[str, str], float]]:
    """By how an operand has them, and the part of the topic. A word counts as far as it sets the operand apart."""
    parts = {key: part for part, keys in zip(Topic._fields, topic, strict=True) for key in keys}
    sources = [operand for operand in operands if operand.origin == "source"]
    names = frozenset().union(*(operand.keys for operand in sources))
    like = _like_words(names - parts.keys(), topic.clause | topic.sentence | topic.question, language)
    held: dict[Operand, dict[str, tuple[str, float]]] = {operand: {} for operand in operands}
    for operand in sources:
        own = held[operand]
        for strength, key in sorted(like[key] for key in operand.keys & like.keys()):
            own[key] = ("implied", strength)
        own |= dict.fromkeys(parts.keys() & operand.around, ("placed", 1.0))
        own |= dict.fromkeys(parts.keys() & operand.keys, ("named", 1.0))
    holders = Counter(key for own in held.values() for key in own)
    gains = {key: min(1.0, math.log((len(operands) + 1) / number) / 1.4) for key, number in holders.items()}
    shared: dict[Operand, dict[tuple[str, str], float]] = {operand: defaultdict(float) for operand in operands}
    for operand in sources:
        for key, (how, strength) in sorted(held[operand].items()):
            shared[operand][how, parts[key]] += strength * gains[key]
    return shared


def _like_words(names: frozenset[str], wanted: frozenset[str], language: Language) -> dict[str, tuple[float, str]]:
    """For each name that has one, how near the wanted word of likest meaning is, and that word."""
    vectors = language.vectors
    stems, others = vectors.known(names), vectors.known(wanted)
    if not (stems and others):
        return {}
    likeness = cosines(vectors.of(stems), vectors.of(others))
    nearest = zip(stems, likeness.max(axis=1).tolist(), likeness.argmax(axis=1).tolist(), strict=True)
    return {stem: (cosine, others[at]) for stem, cosine, at in nearest if cosine >= _LEAST_COSINE}


def _is_a_tally(operand: Operand) -> bool:
    """As in "the other two" and "on two counts"."""
    return operand.amount.is_worded and not operand.amount.unit


def _traits(operand: Operand, figure: Amount, mentions: Mapping[Operand, str]) -> list[str]:
    amount, where = operand.amount, mentions.get(operand)
    is_bare = not (amount.unit or amount.counted or operand.column)
    traits = {
        f"origin: {'cell' if operand.column else operand.origin}": True,
        f"stated {where}": where and operand.origin == "source",
        f"worked {where}": where and operand.origin != "source",
        "one": amount.value == 1 and not amount.unit,
        "bare and small": is_bare and amount.value < 13,
        "a tally": _is_a_tally(operand) and operand.origin != "given",
        "a fraction or a multiple": amount.dimension == "multiple",
        "a duration": amount.dimension in ("time", "calendar") and amount.dimension != figure.dimension,
        "a range's end": amount.is_range_end,
        "a total": operand.is_total,
        "after a name": operand.follows_a_name,
        "what the figure counts": not operand.keys.isdisjoint(figure.counted)
        or set(amount.counted) & {*figure.counted},
        "what the figure is per": figure.per and figure.per in (amount.unit, *amount.counted, *operand.keys),
    }
    return [trait for trait, holds in traits.items() if holds]


def named_alone(operands: Sequence[Operand], figure: Amount, topic: Topic) -> list[Operand]:
    """The sources' amounts in the figure's unit that the sentence names, by a word that no other has."""
    holders = Counter(key for operand in operands for key in operand.keys if operand.origin == "source")
    own = {key for key in topic.clause | topic.sentence if holders[key] == 1}
    alike = (one for one in operands if one.origin == "source" and figure.unit and one.amount.unit == figure.unit)
    return [operand for operand in alike if not own.isdisjoint(operand.keys)]


def is_misbound(used: Sequence[Operand], others: Sequence[Operand], topic: Topic) -> bool:
    """Whether an operand has an unused sibling that the sentence, or else the question, names better."""
    own = topic.clause | topic.sentence
    for operand in (one for one in used if one.origin == "source" and one in others):
        for sibling in (other for other in others if other not in used and are_siblings(operand, other)):
            is_row = bool(operand.column) and operand.column == sibling.column
            mine, theirs = ((one.keys | one.around) if is_row else one.keys for one in (operand, sibling))
            if mine & own < theirs & own or (
                mine & own == theirs & own and mine & topic.question < theirs & topic.question
            ):
                return True
    return False


def are_siblings(first: Operand, second: Operand) -> bool:
    kinds = {(one.amount.dimension, one.amount.per, one.origin) for one in (first, second)}
    if len(kinds) > 1 or first.amount.value == second.amount.value:
        return False
    if first.column or second.column:
        return first.column == second.column or (first.row == second.row and _is_dated(first) and _is_dated(second))
    return bool(first.amount.unit) and abs((first.unit or 0) - (second.unit or 0)) <= 2


def _is_dated(operand: Operand) -> bool:
    return any(map(str.isdigit, operand.amount.label))
