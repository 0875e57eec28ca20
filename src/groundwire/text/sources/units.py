"""A unit is the smallest piece of context that is quoted as evidence: a sentence, a table row or a JSON field."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from groundwire.errors import InputError
from groundwire.limits import too_large
from groundwire.text.languages import Language
from groundwire.text.segments.marks import spell_marks
from groundwire.text.segments.plain import plain_text
from groundwire.text.terms import SENTENCE_MARKS
from groundwire.types import Evidence

UNIT_WORDS = 55
SUBJECT_CHARACTERS = 120
_ENDINGS = tuple(f"{SENTENCE_MARKS}:;,：；，、،")


class Excerpt(NamedTuple):
    """The fields of an Evidence, in a fifth of the memory. Few units are ever quoted."""

    source: int
    source_id: str | None
    path: str | None = None
    start: int | None = None
    end: int | None = None
    text: str = ""


@dataclass(frozen=True, slots=True)
class Unit:
    excerpt: Excerpt
    wording: str
    """The unit as the model reads it."""
    subject: str = ""
    """What it is about, where it does not say: the name of its record, or the title of its source."""
    label: str = ""
    """The field that holds it, where it is one sentence of a longer value; or the lead-in of its list."""
    kind: Literal["text", "field", "false", "null"] = "text"
    name: str = ""
    """For a field, its own key in words."""
    owners: tuple[str, ...] = ()
    """All that it stands under, outermost first: a title, headings, a speaker, records' names, a row's first cell."""
    lineage: tuple[str, ...] = ()
    """For a part of a JSON value, its owners and among them the keys that its records stand under."""
    paragraph: int = 0
    is_header: bool = False
    """It only names the columns of a table, as each row does."""

    @property
    def quote(self) -> Evidence:
        return Evidence(**self.excerpt._asdict())


def too_many_units() -> InputError:
    return too_large("units", "`context` has more than {} sentences, table rows and JSON values.")


def as_sentence(text: str, language: Language) -> str:
    text = spell_marks(plain_text(text, language), language)
    return text if text.rstrip("\"”'’)»」』）").endswith(_ENDINGS) else f"{text}."
