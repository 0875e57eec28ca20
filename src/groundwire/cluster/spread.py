"""Spread a stream of jobs over a cluster, and give their results in order.

Ray Data cannot read from an iterator on the driver, so the stream is cut into windows, each a dataset of its own.
"""

import logging
import pickle
import warnings
from collections.abc import Callable, Collection, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self, TypeVar

from groundwire.cluster.actor import Actor, Site, code_fingerprint
from groundwire.cluster.connection import cause_of, connected
from groundwire.cluster.shipping import Folder, ship
from groundwire.errors import GroundwireError, InputError, SetupError

Job = TypeVar("Job")
Result = TypeVar("Result")
_Start = Callable[[Site], Callable[[Any], object]]

# Each window has new actors, so it holds enough work to make their loading a small part of it.
_WINDOW_JOBS_PER_ACTOR = 512
_WINDOW_BYTES_PER_ACTOR = 2**25
_WINDOW_BYTES = 2**28
_FRUITLESS_TRIES = 3
_log = logging.getLogger("groundwire")


@dataclass(frozen=True)
class Plan:
    nodes: tuple[str, ...]
    actors: int
    cores: int
    gpus: int
    """Like `cores`, for each actor."""

    @classmethod
    def of(cls, resources: Mapping[str, Mapping[str, float]], device: str) -> Self:
        """From each node's resources. With none to use, one actor waits for a node to join."""
        kind = "GPU" if device == "cuda" else "CPU"
        counts = {node: count for node, own in resources.items() if (count := int(own.get(kind, 0)))}
        if kind == "GPU":
            return cls(tuple(counts), sum(counts.values()) or 1, 0, 1)
        # Larger actors mean fewer copies of the model, so take the largest that leave most cores in use.
        total = sum(counts.values())
        cores = next((size for size in (4, 2) if 4 * sum(n % size for n in counts.values()) < total), 1)
        usable = {node: count // cores for node, count in counts.items() if count >= cores}
        return cls(tuple(usable), sum(usable.values()) or 1, cores, 0)


@dataclass(frozen=True)
class Cluster:
    device: str
    _running: ExitStack
    """Work that is left unfinished must stop before the connection does."""

    def map(
        self, start: Callable[[Site], Callable[[Job], Result]], jobs: Iterable[Job], folders: Collection[str]
    ) -> Iterator[Result]:
        """Each actor calls `start` once, and what that gives on each of its jobs. `folders` are the models'."""
        shipped = [Folder.of(Path(folder)) for folder in folders]
        return self._running.enter_context(closing(self._in_order(start, jobs, shipped)))

    def _in_order(self, start: _Start, jobs: Iterable[object], folders: Sequence[Folder]) -> Generator[Any, None, None]:
        for window in self._windows(jobs):
            done: dict[int, bytes] = {}
            turn = 0
            for number, pickled in self._with_retries(start, window, folders):
                done[number] = pickled
                while turn in done:
                    if isinstance(result := pickle.loads(done.pop(turn)), GroundwireError):
                        raise result
                    yield result
                    turn += 1

    def _windows(self, jobs: Iterable[object]) -> Iterator[dict[int, bytes]]:
        window: dict[int, bytes] = {}
        size = actors = 0
        try:
            for job in jobs:
                actors = actors or self._plan().actors
                window[len(window)] = pickled = pickle.dumps(job)
                size += len(pickled)
                is_large = size >= min(actors * _WINDOW_BYTES_PER_ACTOR, _WINDOW_BYTES) and len(window) >= actors
                if is_large or len(window) >= actors * _WINDOW_JOBS_PER_ACTOR:
                    yield window
                    window, size, actors = {}, 0, 0
        except Exception:
            # Whatever stopped the input, the jobs before it are still done.
            yield window
            raise
        yield window

    def _with_retries(
        self, start: _Start, pending: dict[int, bytes], folders: Sequence[Folder]
    ) -> Iterator[tuple[int, bytes]]:
        """Ray could restart a lost actor, but its jobs would wait for room that a smaller cluster may not have."""
        tries = 0
        while pending:
            tries += 1
            try:
                for row in self._run(start, pending, folders):
                    if pending.pop(row["number"], None) is not None:
                        tries = 0
                        yield row["number"], row["result"]
            except Exception as error:  # Ray Data passes on many kinds.
                if tries >= _FRUITLESS_TRIES:
                    raise SetupError(
                        "cluster_failed", f"The cluster failed {tries} times in a row: {cause_of(error)}."
                    ) from error
                _log.warning("A worker failed: %s. Starting the unfinished rows again.", cause_of(error))

    def _run(self, start: _Start, jobs: Mapping[int, bytes], folders: Sequence[Folder]) -> Iterator[dict[str, Any]]:
        import pyarrow
        import ray.data

        plan = self._plan()
        if not plan.nodes:
            _log.warning("Waiting for a node with a %s to join the cluster.", "GPU" if plan.gpus else "CPU")
        for folder in folders:
            ship(folder, plan.nodes)
        actors = min(plan.actors, len(jobs))
        blocks: list[Any] = [ray.put(pyarrow.table({"number": [number], "job": [job]})) for number, job in jobs.items()]
        with warnings.catch_warnings(action="ignore"):
            dataset = ray.data.from_arrow_refs(blocks).map(
                Actor,
                fn_constructor_args=(start, self.device, plan.cores or 1, folders, code_fingerprint()),
                # Work starts with the first actor, since other jobs may hold a part of the cluster.
                compute=ray.data.ActorPoolStrategy(min_size=1, initial_size=actors, max_size=actors),
                num_cpus=plan.cores,
                num_gpus=plan.gpus,
                max_restarts=0,
            )
        yield from dataset.iter_rows()

    def _plan(self) -> Plan:
        return Plan.of(_resources(), self.device)


@contextmanager
def cluster_at(address: str, device: str | None) -> Iterator[Cluster]:
    """With no device named, the cluster's GPUs are used if it has any."""
    if device not in (None, "cpu", "cuda"):
        raise InputError("bad_option", f"With --ray the device is cpu or cuda, not {device!r}. Ray assigns the GPUs.")
    with connected(address), ExitStack() as running:
        import ray.data

        ray.data.DataContext.get_current().enable_progress_bars = False
        has_gpus = bool(Plan.of(_resources(), "cuda").nodes)
        if device == "cuda" and not has_gpus:
            raise SetupError("no_device", f"The Ray cluster at {address} has no GPU. Use the device cpu.")
        yield Cluster(device or ("cuda" if has_gpus else "cpu"), running)


def _resources() -> dict[str, Mapping[str, float]]:
    import ray

    nodes = ray.nodes()  # type: ignore[no-untyped-call]
    return {node["NodeID"]: node["Resources"] for node in nodes if node["Alive"]}
