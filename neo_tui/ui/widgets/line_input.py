"""The one kind of text field: for a filter, a dialog or the palette."""

from textual import events
from textual.widgets import Input

from neo_tui.core.text import clean
from neo_tui.ui.notices import notify

LONGEST_INPUT = 2000


class LineInput(Input):
    """One row high, with a steady cursor, since a blinking one costs bytes twice a second."""

    def __init__(self, value: str = "", placeholder: str = "", *, id: str | None = None) -> None:
        super().__init__(clean(value), clean(placeholder), id=id, compact=True, max_length=LONGEST_INPUT)
        self.cursor_blink = False

    def on_paste(self, event: events.Paste) -> None:
        """`Input` would drop all but the first line, and send any escape sequence on to the terminal."""
        event.stop()
        event.prevent_default()
        self.replace(clean(event.text.strip("\r\n")), *self.selection)

    def restricted(self) -> None:
        self.app.clear_notifications()
        notify(self.app, f"That does not fit: a field holds {LONGEST_INPUT:,} characters at most.", "warning")
