"""The figures that the user has stated, in the question or an earlier turn."""

from groundwire.text.claims.claim import Claim
from groundwire.text.claims.question import latest_turns
from groundwire.text.working.amounts import Amount
from groundwire.text.working.arithmetic.figures import figures_in

_MOST = 12


def givens_of(claim: Claim) -> list[Amount]:
    """The latest first."""
    return [given for text in latest_turns(claim.case) for given in figures_in(text, claim.language_of(text))][:_MOST]
