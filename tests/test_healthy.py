"""A false alarm is a fault."""

import random

import pytest

from neo_tui.core.times import HOUR, MINUTE, SECOND
from tests.support import operations as ops
from tests.support.neo import NOON, NOW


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
