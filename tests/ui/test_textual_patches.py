"""A test for each patch to Textual. test_terminal.py and test_crashes.py cover the driver and the crash report."""

import ast
import sys
from pathlib import Path

import pytest
from textual import events
from textual.app import App
from textual.css.stylesheet import Stylesheet
from textual.screen import Screen
from textual.widgets import Input

import neo_tui.ui
from neo_tui.core.view.settings import THEME
from neo_tui.ui.textual_patches import key_name
from tests.support.terminal import Terminal
from tests.support.tools import REPOSITORY

pytestmark = pytest.mark.anyio


def private_names_used_in(path):
    """Those that it imports, reads from another object, or takes over from a base class of Textual's."""

    inherited = {name for base in (App(), Screen(), Input()) for name in dir(base)}
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("textual"):
            yield from (name for name in (*node.module.split("."), *(each.name for each in node.names)))
        elif isinstance(node, ast.Attribute) and node.attr in inherited and ast.unparse(node) != "os._exit":
            yield node.attr
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and node.name in inherited:
            yield node.name


async def test_no_other_module_uses_a_private_name_of_textuals():
    used = {
        path.name: names
        for path in Path(neo_tui.ui.__file__).parent.rglob("*.py")
        if (names := {name for name in private_names_used_in(path) if name[0] == "_" and not name.endswith("__")})
    }
    assert list(used) == ["textual_patches.py"], used


@pytest.mark.parametrize(
    ("burst", "trail"),
    [
        (["t", *"5m", "enter", "2"], ["Animals"]),
        (["t", *"5m", "enter", "enter"], ["Overview"]),
        (["ctrl+p", "pagedown", "escape", "3"], ["Gate"]),
        (["2", "ctrl+p", *"open the row", "enter", "enter"], ["Animals", "The otter", "Story"]),
        (["2", "F", "enter", "enter"], ["Animals", "The otter"]),
        (["2", "F", "escape", "escape"], ["Overview"]),
        (["2", *"/zeb", "enter", "enter"], ["Animals", "The zebra"]),
        (["2", "enter", "pagedown", "k", "k", "k", "k", "enter"], ["Animals", "The otter", "Story"]),
    ],
)
async def test_a_burst_of_keys_does_what_slow_typing_would(zoo, burst, trail):
    async with zoo.open() as operator:
        await operator.press(*burst)
        assert not operator.has_dialog
        assert operator.trail == trail


async def test_a_key_after_a_change_of_screen_finds_that_screen_laid_out(zoo):
    async with zoo.open() as operator:
        await operator.press("2", "pagedown")
        assert operator.pane.selected_key == "quokka"


async def test_hovering_reaches_no_widget(zoo):
    async with zoo.open() as operator:
        await operator.send(events.MouseMove(None, 5, 5, 1, 1, 0, False, False, False))
        assert operator.app.mouse_over is None


async def test_the_chosen_theme_is_in_force_without_a_second_parse_of_the_style_sheets(zoo, monkeypatch):
    reparses = []
    monkeypatch.setattr(Stylesheet, "reparse", reparses.append)
    async with zoo.open(settings={THEME.key: "light"}) as operator:
        assert operator.app.screen.styles.background.hex == "#FFFFFF"
    assert reparses == []


async def test_the_bug_that_ended_the_app_is_kept_even_from_a_worker(zoo):
    async def fail():
        raise KeyError("the bug")

    app = zoo.app()
    with pytest.raises(Exception, match="the bug"):
        async with app.run_test():
            await app.run_worker(fail).wait()
    assert isinstance(app.crash, KeyError)


async def test_the_topics_bindings_have_ids(zoo):
    async with zoo.open() as operator:
        bindings = operator.app.screen.active_bindings
        assert [bindings[key].binding.id for key in ("F", "2", "slash")] == ["feed", "screen_animals", "filter"]


@pytest.mark.parametrize(("key", "name"), [("/", "slash"), ("+", "plus"), ("a", "a"), ("ctrl+p", "ctrl+p")])
def test_a_character_gets_the_name_that_its_key_event_has(key, name):
    assert key_name(key) == name


def test_the_input_thread_sleeps_until_a_key_comes():
    code = """
import select
from neo_tui.ui.terminal import run_in_terminal
from tests.ui.zoo import Zoo
timeouts, wait = [], select.select
select.select = lambda *arguments: (timeouts.append(arguments[3]), wait(*arguments))[1]
run_in_terminal(Zoo().app(), lambda: None, 1)
print("first timeout", timeouts[0])
"""
    with Terminal([sys.executable, "-c", code], cwd=REPOSITORY) as terminal:
        terminal.wait_for("Findings")
        terminal.type("q")
        terminal.wait_for_exit()
        assert b"first timeout None" in terminal.output


async def test_a_hidden_views_current_pane_keeps_its_mark_and_a_click_takes_no_real_focus(zoo):
    async with zoo.open() as operator:
        await operator.press("2")
        await operator.click("what the otter")
        pane = operator.pane
        await operator.press("1")
        assert pane.has_focus
        assert operator.app.focused is None


async def test_opening_a_filter_moves_the_focus_without_repainting_the_whole_screen(zoo, monkeypatch):
    repaints = []
    async with zoo.open() as operator:
        await operator.press("/")
        monkeypatch.setattr(operator.app.main, "refresh", lambda *regions, **how: repaints.append(how))
        operator.app.main.set_focus(None)
        assert repaints == []


async def test_closing_a_dialog_does_not_restyle_the_screen(zoo, monkeypatch):
    restyles = []
    async with zoo.open() as operator:
        monkeypatch.setattr(operator.app.main, "update_node_styles", lambda **how: restyles.append(how))
        operator.app.main.post_message(events.ScreenResume())
        await operator.settle()
        assert restyles == []


async def test_nothing_is_painted_while_a_page_is_half_built(zoo, monkeypatch):
    async with zoo.open() as operator:
        await operator.press("2")
        batches, mount = [], operator.app.navigator.mount
        monkeypatch.setattr(
            operator.app.navigator, "mount", lambda view: (batches.append(operator.app._batch_count), mount(view))[1]
        )
        await operator.press("enter")
        assert batches == [1]
