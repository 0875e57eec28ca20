"""Tell a derivation in words that name its operands, so that a model can judge what the result is an amount of."""

import re
from collections.abc import Collection, Mapping

from groundwire.text.languages import Language
from groundwire.text.working.amounts import Amount
from groundwire.text.working.arithmetic.figures import Figure
from groundwire.text.working.arithmetic.operands import Operand
from groundwire.text.working.arithmetic.operations import Value
from groundwire.text.working.arithmetic.search import Derivation
from groundwire.text.working.measures import CURRENCIES, FRACTION, MONEY, PERCENT, TIMES

_NAMED_ITEMS = 4
_LISTED_ITEMS = 12
_DIGITS = re.compile(r"\d(?:[\d,]*\d)?(?:\.\d+)?")
_YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)")


def working(derivation: Derivation, figure: Figure, ambiguous: Collection[Operand], language: Language) -> str:
    """Its steps, without a closing mark. The result is spelled as the figure is.

    A cell is always named, and an amount in prose only if it is `ambiguous`.
    """
    amount, words = figure.amount, language.arithmetic
    number = derivation.number if derivation.value.operation in ("same", "sum") else abs(derivation.number)
    result = like(number, amount, language) + _tail(amount, language)
    if figure.is_exactly(number) and (number < 0) == (amount.value < 0):
        result = amount.text + _tail(amount, language)
    elif figure.allows(number) and (number < 0) == (amount.value < 0):
        hedge = amount.hedge_words if amount.hedge_words[:1].isalpha() else words.about
        rounded = f"{hedge} {amount.text}{_tail(amount, language)}"
        is_alone = derivation.value.operation == "same" and "same: converted" not in derivation.value.traits
        exact = like(number, amount, language)
        result = rounded if is_alone or exact == amount.text else words.steps["rounded"].format(exact, rounded)
    if derivation.value.operation == "period" and not amount.per:
        result = words.steps["per"].format(result, derivation.value.per)
    shared, names = _labels(derivation.value, ambiguous, language)
    return f"{shared}: " * bool(shared) + "; ".join(_steps(derivation.value, result, figure, names, language))


def as_sentence(text: str) -> str:
    return f"{text[:1].upper()}{text[1:].rstrip('.,;')}."


def _steps(
    value: Value, result: str, figure: Figure | None, names: Mapping[Operand, str], language: Language
) -> list[str]:
    words, told, parts = language.arithmetic, [], []
    is_list = len(value.parts) > _NAMED_ITEMS
    for part in value.parts[:_LISTED_ITEMS]:
        if part.operand:
            parts.append(_named(part.operand, "" if is_list else names.get(part.operand, ""), language))
        else:
            parts.append(spelled(part.number, part.unit, language))
            parts[-1] = words.steps["per"].format(parts[-1], part.per) if part.operation == "period" else parts[-1]
            told += [] if is_list else _steps(part, parts[-1], None, names, language)
    listed = words.last_joint.join([words.joint.join(parts[:-1]), parts[-1]])
    if len(value.parts) > _LISTED_ITEMS:
        listed = f"{', '.join(parts)}, …"
    return [
        *told,
        words.steps[_telling(value, figure)].format(*parts, all=listed, count=len(value.parts), result=result),
    ]


def _labels(value: Value, needed: Collection[Operand], language: Language) -> tuple[str, dict[Operand, str]]:
    """What all the cells' names have in common, and the rest of each name that is needed."""
    used = value.operands()
    names = {one: _name_parts(one, language) for one in used if one.column or one in needed}
    cells = [parts for one, parts in names.items() if one.column]
    shared = [part for part in cells[0] if all(part in parts for parts in cells)] if len(cells) == len(used) else []
    rests = {one: ", ".join(part for part in parts if part not in shared) for one, parts in names.items()}
    return ", ".join(shared), rests


def _name_parts(operand: Operand, language: Language) -> list[str]:
    """A cell's owners and its key, without a closing unit that is shown with the amount."""
    if not operand.column:
        return [operand.name]
    name, _, last = operand.name.rpartition(" ")
    has_unit = name and operand.amount.unit and last.lower() in language.amounts.units and not name.endswith(" per")
    is_bare_key = has_unit and _DIGITS.fullmatch(operand.amount.text) and name[-1].isalpha()
    is_period = last.lower() in language.amounts.periods.values()
    return re.split("[,:] ", name if is_bare_key and not is_period else operand.name)


def _telling(value: Value, figure: Figure | None) -> str:
    """Which of the ways to tell a step is nearest to the sentence's own, and still true."""
    if value.operation == "product" and not value.parts[0].per and value.unit not in CURRENCIES:
        return "times"
    if not figure or value.operation not in ("difference", "rise", "fall"):
        return value.operation
    cues = figure.settled or figure.near
    telling = value.operation
    if telling == "difference" and "rest" not in figure.settled and cues & {"more", "less", "gap"}:
        telling = "less" if "less" in cues else "more"
    if telling != "difference" and (trend := trend_of(value)) and (trend, telling) not in _AGAINST_TIME:
        return trend
    return telling


_AGAINST_TIME = {("rose", "fall"), ("fell", "rise")}


def trend_of(value: Value) -> str:
    """ "rose" or "fell", where the names of a difference's two operands hold different years."""
    years = [_YEAR.findall(part.operand.name) if part.operand else [] for part in value.parts]
    if len(years) != 2 or not all(len(found) == 1 for found in years) or years[0] == years[1]:
        return ""
    return "rose" if years[0] > years[1] else "fell"


def _named(operand: Operand, name: str, language: Language) -> str:
    amount = operand.amount
    is_bare = operand.column and amount.unit and _DIGITS.fullmatch(amount.text.lstrip("-$€£"))
    text = spelled(float(amount.value), amount.unit, language) if is_bare else amount.text
    # Brackets in a table are not part of the amount's text.
    sign = "-" * (amount.value < 0 and not re.search("[-−(]", text))
    text = sign + _in_its_notation(text, amount, language) + _tail(amount, language)
    return f"{text} ({name})" if name else text


def _in_its_notation(text: str, amount: Amount, language: Language) -> str:
    """An operand from a source in another language would be misread with its own separators."""
    if amount.decimal_sign == (language.notation.written(".") if language.notation else "."):
        return text
    return spelled(float(amount.value), amount.unit, language) if re.search(r"\d[.,]\d", text) else text


def _tail(amount: Amount, language: Language) -> str:
    """What follows its number or unit: the thing that it counts, and what it is per."""
    tail = amount.phrase[len(amount.text) :]
    if language.notation:
        return tail
    per = language.amounts.per.search(tail)
    needs_noun = not amount.unit or any(language.amounts.units.get(word) == amount.unit for word in tail.split()[:2])
    nouns = tail[: per.start() if per else None].split() if needs_noun else []
    nouns = [noun for noun in nouns if noun not in language.amounts.before_a_noun]
    plural = next((at for at, noun in enumerate(nouns) if noun.endswith("s")), 0)
    return "".join(f" {noun.lstrip('-')}" for noun in nouns[: plural + 1]) + (per[0] if per else "")


def like(number: float, model: Amount, language: Language) -> str:
    """The number in the currency, scale and unit of another amount's spelling."""
    if language.notation and model.value and (figure := next(iter(language.notation.measures(model.text)), None)):
        start, end = figure.figure
        places = max(0, -model.step.adjusted())
        shown = language.notation.written(_in_digits(abs(number), places, is_money=model.unit in CURRENCIES))
        return "-" * (number < 0) + model.text[:start].lstrip("-−") + shown + model.text[end:]
    digits = _DIGITS.findall(model.text)
    written = float(digits[0].replace(",", "")) if len(digits) == 1 else 0
    if not written or model.unit == FRACTION or re.search(r",\d\d$", digits[0]):
        is_part = model.unit == FRACTION
        return spelled(number * 100 if is_part else number, PERCENT if is_part else model.unit, language)
    places = len(digits[0].partition(".")[2])
    shown = _in_digits(abs(number) * written / abs(float(model.value)), places, is_money=model.unit in CURRENCIES)
    return "-" * (number < 0) + _DIGITS.sub(shown, model.text.lstrip("-−"))


def spelled(number: float, unit: str, language: Language) -> str:
    words = language.arithmetic
    power = next((power for power in words.scales if abs(number) >= 10**power and number % 10 ** (power - 3) == 0), 0)
    digits = _in_digits(abs(number) / 10**power, 0, is_money=unit in CURRENCIES and not power, most=3 if power else 2)
    digits = language.notation.written(digits) if language.notation else digits
    text, sign = f"{digits} {words.scales[power]}" if power else digits, "-" * (number < 0)
    if unit in ("", MONEY, FRACTION):
        return sign + text
    if unit in CURRENCIES:
        return f"{sign}{unit}{' ' * unit[-1].isalpha()}{text}"
    gap = " " * (unit[0].isalpha() or unit == TIMES)
    return f"{sign}{text}{gap}{words.unit_names.get(unit, unit)}"


def _in_digits(number: float, places: int, *, is_money: bool, most: int = 2) -> str:
    whole, _, decimals = f"{number:,.{max(places, most if number >= 0.1 else 5)}f}".partition(".")
    decimals = decimals.rstrip("0").ljust(places, "0")
    decimals = decimals.ljust(2, "0") if is_money and decimals and not places else decimals
    return f"{whole}.{decimals}" if decimals else whole
