"""Fits cells to a width. All text passes through `spans`, which is where it is made safe to print."""

import re
from collections.abc import Sequence

from rich.cells import cell_len, chop_cells, set_cell_size

from neo_tui.core.text import clean, shorten
from neo_tui.core.view.model import Block, Cell, Column, Line, Listing, Span, Tone

NATURAL_WIDTH = 40  # what a drawing gets where nothing limits it; a whole UUID fits
_GAP = Span("  ")
_LONGEST_TEXT = 4000
_WIDE_PANE = 112


def spans(cell: Cell, width: int = NATURAL_WIDTH) -> Line:
    if isinstance(cell, str):
        cell = Span(cell)
    line = [cell] if isinstance(cell, Span) else cell if isinstance(cell, list) else cell(width)
    return [Span(clean(shorten(span.text, _LONGEST_TEXT)), span.tone) for span in line]


def plain(cell: Cell) -> str:
    return "".join(span.text for span in spans(cell))


def line_width(line: Line) -> int:
    return cell_len("".join([span.text for span in line]))


def clip(line: Line, width: int) -> Line:
    if line_width(line) <= width:
        return line
    clipped, room = [], width - 1
    for span in line if width > 0 else ():
        if (size := cell_len(span.text)) > room:
            clipped.append(Span(set_cell_size(span.text, room) + "…", span.tone))
            break
        clipped.append(span)
        room -= size
    return clipped


def clip_start(line: Line, width: int) -> Line:
    def mirrored(line: Line) -> Line:
        return [Span(span.text[::-1], span.tone) for span in reversed(line)]

    return mirrored(clip(mirrored(line), width))


def fit(cell: Cell, width: int, *, right: bool = False) -> Line:
    line = spans(cell, width)
    if (used := line_width(line)) > width:
        line = clip(line, width)
        used = line_width(line)
    padding = [Span(" " * (width - used))]
    return padding + line if right else line + padding


def spread(left: Cell, right: Cell, width: int) -> Line:
    """One at each end. The left one gives way."""
    end = clip(spans(right, width), width)
    return fit(left, max(0, width - line_width(end))) + end


def wrap(cell: Cell, width: int) -> list[Line]:
    """A first span that ends in a space is a label, and further lines hang under what follows it."""
    line = spans(cell, width)
    if line_width(line) <= width or width < 8:
        return [clip(line, width)]
    label = line_width(line[:1]) if len(line) > 1 and line[0].text.endswith(" ") else 0
    indent = label if label <= width // 3 else 0
    lines: list[Line] = [[]]
    used = 0
    for span in line:
        for word in re.findall(r"\S+ *| +", span.text):
            for piece in chop_cells(word, width - indent):
                if used + cell_len(piece.rstrip()) > width:
                    lines.append([Span(" " * indent)])
                    used = indent
                piece = piece if used + cell_len(piece) <= width else piece.rstrip()
                lines[-1].append(Span(piece, span.tone))
                used += cell_len(piece)
    return lines


class Grid:
    """Where a listing's columns fall."""

    def __init__(self, columns: Sequence[Column], widths: Sequence[int]) -> None:
        self._columns = columns
        self._widths = widths

    @classmethod
    def within(cls, columns: Sequence[Column], width: int) -> "Grid":
        shown = {
            index: column.wide if column.wide and width >= _WIDE_PANE else column.width
            for index, column in enumerate(columns)
            if column.needs <= width
        }
        spare = width - sum(shown.values()) - len(_GAP.text) * (len(shown) - 1)
        share = max(1, spare // max(1, list(shown.values()).count(0)))
        return cls(columns, [(shown[index] or share) if index in shown else 0 for index in range(len(columns))])

    @classmethod
    def around(cls, listing: Listing) -> "Grid":
        """Wide enough that nothing is cut."""
        widths = [
            max(cell_len(column.title), *(line_width(spans(row.cells[index])) for row in listing.rows))
            for index, column in enumerate(listing.columns)
        ]
        return cls(listing.columns, widths)

    def shows(self, column: int) -> bool:
        return bool(self._widths[column])

    def row(self, cells: Sequence[Cell]) -> Line:
        line: Line = []
        for cell, column, width in zip(cells, self._columns, self._widths, strict=True):
            if width:
                shown = clip_start(spans(cell, width), width) if column.keeps_end else cell
                line += [_GAP] * bool(line) + fit(shown, width, right=column.numeric)
        return line

    def header(self) -> Line:
        return self.row([Span(column.title, Tone.MUTED) for column in self._columns])


def lay_out(blocks: Sequence[Block], width: int | None) -> list[Line]:
    """Without a width, nothing is wrapped or cut: that is for pipes and reports."""

    def paragraph(cell: Cell) -> list[Line]:
        return [spans(cell)] if width is None else wrap(cell, width)

    lines: list[Line] = []
    for block in blocks:
        if not isinstance(block, Listing):
            lines += paragraph(block)
            continue
        if lines and line_width(lines[-1]):
            lines.append([])
        if block.title:
            status = spans(block.status)
            lines += paragraph([Span(block.title, Tone.STRONG), *([_GAP, *status] if line_width(status) else [])])
        lines += [line for note in block.notes for line in paragraph(note)]
        if block.rows:
            grid = Grid.around(block) if width is None else Grid.within(block.columns, width)
            lines += [grid.header()] * any(column.title for column in block.columns)
            lines += [grid.row(row.cells) for row in block.rows]
        elif block.empty:
            lines += paragraph(block.empty)
    return lines


def as_text(blocks: Sequence[Block]) -> str:
    return "\n".join("".join(span.text for span in line).rstrip() for line in lay_out(blocks, None))
