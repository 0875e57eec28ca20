"""Word what a yes, a no or a bare name claims, which is in its question."""

from groundwire.text.claims.tagger import tagged
from groundwire.text.claims.wording import Wording
from groundwire.text.languages import Language
from groundwire.text.segments.sentences import split_sentences
from groundwire.text.terms import QUESTION_MARKS, keys_of, share_found

_RESTATED = 0.6


def answered(question: str, language: Language, *, is_opening: bool) -> str:
    """What a yes or no replies to, without the circumstances around it. An opening one takes the first of several."""
    question = question.replace("’", "'")
    asking = list(filter(language.is_polar, _sentences(question, language)))
    return asking[0 if is_opening else -1] if asking else question


def yes_or_no_claim(said: Wording, asked: str, language: Language, *, affirms: bool, is_users: bool) -> Wording:
    """The question as a statement, or else the question and a plain yes or no. Its words all point at `said`."""
    if statement := _statement(asked, language, affirms=affirms, is_users=is_users):
        return said.reworded(statement)
    reply = language.phrases.yes if affirms else language.phrases.no
    return Wording.added(f"{asked} ") + said.reworded(f"{reply.capitalize()}.")


def asked_matter(question: str, language: Language, *, is_users: bool) -> str:
    """What "the sources don't say that" lacks. Nothing, if several things were asked."""
    asking = [
        sentence.replace("’", "'") for sentence in _sentences(question, language) if sentence.endswith(QUESTION_MARKS)
    ]
    if len(asking) != 1:
        return ""
    statement = _statement(asking[0], language, affirms=True, is_users=is_users)
    matter = statement or asking[0]
    # A name keeps its capital, which it has inside the question too.
    if f" {matter.split()[0]}" not in asking[0]:
        matter = matter[0].lower() + matter[1:]
    return (language.phrases.whether if statement else "{}").format(matter[:-1])


def _sentences(text: str, language: Language) -> list[str]:
    return [text[start:end] for start, end in split_sentences(text, 0, len(text), language)]


def _statement(asked: str, language: Language, *, affirms: bool, is_users: bool) -> str:
    words = (language.talk_model and tagged(language.talk_model, asked, "question")) or ()
    subject = [at for at, word in enumerate(words) if word.tag == "subject"]
    is_one_run = bool(subject) and subject[-1] - subject[0] == len(subject) - 1
    return language.yes_or_no_statement(asked, words[subject[-1]].end if is_one_run else None, affirms, is_users)


def adds_to(claim: str, asked: str, language: Language) -> bool:
    """Whether a yes or no says more than the claim beside it, which may restate the question in full."""
    terms = language.analyzer.terms
    return language.is_polar(asked) and share_found(terms(asked), keys_of(terms(claim))) < _RESTATED


def short_answer_claim(answer: Wording, question: str, language: Language) -> Wording:
    if frame := language.short_answer_frame(question, answer.text):
        return Wording.added(frame[0]) + answer[: len(answer.text.rstrip(".!"))] + Wording.added(frame[1])
    return Wording.added(f"{question} ") + answer
