import errno
from pathlib import Path

import pytest
from neo_tui.topics.residue.acknowledge import acknowledge, revoke
from neo_tui.topics.residue.settle import apply_settle, plan_settle

from neo_tui.core.errors import NeoTuiError
from tests.support.neo import MEMORY, lost


@pytest.fixture
def accepted(neo):
    neo.marker(lost(2))
    acknowledge(neo.journal(), MEMORY, neo.fingerprint(), "why")
    return neo


def test_it_shows_its_plan_and_then_moves_the_marker(accepted, cli):
    marker = accepted.marker_path.read_bytes()
    assert (cli("settle", "--json").json["applied"], accepted.marker_path.exists()) == (False, True)
    moved = Path(cli("settle", "--yes", "--json").json["to"])
    assert (moved.read_bytes(), moved.parents[1], accepted.marker_path.exists()) == (marker, accepted.state, False)
    assert cli("settle", "--yes").code == 0
    assert [entry["type"] for entry in accepted.ledger()] == ["accepted-loss-ack", "settle"]


def test_across_file_systems(accepted, monkeypatch):
    plan, marker, rename = plan_settle(accepted.journal()), accepted.marker_path.read_bytes(), Path.replace

    def only_within_a_folder(source, target):
        if source.parent != target.parent:
            raise OSError(errno.EXDEV, "Invalid cross-device link")
        return rename(source, target)

    monkeypatch.setattr(Path, "replace", only_within_a_folder)
    apply_settle(accepted.journal(), plan)
    assert (plan.destination.read_bytes(), accepted.marker_path.exists()) == (marker, False)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"unrecoverableByCollection": {MEMORY: lost(2), "other": lost(1)}}, "other is not accepted loss"),
        ({"aborted": ["other"]}, "other was aborted"),
        ({"partialPromoted": [MEMORY, "other"]}, "the residue of other is not on record"),
        ({"phase": "live-parked"}, "only a partial-promoted marker"),
    ],
)
def test_refusals(accepted, cli, fields, cause):
    accepted.marker(lost(2), **fields)
    result = cli("settle", "--yes")
    assert (result.code, accepted.marker_path.exists()) == (1, True)
    assert cause in result.err


def test_without_any_repair_there_is_nothing_to_settle(neo, cli):
    assert cli("settle", "--yes").code == 1


@pytest.mark.parametrize(
    "meanwhile", [lambda neo: neo.marker(lost(2), loadedCount=1), lambda neo: revoke(neo.journal(), MEMORY, "why")]
)
def test_a_plan_that_no_longer_holds_is_refused(accepted, meanwhile):
    plan = plan_settle(accepted.journal())
    meanwhile(accepted)
    with pytest.raises(NeoTuiError, match=r"changed since the plan|not accepted loss"):
        apply_settle(accepted.journal(), plan)
    assert accepted.marker_path.exists()
