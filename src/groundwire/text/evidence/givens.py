"""What the user has said of their own case, to which an answer may apply the sources' rules."""

from collections.abc import Iterator, Sequence

from groundwire.text.claims.claim import Claim
from groundwire.text.claims.question import latest_turns
from groundwire.text.languages import Language
from groundwire.text.segments.sentences import split_sentences
from groundwire.types import Case

_MOST_WORDS = 45


def givens(claim: Claim, evidence: Sequence[int]) -> list[str]:
    """Only for a claim that speaks to the user or repeats a figure of theirs. A question supports no other claim."""
    language = claim.language
    is_personal = bool(language.second_person.search(claim.text) or language.first_person.search(claim.text))
    held = frozenset().union(*(claim.context.keys(unit) | claim.context.owner_keys(unit) for unit in evidence))
    lacking = [term for term in claim.terms if not term.found_in(held)]
    is_reply = is_personal and not claim.discourse.previous
    scores: dict[str, float] = {}
    for is_latest, sentence in own_circumstances(claim.case, language):
        keys = language.analyzer.keys_in(sentence)
        repeated = [term for term in lacking if term.found_in(keys)]
        is_asking = sentence.endswith("?")
        if any(term.kind == "number" for term in repeated) or (is_personal and repeated and not is_asking):
            scores[sentence] = 1 + sum(term.rarity for term in repeated)
        elif is_personal and not is_asking and is_latest and (is_reply or _has_figure(claim, sentence)):
            scores[sentence] = 0.0
    kept, room = set(), _MOST_WORDS
    for sentence in sorted(scores, key=lambda sentence: -scores[sentence]):
        if len(sentence.split()) <= room:
            kept.add(sentence)
            room -= len(sentence.split())
    return [language.phrases.user_says.format(" ".join(filter(kept.__contains__, scores)))] if kept else []


def _has_figure(claim: Claim, sentence: str) -> bool:
    return any(term.kind == "number" for term in claim.language.analyzer.terms(sentence))


def own_circumstances(case: Case, language: Language) -> Iterator[tuple[bool, str]]:
    """The sentences of the user's turns that speak of themselves, and whether each is from the latest turn."""
    for age, text in reversed(list(enumerate(latest_turns(case)))):
        if language.first_person.search(text):
            for start, end in split_sentences(text, 0, len(text), language):
                yield not age, text[start:end]
