"""Tell which sentences of a growing text can no longer change."""

import re

from groundwire.text.markdown import sentence_places
from groundwire.text.sentences import Range

# What may yet turn out to be a citation of the sentence before it, or an address or code that hides a full stop.
_OPEN = re.compile(r"[\[【][^\[\]【】\n]{0,40}\Z")


def settled(text: str) -> list[Range]:
    """A sentence has ended once the next one has a whole word."""
    whole = re.sub(r"[^\s。！？，]+\Z", "", text[-200:])
    text = text[: len(text) - len(text[-200:]) + len(whole)]
    if found := _OPEN.search(text, max(0, len(text) - 41)):
        text = text[: found.start()]
    line = text.rfind("\n") + 1
    if text.count("`", line) % 2 and "```" not in text[line:]:
        text = text[: text.rfind("`")]
    return sentence_places(text)[:-1]
