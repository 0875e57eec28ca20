"""Read the public sets that only the presets and their benchmarks use. See docs/reference/benchmarks.md."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from groundwire.readers.benchmarks.ragtruth import case_fields
from groundwire.readers.files.json_rows import strict_rows
from groundwire.text.ranges import Range
from groundwire.types import Case, Example

FRONTIER_MODELS = ("claude", "gemini", "gpt-4", "grok", "llama-4", "o3", "o4", "r1")
_FAITHJUDGE_ERRORS = Path(__file__).with_name("faithjudge_errors.jsonl")


def _rows(path: Path) -> Iterator[Any]:
    return (row.value for row in strict_rows(path))


def read_faithjudge(data: Path) -> Iterator[Example]:
    """Answers of 2024 and 2025 to RAGTruth's sources, which are their groups."""
    sources = {row["source_id"]: row["source_info"] for row in _rows(data / "ragtruth" / "source_info.jsonl")}
    located = {row["id"]: row["errors"] for row in _rows(_FAITHJUDGE_ERRORS)}
    for row in _rows(data / "faithjudge" / "answers.jsonl"):
        source, name = sources[row["source_id"]], f"{row['model']}-{row['source_id']}"
        errors = located.get(name, [])
        notes = {"writer": row["model"]} | ({"original": name, "errors": errors} if errors else {})
        case = Case(row["answer"], id=name, task=row["task"], metadata=notes, **case_fields(source))
        spans = [(start, end) for start, end, _ in errors]
        yield Example(case=case, label=row["label"], spans=spans or None, group=row["source_id"])


def is_by_frontier_model(example: Example) -> bool:
    return str((example.case.metadata or {}).get("writer")).startswith(FRONTIER_MODELS)


def corrected(example: Example) -> Example:
    """An answer of FaithJudge with the right words in place of its errors, where those are known."""
    notes, wrong = example.case.metadata, example.case.answer
    answer, done = "", 0
    mended: list[Range] = []
    left: list[Range] = []
    for start, end, right in notes["errors"]:
        answer, done = answer + wrong[done:start], end
        words = wrong[start:end] if right is None else right
        answer = answer if words else answer.rstrip(" ")
        (left if right is None else mended).append((len(answer) - (not words), len(answer) + len(words)))
        answer += words
    changes = {"answer": answer + wrong[done:], "metadata": {"original": notes["original"], "mended": mended}}
    return Example(
        case=example.case.model_copy(update=changes), label=bool(left), spans=left or None, group=example.group
    )


def read_cases(data: Path, name: str) -> Iterator[Example]:
    """Quintd, LFQA-Verification or AttributionBench."""
    for row in _rows(data / name / "cases.jsonl"):
        case = Case(row["answer"], row["context"], row.get("question"), id=f"{name}-{row['id']}", task=name)
        yield Example(case=case, label=row["label"], spans=row.get("spans") or None, group=f"{name}-{row['group']}")


def read_infotabs(data: Path, split: str) -> Iterator[Example]:
    for row in _rows(data / "infotabs" / f"{split}.jsonl"):
        for number, (statement, label) in enumerate(row["statements"]):
            case = Case(statement, [row["record"]], id=f"{row['group']}-{number}", task="infotabs")
            yield Example(case=case, label=label != "E", group=row["group"], split=split)


def read_tabfact(data: Path) -> Iterator[Example]:
    for row in _rows(data / "tabfact" / "tables.jsonl"):
        header, *body = row["rows"]
        lines = (f"| {' | '.join(cells)} |" for cells in [header, ["---"] * len(header), *body])
        table = "\n".join([f"# {row['caption']}", *lines])
        for number, (statement, is_true) in enumerate(row["statements"]):
            case = Case(statement, table, id=f"{row['group']}-{number}", task="tabfact")
            yield Example(case=case, label=not is_true, group=row["group"])


def read_sgd_replies(data: Path) -> Iterator[Example]:
    """The true replies that follow a tool's result, with the results so far as their sources."""
    for row in _rows(data / "sgd" / "dialogues.jsonl"):
        messages = row["messages"]
        for place, message in enumerate(messages):
            if message["role"] == "assistant" and message["content"] and messages[place - 1]["role"] == "tool":
                results = [turn["content"] for turn in messages[:place] if turn["role"] == "tool"]
                *earlier, asked = (turn["content"] for turn in messages[:place] if turn["role"] == "user")
                case = Case(message["content"], results, asked, history=earlier, id=f"{row['id']}-{place}", task="sgd")
                yield Example(case=case, label=False, group=row["id"])
