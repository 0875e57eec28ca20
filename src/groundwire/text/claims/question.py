"""Find the question that an answer replies to."""

from collections.abc import Mapping

from groundwire.text.languages import DEFAULT_LANGUAGE, Language
from groundwire.text.segments.sentences import split_pieces, split_sentences
from groundwire.text.terms import QUESTION_MARKS, SENTENCE_MARKS
from groundwire.types import Case

_QUESTION_WORDS = 45
_TURN_CHARACTERS = 400
_GIVING_TURNS, _GIVING_CHARACTERS = 4, 1_500


def question_of(case: Case, language: Language = DEFAULT_LANGUAGE) -> str:
    """The question, or else what the user's last turn asks; of a long one, the last thing that it asks."""
    text = " ".join((case.question or _last_user_turn(case)).split())
    if not case.question or len(split_pieces(text, 0, len(text), _QUESTION_WORDS)) > 1:
        sentences = [text[start:end] for start, end in split_sentences(text, 0, len(text), language)]
        asking = [
            sentence for sentence in sentences if sentence.endswith(QUESTION_MARKS) or language.question.match(sentence)
        ]
        text = (asking or (sentences if case.question else [""]))[-1]
        text = text and text[slice(*split_pieces(text, 0, len(text), _QUESTION_WORDS)[-1])]
    return text if not text or text[-1] in f"{SENTENCE_MARKS}:：" else f"{text}?"


def turn_of(case: Case) -> str:
    """The end of what the user last said, circumstances and all."""
    return " ".join((case.question or _last_user_turn(case))[-_TURN_CHARACTERS:].split()).replace("’", "'")


def latest_turns(case: Case) -> list[str]:
    """The ends of the question and of the user's last few turns, latest first. None, if their word is no source."""
    history = case.history or []
    if any(isinstance(turn, dict) and turn.get("is_source") is False for turn in history):
        return []
    own = [turn for turn in (case.question, *map(_users_text, reversed(history))) if turn][:_GIVING_TURNS]
    return [" ".join(turn[-_GIVING_CHARACTERS:].split()) for turn in own]


def _last_user_turn(case: Case) -> str:
    return next((text for text in map(_users_text, reversed(case.history or [])) if text is not None), "")


def _users_text(turn: str | Mapping[str, object]) -> str | None:
    if isinstance(turn, str):
        return turn
    return content if turn.get("role") == "user" and isinstance(content := turn.get("content"), str) else None
