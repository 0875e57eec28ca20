"""All that one claim may draw on, and the working of each of its figures from that."""

from collections.abc import Sequence

from groundwire.text.claims.claim import Claim
from groundwire.text.working.arithmetic import operands as reading
from groundwire.text.working.arithmetic.figures import Figure, figure_of
from groundwire.text.working.arithmetic.givens import givens_of
from groundwire.text.working.arithmetic.groups import totals
from groundwire.text.working.arithmetic.operands import Operand, is_same
from groundwire.text.working.arithmetic.operations import Value, factor
from groundwire.text.working.arithmetic.problem import OMITS_GIVEN, OMITS_STATED, Problem
from groundwire.text.working.arithmetic.relevance import (
    MENTIONS,
    Topic,
    are_siblings,
    degrees_of,
    is_misbound,
    named_alone,
)
from groundwire.text.working.arithmetic.search import Derivation, Outcome, derive
from groundwire.text.working.arithmetic.weights import weight_by_degree

_MOST_SEARCHES = 16


class Sheet:
    def __init__(self, claim: Claim, evidence: Sequence[int]) -> None:
        self._claim, self._evidence, language = claim, evidence, claim.language
        talk = claim.discourse
        earlier = [*reversed(talk.previous), *(line for line in (talk.lead_in, talk.heading) if line)]
        self._sentences = list(dict.fromkeys([claim.text, *earlier]))
        sources = reading.source_operands(claim, evidence)
        self._known = [*sources, *reading.given_operands(givens_of(claim), sources, language)]
        self.has_givens = any(known.origin == "given" for known in self._known)
        stated, offsets = reading.answer_operands(self._sentences, language), claim.wording.offsets
        # The question may have been put before the claim, and its figures are then the user's.
        self._stated = [found for found in stated if found.sentence or offsets[found.amount.place[0]] >= 0]
        self.own = [found for found in self._stated if not found.sentence]
        self._holders = {
            found: [known for known in self._known if is_same(known.amount, found.amount)] for found in self._stated
        }
        self._outcomes: dict[Operand, Outcome] = {}
        self._figures: dict[Operand, Figure] = {}
        self._open: set[Operand] = set()
        self._searches = 0

    def holders(self, stated: Operand) -> list[Operand]:
        """The amounts in the sources, and the user's, that it may simply repeat."""
        return self._holders[stated]

    def figure(self, stated: Operand) -> Figure:
        if stated not in self._figures:
            claim, text = self._claim, self._sentences[stated.sentence]
            self._figures[stated] = figure_of(stated.amount, text, claim.discourse.question, claim.language)
        return self._figures[stated]

    def is_backed(self, stated: Operand) -> bool:
        """Whether a figure of the answer's may be an operand: it is held, derived, or a number of things supposed."""
        return bool(self._holders[stated] or self._is_supposed(stated) or self.outcome(stated).found)

    def is_plainly_stated(self, stated: Operand) -> bool:
        """Whether a source has it as it is written. A bare number is seldom a length of time."""
        is_time = stated.amount.dimension in ("time", "calendar")
        return self.is_as_written(stated) and any(one.amount.unit or not is_time for one in self._holders[stated])

    def is_quoted(self, stated: Operand) -> bool:
        """Whether a source holds it beside some other word of its sentence."""
        language = self._claim.language
        wanted = reading.keys_in(self._claim.text, language) - reading.keys_in(stated.amount.text, language)
        return any(holder.keys & wanted for holder in self._holders[stated])

    def is_as_written(self, stated: Operand) -> bool:
        """Whether a source has its very number: not only as cents, or under a caption that has its scale."""
        keys_in = self._claim.language.analyzer.keys_in
        digits = {key for key in keys_in(stated.amount.text) if key[0] == "#"}
        return any(digits <= keys_in(holder.amount.text) for holder in self._holders[stated])

    def is_spelled_out(self, value: Value, stated: Operand) -> bool:
        """Whether the claim or the user states each operand, bar one rate, and no other figure that may bear on it."""
        used = value.operands()
        others = [(other, *self._holders[other]) for other in self.own if other is not stated]
        unsaid = [one for one in used if one.origin != "given" and not any(one in other for other in others)]
        is_rate = len(unsaid) == 1 and "product: by its own unit" in value.traits and bool(unsaid[0].amount.per)
        are_all_used = all(any(known in used for known in other) for other in others)
        has_range = any(one.amount.is_range_end for one in (*used, *self.own))
        is_plain = factor(value.unit, stated.amount.unit) > 0 and not has_range
        is_plain = is_plain and "product: by a count, per a measure" not in value.traits
        return is_plain and bool(others) and are_all_used and (not unsaid or is_rate)

    def _is_supposed(self, stated: Operand) -> bool:
        amount = stated.amount
        if amount.dimension in ("money", "percent", "multiple") or amount.per:
            return False
        is_count = amount.is_worded and (not amount.unit or amount.value_in("year") == 1)
        return is_count or bool(self._claim.language.arithmetic.supposition.search(amount.label))

    def outcome(self, stated: Operand) -> Outcome:
        if stated in self._outcomes:
            return self._outcomes[stated]
        if stated in self._open:
            return Outcome()
        self._open.add(stated)
        outcome = self._repeated(stated) or self._searched(stated)
        self._open.remove(stated)
        # One that failed while another was open may have needed that other.
        if outcome.found or not self._open or stated.sentence:
            self._outcomes[stated] = outcome
        return outcome

    def _repeated(self, stated: Operand) -> Outcome | None:
        for other in self._stated:
            is_repeat = other.sentence > stated.sentence and is_same(other.amount, stated.amount)
            if is_repeat and other.amount.unit == stated.amount.unit and not self._holders[other]:
                return outcome if (outcome := self.outcome(other)).found else None
        return None

    def _searched(self, stated: Operand) -> Outcome:
        """The answer's other figures are taken on trust, and looked into only if the derivation uses them."""
        doubted = set(self._open)
        while self._searches < _MOST_SEARCHES:
            self._searches += 1
            outcome = derive(self.problem(stated, doubted))
            used = outcome.found.value.operands() if outcome.found else []
            unbacked = {other for other in used if other.origin == "answer" and not self.is_backed(other)}
            if not unbacked:
                return outcome
            doubted |= unbacked
        return Outcome()

    def is_sound(self, derivation: Derivation) -> bool:
        """Whether the answer's own figures in it are backed."""
        return all(self.is_backed(one) for one in derivation.value.operands() if one.origin == "answer")

    def is_misbound(self, value: Value, stated: Operand) -> bool:
        """Whether the sentence is plainly about some other amount than one that the derivation uses."""
        topic = Topic.of(stated.amount, self._sentences[stated.sentence :], self._claim)
        spent = {holder for other in self.own if other is not stated for holder in self._holders[other]}
        used, unspent = value.operands(), [one for one in self._known if one not in spent]
        is_whole = value.operation in ("sum", "difference", "product") and self._counts_all_in(stated)
        counted = named_alone(self._known, stated.amount, topic) if is_whole else []
        return any(one in unspent and one not in used for one in counted) or is_misbound(used, unspent, topic)

    def _counts_all_in(self, stated: Operand) -> bool:
        return bool(self._claim.language.arithmetic.all_counted.search(self._sentences[stated.sentence]))

    def ambiguous(self, value: Value) -> list[Operand]:
        """Its operands that have an amount of the same kind beside them, which could have been meant instead."""
        used = value.operands()
        return [one for one in used if any(other not in used and are_siblings(one, other) for other in self._known)]

    def _meant(self, stated: Operand) -> list[Operand]:
        """Of the amounts that a figure may repeat, those that suit it best; or else itself."""

        def likeness(holder: Operand) -> tuple[bool, int]:
            return holder.amount.unit == stated.amount.unit, len(holder.keys & stated.keys)

        best = max(map(likeness, self._holders[stated]), default=None)
        return [holder for holder in self._holders[stated] if likeness(holder) == best] or [stated]

    def problem(self, stated: Operand, doubted: set[Operand]) -> Problem:
        claim, sentences = self._claim, self._sentences[stated.sentence :]
        mentions: dict[Operand, str] = {}
        others = [other for other in self._stated if other.sentence >= stated.sentence and other not in doubted]
        for other in others:
            is_new = not any(is_same(other.amount, seen.amount) for seen in (stated, *mentions))
            for operand in self._meant(other) if is_new else ():
                mentions[operand] = MENTIONS[min(other.sentence - stated.sentence, 2)]
        implied = reading.implied_operands(f"{sentences[0]} {claim.discourse.question}", claim.language)
        operands = [operand for operand in dict.fromkeys([*self._known, *mentions, *implied]) if operand.amount.value]
        topic = Topic.of(stated.amount, sentences, claim)
        degrees = degrees_of(operands, stated.amount, topic, mentions, self._evidence, claim.language)
        values = {one: Value.of(one, weight_by_degree(degrees[one]), bit) for bit, one in enumerate(operands)}
        copies = self._holders[stated] if self.is_as_written(stated) else []
        likeliest = _distinct(sorted((values[one] for one in operands if one not in copies), key=lambda v: -v.weight))
        mentioned = _distinct([values[operand] for operand in mentions if operand in values], cells=False)
        groups = totals(list(values.values()), mentioned, set(topic.clause | topic.sentence | topic.question))
        is_whole = self._counts_all_in(stated)
        expected = {
            OMITS_GIVEN: [one for one in operands if one.origin == "given" and mentions.get(one) not in MENTIONS[1:]],
            OMITS_STATED: [one for one in operands if mentions.get(one) == MENTIONS[0]],
            f"omits one that is {'counted in' if is_whole else 'named'}": named_alone(operands, stated.amount, topic),
        }
        usable = {value.operand: value.used for value in likeliest if value.operand not in self._holders[stated]}
        bits = {trait: sum(usable.get(one, 0) for one in some) for trait, some in expected.items()}
        figure, is_held = self.figure(stated), self.is_plainly_stated(stated)
        return Problem(figure, is_held, likeliest, degrees, groups, frozenset(mentions), bits, claim.language)


def _distinct(values: list[Value], *, cells: bool = True) -> list[Value]:
    """Without those that only repeat an earlier one. Cells and the user's counts are distinct, however equal."""
    seen: dict[object, Value] = {}
    for value in values:
        one = value.operand
        is_distinct = cells and one and (one.column or (one.origin == "given" and value.things))
        seen.setdefault((value.number, value.unit, value.per, one if is_distinct else None), value)
    return list(seen.values())
