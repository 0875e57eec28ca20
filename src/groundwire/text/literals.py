"""What has to stand in a source exactly: addresses, identifiers and code. Models read near misses as matches."""

import re
from collections.abc import Iterator

from groundwire.text.sentences import Range

_URL_PART = r"[^\s<>\"'`*()\[\]|]"
_LITERAL = re.compile(
    r"(?<![\w@./-])(?:"
    rf"(?P<url>(?:[a-z]{{2,8}}://|www\.){_URL_PART}+(?:\(\w+\){_URL_PART}*)?"
    rf"|(?:[a-z\d-]{{1,63}}\.){{1,5}}(?:(?:com|org|net|io|gov|edu)\b|[a-z]{{2,12}}(?=/\w))(?:/{_URL_PART}*)?)"
    r"|(?P<email>[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+)"
    r"|(?P<phone>(?:\+\d{1,3}[ .-]?|1-)?(?:\(\d{3}\) ?|\d{3}[.-])\d{3}[.-]\d{4}\b|\+\d(?:[ .-]?\d){7,14}\b)"
    r"|(?P<identifier>\d{1,3}(?:\.\d{1,3}){3}\b|[A-Z]{1,12}[-_]?\d{3,}(?:[-_]?[A-Z\d]+){0,8}\b"
    r"|(?=[\w-]{8})(?=(?:[a-zA-Z_-]*\d){3})(?=\w*\d[a-zA-Z]+\d|[a-zA-Z]+_)\w+(?:-\w+){0,8}))"
)


def missing_literals(text: str, sources: str) -> Iterator[Range]:
    for found in _LITERAL.finditer(text):
        literal = found[0].rstrip(".,;:!?。")
        if not _stands_in(sources, literal, str(found.lastgroup)):
            yield found.start(), found.start() + len(literal)


def _stands_in(sources: str, literal: str, kind: str) -> bool:
    if kind == "phone":
        digits = r"[ ().-]{0,2}".join(re.findall(r"\d", literal.removeprefix("1-")))
        return bool(re.search(rf"{digits}(?!\d)", sources))
    if kind != "url":
        return bool(re.search(rf"(?<![\w-])(?<!\w\.){re.escape(literal)}(?![\w@]|[.-]\w)", sources, re.IGNORECASE))
    host, _, path = literal.split("://")[-1].removeprefix("www.").rstrip("/").partition("/")
    # A site may be named by any page of it, but a page only by its whole address.
    ending = rf"/{re.escape(path)}/?(?![\w/%=&-]|[.?]\w)" if path else r"(?![\w-]|\.\w)"
    return bool(re.search(rf"(?:(?<![\w.-])|(?<=www\.))(?i:{re.escape(host)}){ending}", sources))


def code_stands_in(sources: str, block: str) -> bool:
    """Whether a fenced block's lines stand together in a source, spacing aside."""
    lines = block.splitlines()
    # Anything more than a language's name after the opening fence is part of what the block says.
    opening = lines[0].strip("`~ ").split()[1:]
    code = " ".join([*opening, *" ".join(lines[1:]).rstrip("`~ ").split()])
    return bool(code) and bool(re.search(rf"(?<![\w-]){re.escape(code)}(?![\w-])", " ".join(sources.split())))
