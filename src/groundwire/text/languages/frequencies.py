"""How common a word is in each language, from wordfreq's lists."""

from bisect import bisect_left
from collections.abc import Sequence
from functools import cache
from typing import Literal

import numpy as np

_LISTS = {"no": "nb", "hr": "sh", "tl": "fil"}


class LogFrequencies:
    """Kept by hash, in a tenth of a dictionary's memory: telling a language takes some thirty lists."""

    def __init__(self, bands: Sequence[Sequence[str]]) -> None:
        """The words of each band are a hundredth of a power of ten rarer than those of the one before."""
        hashes = np.fromiter((hash(word) for band in bands for word in band), np.int64)
        order = hashes.argsort()
        ranks = np.repeat(np.arange(len(bands), dtype=np.int16), [len(band) for band in bands])
        # For a few words at a time, NumPy's own search costs more to call than to run.
        self._hashes, self._bands = hashes[order].data, ranks[order].data

    def of(self, words: Sequence[str], unlisted: float) -> list[float]:
        """Powers of ten."""
        return [self.of_hash(word_hash(word), unlisted) for word in words]

    def of_hash(self, key: int, unlisted: float) -> float:
        place = bisect_left(self._hashes, key)
        return self._bands[place] / -100 if place < len(self._hashes) and self._hashes[place] == key else unlisted


def word_hash(word: str) -> int:
    # The lists are case-folded, and a Turkish capital İ leaves its dot behind.
    return hash(word.casefold().replace("i\u0307", "i"))


@cache
def log_frequencies(code: str, size: Literal["small", "large"] = "small") -> LogFrequencies:
    """Empty for a language that has no list."""
    from wordfreq import available_languages, read_cBpack

    path = available_languages(size).get(_LISTS.get(code, code))
    return LogFrequencies(read_cBpack(path) if path else [])
