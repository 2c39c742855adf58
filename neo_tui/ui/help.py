"""The help page, which is made from the commands and so is true for rebound keys too."""

from collections.abc import Sequence

from neo_tui.core.screen import Page
from neo_tui.core.view.model import Cell, Column, Listing, Row, Span, Tone
from neo_tui.core.view.parts import muted
from neo_tui.ui.commands import Command
from neo_tui.ui.keymap import key_label

HELP_TITLE = "Help"

_COLUMNS = (Column("Key"), Column("What it does"), Column("Group", extra=True), Column("Id in [keys]"))


def help_page(commands: Sequence[Command], why_no_actions: str | None) -> Page:
    notes: list[Cell] = [muted("Tabs, hints, headings and rows take clicks. A double click opens a row.")]
    if why_no_actions:
        notes.append(Span(f"{why_no_actions.capitalize()}.", Tone.WARNING))
    return Page(HELP_TITLE, [Listing("Keys", _COLUMNS, [_row(command) for command in commands], notes)])


def _row(command: Command) -> Row:
    keys = Span(" ".join(map(key_label, command.keys)), Tone.ACCENT) if command.keys else muted("palette")
    return Row(command.id, (keys, command.help, muted(command.group), muted(command.id)))
