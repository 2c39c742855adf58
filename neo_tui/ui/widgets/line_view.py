"""The base of every widget here.

`DataTable` and `Static` repaint whole when one cell changes, which over SSH is kilobytes for each tick of a
clock. A `LineView` compares what it drew last with what it draws now, and marks only the difference dirty.
"""

import re
from itertools import zip_longest
from typing import ClassVar, NamedTuple, Self

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style
from textual.geometry import Region, Size
from textual.strip import Strip
from textual.widget import Widget

from neo_tui.core.view.model import Line, Tone

_NARROW_TEXT = re.compile("[ -~·×…‹›←-↓─-▼]*")  # ASCII, and what we draw with
_GAP_WORTH_SKIPPING = 16  # moving the terminal's cursor costs bytes too


class Painted(NamedTuple):
    """One line of a widget."""

    line: Line
    selected: bool = False
    """The spans between the first and the last are highlighted."""


def changed_columns(old: Line, new: Line, width: int) -> tuple[int, int]:
    """From the first column that differs to just past the last."""
    # Most spans are the same in both, and need no comparing by character.
    margin = 0
    while old and new and old[-1] == new[-1]:
        old, new = old[:-1], new[:-1]
    while old and new and old[0] == new[0]:
        margin, old, new = margin + cell_len(old[0].text), old[1:], new[1:]
    before, after = ([(char, span.tone) for span in line for char in span.text] for line in (old, new))
    same = [one == other for one, other in zip_longest(before, after)]
    if all(same):
        return 0, 0
    first, last = same.index(False), len(same) - same[::-1].index(False)
    start = margin + cell_len("".join(char for char, _ in after[:first]))
    ends = {margin + cell_len("".join(char for char, _ in cells[:last])) for cells in (before, after)}
    # Where characters of another width came in, everything after them has moved.
    end = ends.pop() if len(ends) == 1 else width
    # A combining mark has no cell of its own, so the cell before it is what changed.
    return (max(0, start - 2), end) if end == start else (start, end)


def changed_ranges(old: Line, new: Line, width: int) -> list[tuple[int, int]]:
    """Like `changed_columns`, but figures that change at both ends of a line leave its middle alone."""
    start, end = changed_columns(old, new, width)
    if end - start <= _GAP_WORTH_SKIPPING or not all(map(_has_one_column_each, (old, new))):
        return [(start, end)] if end > start else []
    before, after = ([(char, span.tone) for span in line for char in span.text] for line in (old, new))
    ranges: list[tuple[int, int]] = []
    for x, (one, other) in enumerate(zip_longest(before[start:end], after[start:end]), start):
        if one != other:
            is_near = ranges and x - ranges[-1][1] < _GAP_WORTH_SKIPPING
            ranges.append((ranges.pop()[0] if is_near else x, x + 1))
    return ranges


def _has_one_column_each(line: Line) -> bool:
    return _NARROW_TEXT.fullmatch("".join([span.text for span in line])) is not None


class LineView(Widget):
    """A widget whose `draw` returns lines, and whose `redraw` repaints the cells in which they differ from before."""

    ALLOW_SELECT = False
    COMPONENT_CLASSES: ClassVar[set[str]] = {f"tone--{name}" for name in (*Tone, "selected")}

    def __init__(self, *, id: str | None = None) -> None:
        super().__init__(id=id)
        self.auto_links = False
        self._painted: list[Painted] = []
        self._painted_size = Size()
        self._tone_styles: dict[tuple[Tone, bool], Style] = {}
        self._strips: tuple[Region, list[Strip]] | None = None

    def draw(self, width: int, height: int) -> list[Painted]:
        raise NotImplementedError

    def redraw(self) -> None:
        width, height = size = self.size
        if size != self._painted_size:
            self._painted_size = Size()  # it may be hidden, and come back at its old size with new content
            self.refresh()
            return
        old, self._painted = self._painted, self.draw(width, height) if width and height else []
        dirty = []
        for y, (was, now) in enumerate(zip_longest(old, self._painted)):
            if was != now:
                comparable = was and now and was.selected == now.selected
                ranges = changed_ranges(was.line, now.line, width) if comparable else [(0, width)]
                dirty += [Region(start, y, end - start, 1) for start, end in ranges]
        if dirty:
            self.refresh(*dirty)

    def refresh(self, *regions: Region, repaint: bool = True, layout: bool = False, recompose: bool = False) -> Self:
        self._strips = None
        return super().refresh(*regions, repaint=repaint, layout=layout, recompose=recompose)

    def render_lines(self, crop: Region) -> list[Strip]:
        # To repaint one cell, Textual asks every widget on the screen for all of its lines.
        if self._strips is None or self._strips[0] != crop:
            self._strips = crop, super().render_lines(crop)
        return self._strips[1]

    def render_line(self, y: int) -> Strip:
        size = self.size
        if size != self._painted_size:
            self._painted_size, self._painted = size, self.draw(*size)
        line, selected = self._painted[y] if y < len(self._painted) else Painted([])
        # Joined here, since each step of `Strip.simplify` and the like builds a strip with seven caches.
        runs: list[tuple[Style, list[str]]] = []
        for index, span in enumerate(line):
            if span.text:
                style = self._style(span.tone, selected and 0 < index < len(line) - 1)
                if not runs or runs[-1][0] is not style:
                    runs.append((style, []))
                runs[-1][1].append(span.text)
        strip = Strip(Segment("".join(texts), style) for style, texts in runs)
        return strip.adjust_cell_length(size.width, self._style(Tone.PLAIN, False))

    def _style(self, tone: Tone, selected: bool) -> Style:
        if (style := self._tone_styles.get((tone, selected))) is None:
            style = self.get_component_rich_style(f"tone--{tone}")
            if selected and not style.reverse:  # a badge keeps its own colours
                highlight = self.get_component_rich_style("tone--selected")
                style += Style(bgcolor=highlight.bgcolor, reverse=highlight.reverse)
            self._tone_styles[tone, selected] = style
        return style

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._tone_styles.clear()
        self._strips = None
