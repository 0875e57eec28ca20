"""Tell when a text is not English, which is all that the default model reads."""

import unicodedata
from functools import cache
from typing import Any

from groundwire.text.terms import FUNCTION_WORDS, WORD, english_frequencies

# These are everyday words in other languages too.
_SHARED = frozenset({"a", "i", "in", "on", "no", "so", "an", "am", "as", "me", "he", "do", "was", "will", "is", "to"})
_COMMON = 1e-5


def is_foreign(text: str) -> bool:
    letters = [char for char in text if char.isalpha()]
    other_scripts = sum(not char.isascii() and "LATIN" not in unicodedata.name(char, "") for char in letters)
    if other_scripts > 0.3 * len(letters):
        return True
    words = [word for word in WORD.findall(text) if word.isalpha() and len(word) > 1]
    # A name is no sign of a language.
    opens_with_name = len(words) > 1 and not words[1].islower()
    telling = [word.lower() for index, word in enumerate(words) if word.islower() or not (index or opens_with_name)]
    english = sum(word in FUNCTION_WORDS and word not in _SHARED for word in telling)
    uncommon = sum(english_frequencies().get(word, 0) < _COMMON for word in telling)
    if len(telling) < 2 or english > 0.15 * len(telling) or uncommon < 0.4 * len(telling):
        return False
    ranked = _identifier().rank(text)
    return bool(ranked[0][1] - dict(ranked)["en"] > _margin(telling))


def _margin(words: list[str]) -> float:
    """How much likelier another language must be. Lists of dishes and drugs look foreign, but lack its grammar."""
    return 4.0 if any(len(word) <= 3 and english_frequencies().get(word, 0) < 3e-4 for word in words) else 15.0


@cache
def _identifier() -> Any:
    # It takes a second to load, so plain English never gets this far.
    import py3langid

    return py3langid
