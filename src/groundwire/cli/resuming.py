"""A run that was begun with an earlier default ends with it, so that no output mixes two checkers."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from groundwire import saved
from groundwire.cli.console import tell
from groundwire.cli.options import Checking
from groundwire.formats.ledger import recorded_checker
from groundwire.settings import Settings
from groundwire.types import AnswerUnit

_EARLIER_DEFAULTS = ("frozen",)


def stamp_of(name: str, settings: Settings) -> str:
    return f"{name} {saved.fingerprint(settings)}"


def checker_for_run(
    checking: Checking, usual_unit: Callable[[], AnswerUnit | None], resumed: Path | None
) -> tuple[str, Settings]:
    name, settings = checking.choose(usual_unit)
    recorded = recorded_checker(resumed) if resumed else None
    if recorded not in (None, stamp_of(name, settings)):
        for preset in _EARLIER_DEFAULTS:
            _, earlier = _with_default(checking, str(saved.PRESETS / preset)).choose(usual_unit)
            if stamp_of(name, earlier) == recorded:
                tell(f"This run was begun when `{preset}` was the default checker, and goes on with it.")
                return name, earlier
    return name, settings


def _with_default(checking: Checking, folder: str) -> Checking:
    def named(given: str) -> str:
        return folder + given.removeprefix("default") if given.partition(",")[0] == "default" else given

    return replace(checking, checker=named(checking.checker), detectors=[*map(named, checking.detectors or ())])
