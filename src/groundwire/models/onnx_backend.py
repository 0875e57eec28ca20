"""Run the cached DeBERTa graph on ONNX Runtime."""

import json
import os
from collections.abc import Sequence
from typing import Any

import numpy as np
import onnxruntime
from tokenizers import Tokenizer

from groundwire.errors import SetupError
from groundwire.models.backend import Batch, Ints, Outputs
from groundwire.models.graph_cache import ensure_graph
from groundwire.models.hub import ModelRef


class OnnxBackend:
    batch_tokens = 256

    def __init__(self, model: ModelRef) -> None:
        folder = ensure_graph(model)
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 4
        # Every batch has a new shape, so a memory plan for one would only pile up.
        options.enable_mem_pattern = False
        # A batch for each core is faster than all cores on one batch, whose many small steps each end in a wait.
        options.intra_op_num_threads = 1
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        self.workers = min(cores, 16)
        try:
            self.config: dict[str, Any] = json.loads((folder / "config.json").read_bytes())
            self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
            self._embeddings = np.load(folder / "embeddings.npy", mmap_mode="r")
            self._session = onnxruntime.InferenceSession(folder / "model.onnx", options, ["CPUExecutionProvider"])
        except Exception as error:  # Both native libraries raise bare exceptions.
            (folder / "manifest.json").unlink(missing_ok=True)
            raise SetupError(
                "cache_damaged", f"The cached graph in {folder} did not load ({error}). Run again to rebuild it."
            ) from error
        self.max_tokens: int = self.config["max_position_embeddings"]

    def run(self, batch: Batch, layers: Sequence[int]) -> Outputs:
        length = batch.ids.shape[1]
        distances = np.arange(-length, length)
        feed = {
            "embeddings": self._embeddings[batch.ids].astype(np.float32),
            "padding": np.where(batch.mask, 0, -1e9).astype(np.float32)[:, None, None, :],
            "query_distances": self._position_rows(distances),
            "key_distances": self._position_rows(-distances),
        }
        logits, summary, *states = self._session.run(["logits", "summary", *(f"layer_{n}" for n in layers)], feed)
        return Outputs(logits, summary, states)

    def _position_rows(self, distances: Ints) -> Ints:
        """DeBERTa gives each near distance its own row of the position table, and far ones share rows by log."""
        buckets = self.config["position_buckets"]
        near = buckets // 2
        farthest = max(self.config.get("max_relative_positions", -1), 0) or self.max_tokens
        size = np.abs(distances)
        far = np.ceil(np.log(np.maximum(size, near) / near) / np.log((farthest - 1) / near) * (near - 1)) + near
        rows: Ints = np.where(size <= near, distances, far * np.sign(distances)).astype(np.int64) + buckets
        return rows.clip(0, 2 * buckets - 1)
