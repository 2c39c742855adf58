from pathlib import Path

from neo_tui.config.locate import locate
from neo_tui.core.times import SECOND
from neo_tui.demo import Demo
from neo_tui.services.snapshots import read_snapshot
from tests.support.neo import NOW


def test_write_only_leaves_history_in_every_pane(cli, tmp_path):
    root = ("--root", cli("demo", "--write-only", "--dir", "new", "--json").json["root"], "--json")
    assert cli("calls", *root).json["totalUnfinished"] == 1
    assert [each["outcome"] for each in cli("residue", *root).json["collections"]] == ["escalate", "accepted-loss"]
    assert cli("prune", "runs", *root).json["removed"]
    assert cli("faqs", "--embedder", "off", *root).json["count"]
    assert {source["state"] for source in cli("sources", *root).json["sources"]} == {"ok", "empty"}
    assert "must be a new or empty folder" in cli("demo", "--write-only", "--dir", tmp_path / "new").err


def test_within_a_minute_a_call_wedges_a_cycle_overflows_and_an_acknowledgement_goes_stale(tmp_path):
    time = [NOW]
    demo = Demo(tmp_path / "demo", lambda: time[0])
    demo.write_history(live=True)

    def summaries():
        snapshot = read_snapshot(locate({"root": "demo"}, {"HOME": "."}, Path()), clock=lambda: time[0])
        return " ".join(f"{finding.code}: {finding.summary}" for finding in snapshot.findings)

    before = summaries()
    for second in range(1, 60):
        time[0] += SECOND
        demo.step(second)
    after = summaries()
    demo.stop()
    for news in ("calls.stalled:", "rem.overflow:", "acknowledgement is stale"):
        assert (news in before, news in after) == (False, True)
