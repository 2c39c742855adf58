"""Toasts and the clipboard: the two ways out of the app that bypass the panes, and so their cleaning."""

from typing import Any

from textual.app import App
from textual.notifications import SeverityLevel

from neo_tui.core.text import clean, shorten

_SECONDS = {"information": 4, "warning": 8, "error": 10}


def tell(app: App[Any], message: str, severity: SeverityLevel = "information", title: str = "") -> None:
    app.notify(clean(shorten(message, 400)), title=title, severity=severity, timeout=_SECONDS[severity], markup=False)


def copy_text(app: App[Any], text: str) -> None:
    """By OSC 52, so it reaches the operator's own machine through SSH."""
    app.copy_to_clipboard(clean(text))
    tell(app, f"Copied {shorten(text, 70)}")
