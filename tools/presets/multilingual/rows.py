"""The multilingual preset's rows. Those for its heads have the metadata `set`, `language` and `source_language`."""

import json
import re
import tomllib
from collections.abc import Iterable, Iterator
from pathlib import Path
from random import Random

from groundwire.readers.benchmarks.public_sets import stable_share
from groundwire.readers.benchmarks.ragtruth import read_ragtruth
from groundwire.text.claims.claim import Claim
from groundwire.text.ranges import overlaps
from groundwire.text.segments.markdown import sentence_places
from groundwire.training.public_mix import sample
from groundwire.training.synthetic.written import written_rows as short_rows
from groundwire.types import Case, Example
from tools.presets import pairs, public_sets
from tools.presets.multilingual import talk
from tools.presets.split import REPORTED, network_rows

WRITTEN = pairs.FOLDER / "languages"
# A frozen model cannot tell these from their twins, so they would teach it to doubt every figure.
_WEIGHTS = {"derived": 0.2, "comparison": 0.5, "absence": 0.2}
_SHORT = 400
_UNRELATED = 64
_XQUAD_PARAGRAPHS = 6
# Of the English rows' sources, by task.
_TUNING_SHARES, _OTHER_SHARE = {"pairs": 0.18, "QA": 0.7, "Summary": 0.6, "Data2txt": 0.1, "records": 0.0}, 0.3
_YEAR_OR_COUNT = re.compile(r"(?<![\d.,])[0-9]{2,4}(?![\d.,]?\d)")
_FAITHFUL_SHARE = 0.35
"""Of the faithful claims of real answers, which are most of the tokens and teach the least."""


def written_rows() -> Iterator[Example]:
    languages = [
        {"set": "written", "language": answer["language"], "source_language": one["source_language"]}
        for path in sorted(WRITTEN.glob("*.toml"))
        for one in tomllib.loads(path.read_text(encoding="utf-8"))["set"]
        for answer in one["answer"]
    ]
    for answer, notes in zip(pairs.written_answers(WRITTEN), languages, strict=True):
        yield _noted(answer.faithful, notes, 1.5)
        yield from (_noted(twin, notes, _WEIGHTS.get(twin.case.metadata["kind"], 1.0)) for twin in answer.twins)


def blatant_rows() -> Iterator[Example]:
    """Short rows in English, and statements against sources on other matters. They teach the plain errors."""
    notes, random = {"set": "short", "language": "en", "source_language": "en"}, Random(0)
    more = list(short_rows(sorted(pairs.FOLDER.with_name("rows").glob("*.txt"))))
    yield from (_noted(row, notes, 1.5) for row in [*short_rows(), *Random(0).sample(more, _SHORT)])
    faithful = [row for row in written_rows() if not row.hallucinated]
    statements = [row for row in talk.language_rows() if row.kind == "claim"]
    for said in random.sample(statements, _UNRELATED):
        row = random.choice([row for row in faithful if row.case.metadata["language"] == said.language])
        case = row.case.model_copy(update={"answer": said.text, "question": None})
        unrelated = Example(case=case, label=True, spans=[(0, len(said.text))], group=row.group)
        yield _noted(unrelated, {"set": "unrelated"}, 1.0)


def xquad_rows(data: Path) -> Iterator[Example]:
    """A sentence of a translation, against the English paragraph.

    Its twins have another number, or a paragraph that lacks the sentence. In one language it would be a mere copy.
    """
    english, random = paragraphs(data, "en"), Random(0)
    for code in sorted({path.stem for path in (data / "xquad").glob("*.jsonl")} - {"en"}):
        both = enumerate(zip(english, paragraphs(data, code), strict=True))
        parallel = [(at, source, own) for at, (source, own) in both if 3 <= len(source) == len(own) <= 5]
        for number, source, own in random.sample(parallel, min(len(parallel), _XQUAD_PARAGRAPHS)):
            at, notes = random.randrange(len(own)), {"set": "xquad", "language": code, "source_language": "en"}
            answer, whole, group = own[at], " ".join(source), f"xquad-{number}"
            rows = [Example(case=Case(answer, whole), label=False, group=group)]
            if found := _YEAR_OR_COUNT.search(answer):
                wrong = answer[: found.end() - 1] + str((int(found[0][-1]) + 3) % 10) + answer[found.end() :]
                rows.append(Example(case=Case(wrong, whole), label=True, spans=[found.span()], group=group))
            else:
                lacking = Case(answer, " ".join(source[:at] + source[at + 1 :]))
                rows.append(Example(case=lacking, label=True, spans=[(0, len(answer))], group=group))
            yield from (_noted(row, notes, 0.7) for row in rows)


def paragraphs(data: Path, code: str) -> list[list[str]]:
    lines = (data / "xquad" / f"{code}.jsonl").read_bytes().splitlines()
    texts = (json.loads(line)["context"].strip("\ufeff ") for line in lines)
    return [[text[start:end] for start, end in sentence_places(text)] for text in texts]


def real_rows(data: Path) -> Iterator[Example]:
    """English answers by LLMs, whose errors are unlike those that are written to order.

    Most sentences of a hallucinated answer are faithful, so those answers give both labels.
    """
    ragtruth = [row for row in read_ragtruth(data / "ragtruth") if row.case.task in ("QA", "Summary")]
    tested = {row.group for row in ragtruth if row.split == "test"}
    train = [row for row in ragtruth if row.group not in tested and row.case.task == "QA"]
    modern = [row for row in public_sets.read_faithjudge(data) if row.group not in tested and _is_prose(row)]
    cited = [
        row for row in public_sets.read_cases(data, "attributionbench") if stable_share(str(row.group)) >= REPORTED
    ]
    groups: dict[str, Iterable[Example]] = {
        "ragtruth": sample((row for row in train if row.hallucinated), 96),
        "faithjudge": sample((row for row in modern if row.spans), 64),
        "attributionbench": sample((row for row in cited if len(str(row.case.context)) < 1_500), 160),
    }
    for name, rows in groups.items():
        yield from (_noted(row, {"set": name, "language": "en", "source_language": "en"}, 1.5) for row in rows)


def foreign_tuning_rows() -> list[Example]:
    written = pairs.written_answers(WRITTEN / "tuning")
    return [row.model_copy(update={"weight": 1 - row.label}) for one in written for row in (one.faithful, *one.twins)]


def english_tuning_rows(data: Path) -> list[Example]:
    """Of the default's, those that need no worked facts and share no source with the heads' rows."""
    taken = {row.group for row in (*real_rows(data), *blatant_rows())}
    return [
        row
        for row in network_rows(data)
        if row.group not in taken and (row.case.metadata or {}).get("kind") not in _WEIGHTS
        if stable_share(f"multilingual {row.group}") < _TUNING_SHARES.get(str(row.case.task), _OTHER_SHARE)
    ]


def is_wanted(example: Example, claim: Claim) -> bool:
    """A twin's other sentences are its faithful answer's, and count there."""
    notes = example.case.metadata
    if overlaps(claim.place, example.spans or []):
        return True
    if notes["set"] in ("ragtruth", "faithjudge"):
        return stable_share(claim.text) < _FAITHFUL_SHARE
    return "kind" not in notes


def _is_prose(row: Example) -> bool:
    return all(isinstance(source, str) for source in row.case.context or [])


def _noted(row: Example, notes: dict[str, str], weight: float) -> Example:
    case = row.case.model_copy(update={"metadata": (row.case.metadata or {}) | notes})
    return row.model_copy(update={"case": case, "weight": weight})
