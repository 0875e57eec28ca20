"""Turn a file's rows into cases and labelled examples."""

import json
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from groundwire.errors import InputError
from groundwire.formats import shroom
from groundwire.formats.dataset_folder import UNLABELLED, is_dataset, read_built
from groundwire.formats.json_rows import Row, read_rows
from groundwire.formats.ragtruth import is_ragtruth, read_ragtruth
from groundwire.types import AnswerUnit, Case, Example, RowError, check_size

LABELLING = "labelling"
"""The column in which `groundwire label` says how a row got its label, or why it has none."""
_NeedsContext = Callable[[Case], bool]


def always(_: Case) -> bool:
    return True


def usual_unit(path: Path | None) -> AnswerUnit | None:
    """SHROOM labels whole outputs. A stream cannot be looked into."""
    if path is None or not (path.is_file() or path.is_dir()):
        return None
    if path.is_dir():
        return "answer" if shroom.labelled_files(path) else None
    return "answer" if any(shroom.is_shroom_row(row.value) for row in islice(read_rows(path), 1)) else None


def read_cases(path: Path, needs_context: _NeedsContext = always) -> Iterator[Case | RowError]:
    for row in read_rows(path):
        try:
            yield case_of(row, needs_context)
        except InputError as error:
            yield RowError.of(row_id(row), error, row.place)


def read_examples(path: Path, needs_context: _NeedsContext = always) -> Iterator[Example | RowError]:
    """From a file of labelled rows, a built dataset, or a RAGTruth or SHROOM folder."""
    if not path.is_dir():
        yield from _file_examples(path, needs_context)
    elif is_dataset(path):
        yield from read_built(path)
    elif is_ragtruth(path):
        yield from read_ragtruth(path)
    elif files := shroom.labelled_files(path):
        for file, split in files.items():
            rows = _file_examples(file, needs_context)
            yield from (row.model_copy(update={"split": split}) if isinstance(row, Example) else row for row in rows)
    else:
        raise InputError(
            "bad_file",
            f"{path} is a folder without RAGTruth's response.jsonl and source_info.jsonl, SHROOM's files "
            "or a dataset.json.",
        )


def _file_examples(path: Path, needs_context: _NeedsContext) -> Iterator[Example | RowError]:
    for row in read_rows(path):
        try:
            yield example_of(row, case_of(row, needs_context))
        except InputError as error:
            yield RowError.of(row_id(row), error, row.place)


def row_id(row: Row) -> str:
    given = row.value.get("id") if isinstance(row.value, dict) else None
    return str(given if type(given) in (str, int, float) else row.number).encode(errors="replace").decode()


def case_of(row: Row, needs_context: _NeedsContext = always) -> Case:
    if row.error:
        raise row.error
    if not isinstance(row.value, dict):
        raise InputError("bad_row", f"a row must be a JSON object, not {json.dumps(row.value)[:40]}.")
    columns = shroom.case_fields(row.value) if shroom.is_shroom_row(row.value) else row.value
    fields = {key: value for key, value in columns.items() if key in Case.model_fields}
    others = {key: value for key, value in columns.items() if key not in fields}
    check_size(metadata=[others, fields.get("metadata")])
    if others and isinstance(given := {} if fields.get("metadata") is None else fields["metadata"], dict):
        clashing = {f"column.{key}": others[key] for key in others.keys() & given.keys() if others[key] != given[key]}
        fields["metadata"] = others | given | clashing
    if fields.get("id") is None:
        fields["id"] = str(row.number)
    try:
        case = Case(**fields)
        if needs_context(case):
            case.sources()
    except InputError as error:
        if error.code == "missing_field" and others:
            raise InputError(error.code, f"{error.message} The row has: {', '.join(list(row.value)[:12])}.") from None
        raise
    return case


def given_label(row: Row) -> Any:
    return shroom.gold_label(row.value) if shroom.is_shroom_row(row.value) else row.value.get("label")


def example_of(row: Row, case: Case) -> Example:
    label, (spans, group, split) = given_label(row), (row.value.get(key) for key in ("spans", "group", "split"))
    if label is None and LABELLING in row.value:
        raise InputError(UNLABELLED, "the judge gave this row no label.")
    if label is None:
        raise InputError("missing_field", "`label` is missing. True means hallucinated.")
    if not isinstance(label, int | float) or not 0 <= label <= 1:
        raise InputError("bad_field", f"`label` must be true, false or a share from 0 to 1, not {label!r:.40}.")
    if spans is not None and not (isinstance(spans, list) and all(_is_span(span, case.answer) for span in spans)):
        raise InputError(
            "bad_field", f"`spans` must be [start, end] pairs within the answer's {len(case.answer)} characters."
        )
    if spans and not label:
        raise InputError("bad_field", "`spans` marks words as hallucinated, but `label` is false.")
    group, split = (None if value is None else str(value) for value in (group, split))
    return Example(case=case, label=label, spans=spans, group=group, split=split)


def _is_span(span: Any, answer: str) -> bool:
    is_pair = isinstance(span, list) and len(span) == 2 and all(type(edge) is int for edge in span)
    return is_pair and 0 <= span[0] < span[1] <= len(answer)
