"""A pane's rows as the operator arranged them: filtered, sorted, and with one selected."""

from collections.abc import Sequence

from neo_tui.core.view.layout import plain
from neo_tui.core.view.model import Cell, Row, Span


def _sort_key(cell: Cell) -> tuple[float, str]:
    return (cell.rank, "") if isinstance(cell, Span) and cell.rank is not None else (-1, plain(cell).casefold())


class RowList:
    def __init__(self) -> None:
        self.rows: Sequence[Row] = ()
        self.cursor = 0
        self.filter = ""
        self.sort_column: int | None = None
        self._all: Sequence[Row] = ()
        self._haystacks: list[str] | None = None
        self._is_pinned = False

    @property
    def selected(self) -> Row | None:
        return self.rows[self.cursor] if self.rows else None

    def replace(self, rows: Sequence[Row]) -> None:
        if rows is not self._all:
            self._all, self._haystacks = rows, None
            self.arrange()

    def move_to(self, index: int) -> None:
        self.cursor = max(0, min(index, len(self.rows) - 1))
        self._is_pinned = True

    def pin(self) -> None:
        """Hold the selection on its row from now on."""
        self._is_pinned = self._is_pinned or bool(self.rows)

    def select(self, key: str) -> None:
        self.move_to(next((index for index, row in enumerate(self.rows) if row.key == key), self.cursor))

    def arrange(self) -> None:
        """The selection stays on its row. If that row has gone, it stays in its place."""
        selected, rows = self.selected, self._all
        if words := self.filter.casefold().split():
            if self._haystacks is None:
                self._haystacks = [" ".join(map(plain, row.cells)).casefold() for row in rows]
            rows = [row for row, text in zip(rows, self._haystacks, strict=True) if all(w in text for w in words)]
        if (column := self.sort_column) is not None and rows:
            keys = [_sort_key(row.cells[column]) for row in rows]
            largest_first = any(rank != -1 for rank, _ in keys)
            rows = [rows[at] for at in sorted(range(len(rows)), key=keys.__getitem__, reverse=largest_first)]
        self.rows = rows
        self.cursor = max(0, min(self.cursor, len(rows) - 1))
        if self._is_pinned and selected and self.selected and self.selected.key != selected.key:
            self.select(selected.key)
