"""A page to read: a detail, or the help."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Vertical
from textual.content import Content
from textual.screen import ModalScreen

from neo_tui.core.text import clean
from neo_tui.core.view.model import Page
from neo_tui.ui.commands import MOVES, bindings
from neo_tui.ui.notices import copy_text
from neo_tui.ui.widgets.text_view import TextView


class DetailDialog(ModalScreen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        *bindings(*MOVES),
        ("escape,enter,question_mark,f1", "dismiss", "Close"),
        ("y", "copy", "Copy"),
        ("q", "app.quit", "Quit"),
    ]

    def __init__(self, page: Page) -> None:
        super().__init__()
        self._page = page

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as frame:
            # As `Content`: a plain string in a title would be parsed as markup.
            frame.border_title = Content(clean(self._page.title))
            frame.border_subtitle = Content(("y Copy  " if self._page.copy else "") + "Esc Close")
            yield TextView(self._page.blocks)

    def action_move(self, lines: int, pages: int) -> None:
        self.query_one(TextView).move(lines, pages)

    def action_copy(self) -> None:
        if self._page.copy:
            copy_text(self.app, self._page.copy)
