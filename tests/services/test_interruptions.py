"""Killed at any write, or out of disk, an action loses nothing, the ledger still verifies, and a rerun finishes it."""

import pytest

from neo_tui.topics.residue.settle_actions import SETTLE
from tests.support.actions import acknowledge, act
from tests.support.interruptions import each_hindrance, survives
from tests.support.neo import MEMORY, lost


def ledger_is_whole(neo):
    return neo.answer("history")["verified"] is True


class Ack:
    def __init__(self, neo):
        neo.marker(lost(90))
        self.command = ["ack", MEMORY, "--fingerprint", neo.fingerprint(), "--note", "why"]

    def nothing_is_lost(self, neo):
        return ledger_is_whole(neo)

    def is_done(self, neo):
        return neo.answer("residue")["collections"][0]["outcome"] == "accepted-loss"


class Settle:
    command = ("settle", "--yes")

    def __init__(self, neo):
        neo.marker(lost(2))
        acknowledge(neo)
        self.marker = neo.marker_path.read_bytes()

    def nothing_is_lost(self, neo):
        copies = (path.read_bytes() for path in neo.data.rglob("memory-core*.json"))
        return self.marker in copies and ledger_is_whole(neo)

    def is_done(self, neo):
        is_recorded_once = [entry["type"] for entry in neo.ledger()[1:]] == ["settle"]
        return not neo.marker_path.exists() and is_recorded_once and len(neo.answer("residue")["settled"]) == 1


class Unsettle(Settle):
    command = ("unsettle", "--note", "why", "--yes")

    def __init__(self, neo):
        super().__init__(neo)
        act(neo, SETTLE)

    def is_done(self, neo):
        is_recorded_once = [entry["type"] for entry in neo.ledger()[2:]] == ["unsettle"]
        return neo.marker_path.exists() and is_recorded_once and neo.answer("residue")["settled"] == []


@pytest.mark.parametrize("scenario", [Ack, Settle, Unsettle])
@each_hindrance
def test_interrupted(neo, cli, tmp_path, scenario, hindrance):
    survives(neo, cli, scenario(neo), hindrance, tmp_path)
