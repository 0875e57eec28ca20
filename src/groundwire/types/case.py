"""What goes in: a case, and a case with its gold label."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    JsonValue,
    StrictStr,
    ValidationError,
    ValidationInfo,
    field_validator,
)

from groundwire.errors import InputError
from groundwire.types.size import check_size

_LIMITED_FIELDS = ("context", "question", "history", "prompt", "samples", "id", "task", "tool_calls", "tools")


def is_unset(value: object) -> bool:
    return value is None


@contextmanager
def _as_input_error() -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        problem = error.errors()[0]
        field = problem["loc"][0] if problem["loc"] else "the row"
        if problem["type"] == "missing":
            raise InputError("missing_field", f"`{field}` is missing.") from None
        if problem["type"] == "extra_forbidden":
            raise InputError("bad_field", f"`{field}` is not a field of a case. Put it in `metadata`.") from None
        cause = problem["msg"].removeprefix("Value error, ").replace("Input should", "should")
        raise InputError("bad_field", f"`{field}` {cause} (got {type(problem['input']).__name__}).") from None


class Case(BaseModel):
    """An answer, and the context that it should be backed by."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    answer: StrictStr
    context: list[JsonValue] | None = None
    question: StrictStr | None = None
    history: list[StrictStr | dict[str, JsonValue]] | None = None
    prompt: StrictStr | None = None
    samples: list[StrictStr] | None = None
    logprobs: JsonValue = None
    task: StrictStr | None = None
    id: StrictStr | None = None
    metadata: dict[str, Any] = Field(default_factory=dict)
    tool_calls: list[dict[str, JsonValue]] | None = Field(default=None, exclude_if=is_unset)
    """Those that come with the answer, in OpenAI's shape."""
    tools: list[dict[str, JsonValue]] | None = Field(default=None, exclude_if=is_unset)
    _columns_set_aside: tuple[str, ...] = ()
    """Those of its row that have a field's name and another shape."""

    def __init__(
        self,
        /,
        answer: str = ...,  # type: ignore[assignment]
        context: object = None,
        question: str | None = None,
        **fields: Any,
    ) -> None:
        given = {"context": context, "question": question, **fields}
        if given.get("tool_calls"):
            # A call may come with no text, and the user's words are a source for it.
            answer = "" if answer in (..., None) else answer  # type: ignore[comparison-overlap]
            given["context"] = [] if context is None else context
        check_size(answer=answer, logprobs=given.get("logprobs"), **{name: given.get(name) for name in _LIMITED_FIELDS})
        with _as_input_error():
            super().__init__(**(given if answer is ... else {"answer": answer, **given}))  # type: ignore[comparison-overlap]

    def sources(self) -> list[JsonValue]:
        """The context, for a detector that cannot do without one."""
        if self.context is None:
            raise InputError("missing_field", "`context` is missing. Give the sources, or [] if there were none.")
        return self.context

    @field_validator("context", mode="before")
    @classmethod
    def _list_of_sources(cls, context: object) -> object:
        if context is None:
            return None
        sources = list(context) if isinstance(context, list | tuple) else [context]
        for index, source in enumerate(sources):
            if isinstance(source, dict) and source.get("type") == "source" and "content" not in source:
                raise ValueError(f'has an item, at index {index}, of type "source" with no `content`')
        return sources

    @field_validator("tool_calls", "tools", mode="before")
    @classmethod
    def _in_openai_shape(cls, value: object, info: ValidationInfo) -> object:
        if not isinstance(value, list | tuple):
            return value
        # The OpenAI client's own objects are Pydantic models.
        items = [item.model_dump(mode="json") if isinstance(item, BaseModel) else item for item in value]
        if not has_openai_shape(items, str(info.field_name)):
            raise ValueError('should be a list of {"type": "function", "function": {"name": ...}} objects')
        return items

    @field_validator("id", mode="before")
    @classmethod
    def _number_as_text(cls, value: object) -> object:
        return json.dumps(value) if type(value) in (int, float) else value

    @field_validator("metadata", mode="before")
    @classmethod
    def _null_as_empty(cls, value: object) -> object:
        return {} if value is None else value


def function_of(item: object) -> dict[str, Any] | None:
    """The part of a tool or a call that has its name: nested in Chat Completions, and flat in the Responses API."""
    if not isinstance(item, dict):
        return None
    function = item.get("function", item if item.get("type") in ("function", "function_call") else None)
    return function if isinstance(function, dict) and isinstance(function.get("name"), str) else None


def has_openai_shape(value: object, field: str) -> bool:
    """Of `tool_calls` or `tools`. Among functions there may be built-in tools, which have only a `type`."""
    if not isinstance(value, list):
        return False
    others = [item for item in value if not function_of(item)]
    is_built_in = [isinstance(item, dict) and item.get("type") not in (None, "function") for item in others]
    return all(is_built_in) if field == "tools" else not others


class Example(BaseModel):
    """A case with its gold label: the share of votes that call it hallucinated."""

    model_config = ConfigDict(frozen=True)

    case: Case
    label: Annotated[float, Field(ge=0, le=1)]
    spans: list[tuple[int, int]] | None = None
    group: str | None = None
    split: str | None = None
    weight: float = 1.0
    """How much the row counts when heads are fitted."""

    @property
    def hallucinated(self) -> bool:
        return self.label >= 0.5
