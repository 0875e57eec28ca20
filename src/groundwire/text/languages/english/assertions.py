"""Read which way a clause compares: more or less than a standard, or whether it meets one."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

from groundwire.text.languages.comparing import Assertion
from groundwire.text.languages.english.degrees import Senses, degrees, senses_of
from groundwire.text.ranges import overlaps

TREND = re.compile(
    r"(?:\b|(?=, ))(?:(?P<up>, up(?! to)|r[io]sen?|rises|rising|gr[eo]wn?|grows|growing|growth|increas\w+"
    r"|climb\w*|gain\w*|jump\w*"
    r"|improv\w+|expand\w+|widen\w+|surg(?:e|ed|ing)|upward|(?:was|were|is|are|went|gone|edged) up(?! to))"
    r"|(?P<down>, down|f[ae]ll(?:en|s|ing)?(?! (?:short|within|in|into|under|on|outside)\b)"
    r"|declin\w+|decreas\w+|drop\w*"
    r"|shr[aiu]nk\w*|slip\w*|dip(?:s|ped)?|narrow(?:ed|ing)|slid|downward|(?:was|were|is|are|went|gone|edged) down)"
    r"|(?P<flat>flat|unchanged|(?:held|stayed|remained) (?:steady|level|the same)))\b",
    re.IGNORECASE,
)
_MORE: Senses = ((None, 1),)
_LESS: Senses = ((None, -1),)
_SIDE = re.compile(
    r"\b(?:(?P<over>over|above|beyond|past)|(?P<under>under|below)|(?P<exceeds>exceed\w*|surpass\w*|outlast\w*)"
    r"|(?P<beats>beats?|ahead of|clear of)|(?P<trails>trail\w+|behind)|(?P<after>after)|(?P<before>before))\b",
    re.IGNORECASE,
)
_FIT = re.compile(
    r"\b(?:too (?P<too>\w+)|(?:(?P<adjective>\w+) )?(?P<enough>enough)|(?P<inside>within|inside|fits?|in time)"
    r"|(?P<outside>outside|breach\w*)"
    r"|(?P<meets>meets?|met|satisf(?:y|ies|ied)|qualif(?:y|ies|ied)|eligible|sufficient)"
    r"|(?P<misses>miss(?:es|ed|ing)?|ineligible|insufficient|short(?= of|[.,;]|$)|fail(?:s|ed)?)"
    r"|(?P<suffices>reach(?:es|ed)?|clears?|pass(?:es|ed)|hits?|covers?|allows?|handles?|holds?))\b",
    re.IGNORECASE,
)
_RATIO = re.compile(r"\b(?:twice|double|triple|half|[\w.]+ times)(?= (?:as|the|that|what|its|your)\b)", re.IGNORECASE)
_THAN = re.compile(r"[^,;]*?\b(?:than|compared (?:with|to)|versus|relative to)\b", re.IGNORECASE)
_PREDICATE = re.compile(
    r"(?:\b(?:is|are|was|were|be|been|falls?|fell|stays?|remains?|comes? in|came in|just|well|still|already|now|also)"
    r"|['’](?:s|re))(?: not|n['’]t)?(?: \w+ly)? $",
    re.IGNORECASE,
)
_DEFINITE = re.compile(r" (?:the|that|this|your|its|their|it|what|both|\w+['’]s)\b", re.IGNORECASE)
_FIGURE = re.compile(r" (?:\W?\d|twice|double|half)", re.IGNORECASE)
_END = re.compile(r"\b(?:(?P<top>leads(?! to)|at the top)|at the bottom)\b", re.IGNORECASE)
_RULING = re.compile(
    r"(?:\b(?:can|could|would|will|gets?|needs?|requires?|appl(?:y|ies))|\bwo(?=n)|\bca(?=n['’]t)|['’](?:ll|d))"
    r"(?P<denied>n['’]t| ?not)?(?![\w'’])",
    re.IGNORECASE,
)
_DENIAL = re.compile(r"(?:\b(?:not|never|cannot|no longer)|n['’]t)(?! only)(?: [\w'’-]+){0,3} $|\bno $", re.IGNORECASE)


@lru_cache(maxsize=64)
def assertions(text: str) -> list[Assertion]:
    found: list[Assertion] = []
    for one in (*_fits(text), *_ratios(text), *_degrees(text), *_sides(text), *_changes(text), *_rulings(text)):
        if not overlaps(one.place, [other.place for other in found]):
            is_negated = bool(_DENIAL.search(text, max(0, one.place[0] - 40), one.place[0]))
            found.append(replace(one, is_denied=one.is_denied != is_negated))
    return sorted(found, key=lambda one: one.place)


def _is_predicate(text: str, match: re.Match[str]) -> bool:
    return bool(_PREDICATE.search(text, max(0, match.start() - 30), match.start()))


def _degrees(text: str) -> Iterator[Assertion]:
    for degree in degrees(text):
        than = None if degree.is_superlative else _THAN.match(text, degree.place[1])
        yield Assertion(
            place=degree.place,
            kind="extreme" if degree.is_superlative else "degree",
            senses=degree.senses,
            is_merit=degree.is_merit,
            rank=degree.rank,
            is_plain=degree.is_superlative or bool(than),
            standard_at=than.end() if than else None,
        )
    for match in _END.finditer(text):
        yield Assertion(place=match.span(), kind="extreme", senses=_MORE if match["top"] else _LESS, is_merit=True)


def _sides(text: str) -> Iterator[Assertion]:
    for match in _SIDE.finditer(text):
        group, is_predicate = match.lastgroup, _is_predicate(text, match)
        is_verb = group in ("exceeds", "beats")
        has_object = _DEFINITE.match(text, match.end()) or _FIGURE.match(text, match.end())
        if is_verb or is_predicate or (has_object and group not in ("after", "before")):
            senses = _MORE if group in ("over", "exceeds", "beats") else _LESS
            yield Assertion(
                place=match.span(),
                kind="side",
                senses={"after": senses_of("late"), "before": senses_of("early")}.get(group or "", senses),
                is_merit=group in ("beats", "trails"),
                is_plain=is_verb or is_predicate,
                standard_at=match.end(),
            )


def _fits(text: str) -> Iterator[Assertion]:
    for match in _FIT.finditer(text):
        group, place, is_plain = match.lastgroup, match.span(), True
        senses = _LESS if group in ("inside", "outside") else _MORE
        if group == "too":
            senses = tuple((scale, -way) for scale, way in senses_of(match["too"]))
        elif group == "enough":
            worded = senses_of(match["adjective"] or "")
            senses, place = (worded, place) if worded else (senses, match.span("enough"))
        elif match[0].lower() in ("within", "inside", "outside"):
            is_plain = _is_predicate(text, match)
            if not (is_plain or _DEFINITE.match(text, match.end())):
                continue
        yield Assertion(
            place=place,
            kind="fit",
            senses=senses,
            is_merit=group in ("meets", "misses"),
            is_worded=group in ("too", "enough") and bool(senses),
            is_denied=group in ("too", "outside", "misses"),
            is_plain=is_plain and group != "suffices",
            standard_at=match.end(),
        )


def _ratios(text: str) -> Iterator[Assertion]:
    """But for "more than twice the", where the degree says which way."""
    for match in _RATIO.finditer(text):
        if not text[: match.start()].endswith(("than ", "over ", "under ")):
            yield Assertion(place=match.span(), kind="ratio", senses=_MORE, standard_at=match.end())


def _rulings(text: str) -> Iterator[Assertion]:
    """What comes of a rule is so just if the rule's condition is met."""
    for match in _RULING.finditer(text):
        yield Assertion(
            place=match.span(), kind="ruling", senses=_MORE, is_denied=bool(match["denied"]), is_plain=False
        )


def _changes(text: str) -> Iterator[Assertion]:
    for match in TREND.finditer(text):
        if match.lastgroup != "flat":
            yield Assertion(
                place=match.span(),
                kind="change",
                senses=_MORE if match.lastgroup == "up" else _LESS,
                is_merit=match[0].lower().startswith("improv"),
                is_plain=False,
                standard_at=match.end(),
            )
