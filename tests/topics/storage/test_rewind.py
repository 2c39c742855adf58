"""A time whose records were removed is not seen. It is neither quiet, nor judged by what is left of it."""

import pytest

from neo_tui.core.times import DAY, HOUR, MINUTE, iso
from neo_tui.topics.storage.prune_runs_action import PRUNE_RUNS_ACTION
from neo_tui.topics.storage.prune_telemetry_action import PRUNE_TELEMETRY_ACTION
from neo_tui.topics.storage.restore_action import RESTORE_ACTION
from tests.support.actions import act
from tests.support.neo import NOW

THEN = NOW - 2 * DAY
AT_THAT_TIME = ("--at", iso(THEN), "--json")


@pytest.fixture
def archive(neo):
    """Calls went on after one that never finished. Then the finished ones were pruned."""
    neo.calls([THEN - HOUR], duration=None)
    neo.calls([*range(THEN - 2 * HOUR, THEN + HOUR, 10 * MINUTE), NOW])
    return act(neo, PRUNE_TELEMETRY_ACTION, older_than=DAY).fields["archives"]["mc_tool_call_log"]


def codes(status):
    return [finding["code"] for finding in status["findings"]]


def test_an_unfinished_call_that_a_prune_left_alone_is_no_stall(cli, archive):
    status = cli("status", *AT_THAT_TIME).json
    assert codes(status) == []
    assert "calls" in status["notSeen"]


def test_the_calls_of_a_pruned_time_are_unknown_and_the_archive_is_named(cli, archive):
    calls = cli("calls", *AT_THAT_TIME).json
    assert calls["totalCalls"] is None
    assert sum(archive in problem for problem in calls["problems"]) == 1


def test_after_a_restore_that_time_is_judged_again(neo, cli, archive):
    act(neo, RESTORE_ACTION, archive=archive)
    assert codes(cli("status", *AT_THAT_TIME).json) == ["calls.unfinished"]


def test_a_csv_of_a_pruned_time_says_so(cli, archive):
    assert "Pruned up to" in cli("log", "--csv", "--since", "3d", "--at", iso(NOW)).err


def test_before_the_log_begins_the_calls_are_not_seen(neo, cli):
    neo.calls([NOW])
    assert "calls" in cli("status", *AT_THAT_TIME).json["notSeen"]


@pytest.fixture
def runs(neo):
    for ended in (THEN - HOUR, NOW - HOUR, NOW):
        neo.cycle(ended)


def test_pruned_runs_are_not_taken_for_a_deployment_without_cycles(neo, cli, runs):
    act(neo, PRUNE_RUNS_ACTION, keep=2)
    shown = cli("rem", "--at", iso(THEN)).out
    assert "Older runs were pruned" in shown
    assert "No cycle yet" not in shown
    assert "runs" in cli("status", *AT_THAT_TIME).json["notSeen"]


def test_the_incidents_say_that_runs_of_their_range_were_pruned(neo, runs):
    act(neo, PRUNE_RUNS_ACTION, keep=2)
    assert "Older runs were pruned" in " ".join(neo.answer("incidents", since="7d")["problems"])
    assert "Older runs were pruned" not in " ".join(neo.answer("incidents", since="30m")["problems"])


@pytest.mark.parametrize(("limit", "cycles"), [(3, None), (4, [])])
def test_before_the_oldest_run_there_was_none_only_if_neo_has_removed_none(cli, runs, monkeypatch, limit, cycles):
    monkeypatch.setenv("NEO_REM_RUN_RETENTION_LIMIT", str(limit))
    assert cli("rem", "--at", iso(THEN - DAY), "--json").json["recentCycles"] == cycles
