"""What the text code has to be told about a language."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from re import Pattern
from typing import Literal

from groundwire.text.languages.arithmetic import AmountWords, ArithmeticWords
from groundwire.text.languages.comparing import ComparisonWords
from groundwire.text.languages.notation import Notation
from groundwire.text.languages.values import ValueWords
from groundwire.text.terms import Analyzer
from groundwire.text.times import Calendar
from groundwire.text.vectors import WordVectors

Talk = Literal["refusal", "no_claim"]
"""The status of a sentence that asserts nothing."""


@dataclass(frozen=True, kw_only=True)
class Phrases:
    """The words that are added to claims and evidence."""

    yes: str
    no: str
    none: str
    not_stated: str
    """For a field that is null, with {} for its name."""
    unstated: str = "{}: ?"
    """The same among other fields."""
    any_source: str
    """Stands for a source that a sentence names by number."""
    no_sources: str
    user_says: str
    is_stated: str
    """The opposite of saying that the sources lack the matter in {}."""
    whether: str = "{}"
    """Makes a matter of the statement in {}."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Language:
    code: str
    """ISO 639-1."""
    name: str
    analyzer: Analyzer
    notation: Notation | None = None
    """For a language that has no words of its own for amounts, and is read by how it writes them."""
    vectors: WordVectors
    phrases: Phrases
    calendar: Calendar
    values: ValueWords
    respell: Callable[[str, str], str]
    """Writes the numbers, times and dates of the evidence as the claim writes its own."""
    amounts: AmountWords
    arithmetic: ArithmeticWords
    comparisons: ComparisonWords

    negation: Pattern[str]
    short_form: Pattern[str]
    """An abbreviation at a text's end, whose full stop ends no sentence before a number or a small letter."""
    title: Pattern[str]
    """An abbreviation at a text's end, whose full stop ends no sentence even before a capital."""
    dangling: Pattern[str]
    """A word at a line's end that cannot end a sentence or a label."""
    list_joiners: frozenset[str]
    naming_keys: tuple[str, ...]
    """The keys that hold a record's name, best first."""

    attribution: Pattern[str]
    """Words that only point at the sources."""
    numbered_source: Pattern[str]
    cited_numbers: Pattern[str]
    """The inside of a citation marker. Its groups are the first number and any last."""
    source_note: Pattern[str]
    """Parentheses that look like a citation."""
    citing: Pattern[str]
    """What opens a citation, such as "Source:". Its first group is set where nothing but a source can follow."""
    locator: Pattern[str]
    """A page or another place in a document."""
    before_a_value: Pattern[str]
    """After this, brackets hold a value and no citation."""

    first_person: Pattern[str]
    second_person: Pattern[str]
    pronouns: frozenset[str]
    pronoun_opening: Pattern[str]
    subject_pronoun: Pattern[str]
    """An opening pronoun that a name can replace."""
    retraction: Pattern[str]
    """The opening of a sentence that may take back the one before it."""
    question: Pattern[str]
    """A question that lacks its mark."""
    instruction: Pattern[str]
    """The opening of a request for information."""
    named_subject: Callable[[str], str]
    """The name that opens a sentence, or nothing."""
    only_name: Callable[[str], str]
    """The one thing that a question asks about, or nothing."""
    needs_question: Callable[[str, str, bool], bool]
    """Of a sentence, after a question, and given whether it opens the answer."""
    needs_lead_in: Callable[[str, str], bool]
    """Of a list item, after a lead-in."""

    is_polar: Callable[[str], bool]
    """Whether a question asks for a yes or a no."""
    yes_or_no_statement: Callable[[str, int | None, bool, bool], str]
    """Of a question, the end of its subject, whether the answer is yes, and whether the user asked. Or nothing."""
    short_answer_frame: Callable[[str, str], tuple[str, str] | None]
    """Of a question and its short answer: the words before and after the answer that make a statement of it."""

    talk_model: Path | None
    """The folder of the model that tells talk from claims. With none, every sentence is a claim."""
    lacking_aspect: Callable[[str, str], tuple[int, str] | None] = lambda *_: None
    """Of the text before a matter, and the matter: where it says what is lacking about that, and words for it."""
    qualifier_opening: Pattern[str]
    """The opening of a phrase that only limits the yes or no before it."""
    clause_links: frozenset[str]
    """Words at which talk and a claim come apart."""
