"""Warn where an answer rests on the user's own word."""

from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, NamedTuple, Self

from groundwire.text.evidence.givens import own_circumstances
from groundwire.text.languages import Language
from groundwire.text.prompts.messages import as_text
from groundwire.text.segments.markdown import sentence_places
from groundwire.text.sources.context import Context
from groundwire.text.terms import keys_of, share_found
from groundwire.types import Case, Evidence, Report, ReportWarning, Sentence

_USER_EVIDENCE = "Support for this sentence comes from a user's message."
_ECHOED_SHARE = 0.6


def with_role_warnings(report: Report, case: Case, context: Context) -> Report:
    language, roles = context.language, [_message_role(source) for source in case.context or []]
    if not any(roles):
        return report.model_copy(update={"warnings": [*report.warnings, *_echoes(report, case, context)]})
    # A marker such as [2] names a passage inside some message, and not the second message.
    warnings = [warning for warning in report.warnings if warning.code != "citation_mismatch"]
    sources: list[Any] = case.context or []
    users = {index for index, role in enumerate(roles) if role == "user"}

    @cache
    def in_messages() -> _Words:
        texts = [as_text(source["content"] if roles[at] else source) for at, source in enumerate(sources)]
        return _Words.of([Evidence(source=at, text=text) for at, text in enumerate(texts)], users, language)

    warnings += [
        ReportWarning(code="user_evidence", message=_USER_EVIDENCE, sentence=index)
        for index, sentence in enumerate(report.sentences)
        if users and sentence.status == "supported"
        if len(users) == len(roles) or _rests_on(sentence, users, in_messages, language)
    ]
    return report.model_copy(update={"warnings": warnings})


def _echoes(report: Report, case: Case, context: Context) -> Iterator[ReportWarning]:
    """The user is no source here, but what they state of their own case can still carry a sentence."""
    if not context.units:
        return
    language = context.language
    own = [text for _, text in own_circumstances(case, language) if not _asks(text, language)]
    stated = language.analyzer.keys_in(" ".join(own))
    for index, sentence in enumerate(report.sentences if stated else []):
        terms = language.analyzer.terms(sentence.text) if sentence.status == "supported" else []
        only_stated = keys_of(term for term in terms if not context.sources_holding(term)) & stated
        if share_found(terms, only_stated) >= _ECHOED_SHARE:
            yield ReportWarning(code="user_evidence", message=_USER_EVIDENCE, sentence=index)


def _message_role(source: Any) -> object:
    is_source = isinstance(source, dict) and source.get("type") == "source"
    return source.get("role") if is_source and str(source.get("id")).startswith("messages/") else None


class _Words(NamedTuple):
    elsewhere: frozenset[str]
    asked: frozenset[str]
    """By a user, as are those that are stated."""
    stated: frozenset[str]

    @classmethod
    def of(cls, quotes: list[Evidence], users: set[int], language: Language) -> Self:
        others = [f"{quote.path or ''} {quote.text}" for quote in quotes if quote.source not in users]
        own = [f"{quote.path or ''} {quote.text}" for quote in quotes if quote.source in users]
        said = [text[start:end] for text in own for start, end in sentence_places(text, language)]
        asked, stated = ([text for text in said if _asks(text, language) == asks] for asks in (True, False))
        return cls(*(language.analyzer.keys_in(" ".join(texts)) for texts in (others, asked, stated)))


def _rests_on(sentence: Sentence, users: set[int], in_messages: Callable[[], _Words], language: Language) -> bool:
    """A user's question shares words with any answer, so it is nearly always quoted. That alone is no support."""
    own = [quote for quote in sentence.evidence if quote.source in users]
    others = [quote for quote in sentence.evidence if quote.source not in users]
    if sentence.evidence and not (own and others):
        return bool(own)
    if any(quote.text == sentence.text for quote in others):
        return False
    # Some detectors quote nothing, and nor does a code block.
    words = _Words.of(sentence.evidence, users, language) if sentence.evidence else in_messages()
    said = language.analyzer.terms(sentence.text)
    only_users = [term for term in said if not term.found_in(words.elsewhere)]
    from_question = [term for term in only_users if term.found_in(words.asked)]
    answers_it = any(term.found_in(words.elsewhere) and not term.found_in(words.asked) for term in said)
    return (
        any(quote in own and not _asks(quote.text, language) for quote in sentence.evidence[:1])
        or any(term.found_in(words.stated) for term in only_users)
        or any(term.kind == "number" or not answers_it for term in from_question)
    )


def _asks(sentence: str, language: Language) -> bool:
    return sentence.endswith("?") or bool(language.instruction.match(sentence))
