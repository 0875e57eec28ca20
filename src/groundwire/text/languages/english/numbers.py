"""Read numbers, clock times and dates, so that two spellings of one value match."""

import re
from collections.abc import Iterator
from decimal import Decimal
from functools import lru_cache
from types import FunctionType

from text_to_num import alpha2digit

from groundwire.text.terms import Quantity

MONTHS = "January February March April May June July August September October November December".split()  # noqa: SIM905
_SCALES = {"hundred": 2, "thousand": 3, "k": 3, "million": 6, "mn": 6, "billion": 9, "bn": 9, "trillion": 12}
_SMALL = (
    "zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|(?:thir|four|fif|six|seven|eigh|nine)teen"
    "|(?:twen|thir|for|fif|six|seven|eigh|nine)ty"
)
_ORDINAL = "first|second|third|fourth|fifth|sixth|seventh|eighth|ninth|tenth|eleventh|twelfth|twentieth"
_LARGE = "hundred|thousand|million|billion"
_CURRENCIES = {"$": "dollar", "£": "pound", "€": "euro"}
_AMOUNT = rf"\d+(?:[.,]\d+)*(?: (?:{_LARGE}|trillion))?(?!\w)"
_HOUR = r"(?:2[0-4]|[01]?\d)"
_QUANTITY = re.compile(
    # Most places fail here, before any of the forms is tried.
    r"(?=[\dzotfsenm])(?=\d|(?<!\w)(?:zer|one|tw|th[ri]|ten|fo[ur]|fi[vfr]|six|se[vc]|eig|ele|nin|noo|mid))"
    r"(?:(?<!\w)(?:"
    r"(?P<date>(?P<year>\d{4})-(?P<month>0[1-9]|1[0-2])-(?P<day>[0-3]\d)(?:T(?=\d)|(?!\d)))"
    r"|(?P<half_day>(?P<hour12>1[0-2]|0?[1-9])(?:[:.](?P<minute12>[0-5]\d))? ?(?P<half>[ap])(?:m\b|\.m\b\.?))"
    # Data that has no language of its own may be written as in Europe or India, in forms that mean nothing else.
    r"|(?<![\d.,])(?P<european>\d{1,3}(?:\.\d{3})+,\d\d(?![\d,])|\d+,\d\d(?= ?€))"
    r"|(?<![\d.,])(?P<indian>[1-9]\d?(?:,\d\d){1,3},\d{3}(?:\.\d+)?(?!,?\d))"
    r"|(?P<digits>(?P<figure>(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?)(?!:?\d)"
    rf"(?:(?:st|nd|rd|th)\b|(?P<scale>(?:[ -]?(?:{_LARGE}|trillion|mn|bn)|k)\b))?)"
    r"|(?P<named_time>noon|midnight)\b"
    rf"|(?P<words>(?:{_SMALL})(?:[ -](?:{_SMALL}|{_LARGE})|(?<=hundred) and (?:{_SMALL})|-(?:{_ORDINAL})){{0,12}}\b"
    rf"|(?:{_ORDINAL})\b))"
    # Times written from integers lose the zero of their minutes, as in 9:5. A bare 3:1 is a ratio, so only in a range.
    rf"|(?<![\d:])(?P<clock>(?P<hour>{_HOUR}):(?P<minute>[0-5]\d(?::[0-5]\d)?|\d(?=-{_HOUR}:\d)|(?<=\d-\d:)\d"
    r"|(?<=\d-\d\d:)\d))(?!\d)"
    # A price may touch its currency's code, as in USD20.50.
    r"|(?<=(?-i:[A-Z]))(?P<price>\d{1,3}(?:,\d{3})+(?:\.\d\d)?|\d+\.\d\d)(?!\.?\d)"
    r"|(?<![a-z\d])(?P<other>\d+))",
    re.IGNORECASE,
)


def quantities(text: str) -> Iterator[Quantity]:
    for found in _QUANTITY.finditer(text):
        if found["date"]:
            for part in ("year", "month", "day"):
                key = MONTHS[int(found[part]) - 1].lower() if part == "month" else _number_key(found[part])
                yield Quantity(*found.span(part), (key,))
        elif keys := _keys(found):
            yield Quantity(*found.span(), keys)


def _keys(found: re.Match[str]) -> tuple[str, ...]:
    if found["half_day"]:
        hour = int(found["hour12"]) % 12 + 12 * (found["half"].lower() == "p")
        return (f"@{hour * 60 + int(found['minute12'] or 0)}",)
    if found["clock"]:
        minutes = _minutes(found)
        return (f"@{minutes}",) if _is_24_hour(found) else (f"@{minutes}", f"@{(minutes + 720) % 1440}")
    if found["named_time"]:
        return ("@720",) if found[0].lower() == "noon" else ("@0",)
    if found["european"] or found["indian"]:
        return (_number_key(found["indian"] or found[0].replace(".", "").replace(",", ".")),)
    if found["words"]:
        return tuple(_number_key(figure) for figure in re.findall(r"\d+", _in_digits(found[0].lower())))
    scale = _SCALES[found["scale"].strip(" -").lower()] if found["scale"] and found["scale"].isascii() else 0
    return (_number_key(found["figure"] or found["price"] or found["other"], scale),)


@lru_cache(maxsize=1024)
def _in_digits(words: str) -> str:
    if not isinstance(alpha2digit, FunctionType):
        return str(alpha2digit(words, "en", 0))
    # Version 2, in pure Python, is all that Intel Macs have. It ends a number at "and", and misses "five-hundred".
    return str(alpha2digit(re.sub(rf" and |-(?={_LARGE})", " ", words), "en", ordinal_threshold=0))


def _number_key(figure: str, scale: int = 0) -> str:
    digits = figure.replace(",", "")
    return f"#{digits}" if len(digits) > 24 else f"#{Decimal(digits).scaleb(scale).normalize():f}"


def _minutes(clock: re.Match[str]) -> int:
    return int(clock["hour"]) % 24 * 60 + int(clock["minute"][:2])


def _is_24_hour(clock: re.Match[str]) -> bool:
    return clock["hour"].startswith("0") or int(clock["hour"]) > 12 or len(clock["minute"]) == 1


def respell(evidence: str, claim: str) -> str:
    """Write the evidence's numbers, times and dates the way that the claim writes its own. No value changes."""
    claimed = list(_QUANTITY.finditer(claim))
    spellings = {_keys(found): found[0] for found in claimed if found["digits"] and not _is_ordinal(found)}
    as_half_days = any(found["half_day"] for found in claimed) and any(
        found["clock"] and _is_24_hour(found) for found in _QUANTITY.finditer(evidence)
    )
    keeps_iso_dates = any(found["date"] for found in claimed)

    def spelled(found: re.Match[str]) -> str:
        if found["date"] and not keeps_iso_dates:
            date = f"{MONTHS[int(found['month']) - 1]} {int(found['day'])}, {found['year']}"
            return f"{date} at " if found[0][-1] in "Tt" else date
        if found["clock"] and len(found["minute"]) <= 2:
            hour, minute = divmod(_minutes(found), 60)
            if as_half_days:
                return f"{hour % 12 or 12}:{minute:02} {'AM' if hour < 12 else 'PM'}"
            return f"{found['hour']}:{minute:02}"
        if (found["digits"] or found["words"]) and not _is_ordinal(found) and found[0].lower() != "one":
            return spellings.get(_keys(found), found[0])
        return found[0]

    return _respell_money(_QUANTITY.sub(spelled, evidence), claim)


def _respell_money(evidence: str, claim: str) -> str:
    for symbol, word in _CURRENCIES.items():
        if symbol not in claim and word not in claim:
            continue
        with_symbol, with_word = rf"{re.escape(symbol)} ?({_AMOUNT})", rf"(?<![\d.,$£€])({_AMOUNT}) {word}s?\b"
        if re.search(with_symbol, claim):
            evidence = re.sub(with_word, rf"{symbol}\1", evidence)
        elif re.search(with_word, claim) and not re.search(with_word, evidence):
            evidence = re.sub(with_symbol, rf"\1 {word}s", evidence)
    return evidence


def _is_ordinal(found: re.Match[str]) -> bool:
    return bool(re.search(rf"(?:\d(?:st|nd|rd|th)|{_ORDINAL})$", found[0], re.IGNORECASE))
