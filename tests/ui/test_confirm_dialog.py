"""One dialog for any action: it starts on Cancel, and applies only the plan that is on show."""

import pytest

from neo_tui.core.settings import READ_ONLY
from tests.support.neo import NOW
from tests.ui.zoo import Feeding

pytestmark = pytest.mark.anyio

OPEN = ("2", "F")
NOTE_AND_CONFIRM = (*"hungry", "enter", "enter", "enter")
TO_KILOS = ("tab", "tab")


async def test_it_shows_the_plan_for_the_selected_row(zoo):
    async with zoo.open() as operator:
        await operator.press("2", "j", "F")
        assert "Give the zebra 3 kilos of warm fish." in operator.text


async def test_a_key_and_a_reflexive_enter_change_nothing(zoo):
    async with zoo.open() as operator:
        await operator.press(*OPEN)
        await operator.press("enter")
        assert not operator.has_dialog
        assert zoo.feeding.applied == []


async def test_every_kind_of_field_reaches_the_action(zoo):
    async with zoo.open() as operator:
        await operator.press(*OPEN, *TO_KILOS, "5", "tab", *"why", "tab", "space", "tab", "enter", "down", "enter")
        await operator.press("tab", *"ann, bo", "tab", "tab", "space", "tab", "tab")
        await operator.press("enter")
        assert operator.toasts == ["Fed the otter."]
    typed = {"kilos": 5, "note": "why", "warm": False, "food": "hay", "keepers": ("ann", "bo"), "days": ("tue",)}
    assert zoo.feeding.applied == [((5, "hay"), {**typed, "animal": "otter", "unasked": 7})]


async def test_typing_on_a_button_fills_the_first_empty_line(zoo):
    async with zoo.open() as operator:
        await operator.press(*OPEN)
        await operator.press(*NOTE_AND_CONFIRM)
    assert [answers["note"] for _, answers in zoo.feeding.applied] == ["hungry"]


async def test_a_switch_changes_the_description_without_a_new_plan(zoo):
    async with zoo.open() as operator:
        await operator.press(*OPEN)
        operator.feed.is_held = True
        await operator.click("Warm it first")
        assert "3 kilos of cold fish" in operator.text


@pytest.mark.parametrize(
    ("keys", "reason"),
    [
        (("tab", "enter"), "Note is needed."),
        ((*"why", "enter", *"ann", "enter", "enter"), "Nobody feeds alone"),
        ((*TO_KILOS, *"lots"), "Kilos: it must be a number"),
        ((*TO_KILOS, *"501"), "That is too much"),
    ],
)
async def test_answers_that_do_not_suffice_are_refused_with_the_reason(zoo, keys, reason):
    async with zoo.open() as operator:
        await operator.press(*OPEN)
        await operator.press(*keys)
        assert reason in operator.text
        assert zoo.feeding.applied == []


async def test_a_plan_that_would_change_nothing_cannot_be_confirmed(zoo):
    async with zoo.open() as operator:
        await operator.press(*OPEN, *TO_KILOS, "0", "enter", *"why")
        await operator.click("Serve")
        assert zoo.feeding.applied == []


async def test_the_plan_follows_the_last_input_of_a_burst_that_beats_the_first_plan(zoo):
    async with zoo.open() as operator:
        operator.feed.is_held = True
        await operator.press(*OPEN, *TO_KILOS, *"12")
        assert len(operator.feed.under_way) == 1
        await operator.finish()
        assert "Give the otter 12 kilos" in operator.text


async def test_the_plan_follows_an_input_that_goes_back_to_what_it_was(zoo):
    async with zoo.open() as operator:
        await operator.press(*OPEN, *TO_KILOS, "end")
        operator.feed.is_held = True
        await operator.press("0")
        await operator.press("backspace")
        await operator.finish()
        assert "Give the otter 3 kilos" in operator.text


async def test_a_plan_that_is_not_on_show_yet_is_never_applied(zoo):
    async with zoo.open() as operator:
        await operator.press(*OPEN)
        operator.feed.is_held = True
        await operator.press(*TO_KILOS, "9", "enter", *NOTE_AND_CONFIRM)
        assert "still being worked out" in operator.text
        await operator.finish()
        assert operator.feed.under_way == []
        assert zoo.feeding.applied == []


async def test_closing_the_dialog_stops_its_planning(zoo):
    async with zoo.open() as operator:
        operator.feed.is_held = True
        await operator.press(*OPEN)
        await operator.press("escape")
        assert operator.feed.under_way == []


async def test_while_it_applies_the_screen_lives_and_shows_progress(zoo):
    async with zoo.open() as operator:
        await operator.press(*OPEN)
        operator.feed.is_held = True
        await operator.press(*NOTE_AND_CONFIRM)
        operator.feed.on_progress(10, 60_000)
        zoo.now += 5000
        await operator.refresh()
        assert "10 of 60,000" in operator.text
        assert "12:00:05" in operator.lines[0]


async def test_esc_asks_an_action_to_stop_and_its_true_outcome_is_shown(zoo):
    async with zoo.open() as operator:
        await operator.press(*OPEN)
        operator.feed.is_held = True
        await operator.press(*NOTE_AND_CONFIRM, "escape", "escape")
        assert operator.has_dialog
        await operator.finish()
        assert operator.toasts == ["Stopped before it began."]


async def test_a_refusal_on_applying_stays_in_the_dialog_which_is_back_on_cancel(zoo):
    zoo.feeding.refusal = "the otter has moved since the plan was shown"
    async with zoo.open() as operator:
        await operator.press(*OPEN)
        await operator.press(*NOTE_AND_CONFIRM)
        assert "The otter has moved" in operator.text
        assert "hungry" in operator.text
        assert operator.app.focused.id == "cancel"


async def test_a_long_plan_scrolls_while_the_buttons_stay_in_view(zoo):
    async with zoo.open((80, 24)) as operator:
        await operator.press(*OPEN, *TO_KILOS, *"100")
        assert "Bucket 100." not in operator.text
        await operator.press(*["pagedown"] * 12)
        assert "Bucket 100." in operator.text
        assert any("Cancel" in line and "Serve" in line for line in operator.lines)


async def test_a_paste_stays_text_and_keeps_all_its_lines(zoo):
    async with zoo.open() as operator:
        await operator.press(*OPEN)
        await operator.paste("[/bold]\x1b[2J\nsecond line\n")
        await operator.paste("\x07!")
        await operator.press("enter", "enter", "enter")
    assert zoo.feeding.applied[0][1]["note"] == "[/bold]\ufffd[2J second line\ufffd!"


async def test_a_paste_that_is_too_long_is_refused_in_words(zoo):
    async with zoo.open() as operator:
        await operator.press(*OPEN)
        await operator.paste("x" * 2001)
        assert operator.toasts == ["That does not fit: a field holds 2,000 characters at most."]


async def test_an_action_says_what_to_select_first(zoo):
    async with zoo.open() as operator:
        await operator.press("F")
        assert operator.toasts == ["Select an animal first"]


async def test_on_a_page_an_action_takes_the_row_that_led_there(zoo):
    async with zoo.open() as operator:
        await operator.press("2", "j", "enter", "F")
        assert "Give the zebra" in operator.text


@pytest.mark.parametrize(
    ("options", "keys", "reason"),
    [
        ({"settings": {READ_ONLY.key: True}}, (), "under --read-only"),
        ({"at": NOW}, (), "under --at"),
        ({}, ("[",), "while rewound"),
    ],
)
async def test_actions_that_are_off_are_neither_hinted_nor_listed_and_their_keys_say_why(zoo, options, keys, reason):
    async with zoo.open((100, 70), **options) as operator:
        await operator.press(*keys, *OPEN)
        assert operator.toasts == [f"Actions are off {reason}."]
        assert "Feed it" not in operator.text
        for listing in ("?", "ctrl+p"):
            await operator.press(listing)
            assert "Feed the animal" not in operator.text


async def test_an_action_that_only_reads_works_while_the_others_are_off(zoo):
    zoo.feeding.only_reads = True
    async with zoo.open(at=NOW) as operator:
        await operator.press(*OPEN)
        assert operator.has_dialog


class Watering(Feeding):
    name, title, hinted_on = "water", "Water the plants", ("Gate",)

    def suggest(self, snapshot, selection):
        return {"animal": "fern"}


@pytest.mark.parametrize(
    ("tab", "title"), [("2", "Feed the animal"), ("3", "Water the plants"), ("1", "Water the plants")]
)
async def test_a_shared_key_means_the_action_of_this_screen_or_else_one_that_suits(zoo, tab, title):
    zoo.actions.append(Watering())
    async with zoo.open() as operator:
        await operator.press(tab, "F")
        assert title in operator.text


async def test_a_new_plan_is_shown_from_its_first_line(zoo):
    async with zoo.open((80, 24)) as operator:
        await operator.press(*OPEN, *TO_KILOS, *"50")
        await operator.press("pagedown", "0")
        assert "Give the otter 500 kilos" in operator.text
