import contextlib
import json
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from neo_tui.core.times import HOUR
from neo_tui.recording import CycleRecorder
from tests.support.neo import NOW


class Clock:
    now = NOW

    def __call__(self):
        return self.now


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def recorder(neo, clock):
    return CycleRecorder(neo.runs, clock=clock)


def written(neo):
    (path,) = neo.runs.glob("*.jsonl")
    return json.loads(path.read_text())


def test_a_whole_entry_in_which_failed_topology_is_not_zero_conflicts(neo, recorder, clock):
    with recorder.cycle("periodic", run_id="rem/1 😀") as cycle:
        for name in ("good", "bad"):
            with cycle.session(name, payload_size_tokens=9) as session:
                with contextlib.suppress(TimeoutError), session.phase("triVector"):
                    raise TimeoutError
                with session.phase("triVector"):
                    clock.now += 1000
                with session.phase("topology") as topology:
                    if name == "bad":
                        topology.fail("no answer")
    entry = written(neo)
    assert os.listdir(neo.runs) == ["rem_1___.jsonl"]
    good, bad = entry.pop("perSessionStates")
    assert good["triVector"] == {"status": "completed", "attempts": 2}
    assert (good["topology"], good["graphDigestedFlag"]) == ({"status": "completed", "conflictCount": 0}, True)
    assert (bad["topology"], bad["graphDigestedFlag"]) == ({"status": "failed", "conflictCount": None}, False)
    assert bad["failureReasons"] == ["TimeoutError", "no answer"]
    timing = {"startedAt": NOW, "completedAt": NOW + 1000, "wallClockMs": 1000}
    assert entry.pop("perPhaseStates")[1] == {"phase": "triVector", **timing, "status": "completed", "details": {}}
    assert entry == {
        "runId": "rem/1 😀",
        "reason": "periodic",
        "startedAt": NOW,
        "completedAt": NOW + 2000,
        "wallClockMs": 2000,
        "configuredCadenceMs": HOUR,
        "cycleOverflowSignal": False,
        "cycleOverflowRatio": 2000 / HOUR,
        "outcome": "completed",
        "reasonCode": "ok",
        "failurePhase": None,
        "failureReason": None,
        "lastSuccessfulPhase": "triVector",
        "cycleScopePhases": ["triVector", "triVector", "topology"] * 2,
    }


@pytest.mark.parametrize(
    ("error", "code"), [(ValueError("broke"), "exception"), (KeyboardInterrupt("broke"), "interrupted")]
)
def test_an_exception_is_recorded_against_the_innermost_phase_and_raised(neo, recorder, error, code):
    def run():
        with recorder.cycle() as cycle:
            with cycle.phase("providerReady"):
                pass
            with cycle.phase("wrapper"), cycle.session("s") as session, session.phase("triVector"):
                raise error

    with pytest.raises(type(error)):
        run()
    entry = written(neo)
    keys = ("outcome", "reasonCode", "failurePhase", "failureReason", "lastSuccessfulPhase")
    assert [entry[key] for key in keys] == ["failed", code, "triVector", "broke", "providerReady"]
    assert entry["perSessionStates"][0]["triVector"] == {
        "status": "failed",
        "attempts": 1,
        "errorKind": type(error).__name__,
    }


def test_a_skipped_cycle_and_a_clock_that_steps_back(neo, recorder, clock):
    with recorder.cycle() as cycle:
        cycle.skip("no-undigested-sessions")
        clock.now -= 5
    assert [written(neo)[key] for key in ("outcome", "reasonCode", "wallClockMs")] == [
        "skipped",
        "no-undigested-sessions",
        0,
    ]


@pytest.mark.parametrize(("took", "overflows"), [(2_880_000, False), (2_880_001, True)])
def test_an_overflow_logs_a_warning(neo, recorder, clock, caplog, took, overflows):
    with recorder.cycle():
        clock.now += took
    assert written(neo)["cycleOverflowSignal"] is overflows
    assert [record.levelname for record in caplog.records] == ["WARNING"] * overflows


@pytest.mark.parametrize(("limit", "kept"), [(2, 2), (0, 4), (float("inf"), 4), (float("nan"), 4)])
def test_retention_is_by_mtime_as_in_neo(neo, limit, kept):
    for mtime, name in enumerate("cab"):
        (neo.runs / f"{name}.jsonl").touch()
        os.utime(neo.runs / f"{name}.jsonl", (mtime, mtime))
    (neo.runs / "notes.txt").touch()
    with CycleRecorder(neo.runs, retention_limit=limit).cycle(run_id="new"):
        pass
    assert set(os.listdir(neo.runs)) == {"notes.txt", *["new.jsonl", "b.jsonl", "a.jsonl", "c.jsonl"][:kept]}


secrets = st.text("ЖФ界", min_size=1)
messages = secrets | st.fixed_dictionaries(
    {"role": secrets | st.just("user"), "content": secrets | st.lists(secrets), "name": secrets}
)


@given(st.lists(messages, max_size=4))
def test_the_active_call_holds_fingerprints_and_no_content(tmp_path_factory, prompt):
    folder = tmp_path_factory.mktemp("runs")
    with CycleRecorder(folder).active_call("session", prompt):
        state = json.loads((folder / "active-rem-call.json").read_text())
    assert not set("ЖФ界") & set(repr(state))
    assert [len(each["contentSha256Prefix"]) for each in state["requestMessageFingerprints"]] == [16] * len(prompt)
    assert os.listdir(folder) == []


@pytest.mark.parametrize("ends_first", ["older", "newer"])
def test_a_provider_call_that_ends_does_not_hide_one_still_under_way(tmp_path, ends_first):
    recorder, path = CycleRecorder(tmp_path / "runs"), tmp_path / "runs/active-rem-call.json"
    calls = {name: recorder.active_call(name, []) for name in ("older", "newer")}
    for call in calls.values():
        call.__enter__()
    calls.pop(ends_first).__exit__(None, None, None)
    ((remaining, call),) = calls.items()
    assert json.loads(path.read_text())["sessionId"] == remaining
    call.__exit__(None, None, None)
    assert not path.exists()
