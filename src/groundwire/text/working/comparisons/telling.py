"""Say how the figures of a loosely read comparison stand to each other."""

from collections.abc import Sequence
from decimal import Decimal

from groundwire.text.terms import WORD
from groundwire.text.working.comparisons.figures import Figure, likeness
from groundwire.text.working.comparisons.matching import Match, Matcher, Pair
from groundwire.text.working.comparisons.stating import say, spelled
from groundwire.text.working.comparisons.table import content_stems
from groundwire.text.working.comparisons.traits import BY_THE_LIMIT

_LISTED = 4
_NAME_WORDS = 5


def statement_of(matcher: Matcher, match: Match) -> str:
    subject, standard = match.pairs[0]
    is_one_attribute = subject.unit is None or standard.unit is None or likeness(subject, standard) > 0.7
    is_one_attribute = is_one_attribute or standard in matcher.scene.owners.peers(subject) or not standard.names
    teller = _Teller(matcher, match, is_one_attribute=is_one_attribute)
    statement = teller.ranked() if matcher.assertion.kind == "extreme" else teller.compared()
    attribute = teller.attribute(standard if subject.unit is None else subject) if is_one_attribute else ""
    return teller.say("of_attribute", attribute, statement) if attribute else statement


class _Teller:
    def __init__(self, matcher: Matcher, match: Match, *, is_one_attribute: bool) -> None:
        self.matcher, self.match, self.is_one_attribute = matcher, match, is_one_attribute
        self.assertion, self.language = matcher.assertion, matcher.scene.language
        self.cue = matcher.text[slice(*self.assertion.place)].lower()

    def say(self, name: str, /, *values: object, **named: object) -> str:
        return say(self.language, name, *values, **named)

    def attribute(self, figure: Figure) -> str:
        """Its column; or in prose, the longest run of its words that the claim has too."""
        if figure.column:
            return figure.column.name
        language = self.language
        own = content_stems(self.matcher.scene.claim.own_text, language) - content_stems(self.cue, language)
        longest, run = list[str](), list[str]()
        for word in WORD.findall(figure.amount.label) if figure.unit is not None else ():
            run = [*run, word] if word.isalpha() and language.analyzer.stem(word) in own & figure.keys else []
            longest = run if len(run) > len(longest) else longest
        found = " ".join(longest).lower()
        is_idle = content_stems(found, self.language) <= self.language.comparisons.idle
        is_repeated = found in self._value(figure) or self.language.comparisons.limit_noun.fullmatch(found)
        return "" if is_idle or is_repeated else found

    def _owner(self, figure: Figure) -> str:
        """Of the names that it may go by, the one in use; or else the one in the same place as the subject's."""
        said = content_stems(" ".join([self.matcher.text, *self.matcher.scene.setting]), self.language)

        def in_use(names: Sequence[str]) -> int | None:
            return next((at for at, name in enumerate(names) if content_stems(name, self.language) & said), None)

        at = in_use(figure.names)
        at = min(in_use(self.match.pairs[0][0].names) or 0, len(figure.names) - 1) if at is None else at
        return " ".join(figure.names[at].split()[:_NAME_WORDS])

    def _value(self, figure: Figure) -> str:
        amount = figure.amount
        if figure.bound and figure.bound.is_range and self.assertion.kind in ("fit", "ruling"):
            return figure.bound.text
        if (
            figure.is_field
            and not figure.column
            and amount.unit
            and amount.text[-1].isdigit()
            and amount.dimension != "money"
        ):
            return f"{amount.text} {amount.unit}"
        return amount.text if figure.is_field else spelled(amount)

    def _described(self, figure: Figure, beside: Figure | None = None) -> str:
        value, rule = self._value(figure), figure.bound
        if figure.is_users:
            return self.say("users_figure", value)
        if rule and not rule.is_range and not (beside is None or beside.bound):
            value = self.say("limit" if rule.high else "threshold", value)
        # A limit that no rival has is the rule for all, whichever heading it happens to follow.
        is_general = rule and not self.matcher.scene.owners.peers(figure)
        if figure.names and not is_general and not (beside and beside.names == figure.names):
            value = self.say("owned", value=value, owner=self._owner(figure))
        attribute = "" if self.is_one_attribute else self.attribute(figure)
        return self.say("described", value, attribute) if attribute else value

    def _listed(self, names: Sequence[str]) -> str:
        return self.language.comparisons.listed([*names[:_LISTED], *[self.say("and_others")] * (len(names) > _LISTED)])

    def ranked(self) -> str:
        subject, way, rank = self.match.pairs[0][0], self.match.way, self.assertion.rank
        values = {one: subject.value_of(one) or Decimal(0) for _, one in self.match.pairs}
        ordered = sorted([subject, *values], key=lambda one: -way * values.get(one, subject.amount.value))
        leader = ordered[min(rank, len(ordered)) - 1]
        is_worded = rank > 1 or (self.assertion.senses[0][0] and not self.assertion.is_merit)
        end = self.cue if is_worded else self.say(("top" if way > 0 else "bottom") + "_moment" * bool(subject.moment))
        own, other = (self.say("valued", owner=self._owner(one), value=one.amount.text) for one in (subject, leader))
        statement = self.say("ranked", own, end) if leader is subject else self.say("outranked", own, end, other)
        is_all = len(values) == len(self.matcher.scene.owners.peers(subject))
        scope = self.say("all_of", count=len(ordered)) if is_all else self._listed([*map(self._owner, ordered)])
        statement = self.say("among", scope=scope, statement=statement)
        return statement[0].lower() + statement[1:]

    def compared(self) -> str:
        pairs, assertion = self.match.pairs, self.assertion
        subject = pairs[0][0]
        if self.match.is_summed:
            total = sum((subject.value_of(one) or Decimal(0) for _, one in pairs), Decimal(0))
            rivals = self.say("together", self._listed([self._described(one) for _, one in pairs]))
            return self.say("related", self._described(subject), self._relation(subject, total), rivals)
        # Each side that stays the same is said once.
        groups: dict[tuple[str, Figure], list[Pair]] = {}
        is_one_subject = all(one is subject for one, _ in pairs)
        for one, other in pairs:
            groups.setdefault((self._standing(one, other), one if is_one_subject else other), []).append((one, other))
        parts = []
        for (relation, _), alike in list(groups.items())[:_LISTED]:
            subjects = list(dict.fromkeys(self._described(one) for one, _ in alike))
            standards = list(dict.fromkeys(self._described(other, one) for one, other in alike))
            template = "related_several" if len(subjects) > 1 else "related"
            parts.append(self.say(template, self._listed(subjects), relation, self._listed(standards)))
        statement = "; ".join(parts)
        # A model overlooks that "less" is not "dearer".
        if assertion.kind == "degree" and assertion.senses[0][0] and not (self.match.holds or assertion.is_denied):
            return (
                self.say("so_not", statement, self.cue) if len(parts) == 1 and self.matcher.factor == 1 else statement
            )
        return statement

    def _standing(self, subject: Figure, standard: Figure) -> str:
        value, theirs, rule = subject.amount.value, subject.value_of(standard) or Decimal(0), standard.bound
        if rule and rule.is_range and self.assertion.kind in ("fit", "ruling"):
            return self.say("inside" if rule.holds(value, subject.amount.unit) else "outside")
        if rule and self.match.way == BY_THE_LIMIT and not subject.bound:
            is_kept = rule.holds(value, subject.amount.unit)
            return self.say(("inside" if is_kept else "past") if rule.high else "enough" if is_kept else "short")
        if self.matcher.factor != 1 and theirs and not subject.moment:
            return self.say("times", f"{float(value / theirs):.3g}")
        return self._relation(subject, theirs)

    def _relation(self, subject: Figure, theirs: Decimal) -> str:
        if subject.amount.value == theirs:
            return self.say("same")
        return self.say(("more" if subject.amount.value > theirs else "less") + "_moment" * bool(subject.moment))
