"""Rows from real answers and from the presets' written pairs, where a rule can be sure of the tags."""

import json
import random
import re
import tomllib
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from groundwire.text.claims.tagger import Shape, Tag
from groundwire.text.claims.wording import Wording
from groundwire.text.languages import DEFAULT_LANGUAGE
from groundwire.text.ranges import Range
from groundwire.text.segments.markdown import segments
from tools.talk.written import Part, Row

_PAIRS = Path(__file__).parents[1] / "presets" / "pairs"
_EDIT = re.compile(r"\{\{(.*?)=>(.*?)\|(\w+)\}\}")
_MAY_HOLD_TALK = re.compile(
    r"\b(?:I|me|my|passages?|sources?|context|text|documents?|articles?|information|mention\w*|specif\w+|provided|given"
    r"|answer\w*|question|summary|hope|sorry|thanks?|please|unfortunately|sure|note|consult\w*|here|let|details?|unable"
    r"|worth|check\w*|confirm\w*|you've|you're|good news|stated?|listed|nothing|silent|ask|idea|gives? no|gave no)\b"
    r"|(?:n't|\bnot|\bnever) (?:sa[iy]|give|list|show|name|explain|cover|record|report|identif|disc|address|describ)"
    r"|\bso (?!th|yours?\b|far|it\b|you(?:'re| can| have| get| \w+ed)\b)"
    r"|^(?:yes|no|not|since|as you|you (?:can't|can)\W*$)\b|[?!:]$",
    re.IGNORECASE,
)
_ASSERTION: tuple[Tag, ...] = ("claim", "yes", "no")
_MATTER: tuple[Tag, ...] = ("absent",)
_LACK: tuple[Tag, ...] = ("refusal", "absent")
_LEAD_IN = re.compile(
    r"(?:Sure[,!] )?[Hh]ere(?:'s| is| are) (?:a |the |some )?(?:\w+ )?"
    r"(?:summary|steps|answer|ways|tips|overview)\b[^,\d]*:"
)
_ASKS_FOR_DETAILS = re.compile(r"(?:Wh\w+|How|Is there anything|Anything|Can I help|Do you have a)\b[a-z ']*\?")
_OTHER_LANGUAGES = ("de", "es", "fr", "it", "nl", "pt", "pl", "sv", "tr", "id", "fi", "ro")
_SHAPES: dict[str, Shape] = {"prose": "prose", "item": "item", "heading": "heading", "table_header": "table_header"}


def real_rows(data: Path, rng: random.Random, answers: int = 2500) -> Iterator[Row]:
    """Only from sources of RAGTruth's training split, since figures are reported on the others."""
    responses = [row for row in _lines(data / "ragtruth/response.jsonl") if row["split"] == "train"]
    allowed = {row["source_id"] for row in responses}
    modern = [row for row in _lines(data / "faithjudge/answers.jsonl") if row["source_id"] in allowed]
    questions = {
        row["source_id"]: row["source_info"]["question"] + "?" if row["task_type"] == "QA" else ""
        for row in _lines(data / "ragtruth/source_info.jsonl")
    }
    labels: dict[tuple[str, Shape], set[str]] = defaultdict(set)
    for row in rng.sample(modern, answers * 3 // 4) + rng.sample(responses, answers // 4):
        asked = (questions[row["source_id"]], "")
        for wording, shape in _sentences(row.get("answer") or row["response"]):
            text, length = wording.text, len(wording.text.split())
            if _LEAD_IN.fullmatch(text):
                yield Row(((text, ("talk",)),), shape, asked)
            elif (shape == "heading" or text.endswith(":")) and length <= 4:
                labels[text, shape].add(row["source_id"])
            elif shape in ("prose", "item") and (length > 5 or shape == "item") and not _MAY_HOLD_TALK.search(text):
                yield Row(((text, ("claim",)),), shape, asked)
    # A label that fits several sources says nothing of any one.
    yield from (Row(((text, ("talk",)),), shape) for (text, shape), seen in labels.items() if len(seen) > 1)


def dialogue_rows(data: Path, rng: random.Random, dialogues: int = 150) -> Iterator[Row]:
    for dialogue in rng.sample(_lines(data / "sgd/dialogues.jsonl"), dialogues):
        asked = ""
        for message in dialogue["messages"]:
            if message["role"] == "user":
                asked = message["content"]
            elif message["role"] == "assistant" and message["content"]:
                for wording, _ in _sentences(message["content"]):
                    if _ASKS_FOR_DETAILS.fullmatch(wording.text):
                        yield Row(((wording.text, ("talk",)),), "prose", (asked,))
                    elif re.match(r"(?:The|Their|Your|It|There|They)\b", wording.text) and wording.text.endswith("."):
                        yield Row(((wording.text, ("claim",)),), "prose", (asked,))


def pair_rows(rng: random.Random) -> Iterator[Row]:
    """An edit's kind tells what its words are, and leaves open those around it that may be talk."""
    for path in sorted(_PAIRS.glob("*.toml")):
        for answer in (one for group in tomllib.loads(path.read_text("utf-8"))["set"] for one in group["answer"]):
            text, edits = _edited(answer["text"], rng)
            for wording, shape in _sentences(text):
                marks = [next((tags for at, tags in edits.items() if one in range(*at)), ()) for one in wording.offsets]
                parts: tuple[Part, ...] = ((wording.text, ("claim",)),)
                if _MATTER in marks:
                    around = () if "," in wording.text else _LACK
                    parts = tuple((char, tags or around) for char, tags in zip(wording.text, marks, strict=True))
                elif _LACK in marks or _MAY_HOLD_TALK.search(wording.text):
                    parts = tuple(zip(wording.text, marks, strict=True))
                is_statement = wording.text.endswith(".") and len(wording.text.split()) > 6 and len(parts) == 1
                if any(marks) or is_statement:
                    yield Row(parts, shape, (answer.get("question", ""),))


def foreign_rows(rng: random.Random, count: int = 300) -> Iterator[Row]:
    """What the model cannot understand is never talk."""
    from wordfreq import top_n_list

    english = set(top_n_list("en", 8000))
    lists = [[word for word in top_n_list(code, 1200) if word not in english] for code in _OTHER_LANGUAGES]
    for _ in range(count):
        text = " ".join(rng.sample(rng.choice(lists), rng.randint(1, 4))).capitalize() + rng.choice(["", ".", "!", "?"])
        yield Row(((text, ("claim",)),), rng.choice(["prose", "prose", "heading"]))


def _edited(marked: str, rng: random.Random) -> tuple[str, dict[Range, tuple[Tag, ...]]]:
    """An edit of the kind `absence` swaps one matter for another, or else a claim for a whole denial."""
    pieces = _EDIT.split(marked)
    text, edits = pieces[0], {}
    for right, wrong, kind, after in zip(*(pieces[at::4] for at in range(1, 5)), strict=True):
        side, tags = rng.choice([right, wrong]), _ASSERTION
        if kind == "absence" and not DEFAULT_LANGUAGE.negation.search(wrong):
            tags = _MATTER
        elif kind == "absence":
            side, tags = wrong, _LACK
        edits[len(text), len(text) + len(side)] = tags
        text += side + after
    return text, edits


def _sentences(answer: str) -> Iterator[tuple[Wording, Shape]]:
    for segment in segments(answer):
        wording = Wording.of(answer, segment.start, segment.end)
        wording = wording.without([found.span() for found in re.finditer(r" ?\[[\d, ]+\]", wording.text)])
        if segment.form in _SHAPES and 0 < len((wording := wording.plain(DEFAULT_LANGUAGE)).text) < 190:
            yield wording, _SHAPES[segment.form]


def _lines(path: Path) -> list[dict[str, Any]]:
    with path.open(encoding="utf-8") as file:
        return [json.loads(line) for line in file]
