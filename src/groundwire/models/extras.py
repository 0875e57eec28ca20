"""Say in one line which extra a feature needs."""

from collections.abc import Iterator
from contextlib import contextmanager

from groundwire.errors import SetupError


@contextmanager
def needs_extra(extra: str, feature: str) -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise SetupError(
            "missing_extra", f"{feature} needs {error.name}. In groundwire's folder, run: pip install '.[{extra}]'"
        ) from error
