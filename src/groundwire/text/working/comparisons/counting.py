"""The only one, all, none, and how many."""

import json
from collections.abc import Sequence
from itertools import chain

from groundwire.text.claims.claim import Claim
from groundwire.text.claims.wording import ADDED
from groundwire.text.languages.comparing import Quantifier
from groundwire.text.terms import WORD
from groundwire.text.working.amounts import amounts_in
from groundwire.text.working.comparisons.conditions import Condition, conditions_around, conditions_of, meeting
from groundwire.text.working.comparisons.mentions import mentions_in
from groundwire.text.working.comparisons.reading import Reading
from groundwire.text.working.comparisons.stating import Outcome, fact, say, settled
from groundwire.text.working.comparisons.table import Column, Table, content_stems
from groundwire.text.working.fact import WorkedFact
from groundwire.text.working.source_amounts import amounts_of

_SEARCHES = 4


def is_about_things(claim: Claim, quantifier: Quantifier, evidence: Sequence[int]) -> bool:
    """A number is no count of rows if it has a unit, or if the evidence gives it."""
    start, end = quantifier.place
    if claim.wording.offsets[start] == ADDED:
        return False
    if quantifier.kind != "count" or quantifier.among:
        return True
    if quantifier.count == 1 and not quantifier.is_exact:
        return False
    amount = next((one for one in amounts_in(claim.text, claim.language) if start <= one.place[0] < end), None)
    if (
        amount is None
        or amount.hedge
        or amount.is_range_end
        or (amount.unit and amount.unit not in ("day", "month", "quarter"))
    ):
        return False
    given = (one for unit in evidence for one in amounts_of(claim.context, unit))
    return not any(set(one.counted) & set(amount.counted) for one in given)


def counted(
    claim: Claim, quantifier: Quantifier, tables: Sequence[Table], evidence: Sequence[int]
) -> WorkedFact | None:
    readings = [Reading(claim, table, quantifier.place) for table in tables]
    # "Three bedrooms" is one row's value, where a column counts bedrooms.
    if quantifier.kind == "count" and not quantifier.among and any(map(_names_a_column, readings)):
        return None
    options = [(reading, found) for reading in readings if (found := conditions_of(reading, with_equals=True))]
    options.sort(key=lambda option: (-bool(option[0].owners), -sum(bool(one.column) for one in option[1])))
    work = _only if quantifier.kind == "only" else _how_many
    if options:
        # Each of several searches has its own table, and the claim may speak of any.
        alike = [one for one in options if [c.matter for c in one[1]] == [c.matter for c in options[0][1]]]
        return settled([work(*option, quantifier) for option in alike[:_SEARCHES]])
    if quantifier.kind != "count" or quantifier.among:
        return None
    totals = (
        _total(reading, quantifier, may_differ=may_differ) for may_differ in (False, True) for reading in readings
    )
    results = (_results(reading, quantifier) for reading in readings)
    return _array_length(claim, quantifier, evidence) or next(filter(None, chain(totals, results)), None)


def _names_a_column(reading: Reading) -> bool:
    noun = "".join(WORD.findall(reading.text, *reading.phrase)[:1])
    stem = reading.language.analyzer.stem(noun)
    columns = (column for column in reading.table.columns if column.values and not column.is_dated)
    return stem not in reading.table.keys and any(
        key[2:] and stem.startswith(key) for one in columns for key in one.keys
    )


def _unexplained(reading: Reading, conditions: list[Condition]) -> int:
    places = [place for condition in conditions for place in condition.places]
    left = reading.unexplained([condition.column for condition in conditions if condition.column], places)
    return len(left)


def _is_certain(reading: Reading, conditions: list[Condition]) -> bool:
    is_exact = reading.table.is_exact and all(condition.is_sure for condition in conditions)
    return is_exact and reading.is_plain and not _unexplained(reading, conditions)


def _units(reading: Reading, conditions: list[Condition], rows: frozenset[int]) -> list[int]:
    column = conditions[0].column
    ordered = [*sorted(rows), *sorted(reading.table.rows - rows)]
    return [
        column.cells[row].unit if column and row in column.cells else reading.table.units[row][0] for row in ordered
    ]


def _discussed(reading: Reading) -> list[frozenset[int]]:
    """The sets of rows that the lines before the sentence name, or pick out."""
    named = (mentions_in(text, reading.table) for text in reading.setting)
    found = [frozenset(row for one in mentions if one.column is None for row in one.rows) for mentions in named]
    return [rows for rows in [*found, *(one.rows for one in conditions_around(reading))] if len(rows) > 1]


def _only(reading: Reading, conditions: list[Condition], quantifier: Quantifier) -> WorkedFact | None:
    start, end = quantifier.place
    following = [one for one in reading.owners if reading.in_clause(one.place) and one.place[0] >= end]
    between = reading.text[end : following[0].place[0]] if following else ""
    subject, is_named = reading.subject()
    if following and not content_stems(between, reading.language) - reading.words.idle:
        own, is_named = frozenset().union(*(one.rows for one in following)), True
    elif subject and reading.words.singles_out.search(reading.text, max(0, start - 6), end + 6):
        own = subject.rows
    else:
        return None
    matters = [condition.matter for condition in conditions]
    wording = reading.described(matters, "modifier")
    everyone, hits = reading.table.rows, meeting(conditions, reading.table.rows)
    is_sure = is_named and _is_certain(reading, conditions)
    units = _units(reading, conditions, hits)
    for scope in (everyone, *_discussed(reading)):
        if hits & scope == own:
            template, wording = (
                ("only", wording) if len(own) == 1 else ("only_these", reading.described(matters, "plural"))
            )
            statement = reading.say(template, owners=reading.names(own), scope=reading.scope(scope), condition=wording)
            return fact(
                "right" if is_sure and scope == everyone else "open", quantifier.place, statement, units, agrees=True
            )
    if _unexplained(reading, conditions) > 1 or not hits or not (conditions[0].column or own < hits):
        return None
    outcome: Outcome = "wrong" if is_sure and not conditions_around(reading) else "open"
    template = "not_only" if own < hits else "others_instead"
    said = {"owner": reading.names(own), "count": len(hits), "owners": reading.names(hits), "condition": wording}
    return fact(outcome, quantifier.place, reading.say(template, **said), units, agrees=False)


def _noun(reading: Reading, conditions: Sequence[Condition] = ()) -> str:
    """What the claim calls the rows, where the sources or the question have that word too."""
    taken = {place[0] for condition in conditions for place in condition.places}
    taken |= {one.place[0] for one in reading.owners}
    known = reading.table.keys | content_stems(reading.claim.discourse.question[:600], reading.language)
    for word in WORD.finditer(reading.text, *reading.phrase):
        if word.start() not in taken and reading.language.analyzer.stem(word[0]) in known - reading.table.column_keys:
            return word[0]
    return ""


def _how_many(reading: Reading, conditions: list[Condition], quantifier: Quantifier) -> WorkedFact | None:
    scope, noun, every = reading.table.rows, _noun(reading, conditions), conditions
    named = frozenset().union(*(one.rows for one in reading.owners if reading.in_clause(one.place)))
    # In "all direct flights are under $300", the first condition says which rows are meant.
    if len(conditions) > 1 and quantifier.kind != "count" and conditions[0].places[0][0] <= quantifier.place[1] + 1:
        scope, noun, conditions = (
            conditions[0].rows,
            f"{noun} {reading.described([conditions[0].matter], 'modifier')}",
            conditions[1:],
        )
    if len(named) > 1 and quantifier.kind != "count":
        scope = named
    elif named and not any(one.column for one in reading.owners) and quantifier.kind != "count":
        return None
    if quantifier.among and quantifier.among != len(scope):
        sets = [*(one.rows for one in conditions[:-1]), *_discussed(reading)]
        if not (scope := next((rows for rows in sets if len(rows) == quantifier.among), frozenset())):
            return None
    hits = meeting(conditions, scope)
    left = _unexplained(reading, every)
    is_bare = quantifier.kind != "count" or quantifier.is_exact or not reading.cue[0]
    is_of_rows = quantifier.among or len(named) > 1 or (conditions[0].column and (noun or (is_bare and not left)))
    if not (scope and is_of_rows) or (not conditions[0].column and len(named) < 2 and hits != scope):
        return None
    holds = quantifier.holds(len(hits), len(scope))
    if not holds and (
        left > (3 if quantifier.among else 1)
        or any(quantifier.holds(len(hits & rows), len(rows)) for rows in _discussed(reading))
    ):
        return None
    # "Two hotels have a pool" may only be introducing two of them.
    if (
        quantifier.kind == "count"
        and not (quantifier.among or quantifier.is_exact)
        and (quantifier.count or 0) < len(hits)
    ):
        return None
    if len(hits) == len(scope):
        template = "both" if len(scope) == 2 else "every"
    else:
        template = "no_one" if not hits else "not_all" if quantifier.kind == "all" else "some"
    statement = reading.say(
        template,
        count=len(hits),
        among=len(scope),
        noun=noun,
        condition=reading.described((one.matter for one in conditions), "plural" if len(hits) > 1 else "singular"),
        owners=reading.names(hits),
        others=reading.names(scope - hits),
    )
    is_sure = _is_certain(reading, every) and (holds or quantifier.kind != "most")
    is_sure = is_sure and (holds or quantifier.kind != "count" or (bool(noun or quantifier.among) and not named))
    outcome: Outcome = "open" if not is_sure else "right" if holds else "wrong"
    return fact(
        outcome, quantifier.place, statement, _units(reading, conditions, hits if holds else scope - hits), agrees=holds
    )


def _total(reading: Reading, quantifier: Quantifier, *, may_differ: bool) -> WorkedFact | None:
    """Of the rows, or of the different values in a column."""
    table = reading.table
    # In "two claims are unpaid", the rest of the clause says which are counted.
    if not reading.text[reading.clause[0] : reading.cue[0]].rpartition("?")[2].strip():
        return None
    words = [word for word in WORD.finditer(reading.text, *reading.phrase) if word[0].isalpha()][:2]
    for word in words:
        stem, noun = reading.language.analyzer.stem(word[0]), reading.text[words[0].start() : word.end()]
        column = next((one for one in table.columns if one.keys == {stem} and not one.values), None)
        is_total = stem in table.keys and (table.is_exact or table.is_list)
        if word[0].lower() in reading.language.amounts.units or not (column or is_total):
            continue
        names = list(dict.fromkeys(cell.text for cell in column.cells.values())) if column else table.names
        sizes = {len(names), len(set(names))}
        if quantifier.count not in sizes and not (may_differ and _is_a_total(reading, word.end(), column)):
            return None
        count = quantifier.count if quantifier.count in sizes else len(names)
        shown = reading.words.listed(names if len(names) <= 5 else [*names[:3], reading.say("and_others")])
        statement = reading.say("how_many", count=count, noun=noun if word is words[0] else word[0], owners=shown)
        return fact(
            "open", quantifier.place, statement, (units[0] for units in table.units), agrees=count == quantifier.count
        )
    return None


def _results(reading: Reading, quantifier: Quantifier) -> WorkedFact | None:
    """A tool's result seldom has a word for its records, so another count may be of something else."""
    table = reading.table
    if not (table.is_exact and quantifier.count == len(table.rows)):
        return None
    if not reading.words.states_a_total.search(reading.text, 0, reading.cue[0]):
        return None
    statement = reading.say("how_many", count=quantifier.count, noun=reading.say("results"), owners="").rstrip(": ")
    return fact("open", quantifier.place, statement, table.units[0][:1], agrees=True)


def _is_a_total(reading: Reading, end: int, column: Column | None) -> bool:
    """As in "there are two plans", and not "two plans stand out". The noun stops at `end`."""
    words, text = reading.words, reading.text
    is_framed = words.states_a_total.search(text, 0, reading.cue[0]) and words.phrase_break.match(
        f"{text[end:]}.".lstrip()
    )
    return bool(is_framed) and not reading.owners and len(reading.unexplained([column] if column else [])) <= 2


def _array_length(claim: Claim, quantifier: Quantifier, evidence: Sequence[int]) -> WorkedFact | None:
    """Of a JSON array of plain values, which is one unit."""
    language, end = claim.language, quantifier.place[1]
    following = content_stems(" ".join(claim.text[end:].split()[:3]), language)
    for index in evidence:
        unit = claim.context.units[index]
        text = unit.excerpt.text
        if unit.name and text.endswith("]") and content_stems(unit.name, language) & following:
            try:
                items = json.loads(text[text.find("[") :], strict=False)
            except ValueError:
                continue
            names = language.comparisons.listed([str(item) for item in items]) if len(text) < 160 else ""
            statement = say(language, "how_many", count=len(items), noun=unit.name, owners=names).rstrip(": ")
            return fact("open", quantifier.place, statement, [index], agrees=len(items) == quantifier.count)
    return None
