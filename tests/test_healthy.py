"""A false alarm is a fault."""

import random

import pytest

from neo_tui.core.times import HOUR, MINUTE, SECOND
from tests.support import operations as ops
from tests.support.neo import NOON, NOW
from tests.support.provider import model_calls
from tests.support.rem import attempt, cycle_of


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
    result = cli("status", "--at", NOON, "--json")
    assert (result.code, result.json["findings"]) == (0, [])


class TestALaptopThatWokeBeforeItsAgents:
    ASLEEP_AT = NOW - 9 * HOUR

    @pytest.fixture
    def neo(self, neo):
        ops.traffic(neo, self.ASLEEP_AT - 4 * HOUR, self.ASLEEP_AT)
        neo.cycle(self.ASLEEP_AT - 40 * MINUTE)
        neo.summaries(2, "pending", at=self.ASLEEP_AT - 10 * MINUTE)
        ops.task(neo, "summary", NOW - 5 * MINUTE)
        ops.task(neo, "dream", NOW - 4 * MINUTE, succeeded=self.ASLEEP_AT - 40 * MINUTE, running=True)
        return neo

    def test_rem_is_only_catching_up(self, neo):
        assert ops.codes(neo) == ["rem.catching-up"]

    def test_it_is_excused_only_for_one_cycle(self, neo):
        assert "rem.stalled" in ops.codes(neo, now=NOW + 30 * MINUTE)

    def test_a_record_from_the_night_shows_that_it_was_awake(self, neo):
        ops.task(neo, "golden-path", NOW - 50 * MINUTE)
        assert ops.codes(neo) == ["rem.stalled", "calls.silent"]

    def test_frequent_tasks_alone_prove_no_waking(self, neo):
        ops.task(neo, "dream", self.ASLEEP_AT - 40 * MINUTE)
        assert ops.codes(neo) == ["rem.stalled", "calls.silent"]

    def test_a_silence_that_began_before_the_sleep_stands(self, neo):
        neo.cycle(self.ASLEEP_AT + HOUR)
        assert "calls.silent" in ops.codes(neo)


@pytest.mark.parametrize("has_slept", [True, False], ids=["asleep", "REM ran all night"])
class TestWorkThatSpansANight:
    """Neo times its work by the wall clock."""

    ASLEEP_AT, WOKE_AT = NOW - 10 * HOUR, NOW - 70 * MINUTE

    @pytest.fixture(autouse=True)
    def _night(self, neo, has_slept):
        ops.traffic(neo, self.ASLEEP_AT - HOUR, self.ASLEEP_AT)
        ops.traffic(neo, self.WOKE_AT)
        for at in [self.ASLEEP_AT - 30 * MINUTE] if has_slept else range(self.ASLEEP_AT - HOUR, self.WOKE_AT, HOUR):
            neo.idle_cycle(at)
        neo.idle_cycle(NOW - MINUTE)

    def test_a_call(self, neo, has_slept):
        neo.call(self.ASLEEP_AT, duration=10 * HOUR - 10 * MINUTE)
        assert ops.codes(neo) == ([] if has_slept else ["calls.slow"])

    def test_a_wait_for_the_model(self, neo, has_slept):
        model_calls(neo, [self.ASLEEP_AT], waited=10 * HOUR - 10 * MINUTE, priority="interactive")
        assert ops.codes(neo) == ([] if has_slept else ["provider.contended"])

    def test_a_task_that_failed_once_on_waking(self, neo, has_slept):
        ops.task(neo, "githubWorkflowSync", self.WOKE_AT, succeeded=self.ASLEEP_AT - HOUR, failed=self.WOKE_AT + SECOND)
        assert ops.codes(neo) == ([] if has_slept else ["task.failing"])


@pytest.mark.parametrize(("sessions", "level"), [(1, "info"), (10, "critical")])
def test_a_cycle_of_ten_quiet_hours_was_asleep_only_if_one_step_took_them(neo, sessions, level):
    ops.traffic(neo, NOW - 11 * HOUR, NOW - 10 * HOUR)
    ops.traffic(neo, NOW - 10 * MINUTE)
    cycle_of(neo, NOW - 5 * MINUTE, [attempt(f"s-{n}", took=10 * HOUR // sessions) for n in range(sessions)])
    assert neo.findings()["rem.overflow"].level == level
