import signal

import pytest

from .support import MODEL, Deployment, embeddings_endpoint


@pytest.fixture(autouse=True)
def _same_signal_handlers():
    """A prune installs signal handlers, which must not outlast a test that runs it in this process."""
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)}
    yield
    for number, handler in handlers.items():
        signal.signal(number, handler)


@pytest.fixture
def released(tmp_path, monkeypatch):
    """A copy of the deployment that the release wrote, which is also the working folder."""
    deployment = Deployment.released(tmp_path / "released")
    monkeypatch.chdir(deployment.root)
    monkeypatch.setenv("NEO_TUI_EMBEDDER", "off")
    return deployment


@pytest.fixture
def empty(released):
    """The same deployment before anything happened in it."""
    return released.emptied()


@pytest.fixture
def endpoint(released, monkeypatch):
    """Makes a model server the embedder, and gives the requests that it has had."""
    with embeddings_endpoint() as (address, requests):
        monkeypatch.setenv("NEO_TUI_EMBEDDER", "endpoint")
        monkeypatch.setenv("NEO_OPENAI_COMPATIBLE_HOST", address)
        monkeypatch.setenv("NEO_OPENAI_COMPATIBLE_EMBEDDING_MODEL", MODEL)
        yield requests
