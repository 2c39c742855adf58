"""Pages that need a read of their own."""

import asyncio

import pytest

from neo_tui.core.errors import NeoTuiError

pytestmark = pytest.mark.anyio

TO_THE_WEIGHTS = ("2", "enter", "j", "enter")
TO_THE_TAIL = ("2", "enter", "j", "j", "j", "enter")


async def next_repeat(operator):
    """Let the run that is under way finish, once the feed has been asked for it."""
    while not operator.feed.under_way:
        await asyncio.sleep(0)
    await operator.finish()


async def test_a_query_shows_its_progress_and_then_its_page(zoo):
    async with zoo.open() as operator:
        operator.feed.is_held = True
        await operator.press(*TO_THE_WEIGHTS)
        operator.feed.on_progress(1200, 5000)
        await operator.settle()
        assert "1,200 of 5,000  Esc stops" in operator.lines[2]
        await operator.finish()
        assert "Weights over 1h" in operator.lines[2]
        assert "as of 12:00:00" in operator.lines[2]


async def test_esc_stops_a_query_and_goes_back(zoo):
    async with zoo.open() as operator:
        operator.feed.is_held = True
        await operator.press(*TO_THE_WEIGHTS)
        await operator.press("escape")
        assert operator.feed.under_way == []
        assert operator.trail == ["Animals", "The otter"]


async def test_a_page_stays_while_its_successor_is_read_and_when_that_is_stopped(zoo):
    async with zoo.open() as operator:
        await operator.press(*TO_THE_WEIGHTS)
        operator.feed.is_held = True
        await operator.press("-")
        await operator.press("escape")
        assert operator.trail[-1] == "Weights over 1h"
        assert "The read was stopped." in operator.text


@pytest.mark.parametrize(
    ("error", "shown"),
    [
        (NeoTuiError("the gate is locked"), "The gate is locked"),
        (PermissionError(13, "Permission denied", "/gate"), "/gate: Permission denied"),
    ],
)
async def test_an_error_shows_in_place_of_the_page(zoo, error, shown):
    zoo.gate_error = error
    async with zoo.open() as operator:
        await operator.press("3")
        assert shown in operator.text


async def test_a_failed_read_keeps_the_last_page_under_the_cause_until_one_succeeds(zoo):
    async with zoo.open() as operator:
        await operator.press("3")
        await operator.press("j")
        zoo.gate_error = NeoTuiError("the gate is locked")
        await operator.press("ctrl+r")
        assert "The gate is locked" in operator.text
        assert operator.pane.selected_key == "bo"
        zoo.gate_error = None
        await operator.press("ctrl+r")
        assert "locked" not in operator.text


async def test_a_screens_query_runs_each_time_that_its_tab_is_opened_and_never_behind_another(zoo):
    async with zoo.open() as operator:
        assert operator.feed.queries == []
        await operator.press("3")
        await operator.press("enter", "escape", "1")
        await operator.refresh()
        assert operator.feed.queries == ["Gate"]
        zoo.visitors = ["cy"]
        await operator.press("3")
        assert operator.pane.selected_key == "cy"


async def test_leaving_a_tab_stops_its_query(zoo):
    async with zoo.open() as operator:
        operator.feed.is_held = True
        await operator.press("3")
        await operator.press("1")
        assert operator.feed.under_way == []


async def test_a_query_runs_again_when_another_time_is_on_show(zoo):
    async with zoo.open() as operator:
        await operator.press("3")
        await operator.press("[")
        assert operator.feed.queries == ["Gate", "Gate"]
        assert "as of 11:55:00" in operator.lines[2]


async def test_a_repeating_query_brings_new_rows_and_keeps_the_filter_and_the_selection(zoo):
    async with zoo.open() as operator:
        operator.feed.is_held = True
        await operator.press(*TO_THE_TAIL)
        await next_repeat(operator)
        await operator.press(*"/!ann", "enter", "j")
        zoo.visitors = ["cy", "ann", "bo"]
        await next_repeat(operator)
        assert "cy" in operator.text
        assert operator.pane.selected_key == "bo"
        assert operator.pane.filter == "!ann"


async def test_a_repeating_query_goes_on_after_an_error(zoo):
    zoo.gate_error = NeoTuiError("the gate is locked")
    async with zoo.open() as operator:
        operator.feed.is_held = True
        await operator.press(*TO_THE_TAIL)
        await next_repeat(operator)
        zoo.gate_error = None
        await next_repeat(operator)
        assert operator.pane.selected_key == "ann"


async def test_a_repeating_query_rests_under_another_page_and_then_goes_on(zoo):
    async with zoo.open() as operator:
        operator.feed.is_held = True
        await operator.press(*TO_THE_TAIL)
        await next_repeat(operator)
        await operator.press("enter")
        assert [worker for worker in operator.app.workers if worker.is_running] == []
        await operator.press("escape")
        assert len(operator.feed.under_way) == 1


async def test_a_repeating_query_that_hangs_stops_saying_that_it_follows(zoo):
    async with zoo.open() as operator:
        operator.feed.is_held = True
        await operator.press(*TO_THE_TAIL)
        await next_repeat(operator)
        assert "following" in operator.lines[2]
        zoo.now += 10_000
        await operator.refresh()
        assert "as of 12:00:00" in operator.lines[2]
