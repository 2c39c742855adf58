"""A listing in a pane: its notes, its heading, the rows that fit, and the selected row's caption."""

from collections.abc import Sequence

from neo_tui.core.screen import Destination
from neo_tui.core.view.frame import joined
from neo_tui.core.view.layout import Extent, Grid, clip, line_width, measure, spans, table_width, wrap
from neo_tui.core.view.model import TROUBLE, Cell, Line, Listing, Row, Span, Tone
from neo_tui.core.view.parts import muted
from neo_tui.core.view.placement import Demand
from neo_tui.ui.widgets.interior import PLENTY, Drawn, Interior, RecentPeak
from neo_tui.ui.widgets.row_list import RowList

_GOOD_PROSE_WIDTH = 56
_ROWS_MEASURED_AHEAD = 50
_ROOM_FOR_HEADER = 4
_ROOM_FOR_CAPTION = 8
_CAPTION_LINES = 2
_SCREEN_FOR_RULE = 28
_LEAST_NOTE_LINES = 3
_ROWS_BEFORE_NOTES = 3


class TableInterior(Interior):
    """A listing. It builds and measures only the rows on the screen, and its columns never narrow while it has rows."""

    def __init__(self, listing: Listing) -> None:
        self.rows = RowList()
        self._listing = Listing("")
        self._row_count, self._note_width = RecentPeak(), RecentPeak()
        self._extents: list[Extent] = []
        self._grid = Grid((), ())
        self._grid_shape: object = None
        self._row_lines: dict[str, tuple[Row, Line]] = {}
        self._wrapped: dict[int, list[Line]] = {}
        self._demands: dict[object, Demand] = {}
        self._longest_note = 0
        self._was_moved = False
        # Where things were when it was last drawn.
        self._top = 0
        self._page = 1
        self._header_y: int | None = None
        self._row_at_y: dict[int, int] = {}
        self._notes_overflow = False
        self.show(listing)

    def show(self, listing: Listing, *, is_in_use: bool = False) -> None:
        old, self._listing = self._listing, listing
        self._demands.clear()
        if listing.notes != old.notes or listing.empty != old.empty or bool(listing.rows) != bool(old.rows):
            self._wrapped.clear()
            self._longest_note = max((line_width(spans(note)) for note in self._prose()), default=0)
        if listing.columns != old.columns:
            self._extents = []
            if [column.title for column in listing.columns] != [column.title for column in old.columns]:
                self.rows.sort_column = None
        was_on_top, was_on_first_page = self.rows.cursor == 0, self.rows.cursor < self._page
        self.rows.replace(listing.rows)
        # A monitor that is open for weeks must not follow a forgotten selection down among weeks-old rows.
        is_forgotten = was_on_first_page and self.rows.cursor >= self._page and not (self._was_moved and is_in_use)
        if is_forgotten or (listing.leads and was_on_top):
            self.rows.release()
        self.keep_size()
        if listing.rows and not self._extents:
            self._extents = measure(listing.columns, listing.rows[:_ROWS_MEASURED_AHEAD])
        elif not self._row_count.value:
            self._extents = []

    def keep_size(self) -> None:
        """Note how large it is now, so that in time it gives up room that it has stopped using."""
        self._row_count.see(len(self._listing.rows))
        self._note_width.see(self._longest_note)

    @property
    def takes_focus(self) -> bool:
        return bool(self._listing.columns) or self._notes_overflow

    @property
    def selected_key(self) -> str | None:
        return row.key if (row := self.rows.selected) else None

    def destination(self) -> Destination | None:
        return row.opens if (row := self.rows.selected) else None

    # Its size

    def widths(self) -> tuple[int, int]:
        listing, prose = self._listing, self._note_width.value
        if listing.leads:
            return PLENTY, PLENTY
        columns = list(zip(listing.columns, self._extents, strict=False))
        good = table_width(extent.good for column, extent in columns if not column.extra and not column.needs)
        # Whole identifiers and long bars are pleasant, but not worth another pane's place.
        full = table_width(extent.good if extent.is_drawn else extent.most for _, extent in columns)
        edge = len(listing.title) + line_width(spans(listing.status)) + 4
        good = max(good, min(max(prose, edge), _GOOD_PROSE_WIDTH))
        return good, max(good, full, edge, min(prose, 2 * _GOOD_PROSE_WIDTH), *(column.needs for column, _ in columns))

    def demand(self, width: int, screen_height: int) -> Demand:
        """This is asked on every refresh, so the answers are kept while the listing stays the same."""
        shape = width, screen_height, self._row_count.value, tuple(self._extents)
        if shape not in self._demands:
            self._demands[shape] = self._demand(width, screen_height)
        return self._demands[shape]

    def _demand(self, width: int, screen_height: int) -> Demand:
        listing, notes, count = self._listing, len(self._notes(width)), self._row_count.value
        weight = 2 if listing.leads or listing.tone in TROUBLE else 1
        most = PLENTY if listing.columns and not listing.leads else 0
        header = 1 if count and self._has_header else 0
        if not listing.rows:
            wanted = max(1, notes, len(listing.notes) + header + count)
            return Demand(min(max(1, notes), _LEAST_NOTE_LINES), wanted, max(wanted, most), weight, listing.leads)
        if not listing.leads:
            wanted = notes + header + count + min(len(self._caption(listing.rows[0], width)), _CAPTION_LINES)
            return Demand(min(notes, 1) + min(count, 2), wanted, PLENTY, weight)
        # It is sized for its top row, whichever is selected, so that moving the cursor moves no frame.
        grid = Grid.within(listing.columns, self._extents, width)
        rows = listing.rows[:screen_height]
        unfolded = [len(grid.whole_row(row.cells)) + len(self._caption(row, width)) for row in rows]
        least, others = notes + unfolded[0] + min(count - 1, 2), notes + header + count - 1
        if count > 1 and screen_height >= _SCREEN_FOR_RULE:
            others += 1
        wanted = max(others + unfolded[0], min(notes + max(unfolded), screen_height // 3))
        return Demand(least, wanted, others + max(unfolded), weight, comes_first=True)

    @property
    def _has_header(self) -> bool:
        return any(column.title for column in self._listing.columns)

    def _prose(self) -> Sequence[Cell]:
        listing = self._listing
        return listing.notes if listing.rows or not listing.empty else [*listing.notes, listing.empty]

    def _notes(self, width: int) -> list[Line]:
        if width not in self._wrapped:
            self._wrapped[width] = [line for note in self._prose() for line in wrap(note, width)]
        return self._wrapped[width]

    def _caption(self, row: Row, width: int) -> list[Line]:
        return wrap(row.caption, width) if row.caption else []

    # Drawing

    def draw(self, width: int, height: int, has_focus: bool) -> Drawn:
        self._header_y, self._row_at_y = None, {}
        drawn = self._draw_rows(width, height) if len(self.rows) and height else self._draw_notes(width, height)
        order = "reversed" if self.rows.is_reversed else ""
        if self.rows.sort_column is not None:
            is_marked = self._header_y is not None and self._grid.widths[self.rows.sort_column]
            order = "" if is_marked else f"by {self._listing.columns[self.rows.sort_column].title}{self._arrow}"
        arranged = joined(Span(self.rows.filter and f"/{self.rows.filter}", Tone.ACCENT), Span(order, Tone.ACCENT))
        return drawn._replace(status=self._listing.status, arranged=arranged)

    @property
    def _arrow(self) -> str:
        return "▼" if self.rows.is_descending else "▲"

    def _draw_notes(self, width: int, height: int) -> Drawn:
        lines = self._notes(width)
        if len(self.rows):
            return Drawn([], hidden=_hidden(0, len(self.rows)))
        if self._listing.rows:
            lines = [*wrap(muted("No row matches the filter"), width), *lines]
        self._page, self._notes_overflow = max(1, height), len(lines) > height or self._notes_overflow
        self._top = max(0, min(self._top, len(lines) - height))
        hidden = _hidden(self._top, len(lines) - self._top - height)
        return Drawn(lines[self._top : self._top + height], hidden=hidden)

    def _draw_rows(self, width: int, height: int) -> Drawn:
        rows, leads = self.rows, self._listing.leads
        lines = self._notes(width)[: max(height - min(len(rows), _ROWS_BEFORE_NOTES), (height + 1) // 2 - 1, 0)]
        if not lines and height > 1:
            lines = self._notes(width)[:1]
        hidden_notes, room = len(self._notes(width)) - len(lines), height - len(lines)
        if self._has_header and (room > len(rows) or room >= _ROOM_FOR_HEADER):
            self._header_y, room = len(lines), room - 1

        # Measuring may widen a column, so it comes before anything is drawn.
        top = max(0, min(self._top, rows.cursor, len(rows) - room), rows.cursor - room + 1)
        built = {index: rows[index] for index in range(top, min(len(rows), top + room))}
        self._fit_columns(list(built.values()), width)
        selected = built[rows.cursor]
        unfolded = (self._grid.whole_row(selected.cells) if leads else [self._line(selected)])[:room]
        caption = self._caption(selected, width)[: room - len(unfolded)]
        if not leads:
            caption = caption[: _CAPTION_LINES if room >= _ROOM_FOR_CAPTION else max(0, room - len(rows))]

        self._page = room - len(caption) - len(unfolded) + 1
        self._top = max(0, min(self._top, rows.cursor, len(rows) - self._page), rows.cursor - self._page + 1)
        if self._header_y is not None:
            lines.append(clip(self._grid.header(rows.sort_column, self._arrow), width + 1))
        for index in range(self._top, min(len(rows), self._top + self._page)):
            for line in unfolded if index == rows.cursor else [self._line(built.get(index) or rows[index])]:
                self._row_at_y[len(lines)] = index
                lines.append(line)
        first = next(y for y, index in self._row_at_y.items() if index == rows.cursor)
        spare: list[Line] = [[]] * (height - len(lines) - len(caption))
        if spare and caption:
            spare[-1] = [Span("╌" * width, Tone.FRAME)]
        lines += spare + caption
        hidden = _hidden(self._top, len(rows) - self._top - self._page + hidden_notes)
        return Drawn(lines, selected=range(first, first + len(unfolded)), hidden=hidden)

    def _fit_columns(self, rows: Sequence[Row], width: int) -> None:
        known = self._row_lines
        self._row_lines = {row.key: known[row.key] for row in rows if row.key in known and known[row.key][0] == row}
        changed = [row for row in rows if row.key not in self._row_lines]
        self._extents = measure(self._listing.columns, changed, self._extents)
        if (shape := (self._listing.columns, self._extents, width)) != self._grid_shape:
            self._grid_shape, self._grid, self._row_lines = shape, Grid.within(*shape), {}

    def _line(self, row: Row) -> Line:
        known = self._row_lines.get(row.key)
        if known is None or known[0] != row:
            known = self._row_lines[row.key] = row, self._grid.row(row.cells)
        return known[1]

    # What the operator does

    def move(self, lines: int, pages: int) -> None:
        self._was_moved = True
        if len(self.rows):
            self.rows.move_to(self.rows.cursor + lines + pages * self._page)
        else:
            self._top = max(0, self._top + lines + pages * self._page)

    def select(self, key: str) -> None:
        self._was_moved = True
        self.rows.select(key)

    def click(self, x: int, y: int) -> bool:
        if y == self._header_y and (column := self._grid.column_at(x)) in self._sortable():
            self.sort_by(column, is_reversed=column == self.rows.sort_column and not self.rows.is_reversed)
        elif y in self._row_at_y:
            self.move(self._row_at_y[y] - self.rows.cursor, 0)
        return y in self._row_at_y

    def set_filter(self, text: str) -> None:
        self.rows.filter = text
        self.rows.arrange()

    def sort_by(self, column: int | None, *, is_reversed: bool = False) -> None:
        """The cursor goes to the top, where the answer is."""
        self.rows.sort_column, self.rows.is_reversed = column, is_reversed
        self.rows.release()
        self.rows.arrange()

    def sort_by_next_column(self) -> None:
        """After the last column comes the listing's own order again."""
        current = self.rows.sort_column
        self.sort_by(next((at for at in self._sortable() if current is None or at > current), None))

    def _sortable(self) -> list[int]:
        columns = zip(self._listing.columns, self._grid.widths, strict=False)
        return [at for at, (column, width) in enumerate(columns) if column.title and width]


def _hidden(above: int, below: int) -> Line:
    return joined(muted(f"{above:,} above" if above > 0 else ""), muted(f"{below:,} more" if below > 0 else ""))
