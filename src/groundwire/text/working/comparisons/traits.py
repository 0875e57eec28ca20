"""What makes one reading of a comparison likelier than another. `weights.py` says by how much."""

from collections import Counter
from collections.abc import Iterator, Sequence
from decimal import Decimal
from functools import cached_property

from groundwire.text.languages.comparing import Assertion, Quantifier
from groundwire.text.working.amounts import amounts_in
from groundwire.text.working.comparisons.figures import Figure, likeness
from groundwire.text.working.comparisons.owners import Owner
from groundwire.text.working.comparisons.pointing import REGIONS, Pointing
from groundwire.text.working.comparisons.scene import Scene

Traits = dict[str, float]
BY_THE_LIMIT = 0
"""In place of a direction: the claim says that a limit is kept, whichever way that runs."""
_NAMED = tuple(f"attribute: in the {region}" for region in (*REGIONS, "cue"))


class Describer(Pointing):
    def __init__(self, scene: Scene, assertion: Assertion) -> None:
        super().__init__(scene, assertion)
        self.focus = self.discussed[0] if self.discussed else []
        self.mentioned = {*self.subjects, *self.standards, *self.others}.union(*self.discussed)
        self.is_of_the_rest = bool(self.words.the_rest.search(self.text, *self.standard_place))
        self._roles: dict[tuple[Figure, str], Traits] = {}

    def idle_traits(self) -> Traits:
        """Of the reading that the clause compares none of the figures."""
        assertion, scene, words, text, kind = self.assertion, self.scene, self.words, self.text, self.assertion.kind
        cue, is_degree = text[slice(*assertion.place)].lower(), kind in ("extreme", "degree")
        wordings = [scene.claim.context.units[unit].wording.lower() for unit in scene.evidence[:3]]
        following = (one for one in scene.stated if 0 < one.amount.place[0] - self.standard_place[0] < 3)
        return {
            "idle": 1,
            f"idle: {kind}": 1,
            f"idle: {kind}, loosely worded": not assertion.is_plain,
            "idle: the evidence has the cue": any(cue in one for one in wordings),
            "idle: the evidence has a change": kind == "change" and any(map(words.trend.search, wordings)),
            "idle: hedged": bool(words.hedge.search(text, *self.clause)),
            "idle: of merit": is_degree and assertion.is_merit,
            "idle: of a change": is_degree and bool(words.trend.search(text, *self.clause)),
            "idle: of a rate": bool(words.per.search(text, *self.clause)),
            "idle: before a figure of the sources": any(one not in scene.figures for one in following),
            "idle: long": min(len(text) / 100, 2),
            "idle: part of the sources": not scene.is_whole,
        }

    def ways(self, first: Figure, second: Figure) -> list[tuple[int, Traits]]:
        """Each direction that the cue may have for these figures."""
        ways, kind = list(self._senses(first, second)), self.assertion.kind
        if kind not in ("fit", "ruling") or not (rule := second.bound or first.bound):
            return ways
        cue = "adjective" if self.assertion.is_worded else kind
        usual = 0 if rule.is_range else (1 if rule.low else -1) * (1 if second.bound else -1)
        meant = (sense for way, sense in ways if "sense: against merit" not in sense and usual in (0, way))
        alone: Traits = {f"{cue}: by the limit alone": 1}
        sense = next(meant, alone)
        others = [(way, sense | {f"{cue}: despite the limit": 1}) for way, sense in ways if way != usual]
        return [*others, (BY_THE_LIMIT, sense | {f"{cue}: by the limit": 1, "a span": rule.is_range})]

    def _senses(self, first: Figure, second: Figure) -> Iterator[tuple[int, Traits]]:
        """For each direction, its likeliest sense. A sense of another unit is none."""
        found: dict[int, tuple[float, Traits]] = {}
        scales, dimension = [*first.scales, *second.scales], first.dimension or second.dimension
        better = next((one.better for one in scales if one.better), 0) if self.assertion.is_merit else 0
        for order, (scale, way) in enumerate(self.assertion.senses):
            traits: Traits
            if scale is None:
                fit = 0.4
                traits = {"sense: none": 1, "sense: none, of moments": dimension == "moment", "sense: last": order > 0}
                if self.assertion.is_merit:
                    way *= better or (-1 if dimension in ("time", "moment") else 1)
                    found.setdefault(-way, (0, traits | {"sense: against merit": 1 + abs(better)}))
            else:
                is_named, is_measured = scale in scales, dimension in scale.dimensions
                if better < 0 or (dimension and not is_measured and (scale.dimensions or dimension == "moment")):
                    continue
                fit = is_named + is_measured
                traits = {"sense: named": is_named, "sense: measured": is_measured, "sense: unshown": not fit}
                traits["sense: not the first"] = order > 0
            if way not in found or fit > found[way][0]:
                found[way] = fit, traits
        return ((way, traits) for way, (_, traits) in found.items())

    def role(self, figure: Figure, role: str) -> Traits:
        """Whose figure it is, against whom the claim names as its "subject" or its "standard"."""
        if (figure, role) not in self._roles:
            self._roles[figure, role] = {f"{role}: {name}": 1 for name, holds in self._role(figure, role) if holds}
        return self._roles[figure, role]

    def _role(self, figure: Figure, role: str) -> Iterator[tuple[str, object]]:
        scene, value, is_subject = self.scene, figure.amount.value, role == "subject"
        own, other = (self.subjects, self.standards) if is_subject else (self.standards, self.subjects)
        is_general = figure.bound and figure.names not in own and not scene.owners.peers(figure)
        owner = () if is_general else figure.names
        start, end = self.subject_place if is_subject else self.standard_place
        given = [one.amount.value for one in scene.stated if start <= one.amount.place[0] < end]
        is_described = owner in self.described[not is_subject]
        yield self._whose(figure, owner, own, other), True
        yield "another is named", own and owner not in own
        yield "another owner is named", own and owner and owner not in own
        yield "its value is given" if value in given else "another value is given", given
        yield "its value is in the claim", value in scene.quoted[0]
        yield "its value is in the line before", value in scene.quoted[1]
        yield "its value is in the question", value in scene.quoted[2] and not figure.is_users
        yield "described", is_described
        yield "described in the question", owner in self.described[2]
        yield "a limit", figure.bound
        yield "in the evidence", figure.unit in scene.evidence[:3]
        yield "addressed", figure.is_users and scene.language.second_person.search(self.text, start, end)
        if is_subject and owner:
            yield "not named, beside a noun", self.has_words[0] and not (self.pronoun or owner in own or is_described)
            yield "an owner's, for you", self.pronoun and scene.language.second_person.match(self.pronoun[0])
        pronoun = self.pronoun if is_subject else self.words.pronoun.search(self.text, start, end)
        yield "the user's, for a pronoun", figure.is_users and pronoun

    def _whose(self, figure: Figure, owner: Owner, own: list[Owner], other: list[Owner]) -> str:
        if figure.unit is None:
            return "the user's" if figure.is_users else "the claim's" if figure in self.scene.stated else "the answer's"
        groups: dict[str, list[Owner]] = {
            "nobody's": [()],
            "named": own,
            "named in passing": self.others,
            "named as the other": other,
            "in focus": self.focus[:1],
            "beside the focus": self.focus,
            "discussed": [*self.mentioned],
        }
        return next((name for name, group in groups.items() if owner in group), "unnamed")

    def _shared(self, subject: Figure, standard: Figure, link: str) -> Traits:
        one, two = self.named[subject], self.named[standard]
        traits: Traits = dict(zip(_NAMED, map(max, one, two), strict=True))
        traits["words left over"], traits["the sources' words left over"] = self.unexplained(subject, standard)
        is_peer, units = link in ("peers", "all peers"), {subject.dimension, standard.dimension}
        is_else = self.has_words[2] and not (
            self.standards or self.is_of_the_rest or standard.names in self.described[1]
        )
        return {
            **traits,
            **self.role(subject, "subject"),
            f"link: {link}": 1,
            f"{self.assertion.kind}: {link}": 1,
            "attribute: of both": min(max(one[:3]), max(two[:3])),
            "attribute: each on its side": 0 if subject in self.scene.stated else one[0] - two[0] + two[2] - one[2],
            "attribute: unnamed": max(*one[:3], *two[:3]) < 0.45,
            "attribute: short of the best": self._best_named - max(sum(one[:3]), sum(two[:3])),
            "unasked words of a field": (self.unasked(subject) + self.unasked(standard)) / 2,
            "of the period before": subject.is_earlier and subject.unit is not None,
            "likeness": likeness(subject, standard),
            "of a table": bool(subject.column or standard.column),
            "years": subject.moment == "year",
            "the clause has another unit": bool(self._dimensions) and self._dimensions.isdisjoint(units),
            "a peer, but the standard is something else": is_peer and is_else,
            "a limit is meant, but it is a peer": is_peer and self.is_of_a_limit and self.assertion.kind != "extreme",
        }

    def against_peers(self, subject: Figure, group: Sequence[Figure], scope: str) -> Traits:
        is_extreme, after = self.assertion.kind == "extreme", (self.assertion.place[1], self.clause[1])
        return self._shared(subject, group[0], "all peers") | {
            f"peers: {scope}": 1,
            "likeness": min(likeness(subject, one) for one in group),
            "peers: the only ones of their kind": bool(subject.dimension)
            and self._by_dimension[subject.dimension] <= len(group) + 1,
            "peers: only one": len(group) == 1,
            "peers: as many as it says": len(group) + is_extreme in self._counts,
            "peers: the rest": self.is_of_the_rest,
            "peers: others are named": bool(self.standards) and scope == "all",
            "peers: narrowed": is_extreme and bool(self.words.narrowing.search(self.text, *after)),
            "peers: all alike": all(subject.value_of(one) == subject.amount.value for one in group),
        }

    def against_one(self, subject: Figure, standard: Figure, link: str) -> Traits:
        value, theirs, is_peer = subject.amount.value, subject.value_of(standard) or Decimal(0), link == "peers"
        is_change, peers = self.assertion.kind == "change", len(self.scene.owners.peers(subject)) * is_peer
        small, large = sorted((abs(value), abs(theirs)))
        order = standard.is_earlier - subject.is_earlier
        if subject.when and standard.when and subject.when != standard.when:
            order = 1 if subject.when > standard.when else -1
        return {
            **self._shared(subject, standard, link),
            **self.role(standard, "standard"),
            "equal peers" if is_peer else "equal": value == theirs and not (subject.is_users and standard.bound),
            "the gap is given": abs(value - theirs) in self.scene.quoted[0] - {small, large},
            "another gap is given": bool(self.scene.gaps) and abs(value - theirs) not in self.scene.gaps,
            "a limit is meant, and is one": not is_peer and self.is_of_a_limit and bool(standard.bound),
            "a limit against a figure": not is_peer and bool(subject.bound) != bool(standard.bound),
            "two limits": not is_peer and bool(subject.bound and standard.bound),
            "far apart": not is_peer and large > 4 * small,
            "very far apart": not is_peer and large > 12 * small,
            "two units": subject.amount.unit != standard.amount.unit,
            "one sentence": subject.unit == standard.unit and not subject.is_field,
            "change: in order" if is_change else "in order": order,
            "change: in no order": is_change and not order,
            "the rest are meant": self.is_of_the_rest and peers > 1,
            "the only standard of its kind": not is_peer and self._is_sole(subject, standard),
            "both values are given": {value, standard.amount.value} <= self.scene.quoted[0] and value != theirs,
            "the only peer": peers == 1,
            "loosely worded": not self.assertion.is_plain,
        }

    def _is_sole(self, subject: Figure, standard: Figure) -> bool:
        """Leaving aside the same attribute of other owners, no third figure has their unit."""
        alike, peers = self._by_dimension[standard.dimension], self.scene.owners.peers
        return bool(standard.dimension) and alike <= 2 + len(peers(subject)) + len(peers(standard))

    @cached_property
    def _by_dimension(self) -> Counter[str]:
        return Counter(one.dimension for one in self.scene.figures)

    @cached_property
    def quantifiers(self) -> list[Quantifier]:
        start, end = self.clause
        return [one for one in self.words.quantifiers(self.text) if start <= one.place[0] < end]

    @cached_property
    def _counts(self) -> set[object]:
        worded = (one.value for one in amounts_in(self.text, self.scene.language) if one.is_worded and not one.unit)
        return {*worded, *(one.among or one.count for one in self.quantifiers)}

    @cached_property
    def _best_named(self) -> float:
        return max(sum(scores[:3]) for scores in self.named.values())

    @cached_property
    def _dimensions(self) -> set[str]:
        start, end = self.clause
        return {one.dimension for one in self.scene.stated if start <= one.amount.place[0] < end} - {"", "moment"}
