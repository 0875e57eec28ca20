"""What has to stand in a source exactly: addresses, identifiers and code. Models read near misses as matches."""

import re
from collections.abc import Iterator
from functools import cached_property

from groundwire.text.ranges import Range

_URL_PART = r"[^\s<>\"'`*()\[\]|]"
# A fiscal year or a quarter has many right spellings, such as FY2024 and Q3-2024.
_PERIOD = re.compile(r"(?:(?:[FC]Y|[QH][1-4]|[1-4][QH])[-_]?){1,2}(?:19|20)\d\d(?:[-_]?[QH][1-4]|-(?:20)?\d\d)?")
_LITERAL = re.compile(
    r"(?<![\w@./-])(?:"
    rf"(?P<url>(?:[a-z]{{2,8}}://|www\.){_URL_PART}+(?:\(\w+\){_URL_PART}*)?"
    rf"|(?:[a-z\d-]{{1,63}}\.){{1,5}}(?:(?:com|org|net|io|gov|edu)\b|[a-z]{{2,12}}(?=/\w))(?:/{_URL_PART}*)?)"
    r"|(?P<email>[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+)"
    r"|(?P<phone>(?:\+\d{1,3}[ .-]?|1-)?(?:\(\d{3}\) ?|\d{3}[.-])\d{3}[.-]\d{4}\b|\+\d(?:[ .-]?\d){7,14}\b)"
    r"|(?P<identifier>\d{1,3}(?:\.\d{1,3}){3}\b|[A-Z]{1,12}[-_]?\d{3,}(?:[-_]?[A-Z\d]+){0,8}\b"
    r"|(?=[\w-]{8})(?=(?:[a-zA-Z_-]*\d){3})(?=\w*\d[a-zA-Z]+\d|[a-zA-Z]+_)\w+(?:-\w+){0,8}))"
)


class Literals:
    """All that some sources spell out."""

    def __init__(self, text: str) -> None:
        self.text = text

    @cached_property
    def _lower(self) -> str:
        return self.text.lower()

    @cached_property
    def _single_spaced(self) -> str:
        return " ".join(self.text.split())

    def missing_from(self, sentence: str) -> Iterator[Range]:
        """The sentence's addresses and identifiers that are not here."""
        for found in _LITERAL.finditer(sentence):
            literal = found[0].rstrip(".,;:!?。")
            if not (_PERIOD.fullmatch(literal) or self._has(literal, str(found.lastgroup))):
                yield found.start(), found.start() + len(literal)

    def _has(self, literal: str, kind: str) -> bool:
        if kind == "url":
            return self._has_url(literal)
        if kind == "phone":
            digits = _phone_digits(literal)
            return _occurs(self.text, digits[-2] + digits[-1], _any_spelling(digits))
        text, literal = (self._lower, literal.lower()) if kind == "email" else (self.text, literal)
        return _occurs(text, literal, rf"(?<![\w-])(?<!\w\.){re.escape(literal)}(?![\w@]|[.-]\w)")

    def _has_url(self, url: str) -> bool:
        scheme, _, rest = url.rpartition("://") if url.count("://") < 2 else url.partition("://")
        host, _, path = rest.removeprefix("www.").rstrip("/").partition("/")
        opening = rf"(?:(?<!\w){re.escape(scheme)}://|(?<![\w./-]))" if scheme else r"(?<![\w.-])"
        site = rf"(?i:{opening}(?:www\.)?{re.escape(host)})"
        # A site may be named by any page of it, but a page only by its whole address.
        if not path:
            return _occurs(self._lower, host.lower(), rf"{site}(?![\w-]|\.\w)")
        return _occurs(self.text, f"/{path}", rf"{site}/{re.escape(path)}/?(?![\w/%=&-]|[.?]\w)")

    def has_code(self, block: str) -> bool:
        """Whether a fenced block's lines stand together here, spacing aside."""
        lines = block.splitlines()
        # Anything more than a language's name after the opening fence is part of what the block says.
        opening = lines[0].strip("`~ ").split()[1:]
        code = " ".join([*opening, *" ".join(lines[1:]).rstrip("`~ ").split()])
        return bool(code) and _occurs(self._single_spaced, code, rf"(?<![\w-]){re.escape(code)}(?![\w-])")


def with_claimed_phones(text: str, claim: str) -> str:
    """A model takes the same digits in other groups for another number."""
    claimed = {_dialled(found[0]): found[0] for found in _LITERAL.finditer(claim) if found["phone"]}
    if not claimed:
        return text
    return _LITERAL.sub(lambda found: claimed.get(_dialled(found[0]), found[0]) if found["phone"] else found[0], text)


def _dialled(phone: str) -> str:
    """North America's code may be left out. Any other is a part of the number."""
    return "".join(_phone_digits(phone.removeprefix("+1")))


def _phone_digits(phone: str) -> list[str]:
    return re.findall(r"\d", phone.removeprefix("1-"))


def _any_spelling(digits: list[str]) -> str:
    return rf"(?:(?<!\d)|(?<=\+\d)|(?<=\+\d\d)){'[ ().-]{0,2}'.join(digits)}(?!\d)"


def _occurs(text: str, ending: str, pattern: str) -> bool:
    """Tries the pattern only where its plain ending is, since a search of the whole text is slow."""
    position = text.find(ending)
    while position >= 0:
        end = position + len(ending)
        found = re.compile(pattern).search(text, max(0, position - 300), end + 4)
        if found and found.end() <= end + 1:
            return True
        position = text.find(ending, position + 1)
    return False
