"""Read the amounts in a context's unit, whose keys, columns and captions may give their unit and scale."""

import re
from dataclasses import replace
from decimal import Decimal
from weakref import WeakKeyDictionary

from groundwire.text.languages import Language
from groundwire.text.sources.context import Context
from groundwire.text.working.amounts import Amount, amounts_in, per_of
from groundwire.text.working.measures import CENTS, CURRENCIES, MONEY, TIMES, dimension_of

_CAPTION_REACH = 60
_KEY_WORD = re.compile(r"°?[^\W_]+[²³]?|[%$€£¥₹/]")
_READ: WeakKeyDictionary[Context, dict[int, tuple[Amount, ...]]] = WeakKeyDictionary()
Caption = tuple[int, str]
"""A scale, as a power of ten, and a currency."""
_CAPTIONS: WeakKeyDictionary[Context, dict[int, tuple[Caption | None, int]]] = WeakKeyDictionary()


def amounts_of(context: Context, unit: int) -> tuple[Amount, ...]:
    """Places are in the unit's wording. In a record or a row, a `label` is the key or column."""
    read = _READ.setdefault(context, {})
    if unit not in read:
        read[unit] = _read(context, unit)
    return read[unit]


def _read(context: Context, index: int) -> tuple[Amount, ...]:
    unit, language = context.units[index], context.language_of(index)
    text, found = unit.wording, []
    if unit.kind == "text":
        return amounts_in(text, language)
    row = text.partition("; ")[0].rpartition(": ")[2]
    for amount in amounts_in(text, language):
        start, end = amount.place
        key, colon, before = text[:start].rpartition("; ")[2].rpartition(": ")
        after = text[end:].partition("; ")[0]
        if ": " in after and not colon:
            continue
        if before.endswith("(") and after.startswith(")") and len(before) <= 2:
            amount = replace(amount, value=-abs(amount.value))
        if colon:
            amount = keyed(replace(amount, label=key), key, language)
        if unit.excerpt.path is None and (not amount.is_year or key.isdigit()):
            amount = captioned(amount, row, context, index)
        if not language.amounts.naming_label.search(key):
            found.append(amount)
    return tuple(found)


def keyed(amount: Amount, key: str, language: Language) -> Amount:
    """With what a key such as "price usd" or "Revenue ($m)" says of it."""
    words = language.amounts
    parts = _KEY_WORD.findall(key.lower())
    cut = next((at for at, part in enumerate(parts[:-1]) if part in words.per_words), len(parts))
    per = per_of(parts[cut + 1], language) if cut < len(parts) else ""
    per = per or next((per_of(part, language) for part in parts if part in words.periods), "")
    amount = replace(amount, per=amount.per or per)
    caption = words.caption.search(key)
    if caption and amount.step <= 1:
        amount = _scaled(amount, words.scales.get(caption["scale"].lower(), 0))
    if amount.unit or amount.counted:
        return amount
    own = [part for part in parts[:cut] if not (caption and part == caption["scale"].lower())]
    if own and own[-1] in words.rates:
        return replace(amount, unit=words.rates[own[-1]][0], per=words.rates[own[-1]][1])
    units = [words.units[part] for part in own if _is_a_unit(part, own, language)]
    unit = words.key_endings.get(own[-1], "") if len(own) > 1 else ""
    unit = unit or (units[-1] if units else MONEY if words.money_label.search(key) else "")
    if unit == CENTS:
        return replace(_scaled(amount, -2), unit=MONEY, is_year=False)
    if amount.is_year and unit in ("", "year"):
        return amount
    counted = () if unit else tuple(language.analyzer.stem(part) for part in own if part.isalpha())
    return replace(amount, unit=unit, counted=counted, is_year=False)


def _is_a_unit(word: str, key: list[str], language: Language) -> bool:
    """ "Full year", "second class" and "min spend" are no lengths of time, while "days late" and "wait min" are."""
    units = language.amounts.units
    if dimension_of(units.get(word, "")) not in ("time", "calendar") or len(key) == 1:
        return units.get(word, TIMES) != TIMES
    is_short = len(word) <= 3 and word not in language.amounts.periods.values()
    return word != key[0] if is_short else word.endswith("s")


def captioned(amount: Amount, row: str, context: Context, index: int) -> Amount:
    """With the unit that its row's name gives, and the scale that its table's caption gives."""
    words = context.language.amounts
    if amount.step > 1 or (amount.unit and amount.unit not in CURRENCIES):
        return amount
    if not amount.unit and (named := keyed(replace(amount, counted=()), row, context.language)).unit:
        amount = named
    if amount.step > 1 or (amount.unit and amount.unit not in CURRENCIES):
        return amount
    caption = None if amount.per or words.unscaled.search(f"{row} {amount.label}") else _caption(context, index)
    return replace(_scaled(amount, caption[0]), unit=amount.unit or caption[1]) if caption else amount


def _caption(context: Context, index: int) -> Caption | None:
    """The nearest above. It reaches over any number of rows, but only so many sentences."""
    known, first = _CAPTIONS.setdefault(context, {}), context.units_of[context.source_of(index)][0]
    top = next(at for at in range(index, first - 1, -1) if at in known or at == first or _caption_in(context, at))
    found, sentences = known.get(top) or (_caption_in(context, top), 0)
    for below in range(top + 1, index + 1):
        sentences += context.units[below].kind == "text"
        known[below] = found, sentences
    return found if sentences < _CAPTION_REACH else None


def _caption_in(context: Context, index: int) -> Caption | None:
    words, unit = context.language.amounts, context.units[index]
    # Of a row, only the first column's heading speaks for the table.
    text = f"{unit.wording if unit.kind == 'text' else unit.wording.partition(': ')[0]} {unit.subject}"
    if not (caption := words.caption.search(text)) or (unit.kind != "text" and ": " not in unit.wording):
        return None
    named = (words.units.get(part, "") for part in _KEY_WORD.findall(text.lower()))
    return words.scales.get(caption["scale"].lower(), 0), next((one for one in named if one in CURRENCIES), "")


def _scaled(amount: Amount, power: int) -> Amount:
    times = Decimal(10) ** power
    return replace(amount, value=amount.value * times, step=amount.step * times)
