"""Read the amounts in a text: each number with its unit, what it counts, and how exactly it is written."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cache, lru_cache

from groundwire.text.languages import Language
from groundwire.text.languages.notation import Measure
from groundwire.text.ranges import Range, overlaps
from groundwire.text.working.measures import CENTS, CURRENCIES, FRACTION, MONEY, TIMES, converted, dimension_of

_LONGEST_FIGURE = 20
_VULGAR = "½⅓⅔¼¾⅛"
_FRACTION = re.compile(rf"(?<![\d/.,])(?:(\d{{1,3}}) ?)??(?:\b([1-7])/([2348])(?![\d/]|[.,]\d)|([{_VULGAR}]))")
_NOUNS = re.compile(r"[ -]([^\W\d_]+(?:-[^\W\d_]+)*)")
_SIGN = re.compile(r"(?:^|[(:=|,]\s?|[^\W\d] )[-−]$")
_PARTS = {("h", "min"), ("min", "s"), ("day", "h"), ("week", "day"), ("year", "month"), ("ft", "in"), ("lb", "oz")}


@dataclass(frozen=True, slots=True, kw_only=True)
class Amount:
    place: Range
    """From its sign or currency to its unit."""
    text: str
    value: Decimal
    """In `unit`, with its sign and scale: 1200000 for "$1.2 million", 0.60 for "60 cents" and 12 for "12%"."""
    step: Decimal
    """What its last digit is worth: 100000 for "$1.2 million"."""
    unit: str = ""
    """A symbol in `measures.py`, or nothing."""
    counted: tuple[str, ...] = ()
    """The stems of the words that follow it: what it counts, or is an amount of."""
    per: str = ""
    """A unit, or a stem; or `EACH`, where the thing is not named."""
    per_many: Decimal = Decimal(1)
    """The 100 of "per 100 g"."""
    phrase: str = ""
    """`text`, with what it counts and what it is per."""
    hedge: str = ""
    """"about", "above" or "below", where a word before it says so."""
    hedge_words: str = ""
    label: str = ""
    """What it is: its key or column, or in prose the clause around it."""
    is_worded: bool = False
    is_year: bool = False
    """It is more likely a year than an amount."""
    is_range_end: bool = False
    decimal_sign: str = "."
    """Of the language that `text` is in."""

    @property
    def dimension(self) -> str:
        return dimension_of(self.unit)

    def value_in(self, unit: str) -> Decimal | None:
        return converted(self.value, self.unit, unit)

    def value_as(self, unit: str) -> Decimal:
        """As it stands, where it cannot be converted."""
        return self.value if (value := self.value_in(unit)) is None else value


EACH = "*"


@dataclass(frozen=True)
class _Patterns:
    before: re.Pattern[str]
    scale: re.Pattern[str]
    unit: re.Pattern[str]
    worded: re.Pattern[str]


def _any_of(spellings: Iterable[str]) -> str:
    return "|".join(map(re.escape, sorted(spellings, key=lambda spelling: (-len(spelling), spelling))))


@cache
def _patterns(language: Language) -> _Patterns:
    words = language.amounts
    currencies = (spelling for spelling, unit in words.units.items() if unit in CURRENCIES and len(spelling) <= 3)
    return _Patterns(
        re.compile(rf"(?<![^\W\d])({_any_of(currencies)}) ?[-−(]?$", re.IGNORECASE),
        re.compile(rf"[ -]?({_any_of(words.scales.keys() - {'000'})})\b", re.IGNORECASE),
        re.compile(rf"[ -]?({_any_of([*words.units, *words.rates])})(?:(?<=\W)|(?![^\W\d]))", re.IGNORECASE),
        re.compile(rf"\b(?:{_any_of(words.worded)})\b", re.IGNORECASE),
    )


@lru_cache(maxsize=4096)
def amounts_in(text: str, language: Language) -> tuple[Amount, ...]:
    """In order. Dates, clock times, ordinals and numbers that name something are left out."""
    notation = language.notation
    found = [_noted(measure, text, notation.written(".")) for measure in notation.measures(text)] if notation else []
    for figure in [] if notation else _figures(text, language):
        if found and figure.place[0] < found[-1].place[0] + len(found[-1].phrase):
            continue
        amount = _described(_with_unit(figure, text, language), text, language)
        found[-1:] = _joined(found[-1], amount, text, language) if found else [amount]
    breaks = [match.span() for match in language.amounts.clause_break.finditer(text)] if found else []
    return tuple(replace(amount, label=_clause(text, amount.place, breaks)) for amount in found)


def _noted(measure: Measure, text: str, decimal_sign: str) -> Amount:
    digits = text[slice(*measure.figure)]
    return Amount(
        place=measure.place,
        text=text[slice(*measure.place)],
        value=measure.value,
        step=measure.step,
        unit=measure.unit,
        counted=(measure.counted,) if measure.counted else (),
        per=measure.per,
        phrase=text[measure.place[0] : measure.reach],
        hedge="about" if measure.is_rough else "",
        is_worded=not any(map(str.isdecimal, digits)),
        is_year=measure.is_year,
        is_range_end=measure.is_range_end,
        decimal_sign=decimal_sign,
    )


def _figures(text: str, language: Language) -> list[Amount]:
    """The bare numbers."""
    quantities = list(language.analyzer.quantities(text))
    taken = [found.span() for found in language.amounts.not_an_amount.finditer(text)] if quantities else []
    figures = [figure for figure in _fractions(text, language) if not overlaps(figure.place, taken)]
    taken += [figure.place for figure in figures]
    for quantity in quantities:
        place, key = (quantity.start, quantity.end), quantity.keys[0]
        spelling = text[slice(*place)]
        if key[0] != "#" or len(key) > _LONGEST_FIGURE or not key.isascii() or overlaps(place, taken):
            continue
        value, step = Decimal(key[1:]), Decimal(1)
        if digits := re.fullmatch(r"[\d.]+,\d\d", spelling):
            step = Decimal("0.01")
        elif digits := re.match(r"[\d,]+(?:\.\d+)?", spelling):
            written = Decimal(digits[0].replace(",", ""))
            step = Decimal(1).scaleb(-len(digits[0].partition(".")[2])) * (value / written if written else 1)
        elif language.amounts.ordinal.search(spelling):
            continue
        figures.append(Amount(place=place, text=spelling, value=value, step=step, is_worded=not digits))
    return sorted(figures, key=lambda figure: figure.place)


def _fractions(text: str, language: Language) -> Iterator[Amount]:
    fine = Decimal("0.01")
    for found in _patterns(language).worded.finditer(text):
        if meaning := language.amounts.worded.get(found[0].lower()):
            yield Amount(
                place=found.span(), text=found[0], value=meaning[0], step=fine, unit=meaning[1], is_worded=True
            )
    for found in _FRACTION.finditer(text):
        part = Decimal(unicodedata.numeric(found[4])) if found[4] else Decimal(found[2]) / Decimal(found[3])
        if part < 1:
            unit = "" if found[1] else FRACTION
            yield Amount(place=found.span(), text=found[0], value=int(found[1] or 0) + part, step=fine, unit=unit)


def _with_unit(figure: Amount, text: str, language: Language) -> Amount:
    words, patterns = language.amounts, _patterns(language)
    (start, end), value, step, unit, per = figure.place, figure.value, figure.step, figure.unit, ""
    if half := words.and_a_half.match(text, end):
        part = words.worded.get(half["part"].lower(), (Decimal("0.5"), ""))[0]
        value, step, end = value + part, Decimal("0.01"), half.end()
    currency = patterns.before.search(text, max(0, start - 5), start)
    if currency and len(currency[1]) == 1 and currency[1].isalpha() and (currency[0] != "R" or value < 10):
        currency = None
    if currency:
        start, unit = currency.start(), words.units.get(currency[1].lower(), MONEY)
    # "5m" is a length, while "$5m" and "5M" are millions.
    scale = patterns.scale.match(text, end)
    if scale and (currency or len(scale[1]) > 2 or scale[0] in ("M", "B")):
        times = 10 ** words.scales.get(scale[1].lower(), 0)
        value, step, end = value * times, step * times, scale.end()
    article = words.of_one.match(text, end) if unit == FRACTION else None
    after = patterns.unit.match(text, article.end() if article else end)
    if after and (article or not (figure.is_worded and figure.unit)):
        spelling = after[1].lower()
        named, per = words.rates.get(spelling) or (words.units.get(spelling, ""), "")
        # In "3 x 4" and "three $5 rewards", the sign goes with the next number.
        next_number = r" ?\W?\d" if named == TIMES else r"\d"
        is_not_its_own = (named == TIMES or named in CURRENCIES) and re.match(next_number, text[after.end() :][:3])
        if not is_not_its_own and (not currency or named in CURRENCIES):
            unit, end = named, after.end()
    if unit == CENTS:
        value, step, unit = value / 100, step / 100, MONEY
    if (currency and currency[0][-1] in "-−") or _SIGN.search(text, max(0, start - 3), start):
        value, start = -value, start - (text[start - 1 : start] in ("-", "−"))
    if currency and currency[0].endswith("(") and text.startswith(")", end):
        value, end = -value, end + 1
    is_year = not unit and len(figure.text) == 4 and figure.text.isdigit() and 1800 < value < 2100
    return replace(
        figure, place=(start, end), text=text[start:end], value=value, step=step, unit=unit, per=per, is_year=is_year
    )


def _described(amount: Amount, text: str, language: Language) -> Amount:
    """With the words on either side."""
    words, analyzer = language.amounts, language.analyzer
    start, end = amount.place
    nouns: list[str] = []
    position = end
    while len(nouns) < 3 and (noun := _NOUNS.match(text, position)) and not words.per.match(text, position):
        word = noun[1].lower()
        if len(word) == 1 or analyzer.is_function_word(word) or word in words.not_counted:
            break
        position = noun.end()
        if word not in words.before_a_noun:
            nouns.append(word)
            end = position
        if word in words.units and not amount.unit and not amount.is_year and len(word) > 2 and len(nouns) < 3:
            amount = replace(amount, unit=words.units[word])
            break
    per, many = amount.per, Decimal(1)
    if not per and amount.unit != FRACTION and (rate := words.per.match(text, position)):
        per, end = per_of(rate["per"] or rate["every"], language), rate.end()
        if size := rate["many"]:
            many = Decimal(size.replace(",", "") if size[0].isdigit() else 10 ** words.scales.get(size.lower(), 0))
    hedge = words.approximator.search(text, max(0, start - 24), start)
    is_round_count = amount.is_year and amount.value % 50 == 0 and nouns and nouns[0].endswith("s")
    return replace(
        amount,
        is_year=amount.is_year and not is_round_count,
        counted=tuple(analyzer.stem(part) for noun in nouns for part in noun.split("-")),
        per=per,
        per_many=many or Decimal(1),
        phrase=text[start:end],
        hedge=(hedge.lastgroup or "").replace("sign", "about") if hedge else "",
        hedge_words=hedge[hedge.lastgroup or 0].lower() if hedge else "",
    )


def per_of(word: str, language: Language) -> str:
    """What `Amount.per` holds for this word."""
    word = word.lower()
    word = language.amounts.periods.get(word, word)
    is_unnamed = language.analyzer.is_function_word(word) or word in language.amounts.not_counted
    return language.amounts.units.get(word) or (EACH if is_unnamed else language.analyzer.stem(word))


def _joined(first: Amount, second: Amount, text: str, language: Language) -> list[Amount]:
    """Neighbours may be the parts of one amount, as in "2 hours 30 minutes", or the ends of a range."""
    between = text[first.place[1] : second.place[0]]
    if (first.unit, second.unit) in _PARTS and language.amounts.part_joint.fullmatch(between):
        place = (first.place[0], second.place[1])
        value, whole = (first.value_in(second.unit) or 0) + second.value, text[slice(*place)]
        return [
            replace(
                second,
                place=place,
                text=whole,
                phrase=whole,
                value=value,
                hedge=first.hedge,
                hedge_words=first.hedge_words,
            )
        ]
    if not language.amounts.range_joint.fullmatch(between) or first.is_year:
        return [first, second]
    if first.step <= 1 and (scale := _scale_of(second)) > 1 and 0.1 < first.value * scale / second.value < 10:
        first = replace(first, value=first.value * scale, step=first.step * scale)
    if not first.unit:
        first = replace(first, unit=second.unit, counted=second.counted, per=second.per)
    elif not (second.unit or second.counted) and first.dimension not in ("percent", "multiple"):
        second = replace(second, unit=first.unit)
    is_range = first.value < second.value and first.unit == second.unit and not any(map(str.isalpha, between))
    return [replace(first, is_range_end=is_range), replace(second, is_range_end=is_range)]


def _scale_of(amount: Amount) -> Decimal:
    """A million, for "$1.2 million"."""
    digits = re.search(r"\d[\d,]*(?:\.\d+)?", amount.text)
    written = Decimal(digits[0].replace(",", "")) if digits else 0
    return amount.value / written if written else Decimal(1)


def _clause(text: str, place: Range, breaks: list[Range]) -> str:
    start = max((end for _, end in breaks if end <= place[0]), default=0)
    return text[start : min((start for start, _ in breaks if start >= place[1]), default=len(text))].strip()
