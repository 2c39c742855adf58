"""An empty store, quarantines and freezes, each beside a healthy twin."""

import pytest

from neo_tui.core.times import HOUR
from tests.support.app import monitoring
from tests.support.neo import MEMORY, NOW
from tests.support.rem import levels

SESSIONS = "neo-agent-sessions"
QUARANTINES = "chroma/unified/quarantined-collections.json"
FREEZES = "orchestrator-daemon/data-freeze-records/freeze-records.json"


@pytest.fixture(autouse=True)
def _with_an_empty_chroma(neo):
    neo.summaries(0, "none")


class TestEmpty:
    def test_run_files_show_what_it_should_hold(self, neo):
        neo.cycle(NOW - 3 * HOUR, digested=4)
        neo.idle_cycle(NOW - 2 * HOUR)
        neo.idle_cycle(NOW - HOUR)
        assert levels(neo) == {"store.empty": "critical"}
        assert neo.findings()["store.empty"].since == NOW - 2 * HOUR

    def test_a_first_day_is_rightly_empty(self, neo):
        neo.idle_cycle(NOW - HOUR)
        assert levels(neo) == {}

    def test_it_outlasts_the_run_files_and_the_first_new_summaries(self, neo):
        neo.nodes([f"old-{n}" for n in range(90)])
        neo.idle_cycle(NOW - HOUR)
        assert levels(neo) == {"store.empty": "critical"}
        neo.summaries(3, "new")
        assert "lacks the summaries of 90" in neo.findings()["store.empty"].summary

    def test_some_purged_sessions_are_no_loss(self, neo):
        neo.nodes([*neo.summaries(60, "kept", graphDigested=True), *(f"purged-{n}" for n in range(30))])
        assert levels(neo) == {}

    def test_a_store_without_the_collection_is_unknown(self, neo):
        neo.sql("UPDATE collections SET name = 'other'", db=neo.chroma)
        finding = neo.findings()["source.unreadable"]
        assert f"no collection {SESSIONS}" in finding.summary
        assert finding.subjects == (str(neo.chroma),)

    def test_a_checkout_whose_chroma_is_elsewhere_is_not(self, neo):
        neo.chroma.unlink()
        neo.cycle(NOW - HOUR)
        assert levels(neo) == {}


class TestFences:
    @pytest.fixture
    def quarantined(self, neo):
        neo.write(QUARANTINES, {SESSIONS: {"quarantinedAt": NOW - HOUR, "reason": "dimension-systemic"}})
        neo.write(FREEZES, {SESSIONS: {"frozenAt": NOW - HOUR, "faultFingerprint": "failed with key SECRET"}})
        return neo

    def test_a_quarantine_is_one_critical_finding_with_its_freeze(self, quarantined):
        (finding,) = [each for each in quarantined.snapshot().findings if each.code == "store.quarantined"]
        assert finding.level == "critical"
        assert finding.subjects == (SESSIONS,)
        assert finding.since == NOW - HOUR
        assert "SECRET" not in repr(quarantined.snapshot())

    def test_it_did_not_stand_before_it_began(self, quarantined):
        assert levels(quarantined, at=NOW - 2 * HOUR) == {}

    def test_a_freeze_alone_is_a_warning_until_it_is_over(self, neo):
        neo.write(FREEZES, {MEMORY: {"frozenAt": NOW - HOUR}})
        assert levels(neo) == {"store.quarantined": "warning"}
        neo.write(FREEZES, {MEMORY: {"frozenAt": NOW - HOUR, "unfrozenAt": NOW}})
        assert levels(neo) == {}

    def test_a_lifted_quarantine_is_none(self, neo):
        neo.write(QUARANTINES, {})
        assert levels(neo) == {}

    @pytest.mark.parametrize("path", [QUARANTINES, FREEZES])
    @pytest.mark.parametrize("text", ['{"neo-agent-sessions": {"quar', "[]", ""])
    def test_a_broken_file_is_unknown_where_neo_takes_it_for_empty(self, neo, path, text):
        neo.write(path, {})
        (neo.data / path).write_text(text)
        assert levels(neo) == {"source.unreadable": "unknown"}

    def test_health_the_report_and_the_metrics_show_it(self, quarantined, cli):
        assert quarantined.answer("health")["collections"][0]["quarantined"] is True
        assert "QUARANTINED" in cli("report").out
        metrics = cli("metrics").out
        assert "neo_collections_quarantined 1.0" in metrics
        assert f'neo_collection_rows{{collection="{SESSIONS}"}} 0.0' in metrics

    def test_a_limit_keeps_the_collection_in_trouble(self, quarantined):
        quarantined.sql(
            "INSERT INTO collections (id, name, database_id) VALUES ('m', 'a-first', 'd')", db=quarantined.chroma
        )
        quarantined.sql(
            "INSERT INTO segments (id, scope, collection) VALUES ('ms', 'METADATA', 'm')", db=quarantined.chroma
        )
        document = quarantined.answer("get_health", limit=1)
        assert [collection["name"] for collection in document["collections"]] == [SESSIONS]
        assert document["totalCollections"] == 2

    @pytest.mark.anyio
    async def test_enter_leads_to_the_collection(self, quarantined):
        async with monitoring(quarantined.deployment(), size=(120, 40)) as operator:
            await operator.press("enter", "enter")
            assert "since 2026-12-01 11:00:00 UTC, for dimension-systemic" in operator.text
