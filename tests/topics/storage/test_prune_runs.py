import os
import tarfile

import pytest

from neo_tui.core.errors import NeoTuiError
from neo_tui.core.times import HOUR
from neo_tui.topics.storage.prune_runs import apply_prune_runs, plan_prune_runs
from tests.support.neo import NOW


def name(back):
    return f"rem-{NOW - back * HOUR}.jsonl"


@pytest.fixture
def runs(neo):
    """The oldest cycles have the newest mtimes, as after a restore."""
    for back in range(5):
        neo.cycle(NOW - back * HOUR)
        os.utime(neo.runs / name(back), (back, back))
    return neo


def test_it_keeps_the_truly_newest_and_archives_the_rest(runs, cli):
    runs.write("rem-runs/active-rem-call.json", {})
    (runs.runs / "folder.jsonl").mkdir()
    for broken, mtime in (("old.jsonl", 9), ("new.jsonl", NOW / 1000 + 9)):
        (runs.runs / broken).write_text("{")
        os.utime(runs.runs / broken, (mtime, mtime))
    before = {path.name: path.read_bytes() for path in runs.runs.iterdir() if path.is_file()}
    planned = cli("prune", "runs", "--keep", 3, "--json").json
    assert (planned["applied"], runs.state.exists()) == (False, False)
    done = cli("prune", "runs", "--keep", 3, "--yes", "--json").json
    assert done["removed"] == planned["removed"] == [name(2), name(3), name(4), "old.jsonl"]
    assert set(os.listdir(runs.runs)) == {name(0), name(1), "new.jsonl", "active-rem-call.json", "folder.jsonl"}
    with tarfile.open(done["archive"]) as archive:
        assert {each.name: archive.extractfile(each).read() for each in archive} == {
            n: before[n] for n in done["removed"]
        }
    assert runs.ledger()[0]["files"] == done["removed"]


@pytest.mark.parametrize("limit", ["0", "-1", "Infinity", "lots"])
def test_a_limit_that_is_not_positive_keeps_all(runs, cli, monkeypatch, limit):
    monkeypatch.setenv("NEO_REM_RUN_RETENTION_LIMIT", limit)
    assert cli("prune", "runs", "--yes", "--json").json["removed"] == []
    assert cli("prune", "runs", "--keep", "-3", "--yes", "--json").json["removed"] == []
    assert (len(os.listdir(runs.runs)), runs.state.exists()) == (5, False)


def test_no_archive(runs, cli):
    assert cli("prune", "runs", "--keep", 1, "--yes", "--no-archive", "--json").json["archive"] is None
    assert (os.listdir(runs.runs), os.listdir(runs.state)) == ([name(0)], ["ledger.jsonl"])


def test_only_the_plan_is_applied(runs):
    plan = plan_prune_runs(runs.deployment(), 3)
    runs.cycle(NOW + HOUR)
    (runs.runs / name(4)).unlink()
    assert apply_prune_runs(runs.journal(), plan, archive=True)[0] == [name(3)]


@pytest.mark.parametrize(
    "meanwhile", [lambda neo: neo.cycle(NOW - 4 * HOUR, outcome="failed"), lambda neo: (neo.runs / name(0)).unlink()]
)
def test_a_plan_that_no_longer_holds_removes_nothing(runs, meanwhile):
    plan = plan_prune_runs(runs.deployment(), 3)
    meanwhile(runs)
    with pytest.raises(NeoTuiError, match="nothing was removed"):
        apply_prune_runs(runs.journal(), plan, archive=True)
    assert (runs.runs / name(3)).exists()
