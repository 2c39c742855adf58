"""Kills a command at each of its writes, or lets it run out of disk, and then runs it again."""

import contextlib
import itertools
import os
import resource
import shutil
import signal
from typing import NamedTuple

import pytest

from neo_tui.cli import main

_CHANGES_TO_THE_DISK = ("fsync", "pwrite", "replace", "unlink")


def _killed_at_step(number):
    """A step is the moment before or after a call that changes what a crash would leave."""
    steps = itertools.count()

    def step():
        if next(steps) == number:
            os.kill(os.getpid(), signal.SIGKILL)

    def between_steps(call):
        def stepping(*arguments, **options):
            if call.__name__ != "fsync":  # a kill loses nothing that was written, synced or not
                step()
            result = call(*arguments, **options)
            step()
            return result

        return stepping

    for name in _CHANGES_TO_THE_DISK:
        setattr(os, name, between_steps(getattr(os, name)))


def _out_of_disk_at_byte(number):
    resource.setrlimit(resource.RLIMIT_FSIZE, (number, number))


class Hindrance(NamedTuple):
    begin: object
    numbers: object
    exit_code: int


KILLED = Hindrance(_killed_at_step, range(500), -signal.SIGKILL)
DISK_FULL = Hindrance(_out_of_disk_at_byte, [int(1.5**power) for power in range(8, 40)], 1)
each_hindrance = pytest.mark.parametrize("hindrance", [KILLED, DISK_FULL], ids=["killed", "disk full"])


def _in_a_child(command, hindrance, number):
    if (child := os.fork()) == 0:
        code = 70
        try:
            with open(os.devnull, "w") as sink, contextlib.redirect_stdout(sink), contextlib.redirect_stderr(sink):
                hindrance.begin(number)
                main([str(word) for word in command])
        except SystemExit as ended:
            code = ended.code
        finally:
            os._exit(code)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def survives(neo, cli, scenario, hindrance, tmp_path):
    """A scenario has a `command`, and the checks `nothing_is_lost(neo)` and `is_done(neo)`."""
    pristine = shutil.copytree(neo.data, tmp_path / "pristine")
    cli(*scenario.command)  # imports everything once, so that the children need not
    for attempt, number in enumerate(hindrance.numbers):
        shutil.rmtree(neo.data)
        shutil.copytree(pristine, neo.data)
        if (code := _in_a_child(scenario.command, hindrance, number)) == 0:
            assert attempt > 3
            assert scenario.is_done(neo)
            return
        assert code == hindrance.exit_code
        assert scenario.nothing_is_lost(neo), number
        assert cli(*scenario.command).code == 0, number
        assert scenario.nothing_is_lost(neo), number
        assert scenario.is_done(neo), number
    pytest.fail("the action never got through")
