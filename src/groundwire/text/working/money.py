"""Write a source's sum of money as the claim writes it.

The models' tokenizer cuts "£48" into "£4" and "8", so they do not find it in "fee 48", "fee_gbp 48" or "48 GBP".
"""

import re

from groundwire.text.claims.claim import Claim
from groundwire.text.ranges import changed
from groundwire.text.working.amounts import Amount, amounts_in
from groundwire.text.working.measures import CENTS, CURRENCIES, MONEY
from groundwire.text.working.source_amounts import amounts_of

_WORD_OR_SIGN = re.compile(r"[^\W\d_]+|[^\w\s]")
_UNITS_SEARCHED = 40
# "$" is a token of its own.
_JOINED_SIGNS = frozenset("€£")


def with_claimed_money(claim: Claim, unit: int) -> str:
    """The unit's wording. Only a sum of the same value changes, and never to another currency."""
    context, text = claim.context, claim.context.units[unit].wording
    if claim.language.notation or context.language_of(unit).notation:
        return text
    claimed = {one.value: one for one in amounts_in(claim.text, claim.language) if one.unit in CURRENCIES}
    same = [(one, claimed[one.value]) for one in amounts_of(context, unit) if one.value in claimed] if claimed else []
    changes = [(one.place, own.text) for one, own in same if _is_written_otherwise(claim, unit, one, own)]
    return changed(text, changes)


def _is_written_otherwise(claim: Claim, unit: int, stated: Amount, claimed: Amount) -> bool:
    has_sign = [not _JOINED_SIGNS.isdisjoint(one.text) for one in (stated, claimed)]
    if has_sign[0] == has_sign[1]:
        return False
    if stated.unit != MONEY:
        return stated.unit == claimed.unit
    return _currencies_near(claim, unit) <= {claimed.unit}


def _currencies_near(claim: Claim, unit: int) -> set[str]:
    """Cents and pence count as a currency of their own, since there is no telling whose they are."""
    near = claim.context.units[max(0, unit - _UNITS_SEARCHED) : unit + _UNITS_SEARCHED]
    spellings = claim.language.amounts.units
    words = {word for other in near for word in _WORD_OR_SIGN.findall(other.wording.lower())}
    return {spellings[word] for word in words if spellings.get(word) in (*CURRENCIES, CENTS)}
