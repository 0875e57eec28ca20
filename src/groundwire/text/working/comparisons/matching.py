"""List the ways to read one comparison, each with its figures and whether it holds."""

from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property

from groundwire.text.languages.comparing import Quantifier
from groundwire.text.working.amounts import amounts_in
from groundwire.text.working.comparisons.figures import Figure
from groundwire.text.working.comparisons.traits import BY_THE_LIMIT, Describer, Traits

Pair = tuple[Figure, Figure]
"""A subject's figure, and the standard that it is held against."""
_LEADS = 10
_RATIO_SLACK = Decimal("0.15")
_FAINT = {"subject: unnamed", "subject: another owner is named", "subject: named as the other"}
_POINTED = {
    f"subject: {sign}"
    for sign in (
        "described",
        "described in the question",
        "its value is in the claim",
        "its value is in the line before",
    )
}


@dataclass(frozen=True)
class Match:
    pairs: list[Pair]
    holds: bool
    way: int
    traits: Traits
    """They never depend on whether it holds, or a wrong claim would be read until it was right."""
    is_summed: bool = False


class Matcher(Describer):
    def matches(self) -> Iterator[Match]:
        kind, owners, leads = self.assertion.kind, self.scene.owners, self._leads()
        for subject in leads:
            role = self.role(subject, "subject")
            if _POINTED.isdisjoint(role) and not _FAINT.isdisjoint(role):
                continue
            peers = owners.peers(subject)
            if peers and kind in ("extreme", "degree", "side") and (self.scene.is_whole or subject.column):
                yield from self._against_peers(subject, peers)
            rivals = (one for one in peers if len(peers) < 4 or one.names in self.mentioned)
            for standard in dict.fromkeys([*leads, *rivals]) if kind != "extreme" else ():
                if link := self._link(subject, standard, is_peer=standard in peers):
                    yield from self._against_one(subject, standard, link)

    def _leads(self) -> list[Figure]:
        """The figures that the claim points to most."""
        scene, kind = self.scene, self.assertion.kind
        scales = [scale for scale, _ in self.assertion.senses if scale]
        dimensions = frozenset().union(*(scale.dimensions for scale in scales))
        named, described = {*self.subjects, *self.standards, *self.others}, set().union(*self.described)
        said, quoted = {one.dimension for one in scene.figures if one.unit is None}, scene.quoted[0] | scene.quoted[1]

        def promise(figure: Figure) -> float:
            subject, phrase, standard, sentence, last, question, cue = self.named[figure]
            score = 2 * (subject + phrase + standard) + sentence + 0.7 * (last + question) + cue
            score += 1.5 * ((figure.dimension in dimensions) + any(one in scales for one in figure.scales))
            score += 2 * (figure.names in named) + 1.2 * (figure.names in self.focus) + (figure.names in described)
            score += 2 * (figure.amount.value in quoted) + 0.5 * (figure.unit in scene.evidence[:3])
            if kind not in ("extreme", "change"):
                score += 3 * (figure.unit is None) + 1.5 * (figure.dimension in said)
                score += (1 + 1.5 * self.is_of_a_limit) * bool(figure.bound)
            return score

        # A year is more often a label than a value.
        figures = (one for one in scene.figures if one.moment != "year" or "moment" in dimensions)
        return sorted((one for one in figures if one.names or kind != "extreme"), key=promise, reverse=True)[:_LEADS]

    def _link(self, subject: Figure, standard: Figure, *, is_peer: bool) -> str:
        """How two figures are related, if they may be compared at all."""
        kind = self.assertion.kind
        if standard is subject or (kind == "ruling" and subject.is_users == standard.is_users):
            return ""
        if is_peer:
            return "peers" if kind != "fit" else ""
        if subject.value_of(standard) is None:
            return ""
        if subject.unit is None or standard.unit is None:
            return "said" if subject.unit == standard.unit else "said and sourced"
        if subject.names == standard.names:
            return "one owner"
        if not (subject.names and standard.names) or (standard.bound and not self.scene.owners.peers(standard)):
            return "an owner and a rule"
        return "two owners" if standard.bound or standard.names in self.mentioned else ""

    @cached_property
    def factor(self) -> Decimal:
        """The 2 of "more than twice" and of "twice as long"."""
        at = self.assertion.place[0] if self.assertion.kind == "ratio" else self.standard_place[0]
        amounts = (one for one in amounts_in(self.text, self.scene.language) if 0 <= one.place[0] - at < 4)
        return next((one.value for one in amounts if one.dimension == "multiple"), Decimal(1))

    def _scopes(self, peers: list[Figure]) -> Iterator[tuple[str, list[Figure]]]:
        is_extreme = self.assertion.kind == "extreme"
        if is_extreme or len(peers) > 1:
            yield "all", peers
        if not is_extreme and len(named := [one for one in peers if one.names in self.standards]) > 1:
            yield "named", named
        for owners in self.discussed[:2] if is_extreme else ():
            if len(owners) > 1 and 0 < len(some := [one for one in peers if one.names in owners]) < len(peers):
                yield "discussed", some

    def _against_peers(self, subject: Figure, peers: list[Figure]) -> Iterator[Match]:
        assertion, is_extreme = self.assertion, self.assertion.kind == "extreme"
        is_summed = not is_extreme and bool(self.words.together.search(self.text, *self.standard_place))
        ways = self.ways(subject, peers[0])
        for scope, group in self._scopes(peers) if ways else ():
            values = [subject.value_of(one) or Decimal(0) for one in group]
            values = [sum(values, Decimal(0))] if is_summed else values
            traits = self.against_peers(subject, group, scope)
            for way, sense in ways:
                gaps = [(value * self.factor - subject.amount.value) * way for value in values]
                holds = sum(gap > 0 for gap in gaps) == assertion.rank - 1 if is_extreme else max(gaps) < 0
                pairs = [(subject, one) for one in group]
                yield Match(pairs, holds != assertion.is_denied, way, traits | sense, is_summed)

    def _against_one(self, subject: Figure, standard: Figure, link: str) -> Iterator[Match]:
        if ways := self.ways(subject, standard):
            pairs = [(subject, standard), *(self._of_others(subject, standard) if link != "peers" else ())]
            traits = self.against_one(subject, standard, link)
            traits["each of several"] = len(pairs) > 1
            traits["counted, but alone"] = len(pairs) == 1 and self._quantifier is not None
            for way, sense in ways:
                yield Match(pairs, self._holds_of_all(pairs, way), way, traits | sense)

    @cached_property
    def _quantifier(self) -> Quantifier | None:
        """That of the subject: "only Corvo", "two of the three"."""
        found = (one for one in self.quantifiers if one.place[0] < self.subject_place[1])
        return next((one for one in found if one.kind != "count" or one.among or one.is_exact), None)

    def _of_others(self, subject: Figure, standard: Figure) -> list[Pair]:
        """The same comparison for each other owner, where the claim speaks of several."""
        owners, quantifier, owned = self.scene.owners, self._quantifier, subject if subject.names else standard
        peers = owners.peers(owned) if quantifier or len(self.subjects) > 1 else []
        if len(self.subjects) > 1 and not (quantifier and quantifier.kind == "only"):
            peers = [one for one in peers if one.names in self.subjects]
        elif quantifier and quantifier.among and quantifier.among <= len(peers):
            some = next((named for named in self.discussed if len(named) == quantifier.among), [])
            peers = [one for one in peers if one.names in some and owned.names in some]
        if owned is standard:
            pairs = [(subject, one) for one in peers]
        elif standard.names == subject.names and (theirs := {one.names: one for one in owners.peers(standard)}):
            pairs = [(one, theirs[one.names]) for one in peers if one.names in theirs]
        else:
            pairs = [(one, standard) for one in peers]
        return [(one, other) for one, other in pairs if one.value_of(other) is not None]

    def _holds_of_all(self, pairs: list[Pair], way: int) -> bool:
        hits = [pair for pair in pairs if self._holds(*pair, way) != self.assertion.is_denied]
        quantifier = self._quantifier
        if len(pairs) == 1 or quantifier is None:
            return not hits if quantifier and quantifier.kind == "none" else hits == pairs
        if quantifier.kind == "only":
            return hits == ([pair for pair in pairs if (pair[0].names or pair[1].names) in self.subjects] or pairs[:1])
        return quantifier.holds(len(hits), len(pairs))

    def _holds(self, subject: Figure, standard: Figure, way: int) -> bool:
        if way == BY_THE_LIMIT:
            figure, rule = (subject, standard.bound) if standard.bound else (standard, subject.bound)
            return bool(rule and rule.holds(figure.amount.value, figure.amount.unit))
        value, theirs = subject.amount.value, (subject.value_of(standard) or Decimal(0)) * self.factor
        if self.assertion.kind == "ratio":
            return abs(value - theirs) <= _RATIO_SLACK * abs(theirs)
        is_fit = self.assertion.kind in ("fit", "ruling")
        if (rule := standard.bound) and rule.low and rule.high and way < 0 and not is_fit:
            theirs = rule.low.value_as(subject.amount.unit)
        return (value - theirs) * way > 0 or (value == theirs and is_fit)
