"""Word the evidence so that each fact stands under its owner, who is named once."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import groupby, pairwise

from groundwire.text.claims.claim import Claim
from groundwire.text.languages import Language
from groundwire.text.languages.respelling import respelled
from groundwire.text.sources.entries import opening_label
from groundwire.text.sources.literals import with_claimed_phones
from groundwire.text.sources.units import Unit
from groundwire.text.working.money import with_claimed_money

_SHOWN_OWNERS = 3
_BEFORE_A_FIGURE = re.compile(r"((?:^|; )[^:;]*[^\W\d_]): (?=-?[$€£]?\d)")

Names = tuple[str, ...]


def premise_text(claim: Claim, units: Iterable[int]) -> str:
    """The units in the order of the context, with a bar and the owners' names wherever those change."""
    context, chosen = claim.context, sorted(units)
    chosen = [index for index in chosen if not context.units[index].is_header] or chosen
    parts: list[str] = []
    outer: Names = ()
    outer_source = -1
    for (source, names), run in groupby(_without_headings(claim, chosen), lambda index: _place(context.units[index])):
        members = list(run)
        body = _body(claim, members, names)
        first = context.units[members[0]]
        # Without its name again, a record's field would seem to be that of the part before it.
        is_renamed = first.excerpt.path is not None or (names == outer and not context.sources[source].title)
        shown = _new_names(names, outer) or (names[-1:] if is_renamed else ())
        shown = tuple(name for name in shown if not _is_named(name, body, first))
        is_part = first.excerpt.path is not None and 0 < len(outer) < len(names) and names[: len(outer)] == outer
        parts += ["|"] if parts and not (is_part and source == outer_source) else []
        parts.append(f"{' - '.join(shown)}: {body}" if shown else body)
        outer, outer_source = names, source
    return claim.language.respell(with_claimed_phones(" ".join(parts), claim.text), claim.text)


def _without_headings(claim: Claim, chosen: list[int]) -> Iterator[int]:
    """Leaves out a heading or a lead-in that the next unit is shown under anyway."""
    units = claim.context.units
    for index, following in pairwise(chosen):
        unit, after = units[index], units[following]
        is_prose = unit.excerpt.path is None and unit.kind == "text" and unit.excerpt.source == after.excerpt.source
        if not is_prose or unit.wording.rstrip(".:;") not in (*_place(after)[1][-_SHOWN_OWNERS:], after.label):
            yield index
    yield from chosen[-1:]


def _place(unit: Unit) -> tuple[int, Names]:
    """Its source, and its owners. A record in a list also stands under its key, and a named item under its lead-in."""
    if unit.label and unit.excerpt.path is None and unit.owners[-1:] == (opening_label(unit.wording),):
        above = (name for name in unit.owners[:-1] if name != unit.label)
        return unit.excerpt.source, (*above, unit.label, unit.owners[-1])
    return unit.excerpt.source, unit.lineage or unit.owners


def _new_names(names: Names, outer: Names) -> Names:
    shared = next((at for at, pair in enumerate(zip(names, outer, strict=False)) if pair[0] != pair[1]), len(outer))
    return tuple(dict.fromkeys(names[shared:][-_SHOWN_OWNERS:]))


def _is_named(name: str, body: str, first: Unit) -> bool:
    """By the text's first words, as a speaker after a time, or as the value of a field."""
    body, name = body.lower(), name.lower()
    for opening in (body, body.replace(":", "", 1)):
        if opening.startswith(name) and not opening[len(name) :][:1].isalnum():
            return True
    if first.kind == "text":
        return opening_label(body) == name
    fields = body.removesuffix(".").split("; ")
    return any(field.endswith(f": {name}") for field in fields) or fields[0].endswith(f" {name}")


def _body(claim: Claim, members: list[int], names: Names) -> str:
    context, parts = claim.context, list[str]()
    if len(members) > 1:
        members = [index for index in members if not _only_names(context.units[index], claim)] or members
    before: Unit | None = None
    for last, index in pairwise([-1, *members]):
        unit = context.units[index]
        text = respelled(with_claimed_money(claim, index), context.language_of(index), claim.text, claim.language)
        if unit.kind != "text":
            text = _field(unit, text, names, claim)
            # The fields of one record make one sentence.
            if before and before.name and unit.name and not _is_whole_record(unit):
                text = f"{parts.pop().removesuffix('.')}; {text}"
        elif unit.label and not (before and unit.label == before.label):
            label = unit.label if unit.excerpt.path is None else _key(unit.label.rpartition(", ")[2], names)
            if label not in names[-1:] and unit.label not in names[-2:-1]:
                text = f"{label[:1].upper() if before else label[:1]}{label[1:]}: {text}"
        elif before and last != index - 1 and unit.kind == "text":
            text = f"... {text}"
        parts.append(text)
        before = unit
    return " ".join(parts)


def _only_names(unit: Unit, claim: Claim) -> bool:
    """Whether it is the field that gives its record's name."""
    is_naming = unit.name in claim.context.language.naming_keys and bool(unit.owners)
    return is_naming and unit.wording.removesuffix(".").endswith(f": {unit.owners[-1]}")


def _is_whole_record(unit: Unit) -> bool:
    return unit.excerpt.text.endswith("}")


def _field(unit: Unit, wording: str, names: Names, claim: Claim) -> str:
    """Without the keys above it, which are among the names."""
    key = _key(unit.name, names)
    if unit.kind == "null":
        return f"{claim.context.language.phrases.unstated.format(key)}."
    if unit.name and (at := wording.lower().find(f"{unit.name.lower()}: ")) >= 0:
        value = wording[at + len(unit.name) + 2 :]
        wording = value if _is_whole_record(unit) else f"{key}: {value}"

    def without_colon(found: re.Match[str]) -> str:
        return found[0] if _is_month(found[1].rpartition(" ")[2], claim.language) else f"{found[1]} "

    return _BEFORE_A_FIGURE.sub(without_colon, wording)


@lru_cache(maxsize=4096)
def _is_month(word: str, language: Language) -> bool:
    """A figure straight after it would be read as a day."""
    return any("month" in moment.known for moment in language.calendar.moments(f"{word.title()} 9"))


def _key(key: str, names: Names) -> str:
    """Under "review 3", "review stars" is "stars"."""
    first, _, rest = key.partition(" ")
    return rest if rest and names and names[-1].startswith(f"{first} ") and names[-1][-1].isdecimal() else key
