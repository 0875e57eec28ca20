"""Whether something rose or fell, between two periods or all along."""

import re
from collections.abc import Sequence
from decimal import Decimal
from itertools import pairwise

from groundwire.text.claims.claim import Claim
from groundwire.text.working.amounts import amounts_in
from groundwire.text.working.comparisons.bounds import are_alike
from groundwire.text.working.comparisons.reading import Reading, clause_around
from groundwire.text.working.comparisons.stating import Outcome, fact, say
from groundwire.text.working.comparisons.table import Column, Table, content_stems
from groundwire.text.working.fact import WorkedFact
from groundwire.text.working.measures import dimension_of

_SURE_NAMING = 1.8


def _direction(first: Decimal, last: Decimal) -> str:
    return "up" if last > first else "down" if last < first else "flat"


def trend(claim: Claim, cue: re.Match[str], tables: Sequence[Table]) -> WorkedFact | None:
    if reversed_ := _against_itself(claim, cue):
        return reversed_
    # It gives its own figures, which may be of something else than a column.
    if claim.language.comparisons.origin.match(claim.text, cue.end()) and cue[0].startswith(","):
        return None
    options = []
    for table in tables:
        reading = Reading(claim, table, cue.span())
        columns = [one for one in table.columns if len(one.values) > 1 and not one.is_dated] if table.timeline else []
        subject = _subject(reading) if columns else frozenset()
        if not (subject or reading.words.same_subject.match(claim.text, reading.clause[0])):
            continue
        options += [(fit, reading, one) for one in columns if (fit := _naming(reading, one, subject, len(columns)))]
    options.sort(key=lambda option: -option[0])
    if options and options[0][0] > 0.7 and (len(options) == 1 or options[0][0] - options[1][0] > 0.05):
        fit, reading, column = options[0]
        is_named = fit >= _SURE_NAMING and (len(options) == 1 or fit - options[1][0] > 1)
        return _over_time(reading, column, cue.lastgroup or "", is_named=is_named)
    return None


def _against_itself(claim: Claim, cue: re.Match[str]) -> WorkedFact | None:
    """As in "65%, down from 63%". Nothing is said of figures that agree, since only the claim vouches for them."""
    language, words = claim.language, claim.language.comparisons
    start, end = clause_around(claim.text, cue.span(), language)
    amounts = [one for one in amounts_in(claim.text, language) if start <= one.place[0] < end]
    origin = words.origin.match(claim.text, cue.end())
    at = next((at for at, one in enumerate(amounts) if origin and one.place[0] == origin.end()), None)
    if at is None or len(amounts) != 2 or cue.lastgroup == "flat" or words.turn_of_merit.match(claim.text, cue.start()):
        return None
    first, last = amounts[at], amounts[1 - at]
    is_end = not at and words.destination.search(claim.text, first.place[1], last.place[0])
    if not (are_alike(first, last) and (is_end or (at and cue[0].startswith(",")))) or min(first.value, last.value) < 0:
        return None
    direction = _direction(first.value_as(last.unit), last.value)
    statement = say(language, direction, attribute=say(language, "it"), first=first.text, last=last.text)
    return fact("open", cue.span(), statement, [], agrees=False) if direction not in ("flat", cue.lastgroup) else None


def _subject(reading: Reading) -> frozenset[str]:
    """The stems of the last noun phrase before the verb."""
    text = reading.words.period.sub(" ", reading.text[reading.clause[0] : reading.cue[0]])
    parts = reversed(reading.words.phrase_break.split(text.rpartition("?")[2]))
    return next(
        (stems for part in parts if (stems := content_stems(part, reading.language) - reading.words.idle)), frozenset()
    )


def _naming(reading: Reading, column: Column, subject: frozenset[str], among: int) -> float:
    """Nothing, if the subject has a word of its own: "ticket revenue" is not "total revenue"."""
    shared = subject & column.keys
    known = column.keys | reading.table.keys | (frozenset() if shared and column.keys - shared else column.kin)
    if {stem for stem in subject - known if not any(key[2:] and stem.startswith(key) for key in column.keys)}:
        return 0
    return reading.naming(column) + 0.8 * (among == 1) + 1.5 * len(shared) / max(len(column.keys), 1)


def _spans(reading: Reading, named: list[int], last: int, *, is_unbroken: bool) -> list[tuple[int, int]]:
    """The first and last periods that may be meant, likeliest first."""
    if len(named) > 1:
        spans = [(named[0], named[-1])]
    elif named:
        is_open = is_unbroken or reading.words.open_ended.search(reading.text, *reading.clause)
        spans = [(named[0], last), (0, named[0])] if is_open else [(named[0] - 1, named[0])]
    else:
        spans = [(0, last)] if is_unbroken else [(0, last), (last - 1, last)]
    return [(first, end) for first, end in spans if 0 <= first < end]


def _over_time(reading: Reading, column: Column, claimed: str, *, is_named: bool) -> WorkedFact | None:
    table, values = reading.table, column.values
    # Payments are often shown below zero, and are said to rise as they grow.
    if max(values.values()) < 0 and dimension_of(column.unit) != "temperature":
        values = {row: -value for row, value in values.items()}
    periods = [row for row in table.timeline if row in values]
    mentioned = {row for one in reading.owners if reading.in_clause(one.place) for row in one.rows}
    named = [at for at, row in enumerate(periods) if row in mentioned]
    unbroken = reading.words.unbroken.search(reading.text, *reading.clause)
    spans = _spans(reading, named, len(periods) - 1, is_unbroken=bool(unbroken))

    def step(first: int, end: int, template: str = "", attribute: str = column.name) -> str:
        ends = [
            reading.say("in_period", value=column.shown(periods[at]), period=table.names[periods[at]])
            for at in (first, end)
        ]
        template = template or _direction(values[periods[first]], values[periods[end]])
        return reading.say(template, attribute=attribute or reading.say("it"), first=ends[0], last=ends[1])

    def breaks(first: int, end: int) -> list[tuple[int, int]]:
        steps = pairwise(range(first, end + 1)) if unbroken else [(first, end)]
        return [(one, two) for one, two in steps if _direction(values[periods[one]], values[periods[two]]) != claimed]

    if not spans:
        return None
    first, end = next((span for span in spans if not breaks(*span)), spans[0])
    broken = breaks(first, end)
    left = reading.unexplained([column], [unbroken.span()] if unbroken else [])
    if broken and (len(left) > 2 or (claimed == "flat" and not unbroken)):
        return None
    if unbroken and claimed != "flat" and broken:
        verb = reading.say("rise" if claimed == "up" else "fall")
        statement = reading.say("broken", attribute=column.name, verb=verb, step=step(*broken[0], attribute=""))
    else:
        statement = step(first, end, f"always_{claimed}" if unbroken and claimed != "flat" else "")
    # A loss that narrows is a figure that rises, and a wait that improves is one that falls.
    is_signed = min(column.values.values()) < 0 or reading.words.turn_of_merit.match(reading.text, reading.cue[0])
    is_definite = len(named) > 1 or len(periods) == 2 or bool(unbroken and not named)
    is_sure = is_named and column.is_exact and reading.is_plain and not left and not is_signed
    outcome: Outcome = "open" if not is_sure else "right" if not broken else "wrong" if is_definite else "open"
    shown = broken[0] if broken else range(first, end + 1) if unbroken else (first, end)
    return fact(outcome, reading.cue, statement, (column.cells[periods[at]].unit for at in shown), agrees=not broken)
