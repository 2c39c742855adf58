"""The command palette.

Textual's own searches in a worker, so a quick Enter picks from the list as it was before the last letters, and its
built-in commands include one that writes a file. This one filters as each letter arrives.
"""

from collections.abc import Sequence
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.content import Content
from textual.widgets import Input, OptionList
from textual.widgets.option_list import Option

from neo_tui.core.text import clean
from neo_tui.ui.commands import Command, dialog_bindings
from neo_tui.ui.dialogs.dialog import Dialog
from neo_tui.ui.keymap import key_label
from neo_tui.ui.widgets.line_input import LineInput

_KEY_WIDTH = 8


class Palette(Dialog[str]):
    """Closes with the id of the chosen command."""

    BINDINGS: ClassVar[list[BindingType]] = dialog_bindings(
        dialog_down="in_list('cursor_down')",
        dialog_up="in_list('cursor_up')",
        dialog_page_down="in_list('page_down')",
        dialog_page_up="in_list('page_up')",
    )

    def __init__(self, commands: Sequence[Command], cancel_key: str) -> None:
        super().__init__(cancel_key)
        self._commands = list({command.id: command for command in commands}.values())
        self._list = OptionList(*map(_option, self._commands), compact=True)
        self._list.can_focus = False

    def compose(self) -> ComposeResult:
        with self.frame("Commands", "Enter Run"):
            yield LineInput(placeholder="Type a few words")
            yield self._list

    def on_input_changed(self, event: Input.Changed) -> None:
        words = event.value.casefold().split()
        self._list.set_options(_option(each) for each in self._commands if _matches(each, words))
        self._list.action_first()

    def on_input_submitted(self) -> None:
        if chosen := self._list.highlighted_option:
            self.close(chosen.id)

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.close(event.option.id)

    async def action_in_list(self, action: str) -> None:
        if self._list.option_count:
            await self._list.run_action(action)


def _matches(command: Command, words: Sequence[str]) -> bool:
    text = f"{command.help} {command.hint} {command.id}".casefold()
    return all(word in text for word in words)


def _option(command: Command) -> Option:
    key = key_label(command.keys[0]) if command.keys else ""
    return Option(Content.assemble((f" {key}".ljust(_KEY_WIDTH), "$primary"), clean(command.help)), id=command.id)
