"""Prompts, messages, callers, error text and tenants' names reach no output, and no snapshot."""

import pickle

import pytest

from neo_tui.catalogue import CATALOGUE
from tests.support.everything import ARGUMENTS, everything_shown, fill
from tests.support.neo import NOON


def test_no_screen_report_or_metric_holds_one(neo):
    text, documents = everything_shown(fill(neo), neo.snapshot())
    assert "limit=500" in text
    assert [line for line in [*text.splitlines(), *documents.split(",")] if "SECRET" in line] == []


def test_no_snapshot_holds_one(neo):
    readings = fill(neo).snapshot().readings.values()
    assert [each.name for each in readings if b"SECRET" in pickle.dumps(each)] == []


def test_no_snapshot_holds_an_endpoints_key(neo):
    snapshot = neo.snapshot(environ={"NEO_OPENAI_COMPATIBLE_API_KEY": "SECRET"})
    assert "SECRET" not in repr(vars(snapshot.settings))


@pytest.mark.parametrize("form", [[], ["--json"]], ids=["text", "json"])
def test_no_command_prints_one(neo, cli, form):
    fill(neo)
    commands = [f"{each.command} {ARGUMENTS.get(each.command, '')}" for each in CATALOGUE.reports if each.command]
    for command in [*commands, "metrics", "prune runs --keep 1", "prune telemetry --older-than 1h", "settle"]:
        result = cli(*command.split(), "--at", NOON, *form)
        assert result.out, (command, result.err)
        assert "SECRET" not in result.out + result.err, command
