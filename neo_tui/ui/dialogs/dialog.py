"""What every dialog has in common."""

from typing import ClassVar, TypeVar

from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.content import Content
from textual.screen import ModalScreen

from neo_tui.core.text import clean

Result = TypeVar("Result")


class Dialog(ModalScreen[Result]):
    """A framed question over the main screen. Esc closes it with None."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "cancel", "Cancel", id="dialog.cancel")]

    @staticmethod
    def frame(title: str, keys: str) -> Vertical:
        frame = Vertical(classes="dialog")
        # As `Content`: a plain string in a title would be parsed as markup.
        frame.border_title, frame.border_subtitle = Content(clean(title)), Content(keys)
        return frame

    def close(self, result: Result | None = None) -> None:
        """Unlike `dismiss`, this is safe to call twice, as a key and a finishing worker may."""
        if self.is_active:
            self.dismiss(result)

    def action_cancel(self) -> None:
        self.close()
