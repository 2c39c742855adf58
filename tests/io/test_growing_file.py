import os

import pytest

from neo_tui.core.errors import Unreadable
from neo_tui.io import growing_file
from neo_tui.io.growing_file import GrowingFile, Rewritten


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.setattr(growing_file, "_BLOCK_BYTES", 16)
    monkeypatch.setattr(growing_file, "MAX_LINE_BYTES", 256)
    return tmp_path / "lines"


def new_text(file, most_bytes=None):
    return b"".join(bytes(text[:end]) for text, end in file.new_lines(most_bytes))


def test_each_line_is_given_once_and_only_when_it_is_whole(path):
    file, text = GrowingFile(path), b"short\n" + b"long" * 30 + b"\n\nlast\n"
    read = []
    for length in range(0, len(text) + 7, 7):
        path.write_bytes(text[:length])
        read.append(new_text(file))
    assert b"".join(read) == text
    assert all(part.endswith(b"\n") for part in read if part)


def test_a_file_that_does_not_exist_yet_is_empty(path):
    assert new_text(GrowingFile(path)) == b""


@pytest.mark.parametrize("replacement", [b"", b"two\n", b"other and longer\n", None])
def test_a_rewrite_is_not_taken_for_an_append(path, replacement):
    path.write_bytes(b"one\n")
    new_text(file := GrowingFile(path))
    path.unlink() if replacement is None else path.write_bytes(replacement)
    with pytest.raises(Rewritten):
        new_text(file)


def test_a_bound_passes_over_the_start(path):
    path.write_bytes(b"one\ntwo\nthree\n")
    assert new_text(GrowingFile(path), 6) == b"three\n"


def test_an_endless_line_is_refused(path):
    path.write_bytes(b"x" * 1000)
    with pytest.raises(Unreadable, match="a line of over"):
        new_text(GrowingFile(path))


def test_a_fifo_is_refused_without_waiting(path):
    os.mkfifo(path)
    with pytest.raises(Unreadable, match="not a regular file"):
        new_text(GrowingFile(path))
