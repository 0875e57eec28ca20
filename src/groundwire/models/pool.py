"""Load each model once, on the fastest runtime that can run it."""

from functools import cache
from threading import Lock

from groundwire.errors import SetupError
from groundwire.models.backend import Backend
from groundwire.models.entailment import EntailmentModel, label_order
from groundwire.models.graph_cache import has_graph_layout, model_key, read_config
from groundwire.models.hub import ModelRef

_loading = Lock()


def entailment_model(model: ModelRef, device: str = "cpu") -> EntailmentModel:
    """`model` is pinned (see `hub.pinned`)."""
    with _loading:
        return _load(model, device, model_key(model))


@cache
def _load(model: ModelRef, device: str, _files: str) -> EntailmentModel:
    return EntailmentModel(model.name, _backend(model, device))


def _backend(model: ModelRef, device: str) -> Backend:
    config = read_config(model)
    # Refuses the wrong kind of model before its weights are downloaded.
    label_order(model.name, config.get("id2label") or {})
    if device == "cpu" and has_graph_layout(config):
        from groundwire.models.onnx_backend import OnnxBackend

        try:
            return OnnxBackend(model)
        except SetupError as error:
            # transformers also reads sharded weights and bare SentencePiece files.
            if error.code != "model_file_missing":
                raise

    from groundwire.models.transformers_backend import TransformersBackend

    return TransformersBackend(model, device)
