"""Toasts, the clipboard and errors in words. These bypass the panes, so they clean their own text."""

import os
from typing import Any

from textual.app import App
from textual.notifications import SeverityLevel

from neo_tui.core.errors import NeoTuiError, explain, is_debugging, where_raised
from neo_tui.core.text import capitalised, clean, shorten

_SECONDS = {"information": 5, "warning": 8, "error": 10}
_LONGEST_TOAST = 400


def notify(app: App[Any], message: str, severity: SeverityLevel = "information", title: str = "") -> None:
    text = clean(shorten(message, _LONGEST_TOAST))
    app.notify(text, title=title, severity=severity, timeout=_SECONDS[severity], markup=False)


def copy_text(app: App[Any], text: str) -> None:
    """By OSC 52, so it reaches the operator's own machine through SSH."""
    app.copy_to_clipboard(clean(text))
    notify(app, f"Copied {shorten(text, 70)}")


def in_words(error: Exception) -> str:
    """What to show in place of a pane, a page or a plan that failed.

    A bug in one topic must not take the monitor away in the middle of an incident, so it is shown too. Under
    `NEO_TUI_DEBUG=1` it is raised, for the sake of its traceback.
    """
    if isinstance(error, NeoTuiError | OSError):
        return capitalised(explain(error))
    if is_debugging(os.environ):
        raise error
    return f"This is a bug in neo-tui: {where_raised(error)}. Please report it; NEO_TUI_DEBUG=1 gives the traceback."
