"""Where a command's rows go."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal, TextIO

from groundwire.errors import InputError


def refuse_overwrite(file: Path, output: Path) -> None:
    source = os.fstat(sys.stdin.fileno()) if str(file) == "-" else file.stat()
    if output.is_file() and os.path.samestat(source, output.stat()):
        raise InputError("bad_output", f"{output} is the input. Name another file for the output.")


@contextmanager
def destination(output: Path | None, mode: Literal["w", "a"] = "w") -> Iterator[TextIO]:
    if output is None:
        yield sys.stdout
        return
    try:
        stream = output.open(mode, encoding="utf-8")
    except OSError as error:
        raise InputError("bad_output", f"Cannot write to {output}: {error.strerror}.") from None
    with stream:
        yield stream
