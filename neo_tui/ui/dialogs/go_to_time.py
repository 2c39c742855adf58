"""Asks for an instant to rewind to."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Vertical
from textual.screen import ModalScreen
from textual.widgets import Input

from neo_tui.core.errors import UsageError
from neo_tui.core.times import parse_time
from neo_tui.core.view.model import Span, Tone
from neo_tui.ui.widgets.text_view import TextView


class GoToTimeDialog(ModalScreen[int]):
    BINDINGS: ClassVar[list[BindingType]] = [("escape", "dismiss", "Cancel")]

    def __init__(self, present: int) -> None:
        super().__init__()
        self._present = present

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as frame:
            frame.border_title, frame.border_subtitle = "Go to a time", "Enter Go  Esc Cancel"
            yield TextView([Span("A time ago (30m), a time of day in UTC (11:30), or an ISO time.", Tone.MUTED)])
            field = Input(compact=True)
            field.cursor_blink = False
            yield field

    def on_input_submitted(self, event: Input.Submitted) -> None:
        try:
            self.dismiss(parse_time(event.value, self._present))
        except UsageError as error:
            self.query_one(TextView).show([Span(str(error), Tone.CRITICAL)])
