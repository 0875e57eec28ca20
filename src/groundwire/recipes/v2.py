"""Recipe 2. Evidence keeps its owners, and is joined by worked facts and by what the user said of their own case."""

import math
from dataclasses import replace

import numpy as np

from groundwire.recipes import v1
from groundwire.recipes.owned_premise import premise_text
from groundwire.recipes.recipe import Features, ReadClaim
from groundwire.text.evidence.covering import cover_claim
from groundwire.text.terms import Term, keys_of, share_found
from groundwire.text.vectors import cosines

_WORD_FEATURES = (*v1.RECIPE.word_features, "distance", "rival")


def _features(read: ReadClaim) -> Features:
    claim, selection = read.claim, read.selection
    plain, own = v1.features(read, read.text), claim.own_terms
    distances = _distances(read)
    borrowed = _borrowed(read)
    far = [term.rarity * distance for term, distance in distances.items()]
    outcomes = {fact.outcome for fact in selection.facts}
    leanings = {fact.agrees for fact in selection.facts}
    around = [claim.context.keys(unit) | claim.context.owner_keys(unit) for unit in selection.units]
    signals = {
        "far_share": sum(far) / (sum(term.rarity for term in own) or 1.0),
        "far_amount": math.log1p(sum(far)),
        "farthest": max(far, default=0.0),
        "rival_share": share_found(own, keys_of(borrowed)),
        "rival_numbers": float(any(term.kind == "number" for term in borrowed)),
        "scattered": 1 - max((share_found(own, keys) for keys in around), default=0.0),
        "worked": float("right" in outcomes),
        "compared": float("open" in outcomes),
        "disputed": float(False in leanings),
        "borne_out": float(True in leanings),
        "personal": float(bool(claim.language.second_person.search(claim.text))),
    }
    places = np.array([claim.wording.place(term.start, term.end) or (0, 0) for term in own]).reshape(-1, 2)
    words = np.array(plain.words)
    inside = (places[:, 0] < words[:, 1:]) & (places[:, 1] > words[:, :1])
    by_term = np.array([(distances.get(term, 0.0), term in borrowed) for term in own]).reshape(-1, 2)
    columns = (inside[:, :, None] * by_term).max(axis=1, initial=0.0)
    word_rows = np.hstack([plain.word_rows, columns], dtype=np.float32)
    return replace(plain, signals=plain.signals | signals, word_rows=word_rows, word_features=_WORD_FEATURES)


def _distances(read: ReadClaim) -> dict[Term, float]:
    """For each of the claim's terms that the evidence lacks, how far it is from the nearest word there, up to 1."""
    language = read.claim.language
    shown = keys_of(language.analyzer.terms(read.text))
    lacking = [term for term in read.claim.own_terms if not term.found_in(shown)]
    likeness = cosines(language.vectors.of([term.keys[0] for term in lacking]), language.vectors.of(sorted(shown)))
    nearest = likeness.max(axis=1, initial=0.0)
    return dict(zip(lacking, np.clip((0.8 - nearest) / 0.6, 0, 1).tolist(), strict=True))


def _borrowed(read: ReadClaim) -> list[Term]:
    """The claim's terms that only a neighbour's fact holds."""
    context, rivals = read.claim.context, read.selection.rivals or _on_other_matters(read)
    theirs = frozenset().union(*map(context.keys, rivals))
    own = frozenset().union(*(context.keys(unit) for unit in read.selection.units if unit not in rivals))
    own |= read.claim.language.analyzer.keys_in(" ".join(read.selection.notes))
    return [term for term in read.claim.own_terms if term.found_in(theirs) and not term.found_in(own)]


def _on_other_matters(read: ReadClaim) -> frozenset[int]:
    """The units that share only figures with the claim, if one that shares its words has a figure of its own."""
    context, units, claimed = read.claim.context, read.selection.units, keys_of(read.claim.terms)
    # The word after a figure is its unit, which goes wherever the figure does.
    after = {term.end + gap for term in read.claim.terms if term.kind == "number" for gap in (0, 1)}
    words = keys_of(term for term in read.claim.terms if term.kind != "number" and term.start not in after)
    on_its_matter = {unit for unit in units if words & (context.keys(unit) | context.owner_keys(unit))}
    has_figure = any(key[0] in "#@" for unit in on_its_matter for key in context.keys(unit) - claimed)
    return frozenset(units) - on_its_matter if has_figure else frozenset()


RECIPE = replace(
    v1.RECIPE,
    version=2,
    select_evidence=cover_claim,
    premise_text=premise_text,
    features=_features,
    word_features=_WORD_FEATURES,
    absence_prior={"doubt": -0.5, "uncited_share": -4.0, "far_share": -2.0, "farthest": -0.5, "scattered": -2.0},
    # Faithful sums that get no working would teach the heads to pass any figure that nothing backs.
    least_weights={"uncited_numbers": 0.5},
)
