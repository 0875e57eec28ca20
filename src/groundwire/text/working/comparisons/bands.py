"""Hold the user's own figures against the bands in the sources."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from functools import lru_cache

from groundwire.text.claims.claim import Claim
from groundwire.text.claims.question import latest_turns
from groundwire.text.languages import Language
from groundwire.text.ranges import overlaps
from groundwire.text.working.amounts import Amount, amounts_in
from groundwire.text.working.comparisons.bounds import Bound, are_alike, bounds_among, bounds_in, is_near
from groundwire.text.working.comparisons.stating import fact, say, spelled
from groundwire.text.working.fact import WorkedFact
from groundwire.text.working.source_amounts import amounts_of

Rule = tuple[int, Bound]
"""A limit, and the unit that sets it."""
_FIGURES = 6
_RULES_READ = 3
_LADDER_REACH = 6
_RULE_WORDS = 22
_NEAR = 12


def users_figures(claim: Claim) -> tuple[Amount, ...]:
    """The latest first."""
    return _figures(tuple(latest_turns(claim.case)), claim.language)


@lru_cache(maxsize=64)
def _figures(turns: tuple[str, ...], language: Language) -> tuple[Amount, ...]:
    found: list[Amount] = []
    for text in turns:
        bounded = [bound.place for bound in bounds_in(text, language) if not bound.is_implied]
        amounts = amounts_in(text, language)
        found += [one for one in amounts if (one.unit or one.counted) and not overlaps(one.place, bounded)]
    return tuple(found[:_FIGURES])


def in_bands(claim: Claim, evidence: Sequence[int]) -> Iterator[WorkedFact]:
    """Where the claim says what one band brings, whether that is the band of the user's figure."""
    for figure in users_figures(claim):
        rules = _rules(claim, figure, evidence)
        met = [rule for rule in rules if rule[1].holds(figure.value, figure.unit)]
        if met and _are_bands(rules) and (claimed := _claimed(claim, figure, rules)):
            band = min(met, key=lambda rule: (not rule[1].is_range, abs(_size(rule[1], figure) - figure.value)))
            said = {"value": spelled(figure), "bound": band[1].text}
            own, theirs = _outcomes(claim, band, rules), _outcomes(claim, claimed[0], rules)
            stated = {one.value for one in amounts_in(claim.text, claim.language)}
            swaps = [
                (one, other) for one, other in zip(own, theirs, strict=False) if other.value in stated - {one.value}
            ]
            if band not in claimed and swaps:
                statement = say(claim.language, "in_other_band", right=swaps[0][0].text, wrong=swaps[0][1].text, **said)
            elif band not in claimed:
                continue
            else:
                rule = " ".join(_wording(claim, band, rules).split()[:_RULE_WORDS])
                statement = say(claim.language, "in_band", rule=rule, **said)
            yield fact("open", (0, 0), say(claim.language, "users", statement), [band[0]], agrees=band in claimed)
            return


def _size(bound: Bound, figure: Amount) -> Decimal:
    return bound.amount.value_as(figure.unit)


def _wording(claim: Claim, band: Rule, rules: list[Rule]) -> str:
    """Its row, or its clause."""
    unit = claim.context.units[band[0]]
    is_shared = unit.kind == "text" and sum(other == band[0] for other, _ in rules) > 1
    return band[1].amount.label if is_shared else unit.wording


def _outcomes(claim: Claim, band: Rule, rules: list[Rule]) -> list[Amount]:
    wording = _wording(claim, band, rules)
    amounts = (one for one in amounts_of(claim.context, band[0]) if not overlaps(one.place, [band[1].place]))
    return [one for one in amounts if wording in (one.label, claim.context.units[band[0]].wording)]


def _claimed(claim: Claim, figure: Amount, rules: list[Rule]) -> list[Rule]:
    """The bands that hold the most of the claim's words and figures, unless all hold as many."""
    analyzer = claim.language.analyzer
    terms = [term for term in claim.own_terms if not term.found_in(analyzer.keys_in(figure.text))]
    held = [analyzer.keys_in(_wording(claim, rule, rules).replace(rule[1].text, " ")) for rule in rules]
    counts = [
        sum(term.rarity * (1 + (term.kind == "number")) for term in terms if term.found_in(keys)) for keys in held
    ]
    best = [rule for rule, count in zip(rules, counts, strict=True) if count == max(counts)]
    return best if len(best) < len(rules) else []


def _bounds_of(claim: Claim, unit: int, figure: Amount) -> list[Rule]:
    amounts = amounts_of(claim.context, unit)
    bounds = bounds_among(amounts, claim.context.units[unit].wording, claim.language)
    return [
        (unit, bound)
        for bound in bounds
        if is_near(figure, bound.amount, _NEAR) or (bound.is_range and are_alike(figure, bound.amount))
    ]


def _rules(claim: Claim, figure: Amount, evidence: Sequence[int]) -> list[Rule]:
    """The best unit's limits of this kind, with those of the lines next to it."""
    context = claim.context
    for unit in evidence[:_RULES_READ]:
        if rules := _bounds_of(claim, unit, figure):
            for step in (-1, 1):
                for near in range(unit + step, unit + step * _LADDER_REACH, step):
                    is_beside = 0 <= near < len(context.units) and context.source_of(near) == context.source_of(unit)
                    if not (more := _bounds_of(claim, near, figure) if is_beside else []):
                        break
                    rules += more
            return rules
    return []


def _are_bands(rules: list[Rule]) -> bool:
    """Bands are set out in order of size, and most of them are ranges or end on the same side."""
    bounds = [bound for _, bound in sorted(rules, key=lambda rule: (rule[0], rule[1].place))]
    sizes = [bound.amount.value_as(bounds[0].amount.unit) for bound in bounds]
    ranges = sum(bound.is_range for bound in bounds)
    is_one_way = max(sum(bool(bound.low) for bound in bounds), sum(bool(bound.high) for bound in bounds)) > 2
    is_ordered = sizes in (sorted(sizes), sorted(sizes, reverse=True))
    return len(bounds) > 1 and is_ordered and bool(ranges or is_one_way) and all(bound.text for bound in bounds)
