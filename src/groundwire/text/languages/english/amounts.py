"""The words around a number that say what it is an amount of."""

import re
from decimal import Decimal

from groundwire.text.languages.arithmetic import AmountWords
from groundwire.text.languages.english.numbers import MONTHS
from groundwire.text.terms import vocabulary

# Each symbol, then its spellings. A closing + also takes a plural.
_UNITS = """
$: $, us$, a$, c$, ca$, au$, nz$, s$, hk$, usd, cad, aud, nzd, sgd, hkd, dollar+, us dollar+, buck+
€: €, eur, euro+
£: £, gbp, pounds sterling
¥: ¥, jpy, cny, rmb, yen, yuan
₹: ₹, inr, rs, rs., rupee+
₩: ₩, krw
₽: ₽, rub, rouble+, ruble+
₺: ₺, lira
₦: ₦, ngn, naira
₱: ₱
CHF: chf, franc+, swiss franc+
kr: kr, sek, nok, dkk, krona, kronor, krone, kroner
zł: zł, pln, zloty
R$: r$, brl, reais
ZAR: zar, rand, r
AED: aed, dirham+
MXN: mxn, peso+
¢: ¢, cent+, pence, p
%: %, percent, per cent, pct, percentage
pp: pp, ppt+, percentage point+, percentage-point+, percent point+
bp: bp+, basis point+
×: ×, x, times, fold
ms: ms, millisecond+, millis
s: s, sec+, second+
min: min+, minute+
h: h, hr+, hour+
day: day+, business day+, working day+, calendar day+
week: week+, wk+
fortnight: fortnight+
month: month+, mo, mos
quarter: quarter+
year: year+, yr+, annum
decade: decade+
mm: mm, millimetre+, millimeter+
cm: cm, centimetre+, centimeter+
m: m, metre+, meter+
km: km+, kilometre+, kilometer+
in: inch, inches
ft: ft, foot, feet
yd: yd+, yard+
mi: mi, mile+
nmi: nmi, nautical mile+
µg: µg, μg, mcg, microgram+
mg: mg, milligram+
g: g, gram+
kg: kg+, kilo+, kilogram+
t: t, tonne+, ton+, metric ton+
oz: oz, ounce+
lb: lb+, pound+
st: stone
ml: ml, millilitre+, milliliter+
cl: cl
dl: dl
l: l, litre+, liter+
m³: m³, m3, cubic metre+, cubic meter+
tsp: tsp, teaspoon+
tbsp: tbsp, tablespoon+
floz: fl oz, fluid ounce+
cup: cup+
pt: pint+
qt: quart+
gal: gal, gallon+
m²: m², m2, sqm, sq m, square metre+, square meter+
ft²: ft², sqft, sq ft, sq. ft, square feet, square foot
km²: km², km2, sq km, square kilometre+, square kilometer+
mi²: sq mi, square mile+
ha: ha, hectare+
acre: acre+
B: byte+
KB: kb, kilobyte+
MB: mb, megabyte+
GB: gb, gigabyte+
TB: tb, terabyte+
PB: pb, petabyte+
KiB: kib
MiB: mib
GiB: gib
TiB: tib
kbps: kbps
Mbps: mbps
Gbps: gbps
W: w, watt+
kW: kw, kilowatt+
MW: mw, megawatt+
GW: gw, gigawatt+
hp: hp, horsepower
Wh: wh, watt-hour+
kWh: kwh, kilowatt-hour+, kilowatt hour+
MWh: mwh, megawatt-hour+, megawatt hour+
GWh: gwh
kcal: kcal, calorie+
kJ: kj
°C: °c, ° c, ℃, celsius, degrees celsius, degrees c
°F: °f, ° f, ℉, fahrenheit, degrees fahrenheit, degrees f
°: °, degree+
"""
_SCALES = {"hundred": 2, "thousand": 3, "k": 3, "lakh": 5, "million": 6, "mn": 6, "m": 6, "mm": 6, "crore": 7}
_SCALES |= {"billion": 9, "bn": 9, "b": 9, "trillion": 12, "tn": 12, "000": 3}
_PARTS = {"third": 3, "quarter": 4, "fourth": 4, "fifth": 5, "sixth": 6, "eighth": 8, "tenth": 10}
_FRACTIONS = {
    f"{count}{joint}{part}{'s' * (number > 1)}": Decimal(number) / size
    for count, number in {"a": 1, "one": 1, "two": 2, "three": 3, "four": 4, "nine": 9}.items()
    for part, size in _PARTS.items()
    for joint in " -"
    if number < size
} | dict.fromkeys(("half", "one half", "one-half", "halved", "halves", "halve"), Decimal("0.5"))
_MULTIPLES = {
    verb[:-1] + ending: Decimal(times)
    for verb, times in {"double": 2, "triple": 3, "treble": 3, "quadruple": 4}.items()
    for ending in ("e", "ed", "es", "ing")
} | {"twice": Decimal(2), "twofold": Decimal(2), "threefold": Decimal(3), "tenfold": Decimal(10)}
_MONTH = rf"(?:(?:{'|'.join(MONTHS)})\b|(?:{'|'.join(month[:3] for month in MONTHS)}|Sept)\b\.?)"
_DAY = r"[0-3]?\d(?:st|nd|rd|th)?(?![\d%]|[.,]\d)"
_DAYS = rf"{_DAY}(?: ?(?:[-–]|to|and) ?{_DAY})?"
_CURRENCY = r"(?:[$€£¥₹]|\b(?:USD|EUR|GBP|CAD|AUD|NZD|SGD|HKD|JPY|CNY|RMB|INR|CHF|SEK|NOK|DKK|PLN|BRL|ZAR|MXN))"
_PERIODS = {"hourly": "hour", "daily": "day", "nightly": "night", "weekly": "week", "monthly": "month"}
_PERIODS |= {"quarterly": "quarter", "yearly": "year", "annually": "year", "annual": "year"}


def _spellings() -> dict[str, str]:
    return {
        spelling.removesuffix("+") + ending: symbol
        for symbol, _, spellings in (line.partition(": ") for line in _UNITS.strip().splitlines())
        for spelling in spellings.split(", ")
        for ending in (("", "s") if spelling.endswith("+") else ("",))
    }


AMOUNT_WORDS = AmountWords(
    units=_spellings(),
    rates={"mph": ("mi", "h"), "kph": ("km", "h"), "kmh": ("km", "h"), "mpg": ("mi", "gal")},
    scales=_SCALES,
    worded={word: (value, "/") for word, value in _FRACTIONS.items()}
    | {word: (value, "×") for word, value in _MULTIPLES.items()}
    | {
        "a dozen": (Decimal(12), ""),
        "half a dozen": (Decimal(6), ""),
    }
    | {"an hour and a half": (Decimal("1.5"), "h"), "a fortnight": (Decimal(2), "week")},
    not_an_amount=re.compile(
        r"\b\d{4}-\d\d(?:-\d\d(?:[T ]\d\d:[\d:.]+(?:Z|[+-][\d:]+)?)?)?(?!\d)|\b\d\d?[/.]\d\d?[/.]\d{2,4}\b"
        rf"|\b{_MONTH} {_DAYS}(?:,? \d{{4}}\b)?|\b{_DAYS} (?:of )?{_MONTH}(?:,? \d{{4}}\b)?|\b{_MONTH},? \d{{4}}\b"
        r"|\b(?:19|20)\d\d[/–]\d\d(?:\d\d)?\b|\b\d+(?:\.\d+){2,}|\b\d+(?:-\d+){2,}|#\d+|\b[A-Z]{1,8}-\d[\w-]*"
        r"|\b\d+(?:st|nd|rd|th)\b|\b\d{4}s\b|\b24/7\b|\b(?i:half|a quarter) past \w+"
        r"|\b\d+/(?:19|20)\d\d\b|\b[12]H\d\d\b|\b0\d+\b(?<![.,]\d\d)(?<![.,]\d\d\d)(?<![.,]\d{4})"
        r"|\b(?i:no\.|section|clause|article|chapter|page|step|version|room|gate|platform|figure|passage|source"
        r"|fiscal|FY) \d+(?:\.\d+)?\b(?![,%]\d| ?%)"
    ),
    ordinal=re.compile(r"(?:first|second|third|th)$", re.IGNORECASE),
    approximator=re.compile(
        r"(?:\b(?P<about>about|around|roughly|approximately|approx\.?|nearly|almost|close to|some|circa|an estimated"
        r"|(?:just|a little|a bit|slightly) (?:over|under|above|below|more than|less than|shy of|short of))"
        r"|(?P<sign>[~≈])|\b(?P<above>over|more than|above|at least|upwards of|in excess of)"
        r"|\b(?P<below>under|less than|fewer than|below|at most|up to))(?: an?)? ?$",
        re.IGNORECASE,
    ),
    and_a_half=re.compile(r"[ -]and[ -](?P<part>a[ -](?:half|quarter)|three[ -]quarters)\b", re.IGNORECASE),
    of_one=re.compile(r"(?: of)? an?(?= )"),
    per=re.compile(
        r"(?: ?/ ?| per[ -]| an? | (?:for |on )?(?:each|every) )"
        r"(?:(?:additional|extra|further|full|started|business|working|calendar) )?"
        r"(?:(?P<many>\d[\d,]{0,9}|thousand|million) ?)?(?P<per>[^\W\d_]+[²³]?)\b(?! (?:ago|earlier|later|before))"
        rf"|,? (?:billed |paid )?(?P<every>{'|'.join(_PERIODS)}|each|apiece)\b",
        re.IGNORECASE,
    ),
    periods=_PERIODS,
    range_joint=re.compile(r" ?[-–] ?| to | or | (?:out )?of (?:the |its )?"),
    part_joint=re.compile(r",? ?(?:and )?"),
    clause_break=re.compile(r"[,;.!?] | [-–—] |—|\b(?:and|but|while|whereas|or|plus|versus|vs|against|compared)\b"),
    caption=re.compile(
        rf"(?:\bin|{_CURRENCY}) ?(?:{_CURRENCY} ?)?['’]?"
        r"(?P<scale>thousand|lakh|million|crore|billion|000|mn|bn|m|k)s?\b",
        re.IGNORECASE,
    ),
    unscaled=re.compile(r"per (?:\w+ )?share|\bEPS\b|\b(?:employees|headcount|ratio|rate|margin)\b", re.IGNORECASE),
    money_label=re.compile(
        r"\b(?:price|cost|fee|fare|charge|salary|wage|rent|revenue|subtotal|budget|premium|deposit|refund|payment)s?\b",
        re.IGNORECASE,
    ),
    naming_label=re.compile(r"\b(?:id|sku|zip|code|phone|no|version|port|timestamp|rank)$", re.IGNORECASE),
    key_endings={"c": "°C", "f": "°F", "in": "in"},
    per_words=vocabulary("per /"),
    before_a_noun=vocabulary("more fewer extra additional total remaining full whole new further"),
    not_counted=vocabulary(
        """less left higher lower per plus minus times each every versus vs
        compared against after before since until between across during through under above below including excluding
        because instead rather respectively combined altogether apiece down ago later earlier now today last next only
        still already comes come makes make gives give equals leaves leaving divided multiplied
        longer shorter larger smaller bigger greater taller wider heavier lighter faster slower
        quicker cheaper dearer older younger better worse provided assuming even though although spare
        all back short ahead behind without within once"""
    ),
)
