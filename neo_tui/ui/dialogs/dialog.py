"""What every dialog has in common."""

from typing import ClassVar, TypeVar

from textual.binding import BindingType
from textual.containers import Vertical
from textual.content import Content
from textual.screen import ModalScreen

from neo_tui.core.text import clean
from neo_tui.ui.commands import dialog_bindings

Result = TypeVar("Result")


class Dialog(ModalScreen[Result]):
    """A framed question over the main screen. Esc closes it with None."""

    BINDINGS: ClassVar[list[BindingType]] = dialog_bindings(dialog_cancel="cancel")

    def __init__(self, cancel_key: str) -> None:
        """`cancel_key` is the label of the key that closes it, which the operator may have changed."""
        super().__init__()
        self.cancel_key = cancel_key

    def frame(self, title: str, keys: str) -> Vertical:
        frame = Vertical(classes="dialog")
        # As `Content`: a plain string in a title would be parsed as markup.
        frame.border_title, frame.border_subtitle = Content(clean(title)), Content(f"{keys}  {self.cancel_key} Cancel")
        return frame

    def close(self, result: Result | None = None) -> None:
        """Unlike `dismiss`, this is safe to call twice, as a key and a finishing worker may."""
        if self.is_active:
            self.dismiss(result)

    def action_cancel(self) -> None:
        self.close()
