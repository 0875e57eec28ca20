"""Decide, sentence by sentence, what a reader gets of an answer that is still being written.

The gate knows only text, so the writer may be a local model or a server.
"""

from collections.abc import Iterator
from itertools import takewhile
from typing import Literal

from pydantic import BaseModel, ConfigDict

from groundwire.checker import Checker, Part, check_parts, setup_of
from groundwire.text.context import Context
from groundwire.text.markdown import sentence_places
from groundwire.text.sentences import Range, trimmed
from groundwire.text.stream import settled
from groundwire.types import Case, ReportWarning, Sentence

OnFlag = Literal["annotate", "drop", "abstain", "resample"]
Action = Literal["pass", "annotate", "drop", "abstain", "resample"]
FALLBACK = "I cannot answer that from the sources."


class Step(BaseModel):
    """What became of one sentence. The `text`s of all steps, joined, are the answer for the reader."""

    model_config = ConfigDict(frozen=True)

    action: Action
    text: str
    sentence: Sentence | None = None
    """Its offsets are into all that the model wrote. None for closing marks, and for a fallback after drops."""
    warnings: list[ReportWarning] = []
    cut_short: bool = False
    """The model ran out of tokens in this sentence."""


def is_held(sentence: Sentence) -> bool:
    """Nothing passes unchecked."""
    return sentence.flagged or sentence.status == "unchecked"


class Gate:
    def __init__(
        self, checker: Checker, case: Case, on_flag: OnFlag, retries: int = 0, fallback: str = FALLBACK
    ) -> None:
        settings, _ = setup_of(checker)
        self._checker, self._case, self._context = checker, case, Context(case.context or [])
        self._on_flag, self._retries, self._fallback = on_flag, retries, fallback
        self._waits_for_all = settings.unit == "answer"
        self.position = 0
        """Where the text that is not yet decided starts. After a step that says `resample`, write anew from here."""
        self.is_closed = False
        self._tries = 0
        self._has_shown = self._has_dropped = self._last_was_shown = False
        self._lead = ""

    @property
    def is_retrying(self) -> bool:
        return self._tries > 0

    def ready(self, text: str, *, final: bool) -> list[Range]:
        """The sentences that can be decided now."""
        if self._waits_for_all:
            return [place for place in [trimmed(text, 0, len(text))] if final and place[1] > place[0]]
        places = [place for place in (sentence_places(text) if final else settled(text)) if place[1] > self.position]
        # Anything that the whole text cuts in another way waits.
        whole = sentence_places(text) if places else []
        return list(takewhile(whole.__contains__, places))

    def steps(self, text: str, *, final: bool, cut_short: bool = False) -> Iterator[Step]:
        """`text` is all that is written so far."""
        places = self.ready(text, final=final)
        for place in places:
            case = self._case.model_copy(update={"answer": text})
            (report,) = check_parts(self._checker, [Part(case, [place], self._context)])
            step = self._step(text, report.sentences[0])
            yield step.model_copy(update={"warnings": report.warnings, "cut_short": cut_short and place == places[-1]})
            if step.action in ("resample", "abstain"):
                return
        if final:
            self.is_closed = True
            if self._last_was_shown and not self.is_retrying and (rest := text[self.position :].rstrip()):
                yield Step(action="pass", text=rest)
            elif (self._has_dropped or self.is_retrying) and not self._has_shown:
                yield Step(action="abstain", text=self._fallback)

    def _step(self, text: str, sentence: Sentence) -> Step:
        action: Action = self._on_flag if is_held(sentence) else "pass"
        if action == "resample" and self._tries < self._retries:
            self._tries += 1
            return Step(action=action, text="", sentence=sentence)
        start = max(self.position, sentence.start)
        self._lead = _joined_leads(self._lead, text[self.position : start])
        self.position, self._tries, self._last_was_shown = sentence.end, 0, action in ("pass", "annotate")
        if action in ("drop", "resample"):
            self._has_dropped = True
            return Step(action="drop", text="", sentence=sentence)
        shown = self._lead + text[start : sentence.end]
        if action == "abstain":
            self.is_closed, shown = True, ("\n" * self._lead.count("\n") or " ") + self._fallback
        shown = shown if self._has_shown else shown.lstrip()
        self._has_shown, self._lead = True, ""
        return Step(action=action, text=shown, sentence=sentence)


def _joined_leads(dropped: str, own: str) -> str:
    """A lead is the space and markup before a sentence. A dropped one leaves its break, list marker or table rule."""
    if "\n" not in own:
        return dropped or own
    rules = dropped.rpartition("\n")[0].rstrip()
    is_wider = not rules and dropped.count("\n") > own.count("\n")
    return rules + "\n" * is_wider + own
