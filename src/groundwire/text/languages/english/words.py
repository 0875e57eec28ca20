"""Function words, stems and frequencies."""

import re
import unicodedata
from functools import cache, lru_cache
from pathlib import Path

import Stemmer

from groundwire.text.languages.english.numbers import MONTHS, quantities
from groundwire.text.terms import Analyzer, vocabulary

AUXILIARIES = vocabulary(
    "am is are was were has have had do does did can cannot could will would shall should may might must"
)
FUNCTION_WORDS = AUXILIARIES | vocabulary(
    """a an the and or but nor so yet if then than that this these those there here of in on at to for from by with as
    into onto about over up out off be been being having it its he him his she her they them their we us our you your
    i me my who whom whose which what when where why how not no yes also too very just such both each any some other
    while however additionally furthermore moreover overall therefore thus well s t d m ll re ve don doesn didn isn
    aren wasn weren hasn haven won wouldn couldn shouldn"""
)
PRONOUNS = vocabulary("i me my we us our you your he him his she her it its they them their this these that those")
PRONOUN_OPENING = re.compile(r"\W*(?:it|its|he|his|she|her|they|their|this|these|that|those|both)\b", re.IGNORECASE)
FIRST_PERSON = re.compile(r"\b(?:i|me|my|mine|we|our|ours)\b", re.IGNORECASE)
SECOND_PERSON = re.compile(r"\byou(?:rs?)?\b", re.IGNORECASE)
NEGATION = re.compile(r"\b(?:no|not|never|none|neither|nor|without|cannot|lacks?|lacking)\b|n['’]t\b", re.IGNORECASE)
_MONTH_KEYS = {name: month.lower() for month in MONTHS for name in (month, month[:3])} | {"Sept": "september"}
_FISCAL_YEAR = re.compile(r"FY(19|20)?(\d\d)", re.IGNORECASE)
_UNLISTED_FREQUENCY = 5e-7
VECTORS_FILE = Path(__file__).with_name("vectors.safetensors")


@cache
def english_frequencies() -> dict[str, float]:
    from wordfreq import get_frequency_dict

    return get_frequency_dict("en", "small")


@lru_cache(maxsize=100_000)
def _stem(word: str) -> str:
    if fiscal := _FISCAL_YEAR.fullmatch(word):
        # The key of the year's number, so that FY24 finds the column 2024.
        return f"#{fiscal[1] or (20 if fiscal[2] < '69' else 19)}{fiscal[2]}"
    plain = "".join(char for char in unicodedata.normalize("NFKD", word) if not unicodedata.combining(char))
    # A stemmer is not safe to share between threads, and is cheap to make.
    return _MONTH_KEYS.get(word) or str(Stemmer.Stemmer("english", 0).stemWord(plain.casefold() or word))


ANALYZER = Analyzer(
    quantities=quantities,
    stem=_stem,
    frequency=lambda word: english_frequencies().get(word, _UNLISTED_FREQUENCY),
    is_function_word=lambda word: word.lower() in FUNCTION_WORDS and word not in ("May", "US"),
    weak_numbers=vocabulary("one first second third"),
)
