import pytest

from neo_tui.core.times import DAY, HOUR
from neo_tui.topics.residue.acknowledge import acknowledge
from tests.support.neo import MEMORY, NOON, NOW, lost
from tests.support.tools import contents


@pytest.mark.parametrize("mode", [["--read-only"], ["--at", NOON]])
@pytest.mark.usefixtures("model")
def test_no_command_changes_a_byte(neo, cli, tmp_path, mode):
    neo.marker(lost(1))
    acknowledge(neo.journal(now=NOW - HOUR), MEMORY, neo.fingerprint(), "why")
    neo.call(NOW - 500 * DAY)
    archive = cli("prune", "telemetry", "--older-than", "1d", "--yes", "--json").json["tables"][0]["archive"]
    neo.call(NOW - 500 * DAY)
    neo.ask(*["How do I log in?"] * 3)
    neo.cycle(NOW)
    neo.cycle(NOW - HOUR)
    (neo.root / "pairs.csv").write_text("group,text\na,one\na,two\n")
    before = contents(tmp_path)
    acting = [
        f"ack {MEMORY} --fingerprint {neo.fingerprint()} --note why",
        f"revoke {MEMORY} --note why",
        "policy add document-empty --note why",
        "settle --yes",
        "prune runs --keep 1 --yes",
        "prune telemetry --older-than 1d --yes",
        f"restore {archive} --yes",
        "faqs --save --yes",
    ]
    for command in acting:
        result = cli(*command.split(), *mode)
        assert (result.code, result.err) == (1, f"neo-tui: actions are off under {mode[0]}\n")
    for command in ("faqs", "gaps", "calibrate pairs.csv", "settle", "prune runs --keep 1", "report", "metrics"):
        assert cli(*command.split(), *mode).code == 0
    assert contents(tmp_path) == before
