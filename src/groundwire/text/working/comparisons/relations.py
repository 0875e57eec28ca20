"""Take the likeliest reading of a comparison, and say how its figures stand to each other."""

import math

from groundwire.text.languages.comparing import Assertion
from groundwire.text.working.comparisons.matching import Match, Matcher
from groundwire.text.working.comparisons.scene import Scene
from groundwire.text.working.comparisons.stating import fact
from groundwire.text.working.comparisons.telling import statement_of
from groundwire.text.working.comparisons.traits import Traits
from groundwire.text.working.comparisons.weights import WEIGHTS
from groundwire.text.working.fact import WorkedFact

LEAST_SHARE = 0.6


def related(scene: Scene, assertion: Assertion) -> WorkedFact | None:
    """Nothing, unless the readings that come out one way outweigh the others and that of no comparison at all."""
    matcher = Matcher(scene, assertion)
    odds = [(_odds(one.traits), one) for one in matcher.matches()]
    if not odds:
        return None
    total = _odds(matcher.idle_traits()) + sum(weight for weight, _ in odds)
    for holds in (True, False):
        alike = [one for one in odds if one[1].holds == holds]
        if sum(weight for weight, _ in alike) > LEAST_SHARE * total:
            return _fact(matcher, max(alike, key=lambda one: one[0])[1])
    return None


def _fact(matcher: Matcher, match: Match) -> WorkedFact | None:
    # A figure that only the claim vouches for must not reach the evidence, unless it tells against the claim.
    if match.holds and match.pairs[0][0] in matcher.scene.stated:
        return None
    units = (one.unit for pair in match.pairs for one in pair if one.unit is not None)
    return fact("open", matcher.assertion.place, statement_of(matcher, match), units, agrees=match.holds)


def _odds(traits: Traits) -> float:
    return math.exp(round(sum(WEIGHTS.get(name, 0) * value for name, value in traits.items() if value), 2))
