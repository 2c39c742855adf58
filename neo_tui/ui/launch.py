"""Hands the terminal to another program, and takes it back."""

import contextlib
import signal
import subprocess
from collections.abc import Iterator, Sequence
from typing import Any

from textual.app import App, SuspendNotSupported

from neo_tui.core.errors import explain
from neo_tui.core.text import clean

_INTERRUPTED = 128 + signal.SIGINT


def launch(app: App[Any], command: Sequence[str]) -> str | None:
    """Run it to its end. Returns what went wrong, if anything did."""
    try:
        with app.suspend(), _keyboard_signals_left_to_the_child():
            return _run(command)
    except SuspendNotSupported:
        return f"{command[0]} needs a real terminal"


def _run(command: Sequence[str]) -> str | None:
    try:
        code = subprocess.run(command, check=False).returncode
    except OSError as error:
        return f"Could not run {explain(error)}"
    if code <= 0 or code == _INTERRUPTED:
        return None
    failure = f"{command[0]} ended with exit code {code}"
    # Whatever it printed about the cause would vanish behind the monitor.
    with contextlib.suppress(EOFError, OSError, UnicodeError):
        input(f"{clean(failure)}. Press Enter to go back. ")
    return failure


@contextlib.contextmanager
def _keyboard_signals_left_to_the_child() -> Iterator[None]:
    """Ctrl+C reaches both processes. `SIG_IGN` would be inherited by the child, and a handler is not."""
    handlers = {number: signal.signal(number, lambda *_: None) for number in (signal.SIGINT, signal.SIGQUIT)}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
