"""SQLite's own words for these failures are "disk I/O error" and "attempt to write a readonly database"."""

import os
import shutil
import sqlite3
from contextlib import closing
from types import SimpleNamespace

import pytest

from neo_tui.core.errors import Unreadable
from neo_tui.io.database import Database


def test_a_hot_journal_is_named_and_left_alone(tmp_path):
    with closing(sqlite3.connect(tmp_path / "live", isolation_level=None)) as writer:
        writer.executescript("CREATE TABLE t (a); PRAGMA cache_size = 1; BEGIN")
        writer.executemany("INSERT INTO t VALUES (?)", [("x" * 4000,)] * 200)
        for suffix in ("", "-journal"):
            shutil.copy(tmp_path / f"live{suffix}", tmp_path / f"killed{suffix}")
    with pytest.raises(Unreadable, match=r"died in the middle of a write.*killed-journal"):
        Database(tmp_path / "killed", uses_wal=False).rows("SELECT * FROM t")
    assert (tmp_path / "killed-journal").exists()


@pytest.mark.parametrize(
    ("disk", "cause"),
    [
        ({"f_flag": os.ST_RDONLY}, "read-only mount"),
        ({"f_bavail": 0}, "disk is full"),
        ({"f_favail": 0}, "disk is full"),
        ({}, "check its permissions"),
    ],
)
def test_when_a_side_file_cannot_be_made_the_disk_is_asked_why(neo, monkeypatch, disk, cause):
    neo.db.with_name(f"{neo.db.name}-wal").mkdir()
    roomy = {"f_flag": 0, "f_bavail": 10**6, "f_frsize": 4096, "f_files": 100, "f_favail": 50}
    monkeypatch.setattr(os, "statvfs", lambda folder: SimpleNamespace(**roomy | disk))
    with pytest.raises(Unreadable, match=cause):
        Database(neo.db).rows("SELECT * FROM Nodes")
