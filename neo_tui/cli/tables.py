"""Fits a command's tables to the terminal. Sentences are left whole, so that a command in one can be copied."""

from dataclasses import replace

from rich.cells import cell_len

from neo_tui.core.view.layout import Grid, measure, plain, table_width
from neo_tui.core.view.model import Block, Cell, Listing
from neo_tui.core.view.parts import muted


def fitted(block: Block, width: int) -> Block:
    """A table that is too wide loses its extra columns, says so, and wraps its text. No text is cut."""
    if not isinstance(block, Listing) or not block.rows or table_width(Grid.around(block).widths) <= width:
        return block
    columns = [column._replace(needs=0, keeps_end=False) for column in block.columns]
    extents = measure(columns, block.rows)
    widths = list(Grid.within(columns, extents, width).widths)
    for at, extent in enumerate(extents):
        if not extent.is_drawn and (widths[at] or not columns[at].extra):
            widths[at] = max(widths[at], extent.least, _longest_word(block, at))
    grid = Grid(columns, widths)
    lines: list[Cell] = [grid.header()] if any(column.title for column in columns) else []
    lines += [line for row in block.rows for line in grid.whole_row(row.cells)]
    left_out = [
        column.title for column, extent, size in zip(columns, extents, widths, strict=True) if extent.most and not size
    ]
    if left_out:
        lines.append(muted(f"No room for {', '.join(left_out)}. A pipe gets every column."))
    return replace(block, notes=[*block.notes, *lines], rows=(), empty="")


def _longest_word(listing: Listing, column: int) -> int:
    """A path or a name is never split, even if its line then runs over: it could not be copied."""
    return max((cell_len(word) for row in listing.rows for word in plain(row.cells[column]).split()), default=0)
