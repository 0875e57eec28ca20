"""Read the model-written rows that ship beside this file."""

import re
from collections.abc import Iterator
from importlib.resources import files

from groundwire.types import Case, Example


def _lines(name: str) -> list[str]:
    text = (files("groundwire.training") / name).read_text(encoding="utf-8")
    return [line for line in text.splitlines() if not line.startswith("#")]


def marked_example(marked: str, context: object, *, task: str, group: str, question: str | None = None) -> Example:
    """From an answer with its hallucinated words between braces."""
    found = re.finditer(r"\{[^{}]*\}", marked)
    spans = [(span.start() - 2 * index, span.end() - 2 * index - 2) for index, span in enumerate(found)]
    case = Case(re.sub("[{}]", "", marked), context, question, task=task)
    return Example(case=case, label=bool(spans), spans=spans, group=group)


def written_rows() -> Iterator[Example]:
    context, question = "", None
    for line in _lines("written_rows.txt"):
        if line[0] == "=":
            context, question = line[2:], None
        elif line[0] == "?":
            question = line[2:]
        else:
            yield marked_example(line[2:], context, task="written", group=context, question=question)


def written_talk() -> Iterator[tuple[str, str]]:
    """Sentences, each with its kind."""
    kind = ""
    for line in _lines("written_talk.txt"):
        if line[0] == "[":
            kind = line.strip("[]")
        else:
            yield line, kind
