"""Turn a file's rows into cases and labelled examples."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from groundwire.errors import InputError
from groundwire.formats.json_rows import Row, read_rows
from groundwire.formats.ragtruth import is_ragtruth, read_ragtruth
from groundwire.types import Case, Example, RowError, check_size

_GOLD = ("label", "spans", "group", "split")


def read_cases(path: Path) -> Iterator[Case | RowError]:
    for row in read_rows(path):
        try:
            yield _case(row)
        except InputError as error:
            yield RowError.of(_row_id(row), error, row.place)


def read_examples(path: Path) -> Iterator[Example | RowError]:
    """From a file of labelled rows, or a RAGTruth folder."""
    if path.is_dir():
        if not is_ragtruth(path):
            raise InputError("bad_file", f"{path} is a folder without RAGTruth's response.jsonl and source_info.jsonl.")
        yield from read_ragtruth(path)
        return
    for row in read_rows(path):
        try:
            yield _example(row)
        except InputError as error:
            yield RowError.of(_row_id(row), error, row.place)


def _row_id(row: Row) -> str:
    given = row.value.get("id") if isinstance(row.value, dict) else None
    return str(given if type(given) in (str, int, float) else row.number).encode(errors="replace").decode()


def _case(row: Row) -> Case:
    if row.error:
        raise row.error
    if not isinstance(row.value, dict):
        raise InputError("bad_row", f"a row must be a JSON object, not {json.dumps(row.value)[:40]}.")
    fields = {key: value for key, value in row.value.items() if key in Case.model_fields}
    others = {key: value for key, value in row.value.items() if key not in fields}
    check_size(metadata=[others, fields.get("metadata")])
    if others and isinstance(given := {} if fields.get("metadata") is None else fields["metadata"], dict):
        clashing = {f"column.{key}": others[key] for key in others.keys() & given.keys() if others[key] != given[key]}
        fields["metadata"] = others | given | clashing
    if fields.get("id") is None:
        fields["id"] = str(row.number)
    try:
        case = Case(**fields)
        case.sources()
    except InputError as error:
        if error.code == "missing_field" and others:
            raise InputError(error.code, f"{error.message} The row has: {', '.join(list(row.value)[:12])}.") from None
        raise
    return case


def _example(row: Row) -> Example:
    case = _case(row)
    label, spans, group, split = (row.value.get(key) for key in _GOLD)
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
