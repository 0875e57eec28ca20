"""Run any entailment checkpoint through transformers, on a CPU, CUDA or MPS."""

from collections.abc import Sequence
from typing import Any

from tokenizers import Tokenizer

from groundwire.errors import InputError, SetupError
from groundwire.models.backend import Batch, Outputs
from groundwire.models.hub import ModelRef

try:
    import torch
    import transformers
except ImportError as error:
    raise SetupError(
        "missing_extra",
        "This model or device needs torch and transformers. In groundwire's folder, run: pip install '.[train]'",
    ) from error


class TransformersBackend:
    workers = 1

    def __init__(self, model: ModelRef, device: str) -> None:
        self._device = _available(device)
        self.batch_tokens = 768 if self._device.type == "cpu" else 16384
        try:
            tokenizer = transformers.AutoTokenizer.from_pretrained(model.name, revision=model.revision)
            # Checkpoints stored in half precision would otherwise load so, which is slow and inexact on a CPU.
            network = transformers.AutoModelForSequenceClassification.from_pretrained(
                model.name, revision=model.revision, dtype=torch.float32
            )
            self.tokenizer: Tokenizer = Tokenizer.from_str(tokenizer.backend_tokenizer.to_str())
            self._network = network.to(self._device).eval()
        except Exception as error:  # Loaders raise many kinds, one for each file format.
            raise SetupError("model_unavailable", f"transformers could not load {model.name}: {error}") from error
        self.config: dict[str, Any] = network.config.to_dict()
        self.max_tokens: int = min(tokenizer.model_max_length, self.config.get("max_position_embeddings") or 512)

    def run(self, batch: Batch, layers: Sequence[int]) -> Outputs:
        inputs = {"input_ids": batch.ids, "attention_mask": batch.mask}
        if self.config.get("type_vocab_size", 0) > 1:
            inputs["token_type_ids"] = batch.segments
        with torch.inference_mode():
            tensors = {name: torch.from_numpy(array).to(self._device) for name, array in inputs.items()}
            result = self._network(**tensors, output_hidden_states=True)
        if self.config.get("is_encoder_decoder"):
            states = result.encoder_hidden_states
            summary = result.decoder_hidden_states[-1][range(len(batch.ids)), (batch.mask.sum(1) - 1).tolist()]
        else:
            states = result.hidden_states
            summary = states[-1][:, 0]
        return Outputs(result.logits.cpu().numpy(), summary.cpu().numpy(), [states[n].cpu().numpy() for n in layers])


def _available(name: str) -> torch.device:
    try:
        device = torch.device(name)
    except RuntimeError as error:
        raise InputError("bad_option", f"Unknown device {name!r}. Use cpu, cuda, cuda:N or mps.") from error
    counts = {"cpu": 1, "cuda": torch.cuda.device_count(), "mps": int(torch.backends.mps.is_available())}
    if (device.index or 0) >= counts.get(device.type, 0):
        raise SetupError("no_device", f"torch finds no {name} device on this machine. Use the device cpu.")
    return device
