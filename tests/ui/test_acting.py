"""Actions, from the keyboard alone."""

import os

import pytest
from textual.command import CommandList

from neo_tui.config.locate import locate
from neo_tui.core.times import DAY, HOUR
from neo_tui.ui.commands import ALL_COMMANDS
from tests.support.app import screen_text, toasts, until
from tests.support.neo import NOW, lost
from tests.support.tools import contents

pytestmark = pytest.mark.anyio


async def test_blocked_widened_acknowledged_settled_and_in_history(sample, app_for):
    root, answers = sample("neo-13.1")
    app, wider = app_for(locate({}, os.environ, root)), answers["residueUnderWiderPolicy"]
    async with app.run_test() as pilot:
        await pilot.press("4", "a")
        assert "does not call document-missing, document-empty terminal" in toasts(app)[0]
        for reason in ("document-missing", "document-empty"):
            await pilot.press("p")
            await until(pilot, f"Call {reason} terminal")
            await pilot.press(*"gone", "enter", "enter")
            await until(pilot, lambda reason=reason: reason in app.snapshot.ledger.value.policy)
        for collection in ("neo-agent-memory", "neo-agent-sessions"):
            await pilot.press("a")
            await until(pilot, wider[collection]["fingerprint"])
            await pilot.press(*"just ok", "enter", "enter")
            await until(pilot, lambda collection=collection: collection in app.snapshot.ledger.value.acks)
            await pilot.press("j")
        await pilot.press("S")
        await until(pilot, "Move the memory-core marker")
        await pilot.press("tab", "enter")
        await until(pilot, "No repair on record")
        await pilot.press("7")
        await until(pilot, "settled")
        assert (screen_text(app).count("acknowledged"), screen_text(app).count("set policy")) == (2, 2)
    assert [entry.get("note") for entry in app.snapshot.ledger.value.entries] == ["gone"] * 2 + ["just ok"] * 2 + [None]


async def test_an_acknowledgement_needs_a_note_a_count_and_the_residue_that_was_shown(neo, app_for):
    neo.marker(lost(101))
    app = app_for(neo.deployment())
    async with app.run_test() as pilot:
        await pilot.press("a")
        await until(pilot, "SYSTEMIC")
        await pilot.press("tab", "enter")
        await until(pilot, "type its number of rows")
        await pilot.press("tab", "tab", *"101", "enter", "enter")
        await until(pilot, "A note is needed")
        neo.marker(lost(101, prefix="other"))
        await pilot.press(*"why", "enter", "enter", "enter")
        await until(pilot, "has changed since it was shown")
        assert neo.ledger() == []
        await until(pilot, lambda: app.snapshot.judgements[0].residue.rows[0].id == "other-0")
        await pilot.press("escape", "a")
        await until(pilot, "other-0")
        await pilot.press(*"why", "enter", *"101", "enter", "enter")
        await until(pilot, "ACCEPTED-LOSS")
        await pilot.press("4", "r")
        await until(pilot, "Take back")
        await pilot.press(*"no", "enter", "enter")
        await until(pilot, lambda: len(neo.ledger()) == 2)


async def test_prune_then_enter_removes_nothing(neo, app_for):
    for back in range(4):
        neo.cycle(NOW - back * HOUR)
    app = app_for(neo.deployment(retention_limit=3))
    async with app.run_test() as pilot:
        await pilot.press("X")
        await until(pilot, "Remove the oldest 1 of 4")
        await pilot.press("enter")
        assert (app.screen is app.board, len(os.listdir(neo.runs))) == (True, 4)
        await pilot.press("X", "2")
        await until(pilot, "Remove the oldest 2 of 4")
        await pilot.press("enter", "enter")
        await until(pilot, lambda: app.screen is app.board)
    assert (len(os.listdir(neo.runs)), len(list(neo.state.rglob("*.tar.gz")))) == (2, 1)


async def test_pruning_telemetry_from_the_palette_shows_progress_and_can_be_cancelled(neo, app_for):
    neo.calls([NOW - 40 * DAY] * 60_000)
    app = app_for(neo.deployment())
    async with app.run_test() as pilot:
        await pilot.press("ctrl+p", *"old telemetry")
        await until(pilot, lambda: app.screen.query_one(CommandList).option_count == 1)
        await pilot.press("enter")
        await until(pilot, "Remove 60,000 rows")
        await pilot.press("tab", "enter")
        await until(pilot, "of 60,000")
        await pilot.press("escape")
        await until(pilot, lambda: app.screen is app.board)
        assert toasts(app)[0].startswith("Cancelled. Removed")
    assert neo.ledger()[-1]["outcome"] == "cancelled"


@pytest.mark.usefixtures("model")
async def test_embedding_happens_in_another_process_and_then_the_faqs_can_be_saved(neo, app_for):
    neo.ask("How do I rotate the backup key?", "Steps to rotate the backup key", "How can the backup key be rotated?")
    app = app_for(neo.deployment())
    async with app.run_test() as pilot:
        await pilot.press("5")
        await until(pilot, "exact repeats only")
        await pilot.press("e")
        await until(pilot, "Embed 3 new wordings")
        await pilot.press("tab", "enter")
        await until(pilot, lambda: app.screen is app.board and "by meaning at 0.75" in screen_text(app))
        await pilot.press("W")
        await until(pilot, "with 1 FAQ (semantic)")
        await pilot.press("tab", "enter")
        await until(pilot, neo.ledger)
    assert neo.sql("SELECT occurrence_count FROM kb_query_faqs") == [(3,)]


@pytest.mark.parametrize("mode", [{"read_only": True}, {"at": NOW}, {}], ids=["read-only", "at", "rewound"])
async def test_no_key_or_palette_entry_changes_a_byte(neo, app_for, tmp_path, mode):
    neo.marker(lost(1))
    neo.cycle(NOW - HOUR)
    before, app = contents(tmp_path), app_for(neo.deployment(**mode))
    acting = [command for command in ALL_COMMANDS if command.name == "act"]
    async with app.run_test(size=(100, 90)) as pilot:
        await pilot.press(*([] if mode else ["left_square_bracket"]), "4")
        for command in acting:
            await pilot.press(*filter(None, [command.keys]))
            await app.run_action(command.action)
            assert app.screen is app.board
        assert "Acknowledge" not in screen_text(app)
        await pilot.press("ctrl+p")
        await until(pilot, "Go to Calls")
        offered = " ".join(str(option.prompt) for option in app.screen.query_one(CommandList).options)
        assert "Quit" in offered
        assert not [word for word in ("Screenshot", *(command.help for command in acting)) if word in offered]
    assert contents(tmp_path) == before
