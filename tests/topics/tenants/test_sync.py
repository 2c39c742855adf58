import pytest

from neo_tui.core.times import DAY, HOUR
from tests.support import operations as ops
from tests.support.neo import NOW

CODE = "kb.sync-failing"


def configured(neo, *repositories):
    ops.deployment_state(neo, tenantRepoSync={"repos": list(repositories), "errors": []})


@pytest.mark.parametrize(("failures", "expected"), [(0, []), (2, []), (3, [CODE])])
def test_three_failures_in_a_row(neo, failures, expected):
    ops.repositories(neo, app={"consecutiveFailures": failures})
    assert ops.codes(neo) == expected


def test_it_is_named_by_its_hash(neo):
    hashes = ops.repositories(neo, good={}, bad={"consecutiveFailures": 5, "lastIngestedRev": None})
    finding = neo.findings()[CODE]
    assert finding.subjects == (hashes["bad"],)
    assert finding.summary.endswith("has never synced")


def test_one_that_was_given_up_on(neo):
    stop = {"at": NOW - DAY, "ref": "SECRET", "sourceErrorCode": "KB_REF_NOT_FOUND"}
    ops.repositories(neo, app={"consecutiveFailures": 1, "terminalStop": stop})
    finding = neo.findings()[CODE]
    assert finding.since == NOW - DAY
    assert "KB_REF_NOT_FOUND" in finding.evidence[0]


def test_a_new_repository_is_no_fault(neo):
    ops.repositories(neo, app={"lastIngestedRev": None, "lastRunAttemptAt": NOW - 9 * DAY})
    assert ops.codes(neo) == []


def test_an_old_file_holds_bare_revisions(neo):
    neo.write("orchestrator-daemon/tenant-repo-sync-revisions.json", {"revisions": {"SECRET/app": "a" * 40}})
    assert neo.answer("health")["tenantSync"]["repositories"][0]["state"] == "synced"


@pytest.mark.parametrize("is_listed", [True, False])
def test_one_that_the_snapshot_shows_disabled_or_removed(neo, is_listed):
    hashes = ops.repositories(neo, app={"consecutiveFailures": 5})
    configured(neo, *([{"identityHash": hashes["app"], "disabled": True}] if is_listed else []))
    assert ops.codes(neo) == []


@pytest.mark.parametrize(("age", "expected"), [(18 * HOUR, [CODE]), (9 * DAY, [])])
def test_without_a_snapshot_a_removed_one_is_one_that_is_no_longer_tried(neo, age, expected):
    ops.repositories(neo, good={}, bad={"consecutiveFailures": 5, "lastRunAttemptAt": NOW - age})
    assert ops.codes(neo) == expected


def test_the_snapshot_alone_is_enough(neo):
    configured(neo, {"identityHash": "bb664a87333b", "consecutiveFailures": 4})
    assert ops.codes(neo) == [CODE]


class TestItsDate:
    def test_is_that_of_the_first_ingestion_that_stored_nothing(self, neo):
        ops.repositories(neo, app={})
        ops.ingestions(neo, "app", [NOW - 9 * HOUR])
        ops.ingestions(neo, "app", range(NOW - 5 * HOUR, NOW, HOUR), embedded=0, error="KB_VECTOR_EMBED_FAILED")
        assert neo.findings()[CODE].since == NOW - 5 * HOUR

    def test_is_one_cadence_after_the_last_good_ingestion(self, neo):
        ops.repositories(neo, app={"consecutiveFailures": 20}, other={})
        ops.ingestions(neo, "app", [NOW - 3 * DAY])
        ops.ingestions(neo, "other", [NOW - 2 * HOUR])
        assert neo.findings()[CODE].since == NOW - 3 * DAY + HOUR // 2

    def test_without_ingestions_goes_back_by_the_waits_between_attempts(self, neo):
        ops.repositories(neo, app={"consecutiveFailures": 4, "lastRunAttemptAt": NOW - HOUR})
        assert neo.findings()[CODE].since == NOW - HOUR - (1 + 2 + 2) * HOUR


def test_an_ingestions_name_and_error_text_are_not_kept(neo):
    ops.repositories(neo, app={})
    ops.ingestions(neo, "app", range(NOW - 5 * HOUR, NOW, HOUR), chunks=0, embedded=0, error="SECRET text")
    snapshot = neo.snapshot()
    assert [each.code for each in snapshot.findings] == [CODE]
    assert "SECRET" not in repr([snapshot.readings, snapshot.findings])


def test_a_table_of_another_shape_hides_no_failure(neo):
    ops.repositories(neo, app={"consecutiveFailures": 5})
    neo.sql("CREATE TABLE kb_ingestion_metrics (other)")
    assert ops.codes(neo) == [CODE]


def test_it_needs_no_knowledge_base(neo):
    ops.repositories(neo, app={"consecutiveFailures": 5})
    assert ops.codes(neo, kb_db="off") == [CODE]
