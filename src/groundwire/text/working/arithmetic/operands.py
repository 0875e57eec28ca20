"""The amounts that a sentence may have been worked out from, each with its name and its place in a table."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import lru_cache
from typing import Literal
from weakref import WeakKeyDictionary

from groundwire.text.claims.claim import Claim
from groundwire.text.languages import Language
from groundwire.text.sources.context import Context
from groundwire.text.terms import keys_of
from groundwire.text.working.amounts import Amount, per_of
from groundwire.text.working.arithmetic.figures import figures_in
from groundwire.text.working.arithmetic.rows import laid_out_row
from groundwire.text.working.measures import FRACTION, TIMES
from groundwire.text.working.source_amounts import amounts_of

_WHOLE_CONTEXT_UNITS = 80
_NEIGHBOURS = 12
_COMMON_TERM_UNITS = 12
_MOST_UNITS = 100
_MOST_AMOUNTS = 300
_NAME_WORDS = 5
_COMMON_WORD = 1e-4
_NAME_BEFORE = re.compile(r": (?:[A-Z]\w* )+$|_$")


@dataclass(frozen=True, slots=True, eq=False)
class Operand:
    amount: Amount
    origin: Literal["source", "given", "answer", "implied"]
    name: str = ""
    """Whose it is and what it is, in a few words."""
    keys: frozenset[str] = frozenset()
    """Of the words that name it."""
    around: frozenset[str] = frozenset()
    """Of the rest of its unit, and its owners."""
    unit: int | None = None
    row: str = ""
    """Its row or record, or in prose its sentence."""
    column: str = ""
    """Its table and column, or its key in a list of records."""
    table: str = ""
    is_total: bool = False
    follows_a_name: bool = False
    """It may be part of that name, as in "Route 9"."""
    sentence: int = 0
    """For one from the answer, how many sentences back it stands."""


_READ: WeakKeyDictionary[Context, dict[int, list[Operand]]] = WeakKeyDictionary()


def source_operands(claim: Claim, evidence: Sequence[int]) -> list[Operand]:
    context, found = claim.context, list[Operand]()
    read = _READ.setdefault(context, {})
    for unit in _units_in_reach(claim, evidence):
        if len(found) < _MOST_AMOUNTS and claim.may_use(context.source_of(unit)):
            found += read[unit] if unit in read else read.setdefault(unit, _operands_of(context, unit))
    return sorted(found, key=lambda operand: operand.unit or 0)


def _units_in_reach(claim: Claim, evidence: Sequence[int]) -> list[int]:
    """The nearest to the claim first."""
    context, talk = claim.context, claim.discourse
    if len(context.units) <= _WHOLE_CONTEXT_UNITS:
        return list(dict.fromkeys([*evidence, *range(len(context.units))]))
    units = list(evidence)
    around = keys_in(" ".join([*talk.previous[-2:], talk.question, talk.lead_in]), claim.language)
    units += [unit + sign * step for step in range(1, _NEIGHBOURS) for sign in (1, -1) for unit in evidence[:2]]
    for key in [*sorted(keys_of(claim.terms)), *sorted(around)]:
        holders = context.units_with.get(key, [])
        units += holders if len(holders) <= _COMMON_TERM_UNITS else []
    return [unit for unit in dict.fromkeys(units) if 0 <= unit < len(context.units)][:_MOST_UNITS]


def _operands_of(context: Context, index: int) -> list[Operand]:
    unit, language = context.units[index], context.language_of(index)
    if not (amounts := amounts_of(context, index)):
        return []
    owners = " ".join([*unit.owners, unit.subject, unit.label])
    source, path = unit.excerpt.source, unit.excerpt.path
    row, around = f"{source}:{index}", context.keys(index) | keys_in(owners, language)
    if unit.kind == "text":
        if not (laid_out := laid_out_row(context, index)):
            kept = [amount for amount in amounts if not amount.is_year and not _names_something(amount, unit.wording)]
            return [_in_prose(amount, index, row, around, language) for amount in kept]
        table, owner, columns = laid_out
    else:
        cells = [cell.rpartition(": ") for cell in unit.wording.removesuffix(".").split("; ")]
        owner = next((value for _, _, value in cells if value[:1].isalpha() and len(cells) > 1), "")
        owner = owner or (cells[0][2] if path is None else unit.subject)
        # The other columns' names say nothing of this one.
        around = keys_in(" ".join([owners, *(value for _, _, value in cells)]), language)
        if path is None:
            row, table = f"{source}:@{unit.excerpt.start}", f"{source}:{cells[0][0]}:{len(cells)}:{unit.owners[:-1]}"
        else:
            record = path if len(cells) > 1 else path.rpartition("/")[0]
            row, table = f"{source}:{record}", f"{source}:{record.rpartition('/')[0]}" if record else "records"
        kept = [amount for amount in amounts if not _is_in_a_name(amount, unit.wording)]
        columns = [(amount.label.lower(), amount) for amount in kept if path is not None or amount.text != owner]
    found = []
    for column, amount in columns:
        name = ", ".join(dict.fromkeys(filter(None, (owner, amount.label))))
        is_total = bool(language.arithmetic.total_label.search(name))
        keys = keys_in(name, language)
        found.append(Operand(amount, "source", name, keys, around, index, row, f"{table}:{column}", table, is_total))
    return [one for one in found if not _is_a_date(one, language)]


def _is_in_a_name(cell: Amount, text: str) -> bool:
    """As the number of "train: IC 204" is."""
    return cell.phrase.isdigit() and bool(_NAME_BEFORE.search(text, max(0, cell.place[0] - 40), cell.place[0]))


def _is_a_date(cell: Operand, language: Language) -> bool:
    """A column of "day" or "month" says which one, and not how many; while 1950 in most columns is an amount."""
    label = cell.amount.label.lower()
    is_year = cell.amount.is_year and (not label.strip("0123456789") or language.arithmetic.year_label.search(label))
    return bool(is_year and not label.isdigit()) or label in language.amounts.periods.values()


def _names_something(amount: Amount, text: str) -> bool:
    """As the numbers in "4.1 Fees are", "[3]", "Art. 6:" and "Speaker 2:" do."""
    start, end = amount.place
    if amount.unit or amount.is_worded or amount.value >= 100:
        return False
    if text[start - 1 : start] == "[" and text[end : end + 1] == "]":
        return True
    opens = not start and re.match(r"[.)]?(?: [A-Z(]|$)", text[end:])
    opens = opens or (amount.step < 1 and re.match(r" [A-Z][a-z]", text[end:]))
    return bool(
        opens or (re.fullmatch(r"[A-Z]\w+\.? ", text[:start]) and text[end : end + 1] in ":." and end < len(text) - 1)
    )


def _in_prose(amount: Amount, index: int, row: str, around: frozenset[str], language: Language) -> Operand:
    # As in "the monthly fee is $4".
    period = next((word for word in amount.label.lower().split() if word in language.amounts.periods), "")
    if period and not amount.per and amount.dimension not in ("time", "calendar"):
        amount = replace(amount, per=per_of(period, language))
    name, is_total = _name_in_prose(amount, language), bool(language.arithmetic.total_label.search(amount.label))
    follows = (
        not amount.unit
        and not amount.label.startswith(amount.text)
        and amount.label.partition(f" {amount.text}")[0].rpartition(" ")[2][:1].isupper()
    )
    keys = _clause_keys(amount, language)
    return Operand(amount, "source", name, keys, around, index, row, is_total=is_total, follows_a_name=follows)


@lru_cache(maxsize=8192)
def keys_in(text: str, language: Language) -> frozenset[str]:
    return language.analyzer.keys_in(text)


def _clause_keys(amount: Amount, language: Language) -> frozenset[str]:
    return keys_in(amount.label, language) - keys_in(amount.text, language)


def _name_in_prose(amount: Amount, language: Language) -> str:
    """The words that lead up to it in its clause, or else those that follow it; none, if they are all common."""
    if language.notation:
        return ""
    before, _, after = amount.label.partition(amount.phrase)
    analyzer, before = language.analyzer, re.split(r"\d\S*", before.removesuffix(f"{amount.hedge_words} "))[-1]
    for words in (before.split()[-_NAME_WORDS:], re.split(r"\S*\d", after)[0].split()[:_NAME_WORDS]):
        words = [word.strip('.,:;()"“”') for word in words]
        telling = [at for at, word in enumerate(words) if word.isalpha() and not analyzer.is_function_word(word)]
        if len(telling) > 1 or any(analyzer.frequency(words[at]) < _COMMON_WORD for at in telling):
            return " ".join(words[telling[0] : telling[-1] + 1])
    return ""


def given_operands(givens: Sequence[Amount], sources: Sequence[Operand], language: Language) -> Iterator[Operand]:
    rates = {operand.amount.per for operand in sources if operand.amount.dimension == "money"} - {""}
    for amount in givens:
        # A price that the user only believes does not replace the sources' own.
        is_own = language.first_person.search(amount.label) and not language.arithmetic.hearsay.search(amount.label)
        if is_own or amount.dimension != "money" or amount.per not in rates:
            yield Operand(amount, "given", keys=_clause_keys(amount, language))


def answer_operands(sentences: Sequence[str], language: Language) -> Iterator[Operand]:
    """The sentences are the claim's own, and then those before it, latest first."""
    for back, sentence in enumerate(sentences):
        for amount in figures_in(sentence, language):
            yield Operand(amount, "answer", keys=_clause_keys(amount, language), sentence=back)


def implied_operands(text: str, language: Language) -> Iterator[Operand]:
    if language.arithmetic.a_pair.search(text):
        two = Amount(place=(0, 0), text="2", phrase="2", value=Decimal(2), step=Decimal(1), is_worded=True)
        yield Operand(two, "implied")


def is_same(first: Amount, second: Amount) -> bool:
    """Whether one may simply repeat the other."""
    if abs(first.value) != abs(second.value):
        return False
    if first.unit and second.unit:
        return first.value_in(second.unit) == first.value or {first.unit, second.unit} <= {FRACTION, TIMES}
    typed, bare = (first, second) if first.unit else (second, first)
    is_of_other_things = typed.unit and bare.counted and bare.phrase != bare.text and bare.step < 1000
    return not is_of_other_things or typed.dimension in ("time", "calendar")
