"""Errors whose message is written for the operator and holds no payload."""

import traceback
from collections.abc import Iterable


class NeoTuiError(Exception):
    """A request was refused, or failed, for the reason given."""


class UsageError(NeoTuiError):
    """An option, variable or config value cannot be used."""


class Unreadable(NeoTuiError):
    """A source exists, but its content cannot be used."""


class Missing(NeoTuiError):
    """A source does not exist."""


class NoDeployment(NeoTuiError):
    def __init__(self, looked_in: Iterable[object]) -> None:
        self.lines = [
            "No deployment here. Looked for sqlite/, rem-runs/ or maintenance/ in:",
            *(f"  {place}" for place in looked_in),
            "Run this in a Neo checkout, or type one of:",
            "  neo-tui --root CHECKOUT",
            "  neo-tui --db FILE --runs DIR --state-dir DIR",
            "  neo-tui demo",
        ]
        super().__init__("\n".join(self.lines))


class ModelUnavailable(NeoTuiError):
    """There is no model to be had, so grouping falls back to exact repeats."""


def explain(error: NeoTuiError | OSError) -> str:
    if isinstance(error, OSError):
        cause = error.strerror or type(error).__name__
        return f"{error.filename}: {cause}" if error.filename else cause
    return str(error)


def crash_report(error: BaseException) -> str:
    """Where a bug struck, without the exception's text or locals, either of which can hold a payload."""
    frames = "".join(traceback.format_tb(error.__traceback__))
    return f"neo-tui crashed with {type(error).__name__}; its text is withheld, as it may hold data.\n{frames}"
