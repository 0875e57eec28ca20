"""The figures that a claim may compare, and the owners that the lines before it speak of."""

from collections.abc import Iterable, Sequence
from decimal import Decimal
from functools import cached_property

from groundwire.text.claims.claim import Claim
from groundwire.text.claims.question import latest_turns
from groundwire.text.claims.wording import ADDED
from groundwire.text.working.comparisons.figures import Figure, said_figures
from groundwire.text.working.comparisons.owners import Owner, Owners

_LONGEST_SETTING = 500
_SAID_FIGURES = 8


def _users_said(claim: Claim) -> list[Figure]:
    """The latest first."""
    said = [one for turn in latest_turns(claim.case) for one in said_figures(turn, claim.language, is_users=True)]
    return said[:_SAID_FIGURES]


class Scene:
    def __init__(self, claim: Claim, owners: Owners, evidence: Sequence[int]) -> None:
        self.claim, self.language, self.owners, self.evidence = claim, claim.language, owners, evidence
        self.is_whole = len(owners.units) == len(claim.context.units)
        """The figures are all that the sources give, so they can be ranked."""
        before = claim.discourse
        self.question = before.question[-_LONGEST_SETTING:]
        self.last = " ".join(before.previous[-1:] or [before.lead_in])[-_LONGEST_SETTING:]
        setting = (*reversed(before.previous[-3:]), before.lead_in, before.heading, before.question)
        self.setting = [text[-_LONGEST_SETTING:] for text in setting if text]
        """Nearest first."""
        self.stated = [one for one in self._said(claim.text) if claim.wording.offsets[one.amount.place[0]] != ADDED]
        """The claim's own figures."""
        given = [*owners.figures, *_users_said(claim)]
        known = {(one.amount.value, one.dimension) for one in given}
        # "Two of the three" counts things, and "$5 cheaper" is a gap.
        cues = [
            one.place[0] for one in self.language.comparisons.assertions(claim.text) if one.kind in ("degree", "side")
        ]
        whole = [one for one in self.stated if one.amount.place[1] + 1 not in cues]
        self.gaps = {one.amount.value for one in self.stated if one not in whole and one.dimension != "percent"}
        answers = [one for one in (*whole, *self._said(self.last)) if one.amount.unit or not one.amount.is_worded]
        new = [one for one in answers if known.isdisjoint((one.amount.value, kind) for kind in (one.dimension, ""))]
        self.figures = [*given, *new[:_SAID_FIGURES]]

    def _said(self, text: str, *, is_users: bool = False) -> list[Figure]:
        return said_figures(text, self.language, is_users=is_users)

    def discussed_in(self, texts: Iterable[str]) -> list[list[Owner]]:
        """The owners that each text names. That of which a pronoun would speak comes first."""
        words, leading, passing = self.language.comparisons, list[list[Owner]](), list[list[Owner]]()
        for text in texts:
            if named := self.owners.named_in(text):
                owners, places = list(named), list(named.values())
                # Of a move from one to another, it is the second that is described.
                if len(owners) == 2 and words.destination.search(text, places[0], places[1]):
                    owners.reverse()
                is_passing = self.question not in text or not self.question
                (passing if is_passing and words.pronoun.search(text, 0, places[0]) else leading).append(owners)
        return leading + passing

    @cached_property
    def quoted(self) -> list[set[Decimal]]:
        """The values that the claim gives, that the line before does, and that the question does."""
        groups = (self.stated, self._said(self.last), self._said(self.question, is_users=True))
        return [{one.amount.value for one in group} for group in groups]
