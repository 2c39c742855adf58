import os

import pytest

from neo_tui.io import gentle_writer


@pytest.fixture(autouse=True)
def _no_gaps_between_batches(monkeypatch):
    monkeypatch.setattr(gentle_writer, "_GAP_SECONDS", 0)


@pytest.fixture
def free_disk(monkeypatch):
    """Sets how many bytes every file system has free, since a test cannot fill one."""

    def set_to(size):
        monkeypatch.setattr(os, "statvfs", lambda path: os.statvfs_result((1, 1, 10**12, 4 * 10**9, size, *[0] * 5)))

    return set_to
