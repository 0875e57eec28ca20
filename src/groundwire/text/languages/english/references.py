"""Tell what a sentence leans on: a question, a lead-in, or a name before it."""

import re

from groundwire.text.languages.english.words import (
    ANALYZER,
    AUXILIARIES,
    FUNCTION_WORDS,
    NEGATION,
    PRONOUN_OPENING,
    english_frequencies,
)
from groundwire.text.terms import WORD, keys_of, vocabulary

_NAME = r"[A-Z][\w&-]*(?: [A-Z\d][\w&-]*){0,4}"
_NAMED_SUBJECT = re.compile(rf"((?:The )?{_NAME}) [a-z]")
SUBJECT_PRONOUN = re.compile(r"(?:It|He|She) (?!(?:\w+ ){1,4}(?:to|that|whether|if)\b)(?=[a-z])")
QUALIFIER_OPENING = re.compile(
    r"(?:as long as|provided|if|unless|except|only|for|from|up to|on|in|at|with|after|before|within|until|by)\b[^,]*$",
    re.IGNORECASE,
)
CLAUSE_LINKS = vocabulary("and but so because since as though although while however whereas why")
QUESTION = re.compile(r"(?:what|which|who|when|where|why|how|is|are|do|does|did|can)\b[^.!]*$", re.IGNORECASE)
INSTRUCTION = re.compile(
    r"(?:please,? )?(?:what|how|who|which|why|where|tell|explain|describe|list|give|show|summari[sz]e)\b", re.IGNORECASE
)
RETRACTION = re.compile(r"(?:That|This|But|However|False|Wrong|Not)\b")
_ASPECT = re.compile(r"\b(?:no|an?|any) ((?:[\w-]+ ){1,2}for) $", re.IGNORECASE)
_EXPLAINS = re.compile(r"\bexplain(?:s|ed)? $")
_OPENS_A_CLAUSE = re.compile(r"(?:wh(?:at|en|ere|ether|ich|o|y)|how|if)\b", re.IGNORECASE)
_HAS_A_SUBJECT = re.compile(r"(?:You|We|There)\b|[^,]*(?:n't|'ll|'re|'ve)\b")
_DETERMINERS = vocabulary("a an the your our my his her its their it them each some no")
_PAST_TENSES = vocabulary(
    "became began broke came chose drew drove fell flew gave got grew knew ran rose said saw spoke took went won wrote"
)


def named_subject(sentence: str) -> str:
    """The name that opens the sentence. One capitalised word could be any word, so it takes two."""
    found = _NAMED_SUBJECT.match(sentence)
    words = found[1].removeprefix("The ").split() if found else []
    return found[1] if found and len(words) > 1 and words[0].lower() not in FUNCTION_WORDS else ""


def only_name(question: str) -> str:
    """The one thing that a question names, where it asks about that thing itself."""
    names = re.findall(rf"\b(?:is|was|does|did|has|can|about) ((?:the )?{_NAME})(?![\w'’])", question)
    return str(names[0][0].upper() + names[0][1:]) if len(names) == 1 and names[0] != "I" else ""


def lacking_aspect(before: str, matter: str) -> tuple[int, str] | None:
    if found := _ASPECT.search(before):
        return found.start(1), found[1]
    found = _EXPLAINS.search(before)
    return (found.start(), "an explanation of") if found and not _OPENS_A_CLAUSE.match(matter) else None


def needs_question(sentence: str, question: str, opens_answer: bool) -> bool:
    words = WORD.findall(sentence.lower())
    if not (question and opens_answer) or len(words) > 10:
        return False
    if PRONOUN_OPENING.match(sentence):
        return True
    if len(WORD.findall(sentence.partition(": ")[2])) >= 3 or (len(words) > 3 and _is_a_clause(sentence)):
        return False
    asked = keys_of(ANALYZER.terms(question))
    return len(words) <= 3 or not any(term.found_in(asked) for term in ANALYZER.terms(sentence))


def _is_a_clause(sentence: str) -> bool:
    """Whether it has a verb of its own. In doubt it has none, since a phrase says little without its question."""
    words = WORD.findall(sentence)
    if not AUXILIARIES.isdisjoint(words) or _HAS_A_SUBJECT.match(sentence):
        return True
    if words[1] in _DETERMINERS and _is_a_verb(words[0].lower()):
        return True
    if words[0].lower() in FUNCTION_WORDS - _DETERMINERS or words[0].endswith("ly"):
        return False
    main = WORD.findall(re.split(r"[,;:(]| (?:who|which|that) ", sentence)[0])
    return any(_is_finite(*main[at - 1 : at + 2]) for at in range(1, len(main) - 1))


def _is_finite(before: str, word: str, after: str) -> bool:
    if not word.islower() or word in FUNCTION_WORDS or before.lower() in FUNCTION_WORDS or before.isdigit():
        return False
    has_object = after in _DETERMINERS or after[0].isdigit()
    if word.endswith("ed"):
        # "A form signed by a parent" has none.
        return has_object or after not in FUNCTION_WORDS
    is_inflected = word.endswith("s") and (_is_a_verb(word[:-1]) or _is_a_verb(word[:-2]))
    return (is_inflected and (has_object or after not in FUNCTION_WORDS)) or word in _PAST_TENSES


def _is_a_verb(word: str) -> bool:
    known = english_frequencies()
    forms = (word, word.removesuffix("e"), word + word[-1:])
    return word in known and word not in FUNCTION_WORDS and any(f"{form}ing" in known for form in forms)


def needs_lead_in(item: str, lead_in: str) -> bool:
    words = len(item.split())
    is_phrase = not item.endswith((".", "!", "?")) and ":" not in item and AUXILIARIES.isdisjoint(item.split())
    leans_on_it = words <= 4 or (words <= 12 and (is_phrase or bool(NEGATION.search(lead_in))))
    return leans_on_it and 0 < len(lead_in.split()) <= 25
