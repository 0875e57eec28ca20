"""`POST /v1/check`."""

import asyncio
from typing import Annotated, Any

from fastapi import APIRouter, Request, Response
from pydantic import Field, JsonValue, TypeAdapter

from groundwire.errors import InputError
from groundwire.server.batches import Batches
from groundwire.server.openapi import described
from groundwire.server.wire import failure_of, json_response, parsed
from groundwire.text.prompts import valid_text
from groundwire.types import Case, Report, RowError, check_size

MOST_CASES = 1000
_EXAMPLE = {"answer": "Tours cost 9 pounds.", "context": ["Tours cost 6 pounds."], "question": "What do tours cost?"}
_results: TypeAdapter[Report | list[Report | RowError]] = TypeAdapter(Report | list[Report | RowError])


class CaseBody(Case):
    """An answer, and the context that it should be backed by."""

    context: JsonValue = Field(description="One source or a list: text, JSON values, or objects of the type `source`.")  # type: ignore[assignment]
    id: str | float | None = None  # type: ignore[assignment]
    metadata: dict[str, Any] | None = None  # type: ignore[assignment]


def check_routes(batches: Batches) -> APIRouter:
    router = APIRouter()
    takes = CaseBody | Annotated[list[CaseBody], Field(max_length=MOST_CASES)]

    @router.post("/v1/check", **described(takes, Report | list[Report | RowError], _EXAMPLE))
    async def check(request: Request) -> Response:
        """One case gets its report. A list gets a list, in which an error stands in the place of a bad case."""
        body = await asyncio.to_thread(parsed, await request.body())
        rows = await asyncio.to_thread(_rows, body if isinstance(body, list) else [body])
        with batches.queued([row for row in rows if isinstance(row, Case)]) as queued:
            reports = iter(queued)
            results = [await _result(row, next(reports)) if isinstance(row, Case) else row for row in rows]
        if isinstance(body, list):
            return await _response(results)
        if isinstance(result := results[0], Report):
            return await _response(result)
        failure = failure_of(InputError(result.error.code, result.error.message))
        return json_response({"id": result.id} | failure.body(), failure.status)

    return router


def _rows(given: list[Any]) -> list[Case | RowError]:
    if len(given) > MOST_CASES:
        raise InputError("too_large", f"A request may hold {MOST_CASES:,} cases, and this one has {len(given):,}.")
    return [_row(value, str(number)) for number, value in enumerate(given, 1)]


def _row(value: Any, row_id: str) -> Case | RowError:
    try:
        if not isinstance(value, dict):
            raise InputError("bad_row", "A case must be a JSON object.")
        if type(value.get("id")) in (str, int, float):
            row_id = valid_text(str(value["id"]))
        check_size(metadata=value.get("metadata"), field=list(value))
        return Case(**(value if value.get("id") is not None else value | {"id": row_id}))
    except InputError as error:
        return RowError.of(row_id, error)


async def _result(case: Case, report: asyncio.Future[Report]) -> Report | RowError:
    try:
        return await report
    except InputError as error:
        return RowError.of(str(case.id), error)


async def _response(result: Report | list[Report | RowError]) -> Response:
    return Response(await asyncio.to_thread(_results.dump_json, result), media_type="application/json")
