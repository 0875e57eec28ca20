"""Make tables of text: of its sections, its list items, or the sentences that open with a name."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import dropwhile, groupby

from groundwire.text.languages import Language
from groundwire.text.sources.context import Context
from groundwire.text.working.amounts import Amount
from groundwire.text.working.comparisons.table import MOST_COLUMNS, Cell, Column, Table, content_stems
from groundwire.text.working.source_amounts import amounts_of

MOST_PASSAGES = 40
_COMMON = 1e-6
_LABEL = re.compile(r"(?P<name>[^\W_][^:;,()|]{0,50}?)(?::\s| [-–—] | ?— ?| \()")
_CAPITALISED = re.compile(r"[^\W\d_a-z][\w'’&+.-]*(?: (?:[^\W\d_a-z][\w'’&+-]*|\d{1,4}\b(?![.,]\d| ?%)))*")
_ITEM_MARKER = re.compile(r"(?:^|\n)[ \t]*(?:[-*+•–]|\d{1,3}[.)])[ \t]*[*_]{0,2}$")


@dataclass
class Passage:
    name: str
    parts: list[tuple[int, int, int]] = field(default_factory=list)
    """Each is a unit, with a start and an end in its wording."""
    is_doubtful: bool = False
    """Its name may be just the first word of a sentence."""


def whole(context: Context, name: str, units: Sequence[int]) -> Passage:
    return Passage(name, [(unit, 0, len(context.units[unit].wording)) for unit in units])


def text_tables(context: Context, units: Sequence[int]) -> Iterator[Table]:
    """Of one source."""
    texts = [unit for unit in units if context.units[unit].kind == "text"]
    sections = [(name, list(run)) for name, run in groupby(texts, key=lambda unit: context.units[unit].subject)]
    title = context.units[units[0]].wording[:120]
    yield from passage_table(context, [whole(context, name, run) for name, run in sections if name], title)
    for name, run in sections[:MOST_PASSAGES]:
        for _, items in groupby(run, key=lambda unit: context.units[unit].label):
            members = list(items)
            label = context.units[members[0]].label
            labelled = _labelled(context, members)
            found = labelled if len(labelled) > 1 else _named(context, members)
            tables = passage_table(context, found, label or f"{name} {title}")
            yield from (replace(table, is_list=bool(label) and found is labelled) for table in tables)
    for unit in texts:
        yield from _enumerated(context, unit)


def _enumerated(context: Context, unit: int) -> Iterator[Table]:
    """One sentence that lists values: "Covers by day: Tue 70, Wed 85, Thu 105"."""
    text, language = context.units[unit].wording, context.language
    if text.count(",") + text.count(";") < 2 or sum(map(str.isdigit, text)) < 3:
        return
    title, colon, _ = text.partition(": ")
    analyzer, cells = language.analyzer, dict[str, Cell]()
    for amount in amounts_of(context, unit):
        label = amount.label.removeprefix(f"{title}: ") if colon else amount.label
        words = re.findall(r"[\w'’&-]+", label.replace(amount.phrase, " ", 1))
        words = [word for word in words if not analyzer.is_function_word(word)]
        names = words if len(words) <= 2 else _CAPITALISED.findall(" ".join(words))[-1:]
        if names and not (amount.is_year or amount.is_range_end):
            cells.setdefault(" ".join(names), Cell(amount.text, unit, amount))
    if len(cells) > 2 and len({cell.amount.dimension for cell in cells.values() if cell.amount}) == 1:
        name = " ".join(title.split()[-4:]).lower() if colon else ""
        column = Column(name, dict(enumerate(cells.values())), language, is_exact=False)
        yield Table(list(cells), [column], language, title if colon else "", [[unit]] * len(cells), is_exact=False)


def opening_name(text: str, language: Language) -> str:
    """Of a line such as "Basic: $9", or a sentence such as "The Basic plan costs $9"."""
    if (label := _LABEL.match(text)) and len(label["name"].split()) <= 5:
        return label["name"]
    found = _name_at(text, 0, language)
    return found[0] if found else ""


def names_in(text: str, language: Language, *, is_opening: bool) -> tuple[str, ...]:
    """A common first word is taken for a name only where it opens one of several like paragraphs."""
    analyzer, found = language.analyzer, []
    for match in _CAPITALISED.finditer(text):
        words = list(dropwhile(analyzer.is_function_word, re.sub(r"['’]s?$|\.$", "", match[0]).split()))
        name, is_attached = " ".join(words), text[max(0, match.start() - 2) : match.start()].strip()[-1:].isdigit()
        is_first = not match.start() and len(match[0].split()) == 1
        is_doubtful = is_first and not is_opening and analyzer.frequency(name.lower()) > _COMMON
        is_word = not text[match.start() - 1 : match.start()].isalpha()
        if (
            name
            and not name[0].isdigit()
            and is_word
            and not (is_doubtful or is_attached or language.comparisons.period.match(name))
        ):
            found.append(name)
    return tuple(found)


def _name_at(text: str, start: int, language: Language) -> tuple[str, int] | None:
    """The name that a clause opens with, after any function words, and where it starts."""
    for word in re.compile(r"\S+").finditer(text, start, start + 40):
        if not language.analyzer.is_function_word(word[0]):
            name = _CAPITALISED.match(text, word.start())
            return (re.sub(r"['’]s$|\.$", "", name[0]), name.start()) if name else None
    return None


def _labelled(context: Context, units: list[int]) -> list[Passage]:
    """Lines that open with a label, and list items."""
    found: list[Passage] = []
    is_open = False
    for index in units:
        unit = context.units[index]
        content, start = context.sources[unit.excerpt.source].content, unit.excerpt.start or 0
        before = content[max(0, start - 12) : start] if unit.excerpt.path is None else ""
        label = _LABEL.match(unit.wording)
        if (label and len(label["name"].split()) <= 5) or _ITEM_MARKER.search(before):
            name = opening_name(unit.wording, context.language) or unit.wording.rstrip(".")[:60]
            found.append(Passage(name, [(index, len(name) if label else 0, len(unit.wording))]))
            is_open = True
        elif is_open := is_open and "\n" not in before[len(before.rstrip()) :]:
            found[-1].parts.append((index, 0, len(unit.wording)))
    return found


def _named(context: Context, units: list[int]) -> list[Passage]:
    """Each clause goes to the name that it opens with, or to the last such name."""
    language, found = context.language, dict[str, Passage]()
    current: Passage | None = None
    for index in units[: 4 * MOST_PASSAGES]:
        text = context.units[index].wording
        starts = [0, *(match.end() for match in language.amounts.clause_break.finditer(text))]
        if not language.pronoun_opening.match(text):
            current = None
        for start, end in zip(starts, [*starts[1:], len(text)], strict=True):
            if (named := _name_at(text, start, language)) and named[1] < end:
                current = found.setdefault(named[0], Passage(named[0], is_doubtful=True))
                is_common = language.analyzer.frequency(named[0].lower()) > _COMMON
                current.is_doubtful = current.is_doubtful and is_common and named[1] == 0
                start = named[1] + len(named[0])
            if current:
                current.parts.append((index, start, end))
    # "Basic" is a name where the next sentence is built alike: "Basic costs $9. Plus costs $15."
    verbs = Counter(_verb(context, passage) for passage in found.values())
    return [passage for passage in found.values() if not passage.is_doubtful or verbs[_verb(context, passage)] > 1]


def _verb(context: Context, passage: Passage) -> str:
    unit, start, end = passage.parts[0]
    return "".join(context.units[unit].wording[start:end].split()[:1])


def passage_table(context: Context, passages: list[Passage], title: str) -> Iterator[Table]:
    language = context.language
    passages = [passage for passage in passages if not language.comparisons.summary_row.match(passage.name)]
    if not 1 < len(passages) <= MOST_PASSAGES or any(len(passage.parts) > 80 for passage in passages):
        return
    if len({passage.name for passage in passages}) < len(passages):
        return
    kinds: dict[tuple[str, str], dict[int, list[Cell]]] = defaultdict(lambda: defaultdict(list))
    for row, passage in enumerate(passages):
        for unit, start, end in passage.parts:
            for amount in amounts_of(context, unit):
                if start <= amount.place[0] < end and not amount.is_range_end:
                    kinds[_kind(amount), amount.per][row].append(Cell(amount.text, unit, amount))
    names = [passage.name for passage in passages]
    own = content_stems(" ".join(names), language)
    columns = [column for cells in kinds.values() if len(cells) > 1 for column in _lined_up(cells, own, language)]
    units = [list(dict.fromkeys(part[0] for part in passage.parts)) for passage in passages]
    texts = [" ".join(context.units[unit].wording[start:end] for unit, start, end in one.parts) for one in passages]
    yield Table(names, columns[:MOST_COLUMNS], language, title, units, is_exact=False, texts=texts)


def _kind(amount: Amount) -> str:
    return "year" if amount.is_year else amount.dimension or "".join(amount.counted[:1])


def _lined_up(cells: dict[int, list[Cell]], names: frozenset[str], language: Language) -> Iterator[Column]:
    """Matches each owner's amounts of one kind with those of the fullest owner, by their words and then their order."""

    def label(cell: Cell) -> frozenset[str]:
        text = cell.amount.label.replace(cell.amount.text, " ") if cell.amount else ""
        return frozenset(stem for stem in content_stems(text, language) - names if not stem.isdecimal())

    seeds = [label(cell) for cell in max(cells.values(), key=len)[:12]]
    columns: list[dict[int, Cell]] = [{} for _ in seeds]
    for row, own in cells.items():
        labels = [label(cell) for cell in own[:12]]
        pairs = [
            (-(len(words & seed) / len(words | seed) if words or seed else 1), abs(at - column), at, column)
            for at, words in enumerate(labels)
            for column, seed in enumerate(seeds)
        ]
        placed: set[int] = set()
        for likeness, distance, at, column in sorted(pairs):
            if at not in placed and row not in columns[column] and (likeness or not distance):
                columns[column][row] = own[at]
                placed.add(at)
    for found in columns:
        labels = [label(cell) for cell in found.values()]
        common = {
            stem for words in labels for stem in words if 2 * sum(stem in other for other in labels) >= len(labels)
        }
        # Beside "Basic costs $9" and "Plus costs $15", "Delivery adds $3" is another matter.
        if shared := {stem for stem in common if sum(stem in other for other in labels) > 1}:
            found = {row: cell for row, cell in found.items() if not label(cell) or label(cell) & shared}
        if len(found) > 1:
            text = " ".join(cell.amount.label for cell in found.values() if cell.amount)
            words = {language.analyzer.stem(word): word.lower() for word in re.findall(r"[^\W\d_]+", text)}
            counted = {stem for cell in found.values() if cell.amount for stem in cell.amount.counted}
            own_words = [word for stem, word in words.items() if stem in shared or stem in counted & common]
            name = " ".join(own_words[:3])
            # With no word in common, amounts belong together only if each owner has no other of their kind.
            if shared or all(len(cells[row]) == 1 or not label(cell) for row, cell in found.items()):
                yield Column(name, found, language, is_exact=len(set(labels)) == 1)
