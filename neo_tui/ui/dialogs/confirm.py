"""Plan, confirm, apply: the one dialog behind every action."""

import asyncio
from typing import Any, ClassVar

from textual import events, work
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Button, Checkbox, Input, Label

from neo_tui.core.errors import NeoTuiError, explain
from neo_tui.core.text import clean
from neo_tui.core.view.model import Span, Tone
from neo_tui.core.view.parts import muted, progress
from neo_tui.ui.actions import Action, Answers
from neo_tui.ui.commands import MOVES, bindings
from neo_tui.ui.widgets.text_view import TextView


class ConfirmDialog(ModalScreen[str]):
    """Dismissed with what was done, or with None."""

    AUTO_FOCUS = "#cancel"  # so that a key and a reflexive Enter change nothing
    BINDINGS: ClassVar[list[BindingType]] = [
        *bindings(*(move._replace(keys=move.keys.split(",")[0]) for move in MOVES)),
        ("escape", "cancel", "Cancel"),
        ("left", "app.focus_previous", "Previous"),
        ("right", "app.focus_next", "Next"),
    ]

    def __init__(self, action: Action[Any]) -> None:
        super().__init__()
        self._action = action
        self._plan: Any = None
        self._planned_for: list[str] | None = None
        self._is_applying = False
        self._body = TextView([muted("Working out what would happen…")], id="plan")
        self._status = TextView(id="status")

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as frame:
            frame.border_title = Content(clean(self._action.title))
            frame.border_subtitle = "Tab Next  Esc Cancel"
            yield self._body
            with Vertical(id="controls"):
                for field in self._action.fields:
                    entry = Input(clean(field.default), field.hint, id=field.name, compact=True)
                    entry.cursor_blink = False
                    yield Horizontal(Label(field.label), entry, classes="field")
                if self._action.can_archive:
                    yield Checkbox("Archive first", value=True, compact=True)
                yield self._status
                with Horizontal(id="buttons"):
                    yield Button("Cancel", id="cancel", compact=True)
                    yield Button(self._action.verb, "error", id="confirm", compact=True)

    def on_mount(self) -> None:
        self._replan()

    @property
    def _answers(self) -> Answers:
        texts = {entry.id or "": entry.value.strip() for entry in self.query(Input)}
        return Answers(texts, all(box.value for box in self.query(Checkbox)))

    def _plan_inputs(self) -> list[str]:
        texts = self._answers.texts
        return [texts[field.name] for field in self._action.fields if field.shapes_plan]

    @work(exclusive=True, group="plan")
    async def _replan(self, delay: float = 0) -> None:
        await asyncio.sleep(delay)
        inputs, self._plan = self._plan_inputs(), None
        try:
            self._plan = await asyncio.to_thread(self._action.plan, self._answers)
        except (NeoTuiError, OSError) as error:
            self._body.show([Span(_sentence(explain(error)), Tone.WARNING)])
        self._planned_for = inputs
        self.query_one("#confirm").disabled = self._plan is None
        self._describe()

    def _describe(self) -> None:
        if self._plan is not None:
            self._body.show(self._action.describe(self._plan, self._answers))

    def on_input_changed(self) -> None:
        self._status.show([])
        if self._planned_for is not None and self._planned_for != self._plan_inputs():
            self._replan(delay=0.15)

    def on_checkbox_changed(self) -> None:
        self._describe()

    def on_input_submitted(self, event: Input.Submitted) -> None:
        entries = list(self.query(Input))
        following = [*entries, self.query_one("#confirm")][entries.index(event.input) + 1]
        if not following.disabled:
            self.set_focus(following)

    def on_key(self, event: events.Key) -> None:
        """Typing while a button has the focus goes to the field that needs it."""
        entries = [entry for entry in self.query(Input) if not entry.disabled]
        if not entries or not event.is_printable or not event.character:
            return
        event.stop()
        event.prevent_default()
        # Keys typed in a burst were routed to the button before the focus moved, and arrive here too.
        if not isinstance(entry := self.focused, Input):
            entry = next((each for each in entries if not each.value), entries[0])
            entry.value, entry.select_on_focus = "", False
            self.set_focus(entry)
        entry.insert_text_at_cursor(event.character)

    def action_move(self, lines: int, pages: int) -> None:
        self._body.move(lines, pages)

    def action_cancel(self) -> None:
        if self._is_applying:
            self._action.cancel()
        else:
            self.dismiss()

    def on_button_pressed(self, event: Button.Pressed) -> None:
        if event.button.id == "cancel":
            self.action_cancel()
        elif self._is_applying or self._plan is None:
            return
        elif self._planned_for != self._plan_inputs():
            self._status.show([Span("The plan is being worked out again. Read it, then confirm.", Tone.WARNING)])
        elif objection := self._action.objection(self._plan, self._answers):
            self._status.show([Span(objection, Tone.WARNING)])
        else:
            self._is_applying = True
            self._apply()

    @work(group="apply")
    async def _apply(self) -> None:
        controls = self.query("Input, Checkbox, #confirm")
        self.set_focus(self.query_one("#cancel"))
        controls.set(disabled=True)
        self._status.show([muted("Working…")])
        try:
            done = await self._action.apply(
                self._plan, self._answers, lambda *step: self._status.show([progress(*step)])
            )
        except (NeoTuiError, OSError) as error:
            self._status.show([Span(_sentence(explain(error)), Tone.CRITICAL)])
            self._is_applying = False
            controls.set(disabled=False)
        else:
            self.dismiss(done)


def _sentence(message: str) -> str:
    first, _, _ = message.partition(" ")
    return message[:1].upper() + message[1:] if first.isalpha() else message
