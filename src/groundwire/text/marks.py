"""Ticks and crosses say yes and no, where other emoji only decorate."""

import re
from collections.abc import Iterator

from groundwire.text.sentences import Range
from groundwire.text.terms import NEGATION

MARK = re.compile("(?P<tick>[✅✓✔☑])|[❌✗✘✖❎🚫]")


def marks(text: str) -> Iterator[tuple[Range, str]]:
    """Each mark that means something, with the words for it. Last first, so that replacing one moves no other."""
    for found in reversed(list(MARK.finditer(text))):
        stands_alone = len(text.strip(" .!\ufe0f")) == 1
        if stands_alone or text[max(0, found.start() - 4) : found.start()].rstrip().endswith((":", "|", "?")):
            yield found.span(), "yes" if found["tick"] else "no"
        elif not found["tick"] and not NEGATION.search(text):
            yield found.span(), "(no)" if found.start() else "No:"


def spell_marks(text: str) -> str:
    for (start, end), words in marks(text):
        text = text[:start] + words + text[end:]
    return text
