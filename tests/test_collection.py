"""The suite is the same in every process. Parallel workers refuse to start when their lists of tests differ."""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent
LIST_EVERY_TEST = ["--collect-only", "-q", "-o", "addopts=", "-p", "no:cacheprovider"]
A_DAY_LATER = "import time; wall = time.time; time.time = lambda: wall() + 86_400; "


def collected(hash_seed, prelude=""):
    script = f"{prelude}import pytest; pytest.main({LIST_EVERY_TEST})"
    environment = os.environ | {"PYTHONHASHSEED": hash_seed}
    done = subprocess.run([sys.executable, "-c", script], cwd=ROOT, env=environment, capture_output=True, text=True)
    return [line for line in done.stdout.splitlines() if "::" in line]


def test_no_test_is_named_or_ordered_by_the_clock_or_by_chance():
    first = collected("1")
    assert f"tests/test_collection.py::{test_no_test_is_named_or_ordered_by_the_clock_or_by_chance.__name__}" in first
    assert collected("2", A_DAY_LATER) == first
