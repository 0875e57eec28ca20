"""Find a model's files: in a folder, in the hub's cache, or by download."""

import hashlib
import json
import logging
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from groundwire.errors import SetupError
from groundwire.models.encoders.adapter import Adapter

Quantisation = Literal["none", "nf4", "float8", "int8", "int4"]
# What transformers reads from a model that lacks the file.
_ALTERNATIVES = {
    "model.safetensors": ("model.safetensors.index.json", "pytorch_model.bin", "pytorch_model.bin.index.json"),
    "tokenizer.json": ("spm.model",),
}
_log = logging.getLogger("groundwire")


@dataclass(frozen=True)
class ModelRef:
    """A hub name or a folder. With a `revision` (a commit), a cached model is used without asking the hub."""

    name: str
    revision: str | None = None

    @property
    def is_folder(self) -> bool:
        return Path(self.name).is_dir()

    def is_named(self, name: str) -> bool:
        """For a pinned model."""
        return self.name in (name, str(Path(name).resolve()))


@dataclass(frozen=True)
class AdaptedModel(ModelRef):
    """A pinned DeBERTa checkpoint, and the changes that are merged into it as it loads."""

    adapter: Adapter = field(kw_only=True)


DEFAULT_MODEL = ModelRef("MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli", "6f5cf0a2b59cabb106aca4c287eed12e357e90eb")


def adapted(model: ModelRef, adapter: Adapter | None) -> ModelRef:
    return AdaptedModel(model.name, model.revision, adapter=adapter) if adapter else model


def model_ref(name: str | None) -> ModelRef:
    return DEFAULT_MODEL if name in (None, DEFAULT_MODEL.name) else ModelRef(str(name))


def pinned(model: ModelRef) -> ModelRef:
    """The same model, named so that it means the same files from any directory and at any later time."""
    if model.is_folder:
        return ModelRef(str(Path(model.name).resolve()))
    if model.revision:
        return model
    return ModelRef(model.name, fetch(model, "config.json").parent.name)


def fetch(model: ModelRef, filename: str, *, again: bool = False) -> Path:
    """The path of one of the model's files. `again` replaces a cached download."""
    if model.is_folder:
        path = Path(model.name) / filename
        if not path.is_file():
            raise SetupError("model_file_missing", f"The model folder {model.name} has no {filename}.")
        return path

    from huggingface_hub import errors, hf_hub_download, try_to_load_from_cache

    try:
        return Path(hf_hub_download(model.name, filename, revision=model.revision, force_download=again))
    except (errors.HFValidationError, errors.RepositoryNotFoundError, errors.RevisionNotFoundError) as error:
        raise SetupError(
            "model_not_found",
            f"There is no model named {model.name!r}, as a folder or on the Hugging Face hub. "
            "Check the spelling; for a private model, set HF_TOKEN.",
        ) from error
    except Exception as error:  # The hub client passes on whatever its HTTP library raises.
        # Offline, a file that the model lacks looks like one that was never downloaded, but for what is cached instead.
        others = _ALTERNATIVES.get(filename, ()) if isinstance(error, errors.LocalEntryNotFoundError) else ()
        cached = (try_to_load_from_cache(model.name, other, revision=model.revision) for other in others)
        if isinstance(error, errors.RemoteEntryNotFoundError) or any(isinstance(path, str) for path in cached):
            raise SetupError("model_file_missing", f"The model {model.name} has no {filename}.") from error
        raise SetupError(
            "model_unavailable",
            f"Could not download {filename} of {model.name} ({type(error).__name__}). Check the model's spelling, "
            "the network, the free disk space and that HF_HUB_OFFLINE is unset, then run again. "
            "Once it is downloaded, groundwire works offline.",
        ) from error


def model_key(model: ModelRef) -> str:
    """A name for a pinned model that changes whenever its files do."""
    files = sorted(Path(model.name).glob("*.*")) if model.is_folder else []
    identity = [model.name, model.revision, [(f.name, f.stat().st_size, f.stat().st_mtime_ns) for f in files]]
    identity += [model.adapter.digest] if isinstance(model, AdaptedModel) else []
    return f"{Path(model.name).name}-{hashlib.sha256(repr(identity).encode()).hexdigest()[:12]}"


def checked_file(model: ModelRef, filename: str) -> Path:
    """A JSON or safetensors file of the model that parses. A damaged download is fetched again."""
    if _parses(path := fetch(model, filename)):
        return path
    if not model.is_folder:
        _log.warning("The cached %s of %s is damaged. Downloading it again.", filename, model.name)
        if _parses(path := fetch(model, filename, again=True)):
            return path
    raise SetupError("model_damaged", f"{path} is damaged or cut short. Replace it with a whole copy.")


def _parses(path: Path) -> bool:
    from safetensors import SafetensorError, safe_open

    try:
        if path.suffix == ".json":
            return isinstance(json.loads(path.read_bytes()), dict)
        with safe_open(path, "np"):
            return True
    except (ValueError, SafetensorError):
        return False
