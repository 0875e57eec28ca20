"""Cut out and word the matter that a sentence says the sources lack."""

import re
from collections.abc import Sequence
from itertools import groupby

from groundwire.text.claims.tagger import TaggedWord
from groundwire.text.claims.wording import Wording
from groundwire.text.languages import Language
from groundwire.text.ranges import Range

Matter = tuple[Range, ...]
"""Its pieces, in order."""

_PAUSE = re.compile(r"[.,;:!?)]\s|\s[-—–(]|[—–]")
_WORD = re.compile(r"[^\s—–]+")
_MOST_BETWEEN = 5


def matters_in(text: str, words: Sequence[TaggedWord], language: Language) -> list[Matter]:
    """The model's tags find each matter. Its edges are those of whole words and phrases."""
    runs = [list(run) for is_absent, run in groupby(words, lambda word: word.tag == "absent") if is_absent]
    matters: list[Matter] = []
    for run in runs:
        start, end = _whole_words(text, run[0].start, run[-1].end)
        if matters and (joined := _joined(text, matters[-1], (start, end), language)):
            matters[-1] = joined
        else:
            matters.append(((start, end),))
    return [*matters[:-1], _completed(text, matters[-1], language)] if matters else []


def matter_wording(sentence: Wording, matter: Matter, language: Language) -> Wording:
    """With what is lacking about it: "no reason for the rise" does not lack the rise."""
    first, *others = matter
    wording = sentence[slice(*first)]
    for piece in others:
        wording += Wording.added(" ") + sentence[slice(*piece)]
    if aspect := language.lacking_aspect(sentence.text[: first[0]], wording.text):
        start, words = aspect
        return sentence[start : first[0] - 1].reworded(words) + Wording.added(" ") + wording
    return wording


def _whole_words(text: str, start: int, end: int) -> Range:
    before = re.search(r"(?:\w+[-'/])+$", text[:start])
    after = re.match(r"(?:[-'/]\w+)+", text[end:])
    return before.start() if before else start, end + after.end() if after else end


def _joined(text: str, matter: Matter, piece: Range, language: Language) -> Matter | None:
    """In "no price is listed for the suite", one matter is lacking: the price for the suite."""
    start, end = matter[-1]
    gap = list(_WORD.finditer(text, end, max(end, piece[0])))
    is_listed = any(word[0] in language.clause_links or word[0] in language.list_joiners for word in gap)
    is_denied_anew = len(gap) == 1 and language.negation.fullmatch(gap[0][0])
    if is_listed or is_denied_anew or len(gap) > _MOST_BETWEEN or _PAUSE.search(text[end : piece[0]]):
        return None
    # The verb runs from the first function word to the last word that is none.
    is_function = [not language.analyzer.terms(word[0]) for word in gap]
    first = next((at for at, is_one in enumerate(is_function) if is_one), len(gap))
    last = max((at for at, is_one in enumerate(is_function) if not is_one), default=0)
    if first >= last:
        return (*matter[:-1], (start, piece[1]))
    resumed = gap[last + 1].start() if last + 1 < len(gap) else piece[0]
    return (*matter[:-1], (start, gap[first - 1].end() if first else end), (resumed, piece[1]))


def _completed(text: str, matter: Matter, language: Language) -> Matter:
    """One that ends its clause does not stop at "on your"."""
    terms, (start, end) = language.analyzer.terms, matter[-1]
    rest = _PAUSE.split(text[end:])[0].rstrip(".!")
    is_cut_short = not terms(text[start:end].split()[-1]) and any(terms(text[slice(*piece)]) for piece in matter)
    if is_cut_short and terms(rest) and not language.negation.search(rest):
        return (*matter[:-1], (start, end + len(rest)))
    return matter
