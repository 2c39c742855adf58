"""SQLite's own words for these failures are "disk I/O error" and "attempt to write a readonly database"."""

import os
import shutil
import sqlite3
import subprocess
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


def test_a_database_that_is_restored_right_after_a_commit_is_read_afresh(tmp_path):
    path, backup = tmp_path / "live", tmp_path / "backup"
    for each, word in ((path, "old"), (backup, "restored")):
        with closing(sqlite3.connect(each)) as connection:
            connection.executescript(f"PRAGMA journal_mode = WAL; CREATE TABLE words AS SELECT '{word}' AS word")
    with closing(Database(path)) as database:
        database.version()
        with closing(sqlite3.connect(path)) as connection:
            connection.executescript("UPDATE words SET word = 'last commit'")
        subprocess.run("cp backup live && rm live-wal live-shm", shell=True, cwd=tmp_path, check=True)
        os.truncate(path, path.stat().st_size + 4096)  # so that the change shows however coarse the file clock is
        database.version()
        database.version()
        assert database.value("SELECT word FROM words") == "restored"
