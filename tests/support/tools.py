"""Small helpers that many tests share."""

import contextlib
import os
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import pytest

REPOSITORY = Path(__file__).parents[2]
NEO_TUI = [sys.executable, "-m", "neo_tui"]
SHARED = Path(os.environ.get("NEO_TUI_SHARED") or REPOSITORY.parent / "shared")


def unavailable(what):
    """A skip on a laptop is a failure in CI, where nothing may go untested unseen."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is not available")


def shared(relative):
    """The samples are not in the repository, so a fork has none, and its CI skips the tests that need them."""
    if not SHARED.exists():
        pytest.skip(f"{SHARED} is not available")
    if not (SHARED / relative).exists():
        unavailable(SHARED / relative)
    return SHARED / relative


def program(name):
    return shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin") or unavailable(name)


def eventually(check, seconds=30):
    """The first true result. The limit only ends a test that has failed; it measures nothing."""
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)
    return result


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def contents(folder):
    """Every file and folder below, but for SQLite's own side files."""
    paths = (path for path in folder.rglob("*") if not path.name.endswith(("-wal", "-shm")))
    return {path: path.read_bytes() if path.is_file() else None for path in paths}


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextlib.contextmanager
def serving(command, port, **options):
    """A server on loopback, for as long as the block lasts."""
    with subprocess.Popen([str(word) for word in command], stdout=subprocess.DEVNULL, **options) as server:
        try:
            eventually(lambda: is_listening(port), 60)
            yield server
        finally:
            server.terminate()


def fetch(url):
    return build_opener(ProxyHandler({})).open(url).read().decode()
