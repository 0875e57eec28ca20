"""Work out the sums, differences, products, shares, changes and conversions in a claim."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Literal

from groundwire.text.claims.claim import Claim
from groundwire.text.working.amounts import Amount
from groundwire.text.working.arithmetic.equations import Equation, equations_in
from groundwire.text.working.arithmetic.figures import Figure, figures_in
from groundwire.text.working.arithmetic.operands import Operand
from groundwire.text.working.arithmetic.search import Derivation, closeness
from groundwire.text.working.arithmetic.sheet import Sheet
from groundwire.text.working.arithmetic.statements import as_sentence, like, trend_of, working
from groundwire.text.working.fact import WorkedFact

_MOST_FIGURES = 12
# How much of the belief another result needs, to correct the figure or only to be shown to the model.
_CLEAR = 0.6
_LIKELY = 0.5
# What a written sum may use with no source: the calendar, the clock and the metric system.
_CONSTANTS = frozenset({1, 2, 3, 4, 7, 12, 24, 26, 30, 52, 60, 100, 365, 1000, 1024, 3600})


def arithmetic_facts(claim: Claim, evidence: Sequence[int]) -> Iterator[WorkedFact]:
    if claim.whole or claim.absent or not figures_in(claim.text, claim.language):
        return
    sheet = Sheet(claim, evidence)
    stated = {found.amount: found for found in sheet.own}
    equations = {found.result: found for found in equations_in(claim.text, list(stated), claim.language)}
    for amount, own in list(stated.items())[:_MOST_FIGURES]:
        fact = _of_equation(equations[amount], stated, sheet, claim) if amount in equations else None
        if fact := fact or (_of_figure(own, sheet, claim) if needs_working(own, sheet) else None):
            yield fact


def needs_working(own: Operand, sheet: Sheet) -> bool:
    """A source may hold a figure in a form that the model cannot read, or hold it by chance, as some other thing."""
    amount = own.amount
    if not amount.value or (amount.is_worded and amount.value == 1 and not amount.unit):
        return False
    if any(holder.origin == "given" for holder in sheet.holders(own)):
        return False
    if not sheet.is_plainly_stated(own) or sheet.figure(own).is_called_a_result:
        return True
    return sheet.has_givens and not sheet.is_quoted(own)


def _of_equation(equation: Equation, stated: dict[Amount, Operand], sheet: Sheet, claim: Claim) -> WorkedFact | None:
    result, steps = equation.result, claim.language.arithmetic.steps
    figure, operands = sheet.figure(stated[result]), [stated[amount] for amount in equation.operands]
    units = tuple(dict.fromkeys(h.unit for own in operands for h in sheet.holders(own)[:1] if h.unit is not None))
    fact = WorkedFact(cause="calculation", outcome="right", place=result.place, units=units)
    if any(map(figure.allows, equation.readings)):
        # A right sum of invented operands must not vouch for them.
        if not all(_is_constant(own.amount) or sheet.is_backed(own) for own in operands):
            return None
        return replace(fact, statement=as_sentence(steps["same"].format(equation.text, result=result.phrase)))
    is_ambiguous = any(len(term.keys) > 1 and term.keys[1][0] == "#" for term in claim.terms if term.kind == "number")
    if not equation.is_plain or (is_ambiguous and claim.language.notation) or _may_be_loose(equation, figure):
        return None
    true = steps["same"].format(equation.text, result=like(equation.readings[0], result, claim.language))
    reason = steps["wrong"].format(true, result.text)
    return replace(fact, outcome="wrong", statement=as_sentence(true), reason=as_sentence(reason))


def _is_constant(amount: Amount) -> bool:
    is_factor = not amount.unit and 0 < amount.value < 2
    return is_factor or (amount.value in _CONSTANTS and amount.dimension not in ("money", "percent"))


def _may_be_loose(equation: Equation, figure: Figure) -> bool:
    """Operands that are shown rounded give a result that is a little off."""
    is_rounded = any(operand.hedge or operand.step > 1 or operand.step < 0.01 for operand in equation.operands)
    return is_rounded and any(abs(abs(number) - figure.size) < 0.02 * figure.size for number in equation.readings)


def _of_figure(own: Operand, sheet: Sheet, claim: Claim) -> WorkedFact | None:
    amount, words = own.amount, claim.language.arithmetic
    figure, outcome, is_held = sheet.figure(own), sheet.outcome(own), bool(sheet.holders(own))
    # Nearly any two numbers give some other small count.
    is_small_count = not amount.unit and amount.is_worded and not figure.settled
    if (meant := outcome.restated) and meant.belief >= _CLEAR and not is_held and _has_other_digits(meant, own, claim):
        return _fact("open", meant, figure, sheet, claim)
    if found := outcome.found:
        is_called_for = figure.is_called_a_result or any(one.origin == "given" for one in found.value.operands())
        is_rescaled = is_held and not sheet.is_as_written(own) and found.value.operation != "same"
        if (sheet.is_plainly_stated(own) or is_rescaled) and not is_called_for:
            return None
        # A ratio has its "times", so "three of them" is none.
        if amount.is_worded and not amount.unit and found.value.operation == "ratio":
            return None
        is_doubtful = _is_against_time(found, figure) or sheet.is_misbound(found.value, own)
        if outcome.is_sure:
            return _fact("open" if is_doubtful else "right", found, figure, sheet, claim)
        if not (is_held or is_doubtful or is_small_count):
            return _fact("open", found, figure, sheet, claim)
    if not is_held and words.beyond_reach.search(claim.text) and amount.dimension in ("money", "percent"):
        reason = as_sentence(words.steps["unworkable"].format(amount.text))
        return WorkedFact(cause="calculation", outcome="unworkable", place=amount.place, reason=reason)
    rival = outcome.rival
    if not rival or rival.belief < _LIKELY or rival.value.operation == "same" or is_held:
        return None
    if is_small_count or not sheet.is_sound(rival):
        return None
    is_clear = rival.belief >= _CLEAR and not outcome.is_conceivable and sheet.is_spelled_out(rival.value, own)
    # Like amounts may just stand side by side, unless the wording joins them.
    is_clear = is_clear and (rival.value.operation == "product" or bool(figure.settled or figure.near))
    # In another language some word may turn the sum, unread.
    sources = (claim.context.language_of(one.unit) for one in rival.value.operands() if one.unit is not None)
    is_clear = is_clear and not any(language.notation for language in (claim.language, *sources))
    return _fact("wrong" if is_clear else "open", rival, figure, sheet, claim)


def _has_other_digits(meant: Derivation, own: Operand, claim: Claim) -> bool:
    """The model cannot hold "$1.3 billion" against 1,423 in a table of millions, or miles against kilometres."""
    (source,) = meant.value.operands()
    keys_in = claim.language.analyzer.keys_in
    spelled = keys_in(like(meant.number, own.amount, claim.language))
    return source.origin == "source" and not any(key[0] == "#" for key in keys_in(source.amount.text) & spelled)


def _is_against_time(derivation: Derivation, figure: Figure) -> bool:
    """Whether the sentence calls a rise what the years show to be a fall, or the reverse."""
    trend = trend_of(derivation.value) if derivation.value.operation in ("difference", "rise", "fall") else ""
    return bool(trend) and figure.settled & {"more", "less"} == {"less" if trend == "rose" else "more"}


def _fact(
    outcome: Literal["right", "wrong", "open"], derivation: Derivation, figure: Figure, sheet: Sheet, claim: Claim
) -> WorkedFact:
    told = working(derivation, figure, sheet.ambiguous(derivation.value), claim.language)
    reason = claim.language.arithmetic.steps["wrong"].format(told, figure.amount.text)
    differs = not closeness(figure, derivation.number, derivation.value)
    corrects = differs and derivation.belief >= _CLEAR
    units = dict.fromkeys(operand.unit for operand in derivation.value.operands())
    return WorkedFact(
        cause="calculation",
        outcome=outcome,
        place=figure.amount.place,
        statement=as_sentence(told),
        reason=as_sentence(reason) if corrects else "",
        figure=figure.amount.text if corrects else "",
        agrees=False if differs and outcome == "open" else None,
        units=tuple(unit for unit in units if unit is not None),
    )
