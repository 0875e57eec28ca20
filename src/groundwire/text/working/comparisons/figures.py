"""Every figure that a comparison may rest on, with whose it is and what it measures."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property, lru_cache
from itertools import pairwise

from groundwire.text.languages import Language
from groundwire.text.languages.comparing import Moment, Scale
from groundwire.text.ranges import Range, overlaps
from groundwire.text.sources.context import Context
from groundwire.text.terms import WORD
from groundwire.text.working.amounts import Amount, amounts_in
from groundwire.text.working.comparisons.bounds import Bound, bounds_among
from groundwire.text.working.comparisons.passages import names_in
from groundwire.text.working.comparisons.table import Column, Table, content_stems, moment_value
from groundwire.text.working.source_amounts import amounts_of

_PARAGRAPH_REACH = 10
# With no year or no day, which of two moments comes first is plain only if they are close.
_HALF_A_CYCLE = {"date": 6 * 100 * 1500, "clock": 12 * 60}


@dataclass(frozen=True, eq=False, kw_only=True)
class Figure:
    amount: Amount
    """Its text is as it is shown, and its label is all that is said of it."""
    language: Language
    unit: int | None = None
    """Of the context. The user's figures and the claim's have none."""
    names: tuple[str, ...] = ()
    """That its owner may go by."""
    around: str = ""
    """The text that it stands in or under."""
    moment: str = ""
    """Where it is one: "year", "day" (with its year), "date" (without) or "clock"."""
    bound: Bound | None = None
    column: Column | None = None
    is_field: bool = False
    """A key or a column names it."""
    is_users: bool = False

    @cached_property
    def owner_keys(self) -> frozenset[str]:
        return frozenset(self.language.analyzer.stem(word) for name in self.names for word in WORD.findall(name))

    @cached_property
    def keys(self) -> frozenset[str]:
        stems = content_stems(self.amount.label, self.language).union(self.amount.counted) - self.owner_keys
        return stems - content_stems(self.amount.text, self.language) | frozenset(self.amount.counted[:1])

    @cached_property
    def dimension(self) -> str:
        return "moment" if self.moment else self.amount.dimension

    @cached_property
    def scales(self) -> list[Scale]:
        return [scale for scale in self.language.comparisons.scales if not scale.names.isdisjoint(self.keys)]

    @cached_property
    def when(self) -> Moment | None:
        """The period that it is for."""
        words = self.language.comparisons
        text = " ".join([self.amount.label.replace(self.amount.text, " "), *self.names])
        return words.moment(text) if words.period.search(text) else None

    @cached_property
    def is_earlier(self) -> bool:
        return bool(self.language.comparisons.earlier.search(self.amount.label.partition(self.amount.text)[0][-40:]))

    @cached_property
    def around_keys(self) -> frozenset[str]:
        return content_stems(self.around, self.language)

    def value_of(self, other: "Figure") -> Decimal | None:
        """The other's value in this one's unit, if the two can be compared."""
        mine, theirs = self.amount, other.amount
        if self.moment != other.moment or (mine.per and theirs.per and mine.per != theirs.per):
            return None
        if self.moment in _HALF_A_CYCLE and abs(mine.value - theirs.value) > _HALF_A_CYCLE[self.moment]:
            return None
        if mine.unit and theirs.unit:
            return theirs.value_in(mine.unit) if mine.per_many == theirs.per_many else None
        return theirs.value if self.moment or self._may_lack_unit(other) or other._may_lack_unit(self) else None

    def _may_lack_unit(self, other: "Figure") -> bool:
        """Whether this one is a bare number that measures what the other does."""
        mine, theirs = self.amount, other.amount
        if mine.unit:
            return False
        is_counted = bool(mine.counted) and not self.is_field
        is_close = abs(mine.value) <= 2 * abs(theirs.value) and abs(theirs.value) <= 2 * abs(mine.value)
        # As in "my son is 9", or "at least 16".
        if not is_counted and is_close and ((self.is_users and other.bound) or (other.is_users and self.bound)):
            return (
                theirs.unit in ("", "year")
                or (self.is_field and theirs.dimension == "money")
                or (self.is_users and not mine.is_worded)
                or bool(self.keys & other.keys)
            )
        if self.is_users and not is_counted and is_close and theirs.unit == "year":
            return True
        if theirs.unit:
            return self.is_field and not (self.column and other.column) and bool(self.keys & other.keys)
        is_row = self.column and other.column and (self.column is other.column or self.names == other.names)
        if is_counted and theirs.counted:
            return not set(mine.counted).isdisjoint(theirs.counted)
        return bool(is_row or self.keys & other.keys) and not (mine.is_worded and mine.value == 1)


def likeness(first: Figure, second: Figure) -> float:
    """How plainly two figures are of one attribute, up to 1."""
    if first.column and second.column and first.column is second.column:
        return 1
    either = len(first.keys) + len(second.keys)
    return 2 * len(first.keys & second.keys) / either if either else 0.7


def table_figures(table: Table) -> Iterator[Figure]:
    language = table.language
    for column in table.columns:
        for row, cell in column.cells.items():
            found = _moments(cell.text, language) if column.is_dated else []
            amounts = [cell.amount] if cell.amount else [] if found else amounts_in(cell.text, language)
            found = found or _amounts(amounts, cell.text, language)
            for one in found[:2]:
                text = column.shown(row) if cell.amount and not one.moment else one.amount.text
                is_limit = one.bound or language.comparisons.bounding_label.search(column.name)
                yield replace(
                    one,
                    amount=replace(one.amount, text=text, label=column.name),
                    unit=cell.unit,
                    names=(table.names[row],),
                    around=" ".join(other.cells[row].text for other in table.columns[:16] if row in other.cells),
                    bound=one.bound or (Bound(place=(0, 0), text="", high=one.amount) if is_limit else None),
                    column=column,
                    is_field=True,
                )


def unit_figures(context: Context, index: int) -> Iterator[Figure]:
    unit, language = context.units[index], context.language
    text = unit.wording
    found = _with_spans([*_amounts(amounts_of(context, index), text, language), *_moments(text, language)], text)
    names, opening = _owner(context, index) if found else ((), "")
    found = _with_labels_carried([one for one in found if not _is_in_a_name(one, text)])
    local = [names_in(one.amount.label, language, is_opening=False) if unit.kind == "text" else () for one in found]
    is_listing = len({own for own in local if own}) > 1
    for one, own in zip(found, local, strict=True):
        # Under a heading, a name in the clause is as often that of the attribute.
        is_rival = not names or text == opening or (is_listing and not unit.owners)
        own = own if own and is_rival and not set(own) & set(names) else names
        yield replace(
            one,
            unit=index,
            names=own,
            is_field=unit.kind != "text",
            around=f"{' '.join(unit.owners[-2:])} {opening} {unit.label} {text}",
        )


@lru_cache(maxsize=256)
def said_figures(text: str, language: Language, *, is_users: bool) -> list[Figure]:
    """Every figure in a turn or in a sentence of the answer, be it a limit, a bare number or a date."""
    found = [*_amounts(amounts_in(text, language), text, language), *_moments(text, language)]
    return [replace(one, is_users=is_users, around=text) for one in found if not _is_in_a_name(one, text)]


def _with_labels_carried(figures: list[Figure]) -> list[Figure]:
    """In "the margin was 14%, up from 12%", the second figure is a margin too."""
    for at, figure in enumerate(figures):
        words, amount = figure.language.comparisons, figure.amount
        alike = [one for one in figures[:at] if one.dimension == figure.dimension and not figure.moment]
        own = words.trend.sub(
            " ", words.earlier.sub(" ", words.period.sub(" ", f", {amount.label}".replace(amount.text, " ")))
        )
        if alike and content_stems(own, figure.language) <= words.idle:
            before = alike[-1].amount
            carried = words.earlier.sub(" ", words.period.sub(" ", before.label.replace(before.text, " ")))
            figures[at] = replace(
                figure,
                amount=replace(amount, label=f"{carried} {amount.label}", counted=amount.counted or before.counted),
            )
    return figures


def _with_spans(figures: list[Figure], text: str) -> list[Figure]:
    """Both ends of "from 8 am to 10 pm" stand for the span between them."""
    for at, (first, last) in enumerate(pairwise(figures)):
        low, high, words = first.amount, last.amount, first.language.comparisons
        is_joined = words.range_joint.fullmatch(text, low.place[1], high.place[0]) and first.moment == last.moment
        opening = words.before_bound.search(text, 0, low.place[0])
        # With no "between", "$51 and $73" are two figures.
        is_listed = text[low.place[1] : high.place[0]].strip() in first.language.clause_links
        is_joined = is_joined and (not is_listed or (opening and opening.lastgroup == "between"))
        if is_joined and low.value < high.value and low.unit == high.unit and not words.trend.search(text):
            span = Bound(
                place=(low.place[0], high.place[1]), text=text[low.place[0] : high.place[1]], low=low, high=high
            )
            figures[at : at + 2] = replace(first, bound=span), replace(last, bound=span)
    return figures


def _is_in_a_name(figure: Figure, text: str) -> bool:
    """As the 13 of "the Wisp 13" is."""
    amount, before = figure.amount, text[: figure.amount.place[0]]
    if amount.unit or figure.moment or not amount.text.isdecimal() or not before.endswith(" "):
        return False
    word = before[:-1].rpartition(" ")[2]
    is_name = word.isalpha() and word[0].isupper() and not figure.language.analyzer.is_function_word(word)
    return is_name and word != before[:-1] and not figure.language.comparisons.period.fullmatch(word)


def _amounts(amounts: Sequence[Amount], text: str, language: Language) -> list[Figure]:
    bounds = bounds_among(amounts, text, language)
    found = []
    for amount in amounts:
        bound = next((one for one in bounds if overlaps(amount.place, [one.place])), None)
        is_article = amount.is_worded and amount.value == 1 and not amount.unit
        if amount.dimension != "multiple" and not is_article and not (bound and bound.amount.place != amount.place):
            found.append(Figure(amount=amount, language=language, bound=bound, moment="year" * amount.is_year))
    return found


def _moments(text: str, language: Language) -> list[Figure]:
    """Dates and clock times."""
    words, places = language.comparisons, list[Range]()
    if not any(map(str.isdigit, text)):
        return []
    for match in words.period.finditer(text):
        is_joined = places and text[places[-1][1] : match.start()] in (" ", ", ")
        places.append((places.pop()[0] if is_joined else match.start(), match.end()))
    places += [(one.start, one.end) for one in language.analyzer.quantities(text) if one.keys[0][0] == "@"]
    found = []
    for start, end in places:
        year, month, day, minute = when = words.moment(text[start:end]) or (0, 0, 0, 0)
        if kind := ("day" if year else "date") if month and day else "clock" if minute else "":
            label = text[:end].rpartition(",")[2].rpartition(";")[2]
            amount = Amount(
                place=(start, end), text=text[start:end].rstrip("."), value=moment_value(when), step=Decimal(1)
            )
            found.append(Figure(amount=replace(amount, label=label), language=language, moment=kind))
    return found


def _owner(context: Context, index: int) -> tuple[tuple[str, ...], str]:
    """A heading or a record; or else the names in the sentence that opens the paragraph, with that sentence."""
    unit, first = context.units[index], index
    units = context.units_of[unit.excerpt.source]
    is_titled = len(context.sources) == 1 and unit.owners == context.units[units[0]].owners[:1]
    if unit.owners and not (is_titled and unit.kind == "text"):
        return _spoken_of(context, index) or unit.owners[-1:], ""
    while first > units[0] and context.units[first - 1].paragraph == unit.paragraph:
        if index - (first := first - 1) > _PARAGRAPH_REACH:
            return (), ""
    if unit.kind != "text":
        return (), ""
    # A sentence that opens with a name is about that, whatever its paragraph began with.
    for at in (index, context.antecedent(index) or first, first):
        text = context.units[at].wording
        names = names_in(text, context.language, is_opening=at == first and _opens_alike(context, at))
        if names and (at == first or text.find(names[0]) < 5):
            return names, text
    return (), context.units[first].wording


def _spoken_of(context: Context, index: int) -> tuple[str, ...]:
    """In a speaker's turn, the name that the sentence opens with, or that its pronoun stands for."""
    unit, language = context.units[index], context.language
    turn = [
        at for at in range(max(0, index - _PARAGRAPH_REACH), index + 1) if context.units[at].paragraph == unit.paragraph
    ]
    label = f"{unit.owners[-1]}: "
    if unit.kind != "text" or not any(context.units[at].wording.startswith(label) for at in turn):
        return ()
    for at in reversed(turn):
        text = context.units[at].wording.removeprefix(label)
        if not language.pronoun_opening.match(text):
            names = names_in(text, language, is_opening=False)
            return names[:1] if names and (at != index or text.startswith(names[0])) else ()
    return ()


def _opens_alike(context: Context, index: int) -> bool:
    """As "Campus had sales of…" does, where another paragraph opens "Market Square had sales of…"."""
    units, verb = context.units, context.units[index].wording.split()[1:2]
    near = range(max(1, index - 2 * _PARAGRAPH_REACH), min(len(units), index + 2 * _PARAGRAPH_REACH))
    others = (
        units[at].wording.split()[1:4] for at in near if at != index and units[at].paragraph != units[at - 1].paragraph
    )
    alike = [word in other for other in others for word in verb]
    return 0 < len(alike) <= 3 * sum(alike) and not context.language.analyzer.is_function_word(verb[0])
