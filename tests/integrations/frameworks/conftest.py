import os
import socket
import tempfile

import pytest

# Each framework reads these when it is imported.
os.environ.update(
    RAGAS_DO_NOT_TRACK="true",
    DEEPEVAL_TELEMETRY_OPT_OUT="1",
    DEEPEVAL_UPDATE_WARNING_OPT_IN="0",
    DEEPEVAL_DISABLE_DOTENV="1",
    DEEPEVAL_FILE_SYSTEM="READ_ONLY",
    CONFIDENT_API_KEY="",
    LANGSMITH_TRACING_V2="false",
)
_deepevals_own = tempfile.TemporaryDirectory()
os.environ["DEEPEVAL_CACHE_FOLDER"] = _deepevals_own.name


@pytest.fixture(autouse=True)
def no_network(monkeypatch, checker):
    """`checker` comes first, since it may have to download its model."""
    asked = []

    def refuse(host, *_, **__):
        asked.append(host)
        raise OSError("These tests use no network.")

    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    yield
    assert not asked
