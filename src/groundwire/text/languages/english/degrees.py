"""Superlatives and comparatives, and the scales that they speak of."""

import re
from collections.abc import Iterator

from groundwire.text.languages.comparing import Degree, Scale
from groundwire.text.languages.english.words import ANALYZER


def stems(words: str) -> frozenset[str]:
    return frozenset(map(ANALYZER.stem, words.split()))


def _scale(names: str, dimensions: str = "", better: int = 0) -> Scale:
    return Scale(stems(names), frozenset(dimensions.split(",")) - {""}, better)


SCALES = {
    "price": _scale("price cost fee fare rent premium charge pay quote bill nightly", "money", -1),
    "income": _scale("revenue rev sales turnover income earn gross takings", "", 1),
    "profit": _scale("profit earnings income", "", 1),
    "pay": _scale("salary wage pay paid compensation", "", 1),
    "interest": _scale("interest rate apr apy aer yield", "percent"),
    "weight": _scale("weight weigh mass", "mass"),
    "duration": _scale("duration time runtime eta wait takes last latency delivery", "time,calendar"),
    "delay": _scale("latency delay lag wait late overdue downtime error", "", -1),
    "battery": _scale("battery runtime", "", 1),
    "length": _scale("length range distance", "length"),
    "distance": _scale("distance away walk", "length"),
    "height": _scale("height elevation altitude tall ascent climb", "length"),
    "depth": _scale("depth deep"),
    "width": _scale("width wide"),
    "thickness": _scale("thickness thick"),
    "speed": _scale("speed throughput download mph kph rpm", "bit rate", 1),
    "temperature": _scale("temperature temp high", "temperature"),
    "rain": _scale("rain rainfall precipitation precip"),
    "wind": _scale("wind gust"),
    "noise": _scale("noise db dba decibel loudness sound", "", -1),
    "brightness": _scale("brightness nits lumens", "", 1),
    "power": _scale("power output watt horsepower torque", "power", 1),
    "energy": _scale("energy electricity kwh calories kcal", "energy"),
    "liquid": _scale("water fuel volume", "volume"),
    "storage": _scale("storage data memory", "data", 1),
    "resolution": _scale("resolution megapixels mp pixels", "", 1),
    "size": _scale("size area capacity space population", "area,volume,data"),
    "amount": _scale("amount total value balance revenue rev sales sum", "money"),
    "staff": _scale("staff employees headcount workers people"),
    "custom": _scale("visitors visits attendance crowd bookings orders sold customers users passengers votes"),
    "stock": _scale("stock inventory quantity qty units"),
    "rating": _scale("rating rated score stars satisfaction reviewed accuracy", "", 1),
    "rank": _scale("rank position place seed pos pick grid", "rank"),
    "age": _scale("age aged old overdue"),
    "date": _scale("date year founded built released opened created due depart arrive start", "moment"),
}
# Comparative and superlative, then each scale and direction. With no scale, the words around it name the attribute.
_INFLECTED = """
cheaper cheapest: price-; dearer dearest pricier priciest costlier costliest: price+
heavier heaviest: weight+; lighter lightest: weight-
longer longest: duration+ length+ +; shorter shortest: duration- length- height- -
faster fastest quicker quickest speedier speediest: speed+ duration-; slower slowest: speed- duration+
nearer nearest closer closest: distance-; farther farthest further furthest: distance+
taller tallest: height+; deeper deepest: depth+; shallower shallowest: depth-
wider widest: width+ +; narrower narrowest: width- -; thicker thickest: thickness+
thinner thinnest slimmer slimmest: thickness-
hotter hottest warmer warmest: temperature+; colder coldest cooler coolest chillier chilliest: temperature-
wetter wettest rainier rainiest: rain+; drier driest: rain-; windier windiest: wind+; calmer calmest: wind-
louder loudest noisier noisiest: noise+; quieter quietest: noise- custom-; busier busiest: custom+
brighter brightest: brightness+; dimmer dimmest: brightness-; roomier roomiest: size+
older oldest: age+ date-; younger youngest newer newest: age- date+
earlier earliest sooner soonest: date-; later latest: date+
bigger biggest larger largest: size+ amount+ +; smaller smallest: size- amount- -
higher highest greater greatest steeper steepest more most: +; lower lowest fewer fewest less least: -
better best stronger strongest: rating+ +; worse worst weaker weakest poorer poorest: rating- -
"""
# After "more", "most", "less" or "least".
_PLAIN = """
expensive costly pricey: price+; affordable economical inexpensive budget-friendly: price-; recent recently: date+
powerful: power+; spacious: size+; popular visited: custom+; profitable: profit+; lightweight: weight-
distant: distance+; populous: size+; slowly: speed- duration+; quickly: speed+ duration-
"""
_MERITS = frozenset({"better", "best", "worse", "worst"})
_RANKS = {"second": 2, "2nd": 2, "next": 2, "third": 3, "3rd": 3, "fourth": 4, "4th": 4}
Senses = tuple[tuple[Scale | None, int], ...]


def _entries(table: str) -> Iterator[tuple[str, Senses]]:
    for entry in re.split(r"[;\n] ?", table.strip()):
        words, _, senses = entry.partition(": ")
        meant = tuple((SCALES.get(sense[:-1]), 1 if sense[-1] == "+" else -1) for sense in senses.split())
        yield from ((word, meant) for word in words.split())


_SENSES, _PLAIN_SENSES = dict(_entries(_INFLECTED)), dict(_entries(_PLAIN))
_PEAKS = {"top": "best", "peaked": "highest", "peaks": "highest"}
_DEGREE = re.compile(
    rf"\b(?:(?P<rank>{'|'.join(_RANKS)})[ -])?(?P<word>{'|'.join([*_SENSES, *_PEAKS])})\b"
    rf"(?: (?P<plain>{'|'.join(_PLAIN_SENSES)})\b)?",
    re.IGNORECASE | re.ASCII,
)
_IDIOM = re.compile(
    r"\b(?:at (?:the )?(?:least|most|best|worst|latest|earliest)|no longer|or (?:more|less|fewer|later|earlier|\w+er)"
    r"|on top|your best|it's best|is best)$",
    re.IGNORECASE,
)
_DETERMINED = re.compile(r"(?:\b(?:the|its|their|your|s) |^\W*)$", re.IGNORECASE)
_IRREGULAR = {"much": "more", "many": "more", "little": "less", "far": "farther", "good": "better"}


def senses_of(adjective: str) -> Senses:
    """Those of its comparative."""
    word = adjective.lower()
    forms = (_IRREGULAR.get(word), f"{word}er", f"{word}r", f"{word[:-1]}ier", f"{word}{word[-1:]}er")
    return _PLAIN_SENSES.get(word) or next((_SENSES[form] for form in forms if form in _SENSES), ())


def degrees(text: str) -> list[Degree]:
    found = []
    for match in _DEGREE.finditer(text):
        word, plain = match["word"].lower(), (match["plain"] or "").lower()
        if _IDIOM.search(text, max(0, match.start() - 10), match.end("word")) or text.startswith(
            (" or less", " likely"), match.end()
        ):
            continue
        # "Most orders have shipped" counts them, and "Most orders: North" ranks.
        is_ranking = _DETERMINED.search(text, max(0, match.start() - 7), match.start()) and (
            match.start() > 1 or ":" in text[:40]
        )
        if word in ("most", "top") and not (plain or is_ranking or text.startswith("-", match.end())):
            continue
        word = _PEAKS.get(word, word)
        senses, end = _SENSES[word], match.end("word")
        if plain and word in ("more", "most", "less", "least"):
            senses, end = tuple((scale, way * senses[0][1]) for scale, way in _PLAIN_SENSES[plain]), match.end()
        found.append(
            Degree(
                place=(match.start(), end),
                is_superlative=word.endswith("st"),
                senses=senses,
                is_merit=word in _MERITS,
                rank=_RANKS.get((match["rank"] or "").lower(), 1),
            )
        )
    return found
