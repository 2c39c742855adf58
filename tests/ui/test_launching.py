"""Another program takes the terminal, and gives it back."""

import sys

from tests.support.terminal import Terminal
from tests.support.tools import REPOSITORY


def zoo_that_launches(*command):
    code = (
        "import sys\nfrom neo_tui.ui.terminal import run_in_terminal\nfrom tests.ui.zoo import Zoo\n"
        f"zoo = Zoo()\nzoo.launches = {command}\nsys.exit(run_in_terminal(zoo.app(), lambda: None, 1))"
    )
    terminal = Terminal([sys.executable, "-c", code], cwd=REPOSITORY)
    terminal.wait_for("Findings")
    terminal.type("2\rG\r")
    return terminal


def test_a_launched_program_gets_the_terminal_and_ctrl_c_and_then_the_monitor_comes_back():
    with zoo_that_launches("sh", "-c", 'echo "your name"; read name; echo "hello $name"; exec sleep 600') as terminal:
        terminal.wait_for("your name")
        assert terminal.is_restored
        terminal.type("ann\n")
        terminal.wait_for("hello ann")
        terminal.screen.reset()
        terminal.type("\x03")
        terminal.wait_for("All about the otter")
        terminal.type("1")
        terminal.wait_for("Findings")


def test_what_a_launched_program_said_as_it_failed_stays_until_enter():
    with zoo_that_launches("sh", "-c", "echo 'no route'; exit 255") as terminal:
        terminal.wait_for("Press Enter to go back")
        assert "no route" in terminal.text
        terminal.screen.reset()
        terminal.type("\n")
        terminal.wait_for("sh ended with exit code 255")


def test_a_program_that_cannot_be_launched_is_named():
    with zoo_that_launches("no-such-program") as terminal:
        terminal.wait_for("Could not run no-such-program")
