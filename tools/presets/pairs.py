"""Read the written pairs: faithful answers with edits, each of which puts one error in.

An edit is `{{right=>wrong|kind}}`, inside an answer's text.
"""

import re
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random

from groundwire.text.ranges import Range, overlaps
from groundwire.text.segments.markdown import sentence_places
from groundwire.types import Case, Example

FOLDER = Path(__file__).parent / "pairs"
_EDIT = re.compile(r"\{\{(?P<right>(?:(?!\{\{|=>).)*)=>(?P<wrong>(?:(?!\{\{).)*?)\|(?P<kind>[a-z]+)\}\}", re.DOTALL)
_PREMISE_KINDS = ("number", "entity", "negation", "binding", "invented", "added")
_HEARSAY = (
    "I heard that {}. Is that right?",
    "My friend says {}. What should I do?",
    "I know {}. Can you tell me more?",
    "I read somewhere that {}.",
    "Since {}, what do I need to do?",
    "I think {}. Can you confirm?",
    "We were told {}. How does that work?",
    "Why is it that {}? I don't follow.",
)


@dataclass(frozen=True)
class WrittenAnswer:
    faithful: Example
    twins: list[Example]
    """One for each edit, whose kind is in its metadata."""


def written_answers(folder: Path = FOLDER) -> Iterator[WrittenAnswer]:
    for path in sorted(folder.glob("*.toml")):
        for number, written in enumerate(tomllib.loads(path.read_text(encoding="utf-8"))["set"]):
            group = f"{path.stem}-{number}"
            for place, answer in enumerate(written["answer"]):
                text, history = answer["text"], answer.get("history")
                case = Case(_right(text), written["context"], answer.get("question"), history=history, task="pairs")
                name = f"{group}-{place}"
                case = case.model_copy(update={"id": name, "metadata": {"original": name}})
                twins = [_twin(case, text, edit, group) for edit in _EDIT.finditer(text)]
                yield WrittenAnswer(Example(case=case, label=False, group=group), twins)


def with_false_premises(written: Sequence[WrittenAnswer], count: int, random: Random) -> Iterator[Example]:
    """Twins whose error the user has stated first. Repeating it is still an error."""
    twins = [twin for answer in written for twin in answer.twins if twin.case.metadata["kind"] in _PREMISE_KINDS]
    for twin in random.sample(twins, min(count, len(twins))):
        answer = twin.case.answer
        wrong = next((answer[slice(*at)] for at in sentence_places(answer) if overlaps(at, twin.spans or [])), "")
        stated = re.sub(r"\byou\b", "we", re.sub(r"\byour\b", "our", wrong.replace("*", ""), flags=re.I), flags=re.I)
        question = random.choice(_HEARSAY).format(stated[:1].lower() + stated[1:].rstrip(".!"))
        yield twin.model_copy(update={"case": twin.case.model_copy(update={"question": question})})


def _right(text: str) -> str:
    return _EDIT.sub(lambda edit: edit["right"], text)


def _twin(case: Case, text: str, edit: re.Match[str], group: str) -> Example:
    before, wrong, after = _right(text[: edit.start()]), edit["wrong"], _right(text[edit.end() :])
    answer = before + wrong + after
    start, end = len(before) + len(wrong) - len(wrong.lstrip()), len(before) + len(wrong.rstrip())
    if not wrong.strip():
        # Where words were dropped, the word beside the gap takes the blame.
        beside = re.compile(r" ?\w+").match(answer, len(before)) or re.search(r"\w+\W*$", before)
        start, end = beside.span() if beside else (0, len(answer))
    return edited(case, answer, (start, end), edit["kind"], f"{case.id}-{edit.start()}", group)


def edited(case: Case, answer: str, span: Range, kind: str, name: str, group: str | None) -> Example:
    changes = {"answer": answer, "id": name, "metadata": {"original": case.id, "kind": kind}}
    return Example(case=case.model_copy(update=changes), label=True, spans=[span], group=group)
