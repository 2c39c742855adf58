"""Moving around, and what the screen does as the deployment changes under it."""

import pytest
from textual.geometry import Region

from neo_tui.config.locate import locate
from neo_tui.core.times import HOUR, MINUTE
from neo_tui.services.monitor import Monitor
from neo_tui.topics.questions.embedding_process import EmbeddingProcess
from neo_tui.ui.app import MonitorApp
from neo_tui.ui.commands import SCREEN_TITLES
from tests.support.app import screen_text, toasts, until
from tests.support.neo import NOW, lost

pytestmark = pytest.mark.anyio


async def test_the_selection_stays_on_its_row_through_refreshes_sorts_and_filters(neo, app_for):
    for back, took in ((1, 30), (2, 10), (3, 20)):
        neo.cycle(NOW - back * HOUR, took * MINUTE, outcome="failed" if back == 3 else "completed")
    app, chosen = app_for(neo.deployment()), f"rem-{NOW - 2 * HOUR}"
    async with app.run_test() as pilot:
        await pilot.press("3", "j")
        pane = app.board.panes["cycles"]
        neo.cycle(NOW, 5 * MINUTE)
        await until(pilot, lambda: len(pane.rows.rows) == 4)
        assert pane.selected_key == chosen
        await pilot.press("s", "s", "s")
        assert [row.cells[3].text for row in pane.rows.rows] == ["30m00s", "20m00s", "10m00s", "5m00s"]
        await pilot.press("y")
        assert app.clipboard == chosen
        await pilot.press("slash", *"FAIL", "enter")
        assert (len(pane.rows.rows), "/FAIL · by took" in screen_text(app)) == (1, True)
        await pilot.press("escape", "G")
        assert (app.current_mode, pane.selected_key) == ("REM", f"rem-{NOW}")
        await pilot.press("escape")
        assert app.current_mode == "Overview"


async def test_an_untouched_selection_never_scrolls_the_newest_rows_away(neo, app_for):
    neo.cycle(NOW - 20 * HOUR)
    app = app_for(neo.deployment())
    async with app.run_test() as pilot:
        await until(pilot, "11-30 15:50")
        for back in range(9):
            neo.cycle(NOW - back * HOUR)
        await until(pilot, lambda: len(app.board.panes["cycles"].rows.rows) == 10)
        assert "11:50:00" in screen_text(app)


async def test_enter_goes_to_a_findings_evidence(neo, app_for):
    neo.call(NOW - HOUR, "abandoned", None)
    neo.call(NOW - 30 * MINUTE)
    wedged = neo.call(NOW - 6 * MINUTE, "wedged", None)
    app = app_for(neo.deployment())
    async with app.run_test() as pilot:
        await pilot.press("enter")
        await until(pilot, "Memory Core is probably wedged")
        assert (app.current_mode, app.focused.id, app.focused.selected_key) == ("Calls", "unfinished", wedged)
        await pilot.press("enter")
        await until(pilot, wedged)


async def test_a_new_critical_finding_rings_once_even_while_paused(neo, app_for, monkeypatch):
    neo.call(NOW - 6 * MINUTE, duration=None)
    app, rings = app_for(neo.deployment()), []
    monkeypatch.setattr(app, "bell", lambda: rings.append(1))
    async with app.run_test() as pilot:
        await pilot.press("space")
        neo.marker(lost(1))
        await until(pilot, lambda: rings)
        assert ("PAUSED" in screen_text(app), "ESCALATE" in screen_text(app)) == (True, False)
        await pilot.press("space")
        await until(pilot, "ESCALATE")
        neo.marker_path.write_text('{"pha')
        await until(pilot, "last good value is 0s old")
        assert "ESCALATE" in screen_text(app)
        neo.marker(lost(2))
        await until(pilot, "2 rows lost")
        assert (rings, toasts(app)) == ([1], ["neo-agent-memory: 1 row lost, unacknowledged"])


async def test_rewinding_the_current_sample(sample, app_for):
    deployment = locate({}, {"HOME": "."}, sample("neo-current").root)
    app = app_for(deployment)
    async with app.run_test() as pilot:
        await pilot.press(*["left_square_bracket"] * 6)
        await until(pilot, "REWOUND 30m to 2026-12-01 11:30:00")
        assert "Unfinished calls 1" in screen_text(app)
        assert ("present-day" in screen_text(app), "OVERFLOW" in screen_text(app)) == (True, False)
        await pilot.press("t", *"soon", "enter")
        await until(pilot, "is not a time")
        await pilot.press("ctrl+u", *"37m", "enter")
        await until(pilot, "REWOUND 37m")
        assert "Unfinished calls 2" in screen_text(app)
        await pilot.press("right_square_bracket")
        await until(pilot, "REWOUND 32m")
        await pilot.press("n")
        await until(pilot, "live 12:00:00")


async def test_markup_and_escapes_stay_text_on_every_screen_and_size(neo, app_for):
    nasty = "[/bold]\x1b[2J[@click=app.quit]x"
    neo.call(NOW - HOUR, nasty)
    neo.call(NOW - 6 * MINUTE, nasty, None)
    neo.cycle(NOW, runId=nasty + "\ud83d", outcome=nasty, phases={nasty: 5})
    neo.marker(lost(1, prefix=nasty), collectionName=nasty)
    neo.ask(*[nasty] * 3)
    app = app_for(neo.deployment())
    async with app.run_test(notifications=True) as pilot:
        await pilot.press("j", "a", *"[/x]", "enter", "enter")
        await until(pilot, "Acknowledged the loss of 1 row")
        assert toasts(app)[0].endswith("[/bold]\ufffd[2J[@click=app.quit]x.")
        for number in range(1, len(SCREEN_TITLES) + 1):
            await pilot.press(str(number))
            for keys in (["y"], ["tab", "enter"] if number == 1 else ["enter"]):
                await pilot.press(*keys)
                assert "\x1b" not in screen_text(app) + app.clipboard
            for size in ((1, 1), (9, 5), (80, 24)):
                await pilot.resize_terminal(*size)
            await pilot.press("escape")
    assert app.return_code in (None, 0)


async def test_a_tick_repaints_only_the_digits_that_changed(neo, app_for, monkeypatch):
    neo.call(NOW - 6 * MINUTE, duration=None)
    app, dirty = app_for(neo.deployment()), []
    async with app.run_test() as pilot:
        pane = app.board.panes["unfinished"]
        await until(pilot, "6m00s")
        repaint = pane.refresh
        monkeypatch.setattr(pane, "refresh", lambda *regions, **how: (dirty.append(regions), repaint(*regions, **how)))
        app.monitor.clock = lambda: NOW + 1000
        await until(pilot, "6m01s")
    assert dirty == [(Region(52, 1, 1, 1),)]


async def test_the_first_frame_does_not_wait_for_any_source(neo):
    monitor = Monitor(neo.deployment(), lambda: NOW)
    app = MonitorApp(monitor, neo.journal(), EmbeddingProcess([], {}))
    async with app.run_test() as pilot:
        await until(pilot, "READING")
        assert "Nothing is wrong" not in screen_text(app)
        for number in "2345671":
            await pilot.press(number, "enter", "s", "y", "j")
            assert "eading…" in screen_text(app)


async def test_the_longest_age_of_a_log_fits_its_column(neo, app_for):
    neo.call(NOW - (48 * 60 - 1) * MINUTE)
    async with app_for(neo.deployment()).run_test(size=(80, 24)) as pilot:
        await pilot.press("6")
        await until(pilot, "mc_tool_call_log")
        assert "2026-11-29, 47h59m ago" in screen_text(pilot.app)
