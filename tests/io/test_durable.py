import errno
import fcntl
import os

import pytest

from neo_tui.io import durable

F_FULLFSYNC = 51


@pytest.fixture
def synced(monkeypatch):
    """Stands in for macOS, and lists how each descriptor was flushed."""
    calls = []
    monkeypatch.setattr(fcntl, "F_FULLFSYNC", F_FULLFSYNC, raising=False)
    monkeypatch.setattr(fcntl, "fcntl", lambda descriptor, command: calls.append(command))
    monkeypatch.setattr(os, "fsync", lambda descriptor: calls.append("fsync"))
    return calls


def refusing_with(number):
    def refuse(descriptor, command):
        raise OSError(number, os.strerror(number))

    return refuse


def test_where_fsync_does_not_flush_the_drive_every_write_uses_the_full_one(tmp_path, synced):
    with durable.written_whole(tmp_path / "whole") as file:
        durable.append(file.fileno(), b"data")
    assert synced == [F_FULLFSYNC] * 3  # the append, the file and its folder


def test_a_file_system_without_it_gets_fsync(tmp_path, synced, monkeypatch):
    monkeypatch.setattr(fcntl, "fcntl", refusing_with(errno.ENOTSUP))
    durable.sync_folder(tmp_path)
    assert synced == ["fsync"]


def test_a_drive_that_fails_is_not_papered_over(tmp_path, synced, monkeypatch):
    monkeypatch.setattr(fcntl, "fcntl", refusing_with(errno.EIO))
    with pytest.raises(OSError, match="Input/output"):
        durable.sync_folder(tmp_path)
