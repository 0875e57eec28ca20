"""Join a Ray cluster, or start one, with everything in Ray that reaches out turned off."""

import logging
import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from unittest.mock import patch
from urllib.parse import urlsplit

from groundwire.errors import InputError, SetupError
from groundwire.models.extras import needs_extra

_SETTINGS = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_DATA_USAGE_DISABLED": "1",
    # Despite its name, this is what makes Ray take 127.0.0.1 for its address, and not look for a route to 8.8.8.8.
    # A driver takes the address of the node that it joins, so it can still use a cluster of many machines.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    # Under `uv run`, Ray would upload the working directory.
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
    # Or else a thread of Ray's that outlives the connection would start a cluster of its own.
    "RAY_ENABLE_AUTO_CONNECT": "0",
}
# Where Ray finds a TPU, it asks Google's metadata server about it.
NO_TPU = {"TPU": 0.0}
_CONNECT_SECONDS = 5


@contextmanager
def contacting_nothing() -> Iterator[None]:
    """Ray reads its settings when it is first imported, and the processes that it starts inherit them."""
    os.environ.update(_SETTINGS)
    os.environ.setdefault("RAY_DATA_LOG_LEVEL", "CRITICAL")
    with needs_extra("ray", "--ray"):
        import ray.data  # noqa: F401

    # With the dashboard and usage statistics off, a head still starts the dashboard's process, which then asks three
    # clouds' metadata servers where it is. No option stops that.
    with patch("ray._private.services.start_api_server", return_value=(None, None)):
        yield


@contextmanager
def connected(address: str) -> Iterator[None]:
    if address == "auto":
        address = os.environ.get("RAY_ADDRESS") or address
    if address not in ("auto", "local"):
        _require_listener(address)
    # Despite its name, a count of tries. Ray's own 20 would keep a wrong port, such as the dashboard's, for minutes.
    one_try = patch.dict(os.environ, {"RAY_gcs_server_port_wait_time_s": "1"})
    with contacting_nothing(), nullcontext() if address == "local" else one_try:
        import ray

        resources = NO_TPU if address == "local" else None
        try:
            ray.init(
                address, resources=resources, include_dashboard=False, log_to_driver=False, logging_level=logging.ERROR
            )
        except Exception as error:  # Ray's errors at start-up share no base.
            ray.shutdown()
            raise SetupError(
                "cluster_unreachable",
                f"Could not join the Ray cluster at {address}: {cause_of(error)}. "
                "This machine must be one of its nodes, with the same versions of Ray and Python.",
            ) from error
    try:
        yield
    finally:
        ray.shutdown()


def cause_of(error: BaseException) -> str:
    """Ray's messages hold whole tracebacks, which end in the cause."""
    lines = str(error.__cause__ or error).strip().splitlines()
    return lines[-1].strip().rstrip(".") if lines else type(error).__name__


def _require_listener(address: str) -> None:
    """Ray itself would try for minutes."""
    if "://" in address:
        raise InputError(
            "bad_option",
            "Ray Data does not work through ray:// or http://. Run on a node, with --ray HOST:PORT or auto.",
        )
    try:
        parts = urlsplit(f"//{address}")
        host, port = parts.hostname, parts.port
    except ValueError:
        host = port = None
    if not host or not port:
        raise InputError("bad_option", f"--ray takes HOST:PORT, auto or local, not {address!r}.")
    try:
        socket.create_connection((host, port), _CONNECT_SECONDS).close()
    except (OSError, UnicodeError) as error:
        raise SetupError("cluster_unreachable", f"No Ray cluster answers at {address}: {error}.") from None
