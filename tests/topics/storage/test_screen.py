import pytest

from neo_tui.core.times import DAY, HOUR
from tests.support.app import monitoring
from tests.support.neo import NOW

pytestmark = pytest.mark.anyio


def count(neo, table):
    return neo.sql(f"SELECT count(*) FROM {table}")[0][0]


async def test_telemetry_is_pruned_and_restored_from_the_keyboard(neo):
    neo.calls([NOW - 40 * DAY] * 25)
    async with monitoring(neo.deployment(), size=(80, 24)) as operator:
        await operator.press("6", "B")
        assert "no archive to restore" in operator.toasts[-1]
        await operator.press("X")
        assert "Remove 25 rows" in operator.text
        await operator.press("right", "enter")
        assert count(neo, "mc_tool_call_log") == 0
        await operator.refresh()
        await operator.press("B")
        assert "Put 25 rows back" in operator.text
        await operator.press("right", "enter")
    assert count(neo, "mc_tool_call_log") == 25


async def test_elsewhere_the_same_key_prunes_runs(neo):
    neo.cycle(NOW - HOUR)
    async with monitoring(neo.deployment()) as operator:
        await operator.press("3", "X")
        assert "the folder holds 1 run, and the limit is 200" in operator.text


async def test_a_tables_page_gives_the_command_that_shrinks_it(neo):
    neo.calls([NOW - DAY] * 500)
    async with monitoring(neo.deployment()) as operator:
        await operator.press("6", "enter")
        assert "neo-tui prune telemetry --older-than 30d --table mc_tool_call_log" in operator.text
