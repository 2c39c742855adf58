"""A pane's rows as the operator arranged them: filtered, sorted, and with one selected."""

import re
import time
from collections.abc import Callable, Iterator, Sequence
from itertools import count

from neo_tui.core.view.layout import plain, spans
from neo_tui.core.view.model import Cell, LazyCells, LazyRows, Row, Span
from neo_tui.core.view.parts import Sparkline

# Filtering and sorting must look at every row. A long list that changes all the time gets that only now and then.
_LONG_LIST = 300
_REST_SECONDS_PER_ROW = 0.001


def matcher(text: str) -> Callable[[str], bool]:
    """Every word must occur. `a|b` asks for either, and `!a` or `!a|b` for neither. Case does not matter."""
    terms = []
    for word in re.sub(r"\s*\|\s*", "|", re.sub(r"(?<!\S)!\s+", "!", text.casefold())).split():
        if choices := [choice for choice in word.removeprefix("!").split("|") if choice]:
            terms.append((choices, not word.startswith("!")))
    return lambda row: all(any(choice in row for choice in choices) == is_wanted for choices, is_wanted in terms)


def _text(cell: Cell) -> str:
    if isinstance(cell, str | Span):
        return cell if isinstance(cell, str) else cell.text
    return "" if isinstance(cell, Sparkline) else plain(cell)


def _rank(cell: Cell) -> float | None:
    if isinstance(cell, Sparkline):
        return sum(filter(None, cell.values))
    line = [cell] if isinstance(cell, Span) else [] if isinstance(cell, str) else spans(cell)
    return next((span.rank for span in line if span.rank is not None), None)


def _keys(rows: Sequence[Row]) -> Iterator[str]:
    return rows.row_keys() if isinstance(rows, LazyRows) else (row.key for row in rows)


def _cell(rows: Sequence[Row], row: int, column: int) -> Cell:
    return rows.cell(row, column) if isinstance(rows, LazyCells) else rows[row].cells[column]


class RowList:
    """The rows of one listing, in the order on the screen. Only a filter or a sort builds rows that are not shown.

    The cursor stays on the top row until the operator moves it. From then on it stays with its row.
    """

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self.cursor = 0
        self.filter = ""
        self.sort_column: int | None = None
        self.is_reversed = False
        self._is_numeric = False
        self._all: Sequence[Row] = ()
        self._order: Sequence[int] = ()
        self._held_key: str | None = None
        self._clock = clock
        self._rests_until = 0.0
        self.is_behind = False
        """Whether the filter and the sort have yet to be applied to the newest rows."""
        self._ordered_keys: list[str] | None = None
        self._haystacks: list[str] | None = None

    def __len__(self) -> int:
        return len(self._order)

    def __getitem__(self, index: int) -> Row:
        return self._all[self._order[index]]

    @property
    def selected(self) -> Row | None:
        return self[self.cursor] if self._order else None

    @property
    def is_descending(self) -> bool:
        """Numbers start with the largest, and text with A."""
        return self._is_numeric != self.is_reversed

    def replace(self, rows: Sequence[Row]) -> None:
        is_resting = len(rows) > _LONG_LIST and self._clock() < self._rests_until
        if rows is self._all and (is_resting or not self.is_behind):
            return
        old, self._all, self.is_behind = self._all, rows, is_resting
        self._haystacks = None
        if is_resting:
            # The cells are the new ones, in the old order.
            if self._ordered_keys is None:
                old_keys = list(_keys(old))
                self._ordered_keys = [old_keys[index] for index in self._order]
            places = dict(zip(_keys(rows), count()))
            self._order = [places[key] for key in self._ordered_keys if key in places]
            self._follow_selection()
        else:
            self.arrange()

    def move_to(self, index: int) -> None:
        self.cursor = max(0, min(index, len(self) - 1))
        self._held_key = selected.key if (selected := self.selected) else None

    def release(self) -> None:
        """Go back to the top row, whichever that is from now on."""
        self.cursor, self._held_key = 0, None

    def select(self, key: str) -> None:
        """If there is no such row, the cursor stays in its place."""
        keys = list(_keys(self._all))
        self.move_to(next((place for place, index in enumerate(self._order) if keys[index] == key), self.cursor))

    def arrange(self) -> None:
        """Apply the filter and the sort."""
        order: Sequence[int] = range(len(self._all))
        if self.filter.strip():
            if self._haystacks is None:
                self._haystacks = [" ".join(map(_text, row.cells)).casefold() for row in self._all]
            matches = matcher(self.filter)
            order = [index for index, text in enumerate(self._haystacks) if matches(text)]
        if self.sort_column is not None:
            order = self._sorted(order, self.sort_column)
        elif self.is_reversed:
            order = order[::-1]
        self._order, self._ordered_keys, self.is_behind = order, None, False
        was_costly = not isinstance(order, range)
        self._rests_until = self._clock() + len(self._all) * _REST_SECONDS_PER_ROW if was_costly else 0
        self._follow_selection()

    def _sorted(self, order: Sequence[int], column: int) -> list[int]:
        cells = {index: _cell(self._all, index, column) for index in order}
        ranks = {index: _rank(cell) for index, cell in cells.items()}
        self._is_numeric = any(rank is not None for rank in ranks.values())

        def key(index: int) -> tuple[float, str]:
            rank = ranks[index]
            return (float("-inf"), _text(cells[index]).casefold()) if rank is None else (rank, "")

        return sorted(order, key=key, reverse=self.is_descending)

    def _follow_selection(self) -> None:
        self.cursor = max(0, min(self.cursor, len(self) - 1))
        if self._held_key is not None and (selected := self.selected) and selected.key != self._held_key:
            self.select(self._held_key)
