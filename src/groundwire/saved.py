"""A checker on disk: `checker.json`, and its heads in one safetensors file. docs/training.md describes the format."""

import hashlib
import json
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
import safetensors.numpy
from pydantic import BaseModel, Field, ValidationError

from groundwire.decide import Thresholds
from groundwire.detectors.features import RECIPE
from groundwire.detectors.heads import WORD_SIGNALS, Heads
from groundwire.errors import InputError, SetupError
from groundwire.models.hub import ModelRef

FORMAT_VERSION = 1
PRESETS = Path(__file__).parent / "presets"
_SETTINGS = "checker.json"
_OWN_FILE = re.compile(r"heads-[0-9a-f]{12}\.safetensors(?:\.partial)?|checker\.json\.partial")
_TENSORS = ("sentence_probe", "word_probe", "sentence_risk", "word_risk", "talk")


@dataclass(frozen=True)
class Settings:
    """All that decides a checker's reports. Without heads, the detector is the entailment model alone."""

    model: ModelRef
    thresholds: Thresholds
    heads: Heads | None = None
    training_contexts: frozenset[str] = frozenset()

    @property
    def fingerprint(self) -> str:
        file, _ = _encoded(self)
        return hashlib.sha256(file.model_dump_json(exclude={"training_contexts"}).encode()).hexdigest()[:8]


class _HeadsEntry(BaseModel):
    file: str = Field(pattern=r"^heads-[0-9a-f]{12}\.safetensors$")
    layers: list[int]
    sentence_signals: list[str]
    word_signals: list[str]


class _DetectorEntry(BaseModel):
    kind: Literal["verifier", "entailment"]
    model: str
    revision: str | None
    heads: _HeadsEntry | None


class _File(BaseModel):
    format_version: int
    recipe: int
    threshold: float = Field(gt=0, le=1)
    word_threshold: float = Field(ge=0, le=1)
    detectors: tuple[_DetectorEntry]
    training_contexts: str


def _heads_name(tensors: bytes) -> str:
    return f"heads-{hashlib.sha256(tensors).hexdigest()[:12]}.safetensors"


def _encoded(settings: Settings) -> tuple[_File, bytes]:
    tensors, entry = b"", None
    if heads := settings.heads:
        tensors = safetensors.numpy.save({name: np.ascontiguousarray(getattr(heads, name)) for name in _TENSORS})
        entry = _HeadsEntry(
            file=_heads_name(tensors),
            layers=list(heads.layers),
            sentence_signals=list(heads.signal_names),
            word_signals=list(WORD_SIGNALS),
        )
    model = settings.model
    detector = _DetectorEntry(
        kind="verifier" if entry else "entailment", model=model.name, revision=model.revision, heads=entry
    )
    file = _File(
        format_version=FORMAT_VERSION,
        recipe=RECIPE,
        threshold=settings.thresholds.sentence,
        word_threshold=settings.thresholds.word,
        detectors=(detector,),
        training_contexts=" ".join(sorted(settings.training_contexts)),
    )
    return file, tensors


def check_destination(folder: Path) -> None:
    """Raises unless a checker can be written there without harm to other files."""
    if folder.is_dir() and not (folder / _SETTINGS).exists():
        if not all(_OWN_FILE.fullmatch(file.name) for file in folder.iterdir()):
            raise InputError("bad_output", f"{folder} holds other files and no checker. Name a new or empty folder.")
        return
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise InputError("bad_output", f"Cannot write a checker to {folder}: {nearest} is not a writable folder.")


def save(settings: Settings, folder: Path) -> None:
    """Replacing `checker.json` is the one step that changes a checker, so an interruption leaves the old one whole."""
    check_destination(folder)
    file, tensors = _encoded(settings)
    heads = file.detectors[0].heads
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if heads:
            _replace(folder / heads.file, tensors)
        _replace(folder / _SETTINGS, f"{file.model_dump_json(indent=1)}\n".encode())
        for stale in folder.iterdir():
            if _OWN_FILE.fullmatch(stale.name) and not (heads and stale.name == heads.file):
                stale.unlink()
    except OSError as error:
        raise SetupError("bad_output", f"Could not write the checker to {folder}: {error.strerror}.") from error


def _replace(path: Path, content: bytes) -> None:
    draft = path.with_name(f"{path.name}.partial")
    with draft.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)


def load(name: str) -> Settings:
    """A preset's name wins over a folder's: write `./default` for the folder."""
    presets = sorted(folder.name for folder in PRESETS.iterdir() if folder.is_dir())
    folder = PRESETS / name if name in presets else Path(name)
    if not (folder / _SETTINGS).is_file():
        raise SetupError(
            "checker_not_found",
            f"{name!r} is neither a preset ({', '.join(presets)}) nor a folder that holds {_SETTINGS}.",
        )
    try:
        return _decoded(folder)
    except (OSError, ValueError, KeyError, TypeError) as error:
        cause = error.errors()[0]["loc"] if isinstance(error, ValidationError) else error
        raise SetupError(
            "checker_damaged", f"The checker in {folder} is damaged: {cause}. Restore it from a copy, or fit it again."
        ) from error


def _decoded(folder: Path) -> Settings:
    content = json.loads((folder / _SETTINGS).read_bytes())
    if content["format_version"] > FORMAT_VERSION or content["recipe"] > RECIPE:
        raise SetupError("checker_too_new", f"The checker in {folder} is from a later groundwire. Upgrade to open it.")
    file = _File.model_validate(content)
    (detector,) = file.detectors
    heads = None
    if entry := detector.heads:
        tensors = (folder / entry.file).read_bytes()
        if _heads_name(tensors) != entry.file:
            raise ValueError(f"{entry.file} does not match its checksum")
        heads = Heads(tuple(entry.layers), tuple(entry.sentence_signals), **safetensors.numpy.load(tensors))
    thresholds = Thresholds(file.threshold, file.word_threshold)
    contexts = frozenset(file.training_contexts.split())
    return Settings(ModelRef(detector.model, detector.revision), thresholds, heads, contexts)
