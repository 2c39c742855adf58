"""A framed listing with a cursor.

It draws its own frame, because a change to a CSS border's title repaints the whole widget.
"""

from textual import events
from textual.geometry import Size
from textual.message import Message

from neo_tui.core.view.layout import Grid, clip, line_width, spans, wrap
from neo_tui.core.view.model import Cell, Line, Listing, Row, Span, Tone
from neo_tui.ui.widgets.line_view import LineView, Painted
from neo_tui.ui.widgets.row_list import RowList

_FRAME_COLUMNS = 4
_FRAME_ROWS = 2
_ROOM_FOR_HEADER = 4
_ROOM_FOR_CAPTION = 8
_CAPTION_LINES = 2


def _edge(corners: str, width: int, left: Cell, right: Cell, tone: Tone) -> Line:
    def padded(cell: Cell, room: int) -> Line:
        label = clip(spans(cell), room - 2)
        return [Span(" "), *label, Span(" ")] if line_width(label) else []

    room = width - 2
    start = padded(left, room)
    end = padded(right, room - line_width(start) - 1)
    rule = Span("─" * (room - line_width(start) - line_width(end)), tone)
    return [Span(corners[0], tone), *start, rule, *end, Span(corners[1], tone)]


class Pane(LineView, can_focus=True):
    class Moved(Message):
        """The operator selected another row."""

    class Opened(Message):
        """The operator double-clicked the selected row."""

    def __init__(self, id: str, *, has_rows: bool = True) -> None:
        super().__init__(id=id)
        self.can_focus = has_rows
        self.rows = RowList()
        self.listing = Listing("")
        self._top = 0
        self._first_row_y = 1
        self._page = 1
        self._was_moved = False
        self._grid: tuple[object, Grid] | None = None
        self._wrapped: tuple[object, list[Line]] | None = None
        self._row_lines: dict[str, tuple[Row, Line]] = {}

    @property
    def selected_key(self) -> str | None:
        return self.rows.selected.key if self.rows.selected else None

    def show(self, listing: Listing) -> None:
        if listing == self.listing:
            return
        grows_with_notes = not self.can_focus
        height = len(self._notes(self.size.width)) if grows_with_notes else 0
        was_on_first_page = self.rows.cursor < self._page
        self.listing = listing
        self.rows.replace(listing.rows)
        if was_on_first_page and self.rows.cursor >= self._page and not (self._was_moved and self.has_focus):
            # New rows have pushed a selection that nobody is using out of sight. Following it would
            # leave a monitor that has been open for weeks showing weeks-old rows.
            self.rows.move_to(0)
        if grows_with_notes and len(self._notes(self.size.width)) != height:
            self.refresh(layout=True)
        self.redraw()

    def move(self, lines: int = 0, pages: int = 0) -> None:
        self.rows.move_to(self.rows.cursor + lines + pages * self._page)
        self._moved()

    def select(self, key: str) -> None:
        self.rows.select(key)
        self._moved()

    def set_filter(self, text: str) -> None:
        self.rows.filter = text
        self.rows.arrange()
        self._moved()

    def sort_by_next_column(self) -> None:
        """After the last column comes the pane's own order again."""
        grid, current = self._grid_for(self.size.width - _FRAME_COLUMNS), self.rows.sort_column
        sortable = (at for at, column in enumerate(self.listing.columns) if column.title and grid.shows(at))
        self.rows.sort_column = next((at for at in sortable if current is None or at > current), None)
        self.rows.arrange()
        self._moved()

    def _moved(self) -> None:
        self._was_moved = True
        self.redraw()
        self.post_message(self.Moved())

    def watch_has_focus(self, _has_focus: bool) -> None:
        # The inherited watcher restyles and repaints the widget; focus changes only what `draw` returns.
        self.redraw()

    def on_click(self, event: events.Click) -> None:
        index = self._top + event.y - self._first_row_y
        if self._top <= index < min(len(self.rows.rows), self._top + self._page):
            self.move(index - self.rows.cursor)
            if event.chain == 2:
                self.post_message(self.Opened())

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        self.move(1)

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        self.move(-1)

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return max(1, len(self._notes(width))) + _FRAME_ROWS

    def draw(self, width: int, height: int) -> list[Painted]:
        tone = Tone.ACCENT if self.has_focus else Tone.FRAME
        inner, room = max(0, width - _FRAME_COLUMNS), max(0, height - _FRAME_ROWS)
        body, cursor_at = self._body(width, room)
        left, right = Span("│", tone), Span("│", tone)
        painted = [Painted(_edge("╭╮", width, Span(self.listing.title, Tone.STRONG), self.listing.status, tone))]
        for index in range(room):
            line = body[index] if index < len(body) else []
            pointer = Span("▸" if index == cursor_at else " ", tone)
            filled = [left, pointer, *line, Span(" " * (inner + 1 - line_width(line))), right]
            painted.append(Painted(filled, index == cursor_at and self.has_focus))
        return [*painted, Painted(_edge("╰╯", width, self._arrangement(), self._overflow(), tone))]

    def _notes(self, width: int) -> list[Line]:
        shape = notes, inner = self.listing.notes, max(0, width - _FRAME_COLUMNS)
        if self._wrapped is None or self._wrapped[0] != shape:
            self._wrapped = shape, [line for note in notes for line in wrap(note, inner)]
        return list(self._wrapped[1])

    def _body(self, width: int, room: int) -> tuple[list[Line], int | None]:
        """The lines inside the frame, and which of them has the cursor."""
        inner, rows, lines = max(0, width - _FRAME_COLUMNS), self.rows.rows, self._notes(width)
        if not rows:
            empty = Span("No row matches the filter", Tone.MUTED) if self.listing.rows else self.listing.empty
            return (lines + wrap(empty, inner))[:room], None
        del lines[max(0, room - 1) :]
        grid, caption = self._grid_for(inner), []
        if room - len(lines) >= _ROOM_FOR_HEADER and any(column.title for column in self.listing.columns):
            lines.append(clip(grid.header(), inner))
        if room >= _ROOM_FOR_CAPTION and rows[self.rows.cursor].caption:
            caption = [[], *wrap(rows[self.rows.cursor].caption, inner)[:_CAPTION_LINES]][-_CAPTION_LINES:]
        self._first_row_y, self._page = len(lines) + 1, max(1, room - len(lines) - len(caption))
        self._top = max(0, min(self._top, self.rows.cursor, len(rows) - self._page), self.rows.cursor - self._page + 1)

        known, self._row_lines = self._row_lines, {}
        for row in rows[self._top : self._top + self._page]:
            was = known.get(row.key)
            self._row_lines[row.key] = drawn = was if was and was[0] == row else (row, clip(grid.row(row.cells), inner))
            lines.append(drawn[1])
        lines += [[]] * (room - len(lines) - len(caption)) + caption
        return lines, self._first_row_y - 1 + self.rows.cursor - self._top

    def _grid_for(self, inner: int) -> Grid:
        shape = self.listing.columns, inner
        if self._grid is None or self._grid[0] != shape:
            self._grid, self._row_lines = (shape, Grid.within(*shape)), {}
        return self._grid[1]

    def _arrangement(self) -> Span:
        parts = [f"/{self.rows.filter}"] if self.rows.filter else []
        if self.rows.sort_column is not None and self.listing.columns:
            parts.append(f"by {self.listing.columns[self.rows.sort_column].title.lower()}")
        return Span(" · ".join(parts), Tone.ACCENT)

    def _overflow(self) -> Span:
        above, below = self._top, len(self.rows.rows) - self._top - self._page
        parts = [f"{above:,} above"] * (above > 0) + [f"{below:,} more"] * (below > 0)
        return Span(" · ".join(parts) if self.rows.rows else "", Tone.MUTED)
