"""From the tags of a sentence's words to its parts: what it claims, denies knowing, or answers yes or no.

In doubt a word is part of a claim, and talk is cut from a claim only where the two come apart cleanly.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from groundwire.text.claims.matters import Matter, matters_in
from groundwire.text.claims.tagger import Shape, Tag, TaggedWord, tagged
from groundwire.text.languages import DEFAULT_LANGUAGE, Language, Talk
from groundwire.text.languages.identification import identify
from groundwire.text.ranges import Range, overlaps
from groundwire.text.sources.context import Context
from groundwire.text.sources.literals import Literals
from groundwire.text.terms import Term, keys_of

# The chance of asserting something, from which a word counts as doing so.
_DOUBT = 0.15
# The same in a refusal, whose words for what is lacking look much like a claim's.
_DOUBT_IN_A_REFUSAL = 0.35
# The same for a name or number that is new to the question, and on average for talk that is cut from a claim.
_SLIGHT_DOUBT = 0.1
# The same for talk that runs on into a claim with no pause.
_LEAST_DOUBT = 0.05
_PAUSE = re.compile(r"[,;:!?()—–]|\s-\s")
# A lone word in brackets, such as a file's name, belongs to the claim before it.
_GLOSS = re.compile(r"\([^\s()]+\)")
_LABEL_END = re.compile(r"[:—–]|\s-\s")


@dataclass(frozen=True)
class Parts:
    claim: Range | None = None
    answer: Range | None = None
    """The words that say yes or no."""
    affirms: bool = False
    refuses: bool = False
    absences: tuple[Matter, ...] = ()
    """Each matter that the sources are said to lack."""
    is_doubtful: bool = False
    """It is a claim out of caution alone."""

    @property
    def talk(self) -> Talk | None:
        return None if self.claim or self.answer else "refusal" if self.refuses else "no_claim"


def talk_of(sentence: str, language: Language = DEFAULT_LANGUAGE) -> Talk | None:
    """What kind of sentence it is, if it asserts nothing, with no case in view."""
    return parts_of(sentence, "prose", "", Context([], language), identify(sentence, language.code)).talk


def parts_of(text: str, shape: Shape, question: str, context: Context, code: str = "en") -> Parts:
    """`code` is that of the text's language."""
    language, whole = context.language, Parts((0, len(text)))
    if not any(map(str.isalnum, text)):
        return Parts()
    read = code == language.code and language.talk_model and tagged(language.talk_model, text, shape, question)
    if not read:
        return whole
    if all(word.tag == "claim" for word in read):
        return whole
    sentence = _Sentence(text, shape, question, context, read)
    parts = sentence.parts()
    if parts.talk == "no_claim" and sentence.states_a_detail():
        return whole
    rest = text[: parts.claim[0]] + text[parts.claim[1] :] if parts.claim else text
    return parts if identify(rest, code) == code else whole


class _Sentence:
    def __init__(self, text: str, shape: Shape, question: str, context: Context, read: Sequence[TaggedWord]) -> None:
        self._text, self._shape, self._context, self._language = text, shape, context, context.language
        self._terms = self._language.analyzer.terms(text)
        self._question = question
        self._asked = keys_of(self._language.analyzer.terms(question))
        self._is_doubtful = all(word.tag != "claim" for word in read)
        self._doubt = _DOUBT_IN_A_REFUSAL if _has(read, "refusal") else _DOUBT
        words = [self._cautious(word) for word in read]
        # With nothing denied, "the date is unchanged" is too like "the date is unstated" to risk.
        if words[-1].tag == "refusal" and _has(words, "absent") and not self._language.negation.search(text):
            words = [replace(word, tag="claim") if word.tag == "refusal" else word for word in words]
        if not _has(words, "refusal"):
            words = [replace(word, tag="claim") if word.tag == "absent" else word for word in words]
        self._words = words

    def parts(self) -> Parts:
        words = self._words
        claimed = [at for at, word in enumerate(words) if word.tag == "claim"]
        first = last = 0
        # A lone "but" between two pieces of talk claims nothing.
        if self._terms_in([words[at] for at in claimed]) or 3 * len(claimed) >= len(words):
            first, last = self._opening(claimed[0]), self._closing(claimed[-1] + 1)
        rest = [*words[:first], *words[last:]]
        answer = [word for word in rest if word.tag in ("yes", "no")]
        if _has(answer, "yes") and _has(answer, "no"):
            return Parts((0, len(self._text)))
        return Parts(
            self._place(first, last) if last else None,
            (answer[0].start, answer[-1].end) if answer else None,
            affirms=_has(answer, "yes"),
            refuses=_has(rest, "refusal"),
            absences=tuple(
                one for side in (words[:first], words[last:]) for one in matters_in(self._text, side, self._language)
            ),
            is_doubtful=self._is_doubtful,
        )

    def states_a_detail(self) -> bool:
        """It gives an address, or says the user's statement back with no courtesy around it, and so vouches for it."""
        if self._shape not in ("prose", "item") or self._text.endswith(("?", ":")):
            return False
        if self._terms and all(term.found_in(self._asked) for term in self._terms):
            # A greeting that is returned is talk even with no question in view.
            has_figure = any(term.kind == "number" for term in self._terms)
            if has_figure or not parts_of(self._text, self._shape, "", self._context).talk:
                return True
        return any(Literals(self._question).missing_from(self._text))

    def _cautious(self, word: TaggedWord) -> TaggedWord:
        # Any word of a heading may have a capital, and to name what is lacking asserts nothing of it.
        telling = ("number", "name") if self._shape in ("prose", "item") and word.tag != "absent" else ("number",)
        is_new = any(term.kind in telling and not term.found_in(self._asked) for term in self._terms_in([word]))
        is_doubted = word.asserts >= (_SLIGHT_DOUBT if is_new else self._doubt)
        return replace(word, tag=word.assertion) if is_doubted or word.tag == "subject" else word

    def _opening(self, first: int) -> int:
        """The word at which the claim starts, given the first that is surely part of it."""
        for at in range(first, 0, -1):
            before = self._words[:at]
            is_linked = self._is_link(at - 1) and at > 1
            is_clean = is_linked or _PAUSE.search(self._gap(at)) or (at == first and self._runs_on(before))
            if (
                is_clean
                and not self._is_mid_word(at)
                and self._can_go(before, is_label=bool(_LABEL_END.search(self._gap(at))))
            ):
                return at + self._hangs_on(at)
        return 0

    def _closing(self, last: int) -> int:
        for at in range(last, len(self._words)):
            is_linked = (
                self._is_link(at) and _has(self._words[at + 2 :], "refusal") and _has(self._words[at:], "absent")
            )
            is_apart = _PAUSE.search(self._gap(at)) and not _GLOSS.match(self._text, self._words[at].start - 1)
            if (is_linked or is_apart) and not self._is_mid_word(at) and self._can_go(self._words[at:]):
                return at
        return len(self._words)

    def _hangs_on(self, at: int) -> bool:
        """Whether the word only ties the claim to the talk before it, as "because" does."""
        rest = self._text[self._words[at].start :]
        is_own = "," in rest or self._language.qualifier_opening.match(rest)
        return self._is_link(at) and not is_own and _has(self._words[at + 1 :], "claim")

    def _runs_on(self, before: Sequence[TaggedWord]) -> bool:
        """As an offer does into the fact that it takes for granted. A negation would reach into the claim."""
        clause = _PAUSE.split(self._text[: before[-1].end])[-1]
        is_sure = self._text.count(" ", 0, before[-1].end) >= 3 and all(
            word.asserts < _LEAST_DOUBT for word in before[:-1]
        )
        return is_sure and not self._language.negation.search(clause)

    def _can_go(self, words: Sequence[TaggedWord], *, is_label: bool = False) -> bool:
        """Not if they may say what the claim is about, or hold a number that is not the user's."""
        if fmean(0 if word.tag in ("yes", "no") else word.asserts for word in words) >= _SLIGHT_DOUBT:
            return False
        terms = self._terms_in([word for word in words if word.tag == "talk"])
        if any(term.kind == "number" and not term.found_in(self._asked) for term in terms):
            return False
        return not any(self._context.sources_holding(term) for term in terms if is_label or term.kind == "name")

    def _is_mid_word(self, at: int) -> bool:
        return self._gap(at) in ("", "-", "–", "'", "/", ".", "_")

    def _is_link(self, at: int) -> bool:
        return self._text[self._words[at].start : self._words[at].end].lower() in self._language.clause_links

    def _gap(self, at: int) -> str:
        """What stands before a word. The comma of 1,200 and the colon of 9:30 are no pause."""
        start, end = self._words[at - 1].end, self._words[at].start
        return "" if self._text[start - 1].isdigit() and end == start + 1 else self._text[start:end]

    def _place(self, first: int, last: int) -> Range:
        """With the signs that cling to its first and last words."""
        opening = re.split(r"[\s—–(]", self._gap(first))[-1] if first else ""
        closing = re.split(r"[\s—–(,;:!?]", self._gap(last))[0] if last < len(self._words) else ""
        return (
            self._words[first].start - len(opening) if first else 0,
            self._words[last - 1].end + len(closing) if last < len(self._words) else len(self._text),
        )

    def _terms_in(self, words: Sequence[TaggedWord]) -> list[Term]:
        places = [(word.start, word.end) for word in words]
        return [term for term in self._terms if overlaps((term.start, term.end), places)]


def _has(words: Sequence[TaggedWord], tag: Tag) -> bool:
    return any(word.tag == tag for word in words)
