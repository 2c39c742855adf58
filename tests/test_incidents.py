"""Each test is the shape of a real incident, or of a risk in Neo's source, with its right answer."""

import random
import sqlite3
from contextlib import closing

import pytest

from neo_tui.core.errors import NeoTuiError
from neo_tui.core.times import DAY, HOUR, MINUTE, SECOND, iso
from neo_tui.core.view.layout import as_text
from neo_tui.topics.calls import views as calls
from neo_tui.topics.rem.chroma_source import SUMMARIES
from neo_tui.topics.rem.graph_source import GRAPH
from neo_tui.topics.rem.runs_source import RUNS
from neo_tui.topics.residue import views as residue
from neo_tui.topics.residue.settle import plan_settle
from neo_tui.topics.residue.source import judgements
from neo_tui.topics.storage import views as storage
from tests.support.neo import MEMORY, NOON, NOW, Neo, lost


def steady(neo, since, until, every=10 * SECOND):
    neo.calls(range(NOW - since, NOW - until, every))


def levels(neo, **options):
    return {code: finding.level for code, finding in neo.findings(**options).items()}


class TestCalls:
    def test_silence_on_13_1_with_agents_awake_is_critical(self, tmp_path):
        neo = Neo(tmp_path, "13.1")
        steady(neo, 5 * HOUR, 12 * MINUTE)
        assert levels(neo) == {"calls.silent": "warning"}
        neo.ask(None, at=NOW - MINUTE, tool="healthcheck")
        assert levels(neo) == {"calls.silent": "critical"}
        shown = as_text([calls.unfinished_listing(neo.snapshot())])
        assert "Not recorded by this version" in shown
        assert "calls 0" not in shown

    def test_silence_outlasts_the_window(self, neo):
        steady(neo, 2 * DAY + 4 * HOUR, 2 * DAY)
        assert levels(neo) == {"calls.silent": "warning"}

    @pytest.mark.parametrize(("pause", "raised"), [(2 * MINUTE, True), (2 * MINUTE + 1, False)])
    def test_traffic_with_a_gap_over_two_minutes_was_not_steady(self, neo, pause, raised):
        neo.calls(range(NOW - 2 * HOUR - pause, NOW - 5 * HOUR, -10 * SECOND))
        steady(neo, 2 * HOUR, 12 * MINUTE)
        assert ("calls.silent" in neo.findings()) is raised

    def test_an_hour_of_traffic_is_too_short_to_call_steady(self, neo):
        steady(neo, HOUR, 12 * MINUTE)
        assert levels(neo) == {}

    def test_one_slow_success_is_not_hidden_by_the_average(self, neo):
        neo.calls(range(NOW - 100 * SECOND, NOW, SECOND))
        slow = neo.call(NOW - 20 * MINUTE, duration=474_000)
        assert neo.findings()["calls.slow"].subjects == (slow,)
        assert "calls.slow" not in neo.findings(NOW + 50 * MINUTE)

    def test_only_the_call_with_nothing_after_it_is_blamed(self, neo):
        steady(neo, 5 * HOUR, 7 * MINUTE)
        abandoned, wedged = (neo.call(NOW - age * MINUTE, duration=None) for age in (75, 6))
        found = neo.findings()
        assert {code: each.subjects for code, each in found.items()} == {
            "calls.stalled": (wedged,),
            "calls.unfinished": (abandoned,),
        }
        assert "running" not in as_text(
            [calls.unfinished_listing(neo.snapshot()), *(f.summary for f in found.values())]
        )

    def test_a_stall_cools_after_an_hour_without_any_sign_of_life(self, neo):
        neo.call(NOW, duration=None)
        assert levels(neo, now=NOW + 59 * SECOND) == {}
        assert levels(neo, now=NOW + 59 * MINUTE) == {"calls.stalled": "critical"}
        assert levels(neo, now=NOW + 61 * MINUTE) == {"calls.unfinished": "warning"}
        neo.ask("awake", at=NOW + HOUR)
        assert levels(neo, now=NOW + 61 * MINUTE) == {"calls.stalled": "critical"}

    def test_loop_blocks_say_how_sure_their_cause_is(self, neo, cli):
        neo.sql("CREATE TABLE mc_event_loop_block (id, ended_at, duration_ms, gc_ms, call_ids)")
        jobs = ["[]", '["job:a:1"]', str([f"job:b:{n}" for n in range(6)]).replace("'", '"')]
        neo.sql(
            "INSERT INTO mc_event_loop_block VALUES (1, ?, 9000, 4, ?)", *((NOW - n, j) for n, j in enumerate(jobs))
        )
        blocks = cli("calls", "--at", NOON, "--json").json["eventLoopBlocks"]
        assert [block["attribution"] for block in blocks] == ["unattributed", "one candidate", "ambiguous"]

    def test_a_steadily_slow_tool_ranks_first_by_total_time(self, neo):
        neo.calls(range(NOW - 610 * MINUTE, NOW, MINUTE), "dashboard", 10_500)
        neo.calls(range(NOW - 5000 * SECOND, NOW, SECOND))
        neo.call(NOW - HOUR, "one_off", 474_000)
        assert calls.tools_listing(neo.snapshot()).rows[0].key == "dashboard"

    @pytest.mark.parametrize(("failed", "passed", "raised"), [(5, 5, True), (5, 6, False), (9, 0, False)])
    def test_failing_takes_half_of_ten(self, neo, failed, passed, raised):
        neo.calls([NOW - MINUTE] * failed, success=0)
        neo.calls([NOW - MINUTE] * passed + [NOW - 16 * MINUTE] * 50)
        assert ("calls.failing" in neo.findings()) is raised


class TestPipeline:
    def test_digested_sessions_without_nodes_diverge(self, neo):
        neo.nodes(neo.summaries(76, "s", graphDigested=True)[:1])
        finding = neo.findings()["rem.divergence"]
        assert (finding.level, len(finding.subjects)) == ("critical", 75)
        neo.nodes([f"s-{index}" for index in range(66)])
        assert levels(neo) == {"rem.divergence": "info"}

    def test_more_nodes_than_summaries_is_nothing(self, neo):
        neo.nodes([*neo.summaries(10, "s", graphDigested="true"), "extra", "another"])
        assert levels(neo) == {}

    def test_nodes_with_a_user_id_count(self, neo):
        neo.nodes(neo.summaries(10, "s", graphDigested=True))
        neo.sql("UPDATE Nodes SET user_id = 'shared', data = json_set(data, '$.properties.userId', 'shared')")
        assert (len(neo.snapshot()[GRAPH].value), levels(neo)) == (10, {})

    def test_a_missing_folder_is_not_an_empty_one_and_no_count_stops_at_2000(self, neo):
        neo.nodes(neo.summaries(2624, "s", graphDigested=True))
        snapshot = neo.snapshot()
        assert (snapshot[RUNS].state, len(snapshot[SUMMARIES].value.digested), len(snapshot[GRAPH].value)) == (
            "empty",
            2624,
            2624,
        )
        neo.runs.rmdir()
        assert (neo.snapshot()[RUNS].state, neo.snapshot()[RUNS].path) == ("missing", str(neo.runs))
        assert neo.findings()["source.unreadable"].subjects == (str(neo.runs),)

    @pytest.fixture
    def behind(self, neo):
        neo.summaries(316, "p", at=NOW - DAY)
        neo.cycle(NOW - 7 * HOUR, digested=10)
        return neo

    def test_stalled_names_the_lease_holder_and_never_its_token(self, behind):
        steady(behind, 9 * HOUR, 0, 5 * MINUTE)
        behind.write("orchestrator-daemon/heavy-maintenance-lease.json", {"owner": "kb-sync", "token": "SECRET"})
        finding = behind.findings()["rem.stalled"]
        assert "none digested for 7h; kb-sync holds the lease" in finding.summary
        assert "SECRET" not in repr(behind.snapshot())

    def test_cycles_that_digest_nothing_do_not_clear_a_stall(self, behind):
        behind.cycle(NOW - 2 * HOUR, digested=0, outcome="failed")
        behind.idle_cycle(NOW - HOUR, "already-processing")
        assert "rem.stalled" in behind.findings()
        (behind.runs / f"rem-{NOW - 7 * HOUR}.jsonl").unlink()
        assert "none since 2026-12-01 09:50:00" in behind.findings()["rem.stalled"].summary

    def test_a_host_that_just_woke_is_catching_up(self, behind):
        steady(behind, 9 * HOUR, 6 * HOUR + 35 * MINUTE)
        steady(behind, 5 * MINUTE, 0)
        assert levels(behind) == {"rem.catching-up": "info", "rem.backlog": "warning"}
        assert "rem.stalled" in behind.findings(NOW + HOUR)

    def test_a_fresh_idle_cycle_is_no_stall_but_two_are_a_false_idle(self, behind):
        behind.idle_cycle(NOW - 10 * MINUTE)
        assert set(behind.findings()) == {"rem.backlog"}
        behind.idle_cycle(NOW - 70 * MINUTE)
        assert set(behind.findings()) == {"rem.backlog", "rem.false-idle"}
        assert "rem.stalled" in behind.findings(NOW + 2 * HOUR)

    def test_an_idle_weekend_is_no_stall(self, neo):
        neo.cycle(NOW - 2 * DAY)
        neo.summaries(1, "p", at=NOW - 5 * MINUTE)
        assert levels(neo) == {}

    def test_backlog_estimates_its_drain(self, neo):
        for back in range(1, 7):
            neo.cycle(NOW - back * HOUR, digested=10 if back < 6 else 1)
        neo.summaries(60, "p")
        assert levels(neo) == {}
        neo.summaries(286, "p")
        assert "about 29 cycles" in neo.findings()["rem.backlog"].summary

    def test_a_newer_revision_is_pending_whatever_the_flag_says(self, neo):
        revised = {"graphDigested": True, "dreamInputRevision": "B", "digestState": "deferred"}
        neo.summaries(1, "pending", **revised, dreamCompletedRevision="A", dreamStateRevision="A")
        neo.summaries(2, "parked", **revised, dreamStateRevision="B")
        neo.summaries(3, "digested", **revised, dreamCompletedRevision="B")
        found = neo.snapshot()[SUMMARIES].value
        assert [len(found.pending), len(found.parked), len(found.digested)] == [1, 2, 3]


class TestCycles:
    @pytest.mark.parametrize(("took", "level"), [(5_262_119, "critical"), (2_880_000, None), (2_880_001, "warning")])
    def test_overflow_is_strictly_above_the_threshold(self, neo, took, level):
        neo.cycle(NOW - HOUR, took, cycleOverflowSignal=None, cycleOverflowRatio=None)
        neo.idle_cycle(NOW)
        assert levels(neo).get("rem.overflow") == level
        assert neo.snapshot()[RUNS].value[1].ratio == pytest.approx(took / HOUR)

    def test_completed_and_ok_can_mean_nothing_was_digested(self, neo):
        neo.cycle(NOW, digested=0, sessions=4)
        assert "0 of 4 digested" in neo.findings()["rem.failed"].summary

    def history(self, neo, ratios):
        for index, ratio in enumerate(ratios):
            took = int(ratio * HOUR)
            phases = {"triVector": 5 * MINUTE, "topology": took - 5 * MINUTE}
            neo.cycle(NOW - (len(ratios) - index) * HOUR, took, phases=phases)

    def test_a_trend_is_forecast_with_its_growing_phase(self, neo):
        self.history(neo, [0.2 + 0.03 * index for index in range(12)])
        assert "topology is growing" in neo.findings()["rem.overflow-forecast"].summary

    @pytest.mark.parametrize(
        "ratios",
        [
            [0.2] * 11 + [0.79],
            [0.2 + 0.01 * n for n in range(12)],
            [0.3 + 0.04 * n for n in range(11)],
            [0.6, 0.78] * 6,
        ],
        ids=["one outlier", "too gentle", "too few", "noise"],
    )
    def test_no_forecast_from(self, neo, ratios):
        self.history(neo, ratios)
        assert levels(neo) == {}


class TestRepair:
    def test_no_marker_is_no_repair_on_record(self, neo):
        assert "No repair on record" in as_text([residue.residue_listing(neo.snapshot())])

    def test_an_aborted_repair_with_a_bare_id(self, neo):
        aborted = {"phase": "memory-core-repair-aborted", "aborted": [MEMORY], "partialPromoted": []}
        neo.marker(["bare-id"], loadedCount=22_552, **aborted)
        (judgement,) = judgements(neo.snapshot())
        assert judgement.marker.standing == "aborted, nothing promoted, resumable"
        assert judgement.verdict.non_terminal_reasons == ("unknown",)
        assert "never be accepted" in judgement.obstacle
        assert levels(neo) == {"residue.escalate": "critical"}

    def test_loss_that_neo_settled_itself(self, neo):
        state = {"settledAt": iso(NOW - DAY), "collections": [{"collectionName": MEMORY, "residueCount": 1}]}
        neo.write("maintenance/defrag-state/auto-accepted-loss-state.json", state)
        assert levels(neo) == {"residue.accepted": "info"}

    @pytest.mark.parametrize(
        ("rows", "size", "systemic"), [(101, None, True), (6, 100, True), (100, 2000, False), (5, 100, False)]
    )
    def test_systemic(self, neo, rows, size, systemic):
        neo.marker(lost(rows), sourceCount=size)
        assert judgements(neo.snapshot())[0].residue.is_systemic is systemic

    def test_real_residue_comes_with_the_way_out(self, neo):
        neo.marker(lost(1, "document-missing"))
        found = neo.findings()
        assert found["repair.blocked"].advice == "Widen the policy, acknowledge each collection, then settle."
        assert "not in the policy: document-missing" in found["residue.escalate"].summary

    @pytest.mark.parametrize(
        "marker", [{"rows": lost(1, "embedding-provider-error")}, {"rows": lost(1), "aborted": ["x"]}]
    )
    def test_what_cannot_be_settled_points_to_the_parking_collection(self, neo, marker):
        neo.marker(**marker)
        with pytest.raises(NeoTuiError, match="remain in the parking collection parked-rows"):
            plan_settle(neo.journal())
        assert "parking collection; the runbook" in neo.findings()["repair.blocked"].advice

    @pytest.mark.parametrize(
        ("phase", "age", "blocked"),
        [("live-parked", 59, False), ("live-parked", 60, True), ("memory-core-repair-shadow-loading", 600, False)],
    )
    def test_other_phases_block_after_an_hour_unless_they_resume(self, neo, phase, age, blocked):
        neo.marker(phase=phase, updatedAt=iso(NOW - age * MINUTE))
        assert ("repair.blocked" in neo.findings()) is blocked


class TestStorage:
    SMALL = {"checkpoint_blocked_mib": 1, "wal_oversized_mib": 2}  # noqa: RUF012

    def test_a_held_reader_blocks_checkpoints_and_afterwards_the_wal_is_only_oversized(self, neo):
        with (
            closing(sqlite3.connect(neo.db, isolation_level=None)) as writer,
            closing(sqlite3.connect(neo.db)) as reader,
        ):
            writer.execute("CREATE TABLE filler (data)")
            reader.execute("BEGIN")
            reader.execute("SELECT * FROM filler").fetchall()
            writer.execute("INSERT INTO filler VALUES (zeroblob(3000000))")
            writer.execute("PRAGMA wal_checkpoint(PASSIVE)")
            assert levels(neo, **self.SMALL) == {"storage.checkpoint-blocked": "warning"}
            reader.rollback()
            writer.execute("PRAGMA wal_checkpoint(PASSIVE)")
            writer.execute("INSERT INTO filler VALUES (1)")
            (finding,) = neo.findings(**self.SMALL).values()
            assert (finding.code, finding.level) == ("storage.wal-oversized", "info")
            assert "delete" not in finding.advice.lower()

    def test_low_disk(self, neo):
        assert levels(neo, disk_low_mib=2**40) == {"storage.disk-low": "warning"}

    def test_when_graph_log_fills_the_file_pruning_will_not_help(self, neo):
        assert "will not help" not in as_text([storage.storage_listing(neo.snapshot())])
        neo.sql("INSERT INTO GraphLog (entity_id, entity_type) VALUES (?, 'nodes')", *[("x" * 44,)] * 20_000)
        shown = as_text([storage.storage_listing(neo.snapshot())])
        assert "pruning telemetry will not help" in shown
        assert "ai:compact-graphlog" in shown


@pytest.mark.parametrize("idle_for", [0, 40 * MINUTE], ids=["busy", "idle between bursts"])
def test_a_healthy_deployment_raises_nothing(neo, cli, idle_for):
    chance = random.Random(1)
    for hour in range(24):
        start = NOW - idle_for - (hour + 1) * HOUR
        neo.calls(range(start + (45 * MINUTE if idle_for else 0), start + HOUR, 10 * SECOND))
        neo.cycle(NOW - hour * HOUR - MINUTE, int(chance.uniform(0.1, 0.5) * HOUR))
    if not idle_for:
        neo.call(NOW - 2 * SECOND, duration=None)
    neo.nodes(neo.summaries(50, "d", graphDigested=True))
    neo.summaries(5, "p")
    result = cli("status", "--at", NOON)
    assert (result.code, result.out) == (0, "OK: nothing is wrong\n")
