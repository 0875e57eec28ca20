"""Tell which sentences of a growing text can no longer change."""

import re

from groundwire.text.markdown import sentence_places
from groundwire.text.sentences import Range

_LONGEST_WORD = 200
_LAST_WORD = re.compile(r"[^\s。！？，]*\Z")
# It may yet turn out to be a citation of the sentence before it.
_OPEN_BRACKET = re.compile(r"[\[【][^\[\]【】\n]{0,40}\Z")
# A table's line and a line all in bold are each one sentence, whatever full stops they hold.
_MAY_BE_WHOLE = re.compile(r"\s*\||[\s>]*(?:\*\*|__)[^*_]*[*_]{0,2}:?\s*\Z")


def settled(text: str) -> list[Range]:
    """A sentence has ended once the next one has a whole word."""
    for unfinished in (_LAST_WORD, _OPEN_BRACKET):
        found = unfinished.search(text, max(0, len(text) - _LONGEST_WORD))
        text = text[: found.start()] if found else text
    line = text.rfind("\n") + 1
    if text.count("`", line) % 2 and "```" not in text[line:]:
        text = text[: text.rfind("`")]
    follows_a_table = "|" in text[text.rfind("\n", 0, max(0, line - 1)) + 1 : line]
    end = line if follows_a_table or _MAY_BE_WHOLE.match(text, line) else len(text)
    return [place for place in sentence_places(text)[:-1] if place[1] <= end]
