"""Producers that fork. Each is a real process, and pipes order its steps."""

import sqlite3
import subprocess
import sys
from contextlib import closing
from textwrap import dedent

import pytest

KINDS = {"ToolCallRecorder": "mc_tool_call_log", "QueryRecorder": "kb_query_log", "ActionRecorder": "nl_action_log"}
PRELUDE = """
import ctypes, multiprocessing, os, sqlite3, subprocess, sys, threading, time
from neo_tui.recording import {kind}

recorder = {kind}("log.sqlite")
parent_is_gone, held_by_parent = os.pipe()

def work(tool, times=1):
    for _ in range(times):
        with recorder.call(tool):
            pass

def wait_for_the_parent_to_end():
    os.close(held_by_parent)
    os.read(parent_is_gone, 1)

def lock_the_database():
    script = "import sqlite3; c = sqlite3.connect('log.sqlite'); c.execute('BEGIN IMMEDIATE'); print(); open(0).read(1)"
    holder = subprocess.Popen([sys.executable, "-uc", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    holder.stdout.readline()
    return lambda: os.write(holder.stdin.fileno(), b"\\n")

def wait_for_the_queue():
    while recorder.pending:
        time.sleep(0.01)
"""


@pytest.fixture
def produce(tmp_path):
    """Runs a producer until it and its children have ended. Gives what it printed, and its finished rows by tool."""

    def run(script, kind="ToolCallRecorder"):
        command = [sys.executable, "-c", PRELUDE.format(kind=kind) + dedent(script)]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=120)
        assert "Traceback" not in done.stderr, done.stderr
        with closing(sqlite3.connect(tmp_path / "log.sqlite")) as connection:
            finished = connection.execute(f"SELECT tool, count(*) FROM {KINDS[kind]} WHERE success GROUP BY tool")
            return done.stdout.strip(), dict(finished)

    return run


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("fork", ["os.fork()", "ctypes.PyDLL(None).fork()"])
def test_a_child_keeps_every_row_after_its_parent_has_closed_the_recorder(produce, kind, fork):
    script = f"""
        work("parent")
        child_has_written, tell_parent = os.pipe()
        if {fork}:
            os.read(child_has_written, 1)
            recorder.close()
            sys.exit()
        work("child", 5)
        os.write(tell_parent, b".")
        wait_for_the_parent_to_end()
        work("child", 5)
        os._exit(0)
    """
    assert produce(script, kind)[1] == {"parent": 1, "child": 10}


def test_a_daemon_outlives_a_reader_and_writes_to_the_same_file(produce):
    script = """
        if os.fork():
            os._exit(0)
        wait_for_the_parent_to_end()
        database = os.path.abspath("log.sqlite")
        os.makedirs("elsewhere")
        os.chdir("elsewhere")
        work("daemon", 5)
        reader = f"import sqlite3; c = sqlite3.connect({database!r}); c.execute('PRAGMA user_version'); c.close()"
        subprocess.run([sys.executable, "-c", reader])
        work("daemon", 5)
        print("alive", flush=True)
        os._exit(0)
    """
    assert produce(script) == ("alive", {"daemon": 10})


def test_rows_that_wait_at_a_fork_survive_a_parent_that_exits_at_once(produce):
    script = """
        unlock = lock_the_database()
        work("waiting", 2)
        if os.fork():
            os._exit(0)
        wait_for_the_parent_to_end()
        unlock()
        wait_for_the_queue()
        os._exit(0)
    """
    assert produce(script)[1] == {"waiting": 2}


def test_rows_that_both_sides_retry_are_written_once(produce):
    script = """
        unlock = lock_the_database()
        work("waiting", 2)
        if os.fork():
            unlock()
        wait_for_the_queue()
    """
    assert produce(script, "QueryRecorder")[1] == {"waiting": 2}


def test_a_multiprocessing_worker_retries_its_rows_before_it_ends(produce):
    script = """
        def worker():
            holder = sqlite3.connect("log.sqlite")
            holder.execute("BEGIN IMMEDIATE")
            work("worker")
            print(recorder.pending)
            holder.close()
        process = multiprocessing.get_context("fork").Process(target=worker)
        process.start()
        process.join()
    """
    assert produce(script) == ("1", {"worker": 1})


def test_rows_that_can_never_be_written_do_not_keep_the_process_alive(produce):
    assert produce("lock_the_database.kept = lock_the_database(); work('waiting'); print(recorder.pending)")[0] == "1"


def test_forks_while_other_threads_write_lose_nothing(produce):
    script = """
        stop, counts = threading.Event(), []
        def write_until_stopped():
            while not stop.wait(0.001):
                work("thread")
                counts.append(1)
        threads = [threading.Thread(target=write_until_stopped) for _ in range(2)]
        for thread in threads:
            thread.start()
        children = []
        for _ in range(8):
            if not (child := os.fork()):
                work("child", 3)
                wait_for_the_queue()
                os._exit(0)
            children.append(child)
        stop.set()
        for thread in threads:
            thread.join()
        assert [os.waitpid(child, 0)[1] for child in children] == [0] * 8
        work("thread")
        wait_for_the_queue()
        print(len(counts) + 1)
    """
    written_by_threads, finished = produce(script)
    assert finished == {"child": 24, "thread": int(written_by_threads)}
