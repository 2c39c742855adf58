import pytest

from neo_tui.catalogue import CATALOGUE
from tests.support.everything import ARGUMENTS, fill
from tests.support.neo import MEMORY, NOON
from tests.support.tools import contents


@pytest.mark.parametrize("mode", [["--read-only"], ["--at", NOON]])
def test_no_command_changes_a_byte(neo, cli, tmp_path, mode):
    fill(neo)
    archive = cli("prune", "telemetry", "--older-than", "400d", "--yes", "--json").json["tables"][0]["archive"]
    before = contents(tmp_path)
    acting = [
        f"ack {MEMORY} --fingerprint {neo.fingerprint()} --note why",
        f"revoke {MEMORY} --note why",
        "policy add document-empty --note why",
        "settle --yes",
        "unsettle --yes --note why",
        "silence calls.stalled --for 1h --note why",
        "unsilence calls.stalled --note why",
        "prune runs --keep 1 --yes",
        "prune telemetry --older-than 1d --yes",
        f"restore {archive} --yes",
        "faqs --save --yes",
    ]
    for command in acting:
        result = cli(*command.split(), *mode)
        assert (result.code, result.err) == (1, f"neo-tui: actions are off under {mode[0]}\n"), command
    reading = [f"{each.command} {ARGUMENTS.get(each.command, '')}" for each in CATALOGUE.reports if each.command]
    for command in (*reading, "faqs --embedder off", "settle", "prune runs --keep 1", "metrics"):
        assert cli(*command.split(), *mode).out, command
    assert contents(tmp_path) == before
