"""Check that a model's quote stands in the text that it names."""

import re

_IGNORED = re.compile(r"[\W_]+")


def normalised(text: str) -> str:
    return _IGNORED.sub("", text.lower())


def is_quoted(quote: str, text: str) -> bool:
    """Case, spacing and punctuation do not count. An empty quote is found nowhere."""
    return bool(wanted := normalised(quote)) and wanted in normalised(text)
