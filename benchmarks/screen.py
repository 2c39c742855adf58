"""The real program on a real pty, at 120x40 with 256 colours."""

import random
import sys
import time
import uuid
from contextlib import closing, contextmanager
from pathlib import Path
from statistics import median

import psutil

from benchmarks import writer
from benchmarks.deployments import TEN_TIMES, USUAL
from benchmarks.figures import Figure, p95
from neo_tui.io.clock import wall_clock
from tests.support.terminal import Terminal
from tests.support.tools import NEO_TUI

_VARIABLES = {"TERM": "xterm-256color", "COLORTERM": "", "LANG": "C.UTF-8"}
_MIB = 2**20
_WATCH_SECONDS = 40
_EMPTY_APP = """
from textual.app import App
from textual.widgets import Static
class Empty(App):
    def compose(self):
        yield Static("wedged_call completed ESCALATE")
Empty().run()
"""
# The monitor, polling as fast as it can, and noting its memory after every 500th redraw.
_COUNTING_APP = """
import itertools, sys
from neo_tui.cli import main
from neo_tui.services import monitor
from neo_tui.ui.app import MonitorApp
monitor._CALLS = monitor._CALLS._replace(interval=0.001)
monitor._LANES = (monitor._CALLS, *monitor._LANES[1:])
draws, draw = itertools.count(1), MonitorApp._draw
def counted(app):
    draw(app)
    if next(draws) % 500 == 0:
        with open(sys.argv[1], "a") as notes:
            print(open("/proc/self/statm").read().split()[1], file=notes)
MonitorApp._draw = counted
main([])
"""


def _until(terminal, *wanted):
    seen, deadline = b"", time.monotonic() + 60
    while not all(each in seen for each in wanted):
        assert time.monotonic() < deadline, f"{wanted} never showed"
        seen += terminal.read(1)
    return time.perf_counter()


def _drain(seconds, terminal, *others):
    """How many bytes the first terminal received."""
    received, end = 0, time.monotonic() + seconds
    while (left := end - time.monotonic()) > 0:
        received += len(terminal.read(min(left, 0.2)))
        for other in others:
            other.read(0)
    return received


@contextmanager
def _monitor(neo):
    with Terminal(NEO_TUI, cwd=neo.root, **_VARIABLES) as terminal:
        terminal.wait_for(lambda: "pending" in terminal.text and "?" not in terminal.text.rpartition("\n")[0])
        end = time.monotonic() + 6
        terminal.wait_for(lambda: time.monotonic() > end)
        yield terminal


def _cpu_seconds(terminal):
    """From the scheduler's nanoseconds, since clock ticks are too coarse for half a percent."""
    threads = Path(f"/proc/{terminal.process.pid}/task").glob("*/schedstat")
    times = psutil.Process(terminal.process.pid).cpu_times()
    return sum(int(each.read_text().split()[0]) for each in threads) / 1e9 + times.children_user + times.children_system


def _watch(*terminals):
    before = [_cpu_seconds(terminal) for terminal in terminals]
    rate = _drain(_WATCH_SECONDS, *terminals) / _WATCH_SECONDS
    return rate, *(
        (_cpu_seconds(each) - was) / _WATCH_SECONDS * 100 for each, was in zip(terminals, before, strict=True)
    )


def start(bench):
    neo, times = bench.deployment(USUAL), {"ours": [], "empty": []}
    for _ in range(9):
        for name, command in (("ours", NEO_TUI), ("empty", [sys.executable, "-c", _EMPTY_APP])):
            started = time.perf_counter()
            with Terminal(command, cwd=neo.root, **_VARIABLES) as terminal:
                times[name].append(_until(terminal, b"wedged_call", b"completed", b"ESCALATE") - started)
    ours, empty = median(times["ours"]), median(times["empty"])
    yield Figure(
        "Start to data in all three panes", ours / empty, "x empty", ("<=", 2.5), f"{ours:.2f} s, empty {empty:.2f} s"
    )


def idle(bench):
    neo = bench.deployment(USUAL)
    with Terminal(["htop", "--delay=10"], HOME=str(neo.root), **_VARIABLES) as htop, _monitor(neo) as terminal:
        _drain(1, htop, terminal)
        rate, cpu, htop_cpu = _watch(terminal, htop)
    detail = f"{cpu:.2f}% of a core, htop {htop_cpu:.2f}% with {len(psutil.pids())} processes"
    yield Figure("Idle overview, output", rate, "bytes/s", ("<=", 1000))
    yield Figure("Idle overview, CPU", cpu / htop_cpu, "x htop", ("<=", 2), detail)


def commit_latency(bench):
    neo, times, chance = bench.deployment(USUAL), [], random.Random(1)
    with _monitor(neo) as terminal, closing(writer.connect(neo.db)) as connection:
        for _ in range(60):
            connection.execute(writer.START, (call := str(uuid.uuid4()), wall_clock(), "just_committed"))
            committed = time.perf_counter()
            times.append((_until(terminal, b"just_committed") - committed) * 1000)
            connection.execute("DELETE FROM mc_tool_call_log WHERE id = ?", (call,))
            _drain(0.5 + chance.random() / 4, terminal)
    yield Figure("Commit to terminal, p95", p95(times), "ms", ("<=", 200), f"median {median(times):.0f} ms")


def _key_times(terminal, presses, rounds):
    """Each press is a key, and what the emulated screen shows once it has had its effect."""
    times, chance = [], random.Random(1)
    for key, has_effect in presses * rounds:
        pressed = time.perf_counter()
        terminal.type(key)
        chunks = []
        while (left := pressed + 0.25 + chance.random() / 20 - time.perf_counter()) > 0:
            chunks.append((terminal.read(left), time.perf_counter()))
        # Emulated afterwards, so that the emulator's own time is not counted.
        arrivals = [at for data, at in chunks if terminal.feed(data) and has_effect(terminal.screen.display)]
        times.append((arrivals[0] - pressed) * 1000 if arrivals else float("inf"))
    return times


def load(bench):
    neo = bench.deployment(USUAL)
    with _monitor(neo) as terminal, writer.writing(neo.db, 200) as tally:
        _drain(3, terminal)
        rate, cpu = _watch(terminal)
        terminal.type("2")
        terminal.wait_for("[Calls]")
        terminal.type("1g")
        terminal.wait_for(lambda: "▸" in terminal.screen.display[3] and "Findings" in terminal.text)
        moves = _key_times(terminal, [("j", lambda lines: "▸" in lines[4]), ("k", lambda lines: "▸" in lines[3])], 40)
        screens = [("2", lambda lines: "s Sort" in lines[-1]), ("1", lambda lines: "a Acknowledge" in lines[-1])]
        switches = _key_times(terminal, screens, 40)
    yield Figure(
        "Under 200 commits a second, output", rate, "bytes/s", ("<=", 8000), f"at {tally['rate']:.0f} a second"
    )
    yield Figure("Under 200 commits a second, CPU", cpu, "% core", ("<=", 10))
    for name, times in (("a move", moves), ("a change of screen", switches)):
        yield Figure(
            f"Key to terminal under load, {name}, p95", p95(times), "ms", ("<=", 50), f"median {median(times):.0f} ms"
        )


def memory(bench):
    for size, limit in ((USUAL, 70), (TEN_TIMES, 150)):
        with _monitor(bench.deployment(size)) as terminal:
            for key in "2345671":
                terminal.type(key)
                _drain(1, terminal)
            resident = psutil.Process(terminal.process.pid).memory_info().rss / _MIB
        yield Figure(f"Resident memory, all screens seen, {size.name}", resident, "MiB", ("<=", limit))


def growth(bench):
    neo, notes = bench.deployment(USUAL), bench.folder / "resident-pages"
    notes.touch()
    command = [sys.executable, "-c", _COUNTING_APP, str(notes)]
    with Terminal(command, cwd=neo.root, **_VARIABLES) as terminal, writer.writing(neo.db, 200):
        while len(pages := list(map(int, notes.read_text().split()))) < 21:
            assert terminal.process.poll() is None
            _drain(1, terminal)
    yield Figure("Memory growth over 10,000 refreshes", (pages[20] / pages[0] - 1) * 100, "%", ("<", 5))
