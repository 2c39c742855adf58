"""Our answers beside those of a running neo.mjs, through one story: it works, its model fails, it is repaired.

The story runs once, and keeps the answers of each moment. Each test then looks at one of them.
"""

from datetime import UTC, datetime, timedelta

import pytest

from tests.support import live_neo

pytestmark = [
    pytest.mark.system,
    # Chroma's Python client does not know the embedding function that Neo names, and needs none here.
    pytest.mark.filterwarnings("ignore:Could not reconstruct embedding function"),
]

SANDMAN = "runners/runSandman.mjs"
REPAIR = ("maintenance/defragChromaDB.mjs", "--target", "memory-core", "--allow-memory-core")
MEMORIES, SUMMARIES = "neo-agent-memory", "neo-agent-sessions"
BUSY = "1b0c6f3e-5a57-4c1e-9d0a-6f1f3c1e0001"
TRIVIAL = "7e4d2a90-3b1c-4f6d-8a2e-9c5b7d3f0002"
LATE = "c9a1e5b7-2d4f-4a8c-b6e0-1f3a5c7e0003"
UNLUCKY = "f2b8d6a4-7c3e-4e9b-a1d5-3e7c9b1d0004"


def in_half_an_hour():
    return (datetime.now(UTC) + timedelta(minutes=30)).isoformat()


def summarize(neo, session, *turns):
    neo.wait_until_embedded(neo.remember(session, *turns))
    assert neo.run("lifecycle/summarize-sessions.mjs") == 0


def rem_state(neo, session):
    return {
        "theirs": neo.call("get_rem_pipeline_state", sessionId=session),
        "ours": neo.ours("rem", "--session", session),
        "session": neo.ours("session", session),
        "status": neo.ours("status"),
    }


def while_it_works(neo):
    neo.call("healthcheck")
    yield "first start", {"status": neo.ours("status")}
    neo.wait_until_embedded(neo.remember(TRIVIAL, live_neo.TRIVIAL))
    summarize(neo, BUSY, "The grid scrolls.", "The worker starts.", "Both are done.")
    yield "summarized", rem_state(neo, BUSY)

    with neo.model.holding_extraction():
        cycle = neo.start(SANDMAN)
        is_extracting = neo.model.extracting.wait(180)
        during = {"rem": neo.ours("rem"), "status": neo.ours("status")}
    assert cycle.wait() == 0
    assert is_extracting
    yield "during a cycle", during
    yield "digested", rem_state(neo, BUSY)
    yield "nothing extracted", rem_state(neo, TRIVIAL)

    # The session ends before two idle cycles, and its summary is written after them.
    neo.wait_until_embedded(neo.remember(LATE, "One more thing."))
    for _ in range(2):
        assert neo.run(SANDMAN) == 0
    summarize(neo, LATE)
    yield "summary after idle cycles", rem_state(neo, LATE)


def while_the_model_fails(neo):
    neo.model.break_down(after=2)  # the readiness check asks twice; the probe that follows it fails
    assert neo.run(SANDMAN) == 0
    yield "probe failed", rem_state(neo, LATE)
    assert neo.run(SANDMAN) == 1
    yield "provider unreachable", rem_state(neo, LATE)

    waiting = neo.remember(UNLUCKY, *(f"Turn {number}." for number in range(6)))
    neo.call("query_raw_memories", query="grids")
    later = ("--at", in_half_an_hour())
    yield "drain stalled", {"status": neo.ours("status", *later), "health": neo.ours("health", *later)}

    neo.model.mend()
    neo.wait_until_embedded(waiting)
    assert neo.run(SANDMAN) == 0
    yield "drain recovered", {"status": neo.ours("status", *later), "health": neo.ours("health", *later)}
    yield "recovered", rem_state(neo, LATE)
    rows = {name: neo.collection(name).count() for name in (MEMORIES, SUMMARIES)}
    yield "collections", {"theirs": rows, "ours": neo.ours("health")["collections"]}
    # Neo logs a call when it has returned, so our answer is taken first.
    yield "calls", {"ours": neo.ours("calls"), "theirs": neo.call("get_memory_core_tool_metrics")}


def repair_state(neo):
    return {"residue": neo.ours("residue"), "status": neo.ours("status"), "rem": neo.ours("rem")}


def while_it_is_repaired(neo):
    neo.model.break_down()
    rows = neo.collection(MEMORIES).count()
    assert neo.run(*REPAIR) == 1
    yield "repair aborted", repair_state(neo) | {"rows": rows}

    neo.model.mend()
    neo.collection(MEMORIES).add(ids=["no-text"], embeddings=[live_neo.vector("no text")], metadatas=[{"n": 1}])
    assert neo.run(*REPAIR) == 1
    yield "repair partly promoted", repair_state(neo) | {"next repair": neo.run(*REPAIR)}

    neo.ours("policy", "add", "document-missing", "--note", "There is no text to embed.", "--yes")
    (verdict,) = neo.ours("residue")["collections"]
    neo.ours("ack", MEMORIES, "--fingerprint", verdict["fingerprint"], "--note", "One row.", "--accept-systemic")
    neo.ours("settle", "--yes")
    yield "settled", {"next repair": neo.run(*REPAIR)} | repair_state(neo)


@pytest.fixture(scope="module")
def story(tmp_path_factory):
    moments = {}
    with live_neo.running(tmp_path_factory.mktemp("live")) as neo:
        with neo.memory_core():
            moments.update(while_it_works(neo))
            moments.update(while_the_model_fails(neo))
        moments.update(while_it_is_repaired(neo))
        moments["refused connections"] = neo.refused_connections
    return moments


def findings(moment):
    return {finding["code"]: finding for finding in moment["status"]["findings"]}


def test_neo_tries_to_reach_nothing_but_the_servers_of_this_test(story):
    assert story["refused connections"] == []


@pytest.mark.parametrize(
    "moment", ["first start", "summarized", "during a cycle", "digested", "summary after idle cycles", "recovered"]
)
def test_a_neo_that_works_is_ok(story, moment):
    assert story[moment]["status"]["level"] == "ok", story[moment]["status"]["findings"]


@pytest.mark.parametrize(
    "moment", ["summarized", "digested", "nothing extracted", "probe failed", "provider unreachable", "recovered"]
)
def test_the_rem_pipeline_state_is_neos(story, moment):
    theirs, ours = story[moment]["theirs"], story[moment]["ours"]
    if moment == "summarized":  # before the first cycle there are no files, which we call null and Neo empty
        ours = ours | {"topologyConflicts": ours["topologyConflicts"] or 0, "recentCycles": ours["recentCycles"] or []}
    assert {key: ours[key] for key in theirs} == theirs


def test_the_tool_metrics_are_neos(story):
    theirs, ours = story["calls"]["theirs"]["tools"], story["calls"]["ours"]["tools"]
    assert [{key: tool[key] for key in theirs[0]} for tool in ours] == theirs


def test_collections_have_the_rows_that_chroma_counts_and_miss_no_vector(story):
    ours = {collection["name"]: collection for collection in story["collections"]["ours"]}
    for name, rows in story["collections"]["theirs"].items():
        assert ours[name]["rows"] == rows
        assert ours[name]["missingVectors"] == 0


def test_a_manual_cycle_is_in_progress_while_it_holds_the_lease(story):
    during = story["during a cycle"]
    assert during["rem"]["lease"]["owner"] == "sandman"
    assert during["rem"]["cycleInProgress"] is not None
    assert during["rem"]["activeCall"]["sessionId"] in (BUSY, TRIVIAL)
    assert story["digested"]["ours"]["cycleInProgress"] is None


def test_edges_from_raw_memories_are_not_taken_for_extraction(story):
    busy, trivial = story["digested"]["session"], story["nothing extracted"]["session"]
    assert busy["entityCount"] == 5
    assert busy["extractedEdges"] == 2
    assert trivial["entityCount"] == 1
    assert trivial["extractedEdges"] == 0


def test_a_sessions_story_lists_the_cycle_that_digested_it(story):
    assert story["summarized"]["session"]["state"] == "pending"
    assert story["digested"]["session"]["state"] == "digested"
    (cycle,) = story["digested"]["session"]["cycles"]
    assert cycle["runId"] == story["digested"]["theirs"]["recentCycles"][0]["runId"]


def test_a_cycle_that_neo_calls_completed_has_failed_when_its_probe_did(story):
    assert story["probe failed"]["theirs"]["recentCycles"][0]["outcome"] == "completed"
    assert "rem.failed" in findings(story["probe failed"])


def test_a_cycle_with_no_provider_has_failed_since_the_first_failure(story):
    failed = findings(story["provider unreachable"])["rem.failed"]
    assert "provider-unreachable" in failed["summary"]
    assert failed["since"] == findings(story["probe failed"])["rem.failed"]["since"]


def test_memories_that_wait_for_a_broken_model_stall_the_drain(story):
    assert "memory.drain-stalled" in findings(story["drain stalled"])
    assert story["drain stalled"]["health"]["memory"]["pendingEmbed"] == 6


def test_the_stall_clears_when_the_model_is_back(story):
    assert "memory.drain-stalled" not in findings(story["drain recovered"])
    assert story["drain recovered"]["health"]["memory"]["pendingEmbed"] == 0


def test_a_repair_with_no_model_aborts_and_can_resume(story):
    aborted = story["repair aborted"]
    (verdict,) = aborted["residue"]["collections"]
    assert verdict["nonTerminalReasons"] == ["embedding-provider-error"]
    assert verdict["residueCount"] == aborted["rows"]
    assert [marker["resumable"] for marker in aborted["residue"]["markers"]] == [True]


def test_the_lease_that_a_failed_repair_leaves_is_stale(story):
    aborted = story["repair aborted"]
    assert aborted["rem"]["lease"]["owner"] == "defrag"
    assert aborted["rem"]["leaseIsStale"] is True
    assert aborted["rem"]["cycleInProgress"] is None


def test_a_partly_promoted_repair_blocks_the_next_until_it_is_settled(story):
    assert "repair.blocked" in findings(story["repair partly promoted"])
    assert story["repair partly promoted"]["next repair"] == 1
    assert story["settled"]["next repair"] == 0
    assert "repair.blocked" not in findings(story["settled"])
