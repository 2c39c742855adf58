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
_ROOM_FOR_CAPTION = 8
_CAPTION_LINES = 2
_SCREEN_FOR_RULE = 28
_LEAST_LINES = 3
_GROWTH_STEP = 3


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
        header = 1 if count and self._has_header else 0
        if listing.leads and listing.rows:
            return self._leading_demand(width, screen_height, notes + header)
        if listing.rows:
            least = min(notes, 1) + min(header + count, _LEAST_LINES)
            wanted = notes + header + count + min(len(self._caption(listing.rows[0], width)), _CAPTION_LINES)
        else:
            least, wanted = min(max(1, notes), _LEAST_LINES), max(1, notes, len(listing.notes) + header + count)
        # With room to spare a table grows in steps, so that one more row seldom moves a frame.
        most = -(-wanted // _GROWTH_STEP) * _GROWTH_STEP if listing.columns and not listing.leads else wanted
        weight = 2 if listing.leads or listing.tone in TROUBLE else 1
        return Demand(least, wanted, most, weight, comes_first=listing.leads, takes_rest=bool(listing.rows))

    def _leading_demand(self, width: int, screen_height: int, lines_above: int) -> Demand:
        """It is sized for its top row, whichever is selected, so that moving the cursor moves no frame."""
        grid, rows = Grid.within(self._listing.columns, self._extents, width), self._listing.rows[:screen_height]
        heights = [len(grid.whole_row(row.cells)) for row in rows]
        captions = [len(self._caption(row, width)) for row in rows]
        count = self._row_count.value
        least = lines_above + heights[0] + captions[0] + min(count - 1, 2)
        rule = 1 if count > 1 and screen_height >= _SCREEN_FOR_RULE else 0
        all_rows = lines_above + sum(heights) + count - len(rows) + rule
        longest = lines_above + max(map(sum, zip(heights, captions, strict=True)))
        wanted = max(all_rows + captions[0], min(longest, screen_height // 3))
        return Demand(least, wanted, all_rows + max(captions), weight=2, comes_first=True)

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
            return Drawn([], below=len(self.rows))
        if self._listing.rows:
            lines = [*wrap(muted("No row matches the filter"), width), *lines]
        self._page, self._notes_overflow = max(1, height), len(lines) > height or self._notes_overflow
        self._top = max(0, min(self._top, len(lines) - height))
        below = max(0, len(lines) - self._top - height)
        return Drawn(lines[self._top : self._top + height], above=self._top, below=below)

    def _draw_rows(self, width: int, height: int) -> Drawn:
        rows, notes = self.rows, self._notes(width)
        # Notes give way to the first few rows, but the first note stays, since it may say that the rows are stale.
        lines = notes[: max(height - min(len(rows), _LEAST_LINES), (height - 1) // 2, min(1, height - 1))]
        hidden_notes, room = len(notes) - len(lines), height - len(lines)
        if self._has_header and (room > len(rows) or room >= self._room_for_header):
            self._header_y, room = len(lines), room - 1

        # Measuring may widen a column, so it comes before anything is drawn.
        built = {index: rows[index] for index in self._in_view(room)}
        self._fit_columns(list(built.values()), width)
        unfolded, caption = self._unfold(built, width, room)
        self._page = room - len(caption) - sum(len(each) - 1 for each in unfolded.values())
        in_view = self._in_view(self._page)
        self._top = in_view.start

        if self._header_y is not None:
            lines.append(clip(self._grid.header(rows.sort_column, self._arrow), width + 1))
        for index in in_view:
            for line in unfolded.get(index) or [self._line(built.get(index) or rows[index])]:
                self._row_at_y[len(lines)] = index
                lines.append(line)
        if caption and len(lines) + len(caption) < height:
            lines.append([Span("╌" * width, Tone.FRAME)])
        selected = [y for y, index in self._row_at_y.items() if index == rows.cursor]
        return Drawn(lines + caption, selected=selected, above=self._top, below=len(rows) - in_view.stop + hidden_notes)

    @property
    def _room_for_header(self) -> int:
        """Several columns of bare numbers say nothing without their headings."""
        return 2 if sum(column.numeric for column in self._listing.columns) > 2 else 3

    def _in_view(self, count: int) -> range:
        """That many rows, which include the selected one and scroll as little as possible."""
        rows = self.rows
        top = max(0, min(self._top, rows.cursor, len(rows) - count), rows.cursor - count + 1)
        return range(top, min(len(rows), top + count))

    def _unfold(self, built: dict[int, Row], width: int, room: int) -> tuple[dict[int, list[Line]], list[Line]]:
        """The rows that take as many lines as their text needs, and as much of the caption as there is room for."""
        cursor, count = self.rows.cursor, len(self.rows)
        caption = self._caption(built[cursor], width)
        if not self._listing.leads:
            return {}, caption[: max(room - count, _CAPTION_LINES if room >= _ROOM_FOR_CAPTION else 0)]
        unfolded = {index: self._grid.whole_row(row.cells) or [[]] for index, row in built.items()}
        if len(built) < count or sum(map(len, unfolded.values())) + len(caption) > room:
            unfolded = {cursor: unfolded[cursor][:room]}
        return unfolded, caption[: room - len(unfolded[cursor])]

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
