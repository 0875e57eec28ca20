"""Tell a text's language, by its script and then by how common its words are in wordfreq's lists.

Identifiers that read character n-grams misjudge short English, such as "It weighs 18 kg".
"""

import re
from collections.abc import Sequence
from functools import cache, lru_cache

from groundwire.text.languages import scripts
from groundwire.text.languages.english.words import FUNCTION_WORDS, english_frequencies
from groundwire.text.languages.frequencies import log_frequencies, word_hash
from groundwire.text.terms import vocabulary

UNKNOWN = "und"

# The commoner languages come first, and win a tie.
_LISTED: dict[str, tuple[str, ...]] = {
    "Latin": ("en", "es", "de", "fr", "pt", "it", "nl", "tr", "pl", "id", "vi", "sv", "ro", "cs", "da", "no", "fi"),
    "Cyrillic": ("ru", "uk", "bg", "mk"),
    "Arabic": ("ar", "fa", "ur"),
}
_LISTED["Latin"] += ("hu", "ca", "hr", "sk", "sl", "lt", "lv", "is", "tl")
_COMMONEST, _HEAD_START = 8, 0.1
# These are everyday words in other languages too.
_ENGLISH_ONLY = FUNCTION_WORDS - vocabulary(
    "a i s t d m re ve in on no so an am as me he do was will is to for at of be her had also have"
)
_WORD = re.compile(r"\b[^\W\d_]{2,}\b")
_COMMON = 1e-5
_SAMPLE = 2000
# In powers of ten: the most that one word may count, and what it takes to leave English or another language.
_MOST_OF_A_WORD = 2.0
_TO_LEAVE_ENGLISH, _TO_LEAVE = 2.5, 2.2
_UNLISTED, _RAREST = -6.2, -10.0
_NOUN = 3.0


def identify(text: str, before: str | None = None) -> str:
    """An ISO 639-1 code, or UNKNOWN. A text too short to tell is in the language `before` it, or else in English."""
    return _identify(text[:_SAMPLE], before or "en")


@lru_cache(maxsize=256)
def _identify(text: str, before: str) -> str:
    """Each claim of an answer asks about the same question."""
    script = scripts.main_script(text, scripts.script_of_language(before))
    if script == "Latin":
        return _in_latin(text, before)
    if script in _LISTED:
        return _likeliest(scripts.words(text), _LISTED[script], before)
    # Japanese may do without kana for a few words.
    is_kanji = script == "Han" and before in ("ja", "ko") and len(text) < 20
    return before if is_kanji else scripts.language_of_script(script)


def guess(text: str) -> str:
    """For a few words, with no other text to go by. Names count too, so it is wrong more often than `identify`."""
    if (code := identify(text)) != "en":
        return code
    words = [word.lower() for word in _WORD.findall(text)]
    if all(word in english_frequencies() for word in words):
        return code
    best = _likeliest(words, _LISTED["Latin"][:_COMMONEST], None)
    return best if _advantage(words, best, "en") >= _TO_LEAVE else code


def is_plainly_english(words: Sequence[str]) -> bool:
    """Of words in lower case. It needs no list of frequencies."""
    return sum(map(_ENGLISH_ONLY.__contains__, words)) > 0.2 * len(words)


@cache
def language_name(code: str) -> str:
    from babel import Locale

    return "an unknown language" if code == UNKNOWN else str(Locale("en").languages.get(code, code))


def _in_latin(text: str, before: str) -> str:
    words = _WORD.findall(text)
    # A name is no sign of a language.
    opens_with_name = len(words) > 1 and not words[1].islower() and len(words[0]) > 3
    telling = [word.lower() for index, word in enumerate(words) if word.islower() or not (index or opens_with_name)]
    if before == "en":
        return "en" if is_plainly_english(telling) else _after_english(text, words, telling)
    if len(telling) < 2 and before not in _LISTED["Latin"]:
        return before
    if len(telling) > 3 and is_plainly_english(telling) and not _ENGLISH_ONLY.isdisjoint(telling[1:]):
        candidates = ("en", before) if before in _LISTED["Latin"] else ("en",)
        return _likeliest(telling, candidates, before)
    if _is_unlisted(text, telling):
        return before if before in (*_LISTED["Latin"], UNKNOWN) else UNKNOWN
    code = _likeliest(telling, _LISTED["Latin"], before)
    return before if code != before == "de" and _is_german(words, telling) else code


def _after_english(text: str, words: list[str], telling: list[str]) -> str:
    english = english_frequencies()
    uncommon = sum(english.get(word, 0.0) < _COMMON for word in telling)
    if len(telling) >= 2 and uncommon >= 0.25 * len(telling) and not _is_a_name(words):
        best = _likeliest(telling, _LISTED["Latin"], None)
        if _advantage(telling, best, "en") >= max(_TO_LEAVE_ENGLISH, 0.6 * len(telling)):
            return best
        if _is_unlisted(text, telling):
            return UNKNOWN
    return "de" if _is_german(words, telling) else "en"


def _is_a_name(words: list[str]) -> bool:
    """Such as "Ludwig van Beethoven"."""
    return words[-1].istitle() and len(words[0]) > 3 and all(len(word) <= 3 for word in words if word.islower())


def _is_unlisted(text: str, words: list[str]) -> bool:
    """As in a language that has no list. A row of rare things, with commas between them, is not."""
    if len(words) < 4 or text.count(",") >= len(words) / 2:
        return False
    best = _likeliest(words, _LISTED["Latin"], None)
    is_rare = sum(word not in english_frequencies() for word in words) >= 0.75 * len(words)
    return is_rare and _logs(words, best).count(_UNLISTED) > 0.5 * len(words)


def _is_german(words: list[str], telling: list[str]) -> bool:
    """German nouns have capitals, and so look like names."""
    strange = [word.lower() for word in words if word.lower() not in english_frequencies()]
    if not strange or len(strange) < 0.3 * len(words) or not _ENGLISH_ONLY.isdisjoint(telling):
        return False
    # The long lists are slow to load, and most names get no further than this.
    if max(_logs(strange, "de")) == _UNLISTED or not (nouns := _nouns(words)):
        return False
    others = [word for word in telling if word not in nouns]
    return _advantage(others, "de", "en") > _TO_LEAVE_ENGLISH - _NOUN * len(nouns)


def _nouns(words: list[str]) -> list[str]:
    """The German ones. Unlike names, they are far commoner in German than in English."""
    capitalised = [word.lower() for word in words if word.istitle() and word.lower() not in english_frequencies()]
    german, english = (log_frequencies(code, "large").of(capitalised, _RAREST) for code in ("de", "en"))
    return [word for word, own, other in zip(capitalised, german, english, strict=True) if own - other >= _NOUN]


def _likeliest(words: list[str], codes: tuple[str, ...], before: str | None) -> str:
    rows = [_word_logs(word, codes) for word in words]
    totals = [sum(column) for column in zip(*rows, strict=True)] or [0.0] * len(codes)
    best = codes[max(range(len(codes)), key=lambda rank: totals[rank] - _HEAD_START * min(rank, _COMMONEST))]
    if before is None or not words:
        return before or best
    if before not in codes:
        return best
    return best if _advantage(words, best, before) >= _TO_LEAVE else before


def _advantage(words: list[str], code: str, other: str) -> float:
    """By how many powers of ten the first language is likelier. No one word can settle it."""
    pairs = zip(_logs(words, code), _logs(words, other), strict=True)
    return sum(min(_MOST_OF_A_WORD, own - others) for own, others in pairs)


@lru_cache(maxsize=4096)
def _word_logs(word: str, codes: tuple[str, ...]) -> tuple[float, ...]:
    key = word_hash(word)
    return tuple([log_frequencies(code).of_hash(key, _UNLISTED) for code in codes])


def _logs(words: list[str], code: str) -> list[float]:
    return log_frequencies(code).of(words, _UNLISTED)
