"""Installed outside the checkout, with no extra, the monitor starts: so its style sheets were shipped."""

import os
import subprocess
import sys

import pytest

from tests.support.terminal import Terminal
from tests.support.tools import REPOSITORY

pytestmark = pytest.mark.system
_HOME = os.environ["HOME"]  # before a test replaces it: pip's settings and cache are there


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_installed_monitor_starts(neo, tmp_path, source):
    def run(*command):
        subprocess.run(command, check=True, env=os.environ | {"HOME": _HOME})

    requirement = f"git+{REPOSITORY.as_uri()}"
    if source == "wheel":
        run(sys.executable, "-m", "build", "--outdir", tmp_path / "dist", REPOSITORY)
        (requirement,) = tmp_path.glob("dist/*.whl")
    run(sys.executable, "-m", "venv", tmp_path / "venv")
    run(tmp_path / "venv/bin/pip", "install", "--quiet", requirement)
    with Terminal([tmp_path / "venv/bin/neo-tui"]) as terminal:
        terminal.wait_for("No repair on record")
        terminal.wait_for(lambda: "? Help" in terminal.screen.display[-1])
        terminal.type("q")
        assert terminal.wait_for_exit() == 0
    without_extra = subprocess.run([tmp_path / "venv/bin/neo-tui", "mcp"], capture_output=True, text=True)
    assert "needs the `mcp` extra" in without_extra.stderr
