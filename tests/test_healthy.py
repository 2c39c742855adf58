"""A false alarm is a fault."""

import random

import pytest

from neo_tui.core.times import HOUR, MINUTE, SECOND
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
