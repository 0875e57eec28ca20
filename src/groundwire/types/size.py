"""Refuse a field that is over the limits, before anything reads it."""

import re
from collections.abc import Collection, Iterator, Mapping
from itertools import chain

from groundwire.errors import InputError
from groundwire.limits import current_limits, too_large

_SURROGATE = re.compile("[\ud800-\udfff]")
_LIMIT_OF = dict.fromkeys(("answer", "question", "id", "task"), "answer") | {"logprobs": "logprobs"}
_UNIT_ENDINGS = "\n\r.!?。！？,"


def check_size(**fields: object) -> None:
    limits = current_limits()
    for name, value in fields.items():
        items = value if isinstance(value, list | tuple) else ()
        if name in ("context", "samples") and len(items) > limits.sources:
            raise too_large("sources", f"`{name}` has more than {{}} {'sources' if name == 'context' else name}.")
        for item in _within_limits(name, value):
            # What a model was shown or wrote may break off inside a character, and is mended where it is read.
            is_suspect = isinstance(item, str) and not item.isascii() and name not in ("prompt", "samples", "logprobs")
            if is_suspect and _SURROGATE.search(str(item)):
                raise InputError("bad_field", f"`{name}` holds half of a surrogate pair, which is not valid Unicode.")
            if isinstance(item, int) and item.bit_length() > 4096:
                raise InputError("too_large", f"`{name}` holds a number of over a thousand digits.")
        # Each sample is indexed as a context of its own, so nothing later counts the units of them all.
        if name == "samples" and sum(str(one).count(mark) for one in items for mark in _UNIT_ENDINGS) > limits.units:
            raise too_large("units", "`samples` has more than {} lines, sentences and commas.")


def _within_limits(name: str, value: object) -> Iterator[object]:
    """Every key and value, level by level, until there are too many."""
    limits, size, containers = current_limits(), 0, 0
    kind = _LIMIT_OF.get(name, "context")
    most = getattr(limits, kind)
    level: list[Collection[object]] = [[value]]
    for _ in range(limits.nesting + 1):
        items, level = chain.from_iterable(level), []
        for item in items:
            if (size := size + (len(item) if isinstance(item, str) else 1)) > most:
                raise too_large(kind, f"`{name}` is over the limit of {{}} characters.")
            if isinstance(item, (list, tuple, Mapping)):
                if (containers := containers + 1) > 2 * limits.units and kind != "logprobs":
                    raise too_large("units", f"`{name}` holds more than twice {{}} lists and objects.")
                level += [item, item.values()] if isinstance(item, Mapping) else [item]
            yield item
        if not any(level):
            return
    raise too_large("nesting", f"`{name}` is nested more than {{}} levels deep.")
