"""Work out a claim's comparisons: highest and lowest, more and less, how many, trends, limits and bands."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial

from groundwire.text.claims.claim import Claim
from groundwire.text.claims.wording import ADDED
from groundwire.text.languages.comparing import Assertion
from groundwire.text.ranges import Range, overlaps
from groundwire.text.working.comparisons.bands import in_bands, users_figures
from groundwire.text.working.comparisons.bounds import Bound, bounds_in
from groundwire.text.working.comparisons.counting import counted, is_about_things
from groundwire.text.working.comparisons.limits import against_bound, is_claims_own
from groundwire.text.working.comparisons.pointing import clause_of
from groundwire.text.working.comparisons.ranking import ranked
from groundwire.text.working.comparisons.reading import clause_around
from groundwire.text.working.comparisons.relations import related
from groundwire.text.working.comparisons.scene import Scene
from groundwire.text.working.comparisons.table import Table
from groundwire.text.working.comparisons.trends import trend
from groundwire.text.working.comparisons.view import owners_for, tables_for
from groundwire.text.working.fact import WorkedFact

_OF_A_KIND = 3
_TERSE = 4
_CLAUSES = 3


def comparison_facts(claim: Claim, evidence: Sequence[int]) -> Iterator[WorkedFact]:
    if evidence and not (claim.whole or claim.absent):
        yield from _worked(claim, evidence)


def _worked(claim: Claim, evidence: Sequence[int]) -> Iterator[WorkedFact]:
    """What a table settles outright is settled. The rest is read loosely, and a table's guess is the last resort."""
    tables = cache(partial(tables_for, claim, evidence))
    found = list(filter(None, _in_tables(claim, evidence, tables)))
    facts = [fact for fact in found if fact.outcome != "open"]
    if assertions := open_assertions(claim, evidence, [fact.place for fact in facts]):
        owners = owners_for(claim, evidence, tables())
        scene = Scene(claim, owners, evidence)
        facts += filter(None, (related(scene, assertion) for assertion in assertions if owners.figures))
    clauses = [clause_around(claim.text, fact.place, claim.language) for fact in facts]
    facts += [fact for fact in found if not overlaps(fact.place, clauses)]
    yield from {fact.statement: fact for fact in facts}.values()
    if not facts:
        yield from in_bands(claim, evidence)


def _in_tables(claim: Claim, evidence: Sequence[int], tables: Callable[[], list[Table]]) -> Iterator[WorkedFact | None]:
    text, words = claim.text, claim.language.comparisons
    bounds = _bounds(claim)
    bounded = [bound.place for bound in bounds]
    for degree in words.degrees(text)[:_OF_A_KIND]:
        is_own = claim.wording.offsets[degree.place[0]] != ADDED or claim.is_data or len(claim.own_terms) <= _TERSE
        if is_own and not overlaps(degree.place, bounded) and not _is_quoted(claim, degree.place, evidence):
            yield ranked(claim, degree, tables())
    counts = [
        counted(claim, quantifier, tables(), evidence)
        for quantifier in words.quantifiers(text)[:_OF_A_KIND]
        if not overlaps(quantifier.place, bounded) and is_about_things(claim, quantifier, evidence)
    ]
    yield from counts
    for change in list(words.trend.finditer(text))[:_OF_A_KIND]:
        yield trend(claim, change, tables())
    for bound in [] if any(counts) else bounds[:_OF_A_KIND]:
        if is_claims_own(claim, bound, evidence):
            yield against_bound(claim, bound, tables())


def _bounds(claim: Claim) -> list[Bound]:
    has_figure = any(term.kind == "number" for term in claim.terms)
    return [bound for bound in bounds_in(claim.text, claim.language) if not bound.is_implied] if has_figure else []


def open_assertions(claim: Claim, evidence: Sequence[int], settled: Sequence[Range] = ()) -> list[Assertion]:
    """The answer's own comparisons, the plainest of each clause."""
    found = claim.language.comparisons.assertions(claim.text)
    if not found or not any(key[0] in "#@" for unit in evidence for key in claim.context.keys(unit)):
        return []
    by_clause: dict[Range, Assertion] = {}
    repeated = [bound.place for bound in _bounds(claim) if not is_claims_own(claim, bound, evidence)]
    has_case = any(one.kind == "ruling" for one in found) and bool(users_figures(claim))
    for one in sorted(found, key=lambda one: (not one.is_plain, one.kind == "ruling")):
        if (one.kind == "ruling" and not has_case) or (not one.is_plain and overlaps(one.place, repeated)):
            continue
        clause = clause_of(claim, one)
        is_repeated = one.kind == "extreme" and _is_quoted(claim, one.place, evidence)
        if claim.wording.offsets[one.place[0]] != ADDED and not (is_repeated or overlaps(clause, settled)):
            by_clause.setdefault(clause, one)
    return list(by_clause.values())[:_CLAUSES]


def _is_quoted(claim: Claim, place: Range, evidence: Sequence[int]) -> bool:
    """Where the sources make the comparison themselves, it may be with things that they do not list."""
    cue, language = claim.text[slice(*place)].lower(), claim.language
    for unit in (claim.context.units[index] for index in evidence):
        at = f" {unit.wording.lower()}".find(f" {cue}") if unit.kind == "text" else -1
        # "More than 20 bugs" sets a limit, and compares nothing.
        if at >= 0 and not overlaps((at, at + 1), [bound.place for bound in bounds_in(unit.wording, language)]):
            return True
    return False
