"""Killed at every third line that it runs, or out of disk, an action loses nothing and a rerun finishes it."""

import contextlib
import itertools
import os
import resource
import shutil
import signal
import sys
import tarfile
import threading

import pytest
from neo_tui.topics.residue.acknowledge import acknowledge

from neo_tui.cli import main
from neo_tui.core.times import DAY, HOUR
from neo_tui.io import gentle_writer
from neo_tui.topics.history.source import LEDGER
from neo_tui.topics.residue.source import judgements
from neo_tui.topics.storage.telemetry_archive import read_archive
from tests.support.neo import MEMORY, NOW, lost

_WRITING_FILES = ("durable.py", "journal.py", "settle.py", "prune_runs.py", "prune_telemetry.py", "acknowledge.py")


class Ack:
    def __init__(self, neo):
        neo.marker(lost(2))
        self.command = ["ack", MEMORY, "--fingerprint", neo.fingerprint(), "--note", "why"]

    def nothing_is_lost(self, neo):
        return neo.snapshot()[LEDGER].state in ("ok", "empty")

    def is_done(self, neo):
        return judgements(neo.snapshot())[0].verdict.outcome == "accepted-loss"


class Settle:
    command = ("settle", "--yes")

    def __init__(self, neo):
        neo.marker(lost(2))
        acknowledge(neo.journal(), MEMORY, neo.fingerprint(), "why")
        self.marker = neo.marker_path.read_bytes()

    def nothing_is_lost(self, neo):
        copies = (path.read_bytes() for path in neo.data.rglob("memory-core*.json"))
        return self.marker in copies and neo.ledger()[0]["note"] == "why"

    def is_done(self, neo):
        return not neo.marker_path.exists() and [entry["type"] for entry in neo.ledger()[1:]] == ["settle"]


class PruneRuns:
    command = ("prune", "runs", "--keep", "1", "--yes")

    def __init__(self, neo):
        self.names = {f"{neo.cycle(NOW - back * HOUR)['runId']}.jsonl" for back in range(3)}

    def nothing_is_lost(self, neo):
        found = set(os.listdir(neo.runs))
        for path in neo.state.rglob("*.tar.gz"):
            with tarfile.open(path) as archive:
                found.update(archive.getnames())
        return found == self.names

    def is_done(self, neo):
        return len(os.listdir(neo.runs)) == 1 and bool(neo.ledger())


class PruneTelemetry:
    command = ("prune", "telemetry", "--older-than", "1d", "--yes")

    def __init__(self, neo):
        self.ids = set(neo.calls([NOW - 400 * DAY] * 14))

    def nothing_is_lost(self, neo):
        archived = {row["id"] for path in neo.state.rglob("*.gz") for row in read_archive(path)}
        return archived | {row[0] for row in neo.sql("SELECT id FROM mc_tool_call_log")} == self.ids

    def is_done(self, neo):
        return not neo.sql("SELECT id FROM mc_tool_call_log") and bool(neo.ledger())


def killed_at_line(number):
    lines = itertools.count()

    def trace(frame, event, argument):
        if not frame.f_code.co_filename.endswith(_WRITING_FILES):
            return None
        if event == "line" and next(lines) == number:
            os.kill(os.getpid(), signal.SIGKILL)
        return trace

    threading.settrace(trace)
    sys.settrace(trace)


def out_of_disk_at_byte(number):
    resource.setrlimit(resource.RLIMIT_FSIZE, (number, number))


def in_a_child(command, hindrance, number):
    if (child := os.fork()) == 0:
        code = 70
        try:
            with open(os.devnull, "w") as sink, contextlib.redirect_stdout(sink), contextlib.redirect_stderr(sink):
                hindrance(number)
                main(command)
        except SystemExit as ended:
            code = ended.code
        finally:
            os._exit(code)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


@pytest.mark.parametrize("action", [Ack, Settle, PruneRuns, PruneTelemetry])
@pytest.mark.parametrize(
    ("hindrance", "numbers", "ending"),
    [
        (killed_at_line, range(0, 5000, 3), -signal.SIGKILL),
        (out_of_disk_at_byte, [int(1.5**n) for n in range(8, 40)], 1),
    ],
    ids=["killed", "disk full"],
)
def test_interrupted(neo, cli, tmp_path, monkeypatch, action, hindrance, numbers, ending):
    monkeypatch.setattr(gentle_writer, "_GAP_SECONDS", 0)
    scenario = action(neo)
    pristine = shutil.copytree(neo.data, tmp_path / "pristine")
    cli(*scenario.command)  # imports everything once, so that the children need not
    for attempt, number in enumerate(numbers):
        shutil.rmtree(neo.data)
        shutil.copytree(pristine, neo.data)
        if (code := in_a_child(scenario.command, hindrance, number)) == 0:
            assert attempt > 3
            assert scenario.is_done(neo)
            return
        assert code == ending
        assert scenario.nothing_is_lost(neo), number
        assert cli(*scenario.command).code == 0, number
        assert scenario.nothing_is_lost(neo), number
        assert scenario.is_done(neo), number
    pytest.fail("the action never got through")
