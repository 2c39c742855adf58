"""What a contributor sees when the monitor itself goes wrong."""

import os
import socket
import sys

import pytest

from tests.support.terminal import Terminal
from tests.ui.test_terminal import READY, with_prelude


def with_a_bug_in(place):
    bug = "lambda *arguments, local='SECRET', **options: {}[local]"
    return with_prelude(f"import neo_tui.ui.app, neo_tui.services.feed\nneo_tui.{place} = {bug}")


@pytest.mark.parametrize("place", ["ui.app.MonitorApp.action_step", "services.rewind.Rewinder._read"])
def test_a_crash_restores_the_terminal_exits_1_and_prints_no_payload(neo, place):
    with Terminal(with_a_bug_in(place)) as terminal:
        terminal.wait_for(READY)
        terminal.type("[")
        assert terminal.wait_for_exit() == 1
        assert terminal.is_restored
        assert b"crashed with KeyError" in terminal.output
        assert b"SECRET" not in terminal.output


def test_under_neo_tui_debug_a_crash_prints_its_whole_traceback(neo):
    with Terminal(with_a_bug_in("ui.app.MonitorApp.action_step"), NEO_TUI_DEBUG="1") as terminal:
        terminal.wait_for(READY)
        terminal.type("[")
        assert terminal.wait_for_exit() == 1
        assert b"KeyError: 'SECRET'" in terminal.output


@pytest.mark.parametrize(
    ("rules", "named"),
    [
        ("Header { colour: red; }", "colour"),
        ("Header { color: $nosuch; }", "nosuch"),
        ("Header { color red", "bad.tcss"),
    ],
)
def test_an_error_in_a_style_sheet_is_printed(neo, tmp_path, rules, named):
    (sheet := tmp_path / "bad.tcss").write_text(rules)
    with Terminal(
        with_prelude(f"import neo_tui.ui.app as app\napp.style_sheets = lambda: [{str(sheet)!r}]"), (200, 50)
    ) as terminal:
        assert terminal.wait_for_exit() == 1
        assert named in terminal.text
        assert "withheld" not in terminal.text


def test_under_textuals_dev_mode_an_edit_to_a_style_sheet_shows_at_once(neo, tmp_path):
    (sheet := tmp_path / "extra.tcss").write_text("")
    (script := tmp_path / "monitor.py").write_text(
        "from neo_tui.cli import main\nfrom neo_tui.ui import app, theme\n"
        f"app.style_sheets = lambda: [*theme.style_sheets(), {str(sheet)!r}]\nmain([])"
    )
    with socket.socket() as no_console:  # it is bound and not listening, so the monitor finds no console there
        no_console.bind(("127.0.0.1", 0))
        console = ["--host", "127.0.0.1", "--port", str(no_console.getsockname()[1])]
        with Terminal(
            [sys.executable, "-m", "textual_dev", "run", "--dev", *console, script],
            PATH=os.path.dirname(sys.executable),
        ) as terminal:
            terminal.wait_for(READY)
            sheet.write_text("ScreenTabs { display: none; }")
            terminal.wait_for(lambda: "[Overview]" not in terminal.text and READY in terminal.text)
