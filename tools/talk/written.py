"""Read the tagged rows, and make new ones from their parts."""

import random
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from groundwire.text.claims.tagger import Shape, Tag
from groundwire.text.languages.english.words import ANALYZER
from groundwire.text.terms import keys_of

ROWS = Path(__file__).parent / "rows"
_SPAN = re.compile(r"\{([crxyns]) ([^{}]*)\}")
_TAGS: dict[str, Tag] = {"c": "claim", "r": "refusal", "x": "absent", "y": "yes", "n": "no", "s": "subject"}
_SHAPES: dict[str, Shape] = {"H ": "heading", "T ": "table_header", "- ": "item"}
_OPENS_CLAUSE = re.compile(r"(?:[,;:] |\b(?:but|because|since|so|and that|though) )$")

Part = tuple[str, tuple[Tag, ...]]
"""Some text, and the tags that are right for its words. With none, they are not scored."""


@dataclass(frozen=True)
class Row:
    parts: tuple[Part, ...]
    shape: Shape = "prose"
    questions: tuple[str, ...] = ("",)
    """It is right after any one of these."""

    @property
    def text(self) -> str:
        return "".join(text for text, _ in self.parts)

    @property
    def tags(self) -> set[Tag]:
        return {tag for text, tags in self.parts if any(map(str.isalnum, text)) for tag in tags}

    def tags_at(self, position: int) -> tuple[Tag, ...]:
        return [tags for text, tags in self.parts for _ in text][position]


def read_rows(paths: Iterable[Path]) -> Iterator[Row]:
    for path in paths:
        yield from parse_rows(path.read_text(encoding="utf-8").splitlines())


def parse_rows(lines: Iterable[str]) -> Iterator[Row]:
    questions: tuple[str, ...] = ("",)
    own_question, was_question = "", False
    for line in lines:
        if line.startswith("?"):
            asked = Row(_parts(line[2:]), "question")
            questions = (*(questions if was_question else ()), asked.text)
            if "subject" in asked.tags and ". " not in asked.text:
                yield asked
        elif line.startswith("< "):
            own_question = line[2:] if line.endswith("?") else ""
        elif line and not line.startswith("# "):
            shape = _SHAPES.get(line[:2])
            parts = _parts(line[2:] if shape else line)
            yield Row(parts, shape or "prose", (own_question,) if own_question else questions)
            own_question = ""
        was_question = line.startswith("?")


def read_kinds(path: Path) -> Iterator[Row]:
    """Whole sentences under `[kind]` lines. Their claims and refusals may have talk in them, at no known place."""
    kind = ""
    for line in path.read_text(encoding="utf-8").splitlines():
        if line.startswith("["):
            kind = line.strip("[]")
        elif line and not line.startswith("#"):
            is_title = line[-1] not in ".?!:"
            if kind in ("courtesy", "label"):
                yield Row(((line, ("talk",)),), "heading" if is_title else "prose")
            elif kind == "refusal":
                yield Row(((line, ("refusal", "absent")),))
            elif "," not in line and not line.endswith(("?", ":")):
                yield Row(((line, ("claim",)),), "heading" if is_title else "prose")


def _parts(marked: str) -> tuple[Part, ...]:
    pieces = _SPAN.split(marked)
    parts: list[Part] = [(pieces[0], ("talk",))]
    for tag, inside, after in zip(pieces[1::3], pieces[2::3], pieces[3::3], strict=True):
        parts += [(inside, (_TAGS[tag],)), (after, ("talk",))]
    return tuple(part for part in parts if part[0])


def recombined(rows: Sequence[Row], claims: Sequence[str], count: int, rng: random.Random) -> Iterator[Row]:
    """New rows, so that the model learns where a claim starts, and not which claims go with which talk."""
    prose = [row for row in rows if row.shape == "prose"]
    free = [row for row in prose if not _echoes(row) and row.text.endswith((".", "!"))]
    talk = [row for row in free if row.tags == {"talk"}]
    refusals = [row for row in free if "refusal" in row.tags and "claim" not in row.tags]
    polar = [row for row in free if row.tags in ({"yes"}, {"no"})]
    matters = [text for row in prose for text, tags in row.parts if tags == ("absent",)]
    lacking = [row for row in prose if any(tags == ("absent",) for _, tags in row.parts)]
    mixed = [row for row in prose if any(_is_clause(row, at) for at in range(len(row.parts)))]
    # What follows "so" is advice or a claim by its own words, whatever comes before it.
    sequels = [
        (text[text.index(", so ") :], tags)
        for row in prose
        if row.tags <= {"claim", "talk"} and row.parts[0][1] == ("claim",) and len(row.parts) == 2
        for text, tags in row.parts
        if ", so " in text
    ]
    for _ in range(count):
        claim = Row(((rng.choice(claims).rstrip("."), ("claim",)), (".", ())))
        kind = rng.choice([0, 0, 1, 1, 1, *range(2, 10)])
        if kind == 0:
            text, tags = rng.choice(sequels)
            yield Row((claim.parts[0], (text.rstrip(".!") + ".", tags)))
        elif kind == 1:
            row = rng.choice(lacking)
            parts = [
                (_like(rng.choice(matters), text) if tags == ("absent",) else text, tags) for text, tags in row.parts
            ]
            yield replace(row, parts=tuple(parts))
        elif kind == 2:
            row = rng.choice(mixed)
            clause = (_lowered(claim.parts[0][0]), claim.parts[0][1])
            yield replace(row, parts=tuple(clause if _is_clause(row, at) else one for at, one in enumerate(row.parts)))
        else:
            first, second = [
                (rng.choice(talk), claim),
                (claim, rng.choice(rng.choice([talk, refusals]))),
                (rng.choice(refusals), claim),
                (rng.choice(polar), rng.choice([claim, claim, rng.choice(talk)])),
                (rng.choice(talk), rng.choice(talk)),
                (rng.choice(talk), rng.choice(rng.choice([talk, refusals]))),
                (rng.choice(refusals), rng.choice(talk)),
            ][kind - 3]
            yield _joined(first, second, rng)


def _joined(first: Row, second: Row, rng: random.Random) -> Row:
    link = rng.choice([", ", ", ", ", and ", ", but ", "; ", " — ", ", so ", " so ", " and ", " since ", " - "])
    *opening, last = first.parts
    (text, tags), *rest = second.parts
    parts = (*opening, (last[0].rstrip(".!"), last[1]), (link, ("talk", "refusal")), (_lowered(text), tags), *rest)
    return Row(parts, "prose", second.questions if first.questions == ("",) else first.questions)


def _is_clause(row: Row, at: int) -> bool:
    return at > 0 and row.parts[at][1] == ("claim",) and bool(_OPENS_CLAUSE.search(row.parts[at - 1][0]))


def _echoes(row: Row) -> bool:
    asked = keys_of(ANALYZER.terms(row.questions[0]))
    return any(term.found_in(asked) for term in ANALYZER.terms(row.text))


def _lowered(text: str) -> str:
    return text if re.match(r"I\b|\w+ [A-Z]|\w[A-Z]", text) else text[0].lower() + text[1:]


def _like(text: str, model: str) -> str:
    return text[0].upper() + text[1:] if model[0].isupper() else _lowered(text)
