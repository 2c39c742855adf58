"""Asks for an instant to rewind to."""

from textual.app import ComposeResult
from textual.widgets import Input

from neo_tui.core.errors import UsageError
from neo_tui.core.times import parse_time, zone_name
from neo_tui.core.view.model import Span, Tone
from neo_tui.core.view.parts import muted
from neo_tui.ui.dialogs.dialog import Dialog
from neo_tui.ui.widgets.line_input import LineInput
from neo_tui.ui.widgets.text_view import TextView


class GoToTimeDialog(Dialog[int]):
    """Closes with the instant, in epoch milliseconds."""

    def __init__(self, present: int, cancel_key: str) -> None:
        super().__init__(cancel_key)
        self._present = present
        forms = f"A time ago (30m), a time of day in {zone_name(present)} (11:30), or a date and time."
        self._guidance = TextView([muted(forms)])

    def compose(self) -> ComposeResult:
        with self.frame("Go to a time", "Enter Go"):
            yield self._guidance
            yield LineInput()

    def on_input_submitted(self, event: Input.Submitted) -> None:
        try:
            self.close(parse_time(event.value, self._present))
        except UsageError as error:
            self._guidance.show([Span(str(error), Tone.CRITICAL)])
