"""Redaction at its limits, where it must hide more rather than take longer."""

import errno
import random
import sqlite3
from contextlib import closing

import pytest

from neo_tui.recording import ToolCallRecorder
from neo_tui.recording.redaction import REDACTED, redacted, secrets_in

CHANCE = random.Random(1)


def stored(tmp_path, args, error):
    with ToolCallRecorder(tmp_path / "log.sqlite") as recorder, recorder.call("upload", args) as call:
        call.error = error
    with closing(sqlite3.connect(tmp_path / "log.sqlite")) as connection:
        return connection.execute("SELECT error_name, error_code, error_message FROM mc_tool_call_log").fetchone()


@pytest.mark.parametrize(
    "make",
    [
        lambda: CHANCE.randbytes(1_000_000),
        lambda: memoryview(bytes(1_000_000)),
        lambda: "x" * 2_000_000,
        lambda: [f"text {number}" for number in range(20_000)],
        lambda: [[0] * 1000 for _ in range(200)],
        lambda: range(10**12),
    ],
)
def test_past_a_limit_the_whole_message_is_hidden_and_the_errno_kept(tmp_path, make):
    error = ConnectionResetError(errno.ECONNRESET, "reset by peer")
    assert stored(tmp_path, {"file": make()}, error) == ("ConnectionResetError", str(errno.ECONNRESET), REDACTED)


def test_a_large_argument_within_the_limits_leaves_a_short_message_readable(tmp_path):
    text = "".join(CHANCE.choices("ЖФЩ\n", k=100_000))
    assert stored(tmp_path, {"text": text}, f"cannot store {text[500:540]}")[2] == f"cannot store {REDACTED}"


def test_what_there_was_no_time_to_search_is_hidden():
    text = "".join(CHANCE.choices("ЖФЩ", k=900_000))
    message = redacted("upstream failed; " * 20 + text[5000:5100], secrets_in(text), 512)
    assert message.startswith("upstream")
    assert message.endswith(REDACTED)
    assert not set("ЖФЩ") & set(message)


def test_a_secret_that_overlaps_itself_is_hidden_to_its_end():
    assert redacted("<" + "ab" * 17 + ">", {"ab" * 10}, 512) == f"<{REDACTED}>"
