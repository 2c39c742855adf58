"""Paragraphs and tables that scroll."""

from collections.abc import Sequence

from textual import events
from textual.geometry import Size

from neo_tui.core.view.layout import lay_out, spread
from neo_tui.core.view.model import Block, Line
from neo_tui.core.view.parts import muted
from neo_tui.ui.widgets.line_view import LineView, Painted

_WHEEL_LINES = 3


class TextView(LineView):
    def __init__(self, blocks: Sequence[Block] = (), *, id: str | None = None) -> None:
        super().__init__(id=id)
        self._blocks = blocks
        self._laid_out: tuple[int, list[Line]] | None = None
        self._top = 0

    def show(self, blocks: Sequence[Block]) -> None:
        if blocks != self._blocks:
            height = len(self._lines(self.size.width))
            self._blocks, self._laid_out = blocks, None
            if len(self._lines(self.size.width)) != height:
                self.refresh(layout=True)
            self.redraw()

    def move(self, lines: int = 0, pages: int = 0) -> None:
        self._top += lines + pages * max(1, self.size.height - 2)
        self.redraw()

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        self.move(_WHEEL_LINES)

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        self.move(-_WHEEL_LINES)

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self._lines(width))

    def draw(self, width: int, height: int) -> list[Painted]:
        lines = self._lines(width)
        room = height if len(lines) <= height or height < 2 else height - 1
        self._top = max(0, min(self._top, len(lines) - room))
        shown = lines[self._top : self._top + room]
        if room < height:
            below = len(lines) - self._top - room
            shown.append(spread("", muted(f"↓ {below:,} more lines" if below else "↑ end"), width))
        return [Painted(line) for line in shown]

    def _lines(self, width: int) -> list[Line]:
        if self._laid_out is None or self._laid_out[0] != width:
            self._laid_out = width, lay_out(self._blocks, width)
        return self._laid_out[1]
