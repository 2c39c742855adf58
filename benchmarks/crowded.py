"""The screen with thousands of rows that are out of sight, and with nothing to do at all."""

import sys
import time

from benchmarks import writer
from benchmarks.figures import Figure, p95
from benchmarks.screen import _VARIABLES, _cpu_seconds, _drain, _key_times
from neo_tui.core.times import DAY, HOUR, MINUTE
from neo_tui.io.clock import wall_clock
from tests.support.neo import Neo
from tests.support.terminal import Terminal
from tests.support.tools import NEO_TUI

_ROWS = 5000
_COMMITS_A_SECOND = 12  # six calls, each started and then finished
_WATCH_SECONDS = 15
_REST_SECONDS = 60  # whatever changes by the minute changes once
# The monitor, as it is once five minutes have passed without a key.
_UNATTENDED_APP = """
from neo_tui.cli import main
from neo_tui.ui import app
app._UNATTENDED_AFTER = 1000
main([])
"""


def _unfinished_calls(neo, now):
    neo.calls(range(now - 2 * HOUR, now - 2 * HOUR + _ROWS), "wedged_call", None)
    neo.call(now - MINUTE)


def _tools(neo, now):
    rows = [(f"call-{number}", now - HOUR + number, f"crowded_{number}") for number in range(_ROWS)]
    neo.sql(
        "INSERT INTO mc_tool_call_log (id, timestamp, tool, success, duration_ms, completed_at)"
        " VALUES (?1, ?2, ?3, 1, 900, ?2 + 900)",
        *rows,
    )


def _cpu_share(terminal):
    before, began = _cpu_seconds(terminal), time.monotonic()
    _drain(_WATCH_SECONDS, terminal)
    return (_cpu_seconds(terminal) - before) / (time.monotonic() - began) * 100


def _pointer_row(lines, text):
    """The lowest, since a finding above may name the same tool."""
    return max((y for y, line in enumerate(lines) if "▸" in line and text in line), default=None)


def crowded(bench):
    """Each list is watched in its own order, and again while it is sorted, which needs every row."""
    cases = (("unfinished calls", _unfinished_calls, "1\t", "wedged_call"), ("tools", _tools, "2", "crowded_"))
    for name, fill, keys, text in cases:
        neo = Neo(bench.folder / name.replace(" ", "-"))
        fill(neo, wall_clock())
        with Terminal(NEO_TUI, cwd=neo.root, **_VARIABLES) as terminal, writer.writing(neo.db, _COMMITS_A_SECOND):
            terminal.wait_for("calls are finishing")
            terminal.type(keys)
            settled = time.monotonic() + 3
            terminal.wait_for(lambda settled=settled: time.monotonic() > settled)
            terminal.wait_for(text)
            top = _pointer_row(terminal.screen.display, text)
            presses = [
                ("j", lambda lines, top=top, text=text: _pointer_row(lines, text) == top + 1),
                ("k", lambda lines, top=top, text=text: _pointer_row(lines, text) == top),
            ]
            moves = _key_times(terminal, presses, 20)
            yield Figure(f"{_ROWS:,} {name}, key to terminal, p95", p95(moves), "ms", ("<=", 50))
            yield Figure(f"{_ROWS:,} {name}, CPU", _cpu_share(terminal), "% core", ("<=", 10))
            terminal.type("s")
            yield Figure(f"{_ROWS:,} {name}, sorted, CPU", _cpu_share(terminal), "% core", ("<=", 10))


def resting(bench):
    """A healthy overview that nobody has touched for five minutes, beside htop at its usual pace."""
    neo, now = Neo(bench.folder / "resting"), wall_clock()
    neo.calls(range(now - DAY, now - 6 * MINUTE, 4 * MINUTE))
    for back in range(1, 25):
        neo.cycle(now - back * HOUR + 50 * MINUTE)
    with (
        Terminal(["htop"], HOME=str(neo.root), **_VARIABLES) as htop,
        Terminal([sys.executable, "-c", _UNATTENDED_APP], cwd=neo.root, **_VARIABLES) as terminal,
    ):
        terminal.wait_for("No fault in")
        _drain(10, terminal, htop)
        before, sent, end = [_cpu_seconds(terminal), _cpu_seconds(htop)], [0, 0], time.monotonic() + _REST_SECONDS
        while time.monotonic() < end:
            sent = [sent[0] + len(terminal.read(0.1)), sent[1] + len(htop.read(0.1))]
        ours, theirs = _cpu_seconds(terminal) - before[0], _cpu_seconds(htop) - before[1]
    shares = f"{ours / _REST_SECONDS:.2%} of a core, htop {theirs / _REST_SECONDS:.2%}"
    yield Figure("Healthy overview at rest, CPU", ours / theirs, "x htop", ("<=", 1), shares)
    rates = f"{sent[0] / _REST_SECONDS:.0f} bytes/s, htop {sent[1] / _REST_SECONDS:.0f}"
    yield Figure("Healthy overview at rest, output", sent[0] / sent[1], "x htop", ("<=", 1), rates)
