"""Keep readings on disk, so that fitting again, or after an interruption, reads only the pairs that are new."""

import hashlib
import json
import sqlite3
from collections.abc import Sequence
from contextlib import closing

import numpy as np
import safetensors.numpy

from groundwire.errors import SetupError
from groundwire.models.entailment import Pair, PairReader, Reading
from groundwire.models.graph_cache import cache_root, model_key
from groundwire.models.hub import ModelRef


class CachedReader:
    def __init__(self, reader: PairReader, model: ModelRef) -> None:
        self._reader = reader
        self.path = cache_root() / "readings" / f"{model_key(model)}.sqlite"

    def fits(self, pair: Pair) -> bool:
        return self._reader.fits(pair)

    def read(self, pairs: Sequence[Pair], layers: Sequence[int] = ()) -> list[Reading]:
        keys = {pair: hashlib.sha256(json.dumps([pair, list(layers)]).encode()).digest() for pair in pairs}
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with closing(sqlite3.connect(self.path, timeout=120)) as store, store:
                store.execute("CREATE TABLE IF NOT EXISTS readings (key BLOB PRIMARY KEY, tensors BLOB)")
                query = "SELECT tensors FROM readings WHERE key = ?"
                packed = {pair: row[0] for pair in keys for row in store.execute(query, [keys[pair]])}
                new = [pair for pair in keys if pair not in packed]
                packed.update(zip(new, map(_pack, self._reader.read(new, layers)), strict=True))
                store.executemany("INSERT OR REPLACE INTO readings VALUES (?, ?)", [(keys[p], packed[p]) for p in new])
        except (OSError, sqlite3.Error) as error:
            raise SetupError(
                "cache_damaged",
                f"Could not use the cache {self.path}: {error}. Delete that file or free some disk space, "
                "or set GROUNDWIRE_CACHE to another folder.",
            ) from error
        return [_unpack(packed[pair]) for pair in pairs]


def _pack(reading: Reading) -> bytes:
    return safetensors.numpy.save({**vars(reading), "states": reading.states.astype(np.float16)})


def _unpack(packed: bytes) -> Reading:
    tensors = safetensors.numpy.load(packed)
    return Reading(tensors["logits"], tensors["summary"], tensors["states"].astype(np.float32), tensors["offsets"])
