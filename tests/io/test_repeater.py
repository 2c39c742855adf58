import contextlib
import sys

import psutil
import pytest

from neo_tui.core.times import HOUR
from neo_tui.io.repeater import Repeater
from tests.support.fleet import has_ended, local_ssh, put_on_path, script
from tests.support.tools import eventually


@pytest.fixture
def repeat():
    with contextlib.ExitStack() as cleanup:

        def start(words, host=None, every_ms=1, deadline_ms=HOUR):
            return cleanup.enter_context(
                contextlib.closing(Repeater(words, host, every_ms=every_ms, deadline_ms=deadline_ms))
            )

        yield start


def test_each_run_gives_its_output_and_exit_code(repeat):
    repeater = repeat(["sh", "-c", "printf out; printf ' err' >&2; exit 2"])
    replies = [eventually(repeater.advance)[:2] for _ in range(2)]
    assert replies == [(b"out err", 2)] * 2


def test_many_runs_share_one_login(repeat, tmp_path, monkeypatch):
    put_on_path(monkeypatch, local_ssh(tmp_path))
    repeater = repeat(["echo", "hello"], "db-1")
    for _ in range(3):
        assert eventually(repeater.advance).output == b"hello\n"
    assert len((tmp_path / "logins").read_text().splitlines()) == 1


def test_what_a_login_script_prints_is_no_part_of_the_reply(repeat, tmp_path, monkeypatch):
    put_on_path(
        monkeypatch, script(tmp_path / "bin/ssh", 'printf "{ welcome"; for last; do :; done; exec sh -c "$last"')
    )
    assert eventually(repeat(["echo", "hello"], "db-1").advance).output == b"hello\n"


def test_a_command_that_hangs_is_given_up_on(repeat):
    assert "within" in eventually(repeat(["sleep", "600"], deadline_ms=50).advance).failure


def test_endless_output_is_cut_off(repeat):
    repeater = repeat(["cat", "/dev/zero"])
    assert eventually(lambda: next(filter(None, (repeater.advance() for _ in range(2000))), None)).failure == (
        "it sent over 8.0 MiB"
    )


def test_closing_ends_a_run_that_is_under_way(repeat, tmp_path):
    repeater = repeat(["sh", "-c", "echo $$ > pid.new; mv pid.new pid; exec sleep 600"])
    repeater.advance()
    sleeper = psutil.Process(int(eventually(lambda: (tmp_path / "pid").exists() and (tmp_path / "pid").read_text())))
    repeater.close()
    assert eventually(lambda: has_ended(sleeper))


def test_a_connection_that_ended_between_runs_is_replaced_unseen(repeat):
    repeater = repeat([sys.executable, "-S", "-c", "import os; print(os.getpgrp())"])
    leader = psutil.Process(int(eventually(repeater.advance).output))
    leader.kill()
    eventually(lambda: has_ended(leader))
    assert int(eventually(repeater.advance).output) != leader.pid


def test_a_refused_login_is_not_tried_again_soon(repeat, tmp_path, monkeypatch):
    put_on_path(monkeypatch, script(tmp_path / "bin/ssh", "echo 'ops@db-1: Permission denied (publickey).'; exit 255"))
    repeater = repeat(["true"], "db-1")
    assert b"Permission denied" in eventually(repeater.advance).output
    other = repeat(["sleep", "0.05"])
    eventually(other.advance)  # by now, any other failure would be due again
    repeater.advance()
    assert repeater.awaited_output is None


def test_a_server_that_is_too_busy_to_greet_is_tried_again_unseen(repeat, tmp_path, monkeypatch):
    busy = "[ -e tried ] || { touch tried; echo 'kex_exchange_identification: Connection reset'; exit 255; }"
    put_on_path(monkeypatch, script(tmp_path / "bin/ssh", f'{busy}; for last; do :; done; exec sh -c "$last"'))
    assert eventually(repeat(["echo", "hello"], "db-1").advance).output == b"hello\n"


def test_without_ssh_the_reply_says_so(repeat, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert repeat(["true"], "db-1").advance().failure == "cannot run ssh: no such file or directory"
