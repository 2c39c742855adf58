"""Small pieces that many views share."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any, TypeVar

from neo_tui.core.reading import Reading, State
from neo_tui.core.times import clock_time, roughly
from neo_tui.core.view.layout import spans
from neo_tui.core.view.model import Cell, Drawing, Line, Listing, Page, Row, Span, Tone

Item = TypeVar("Item")

MOST_ROWS = 5000
PRESENT_DAY = Span("present-day", Tone.WARNING)
_BARS = " ▁▂▃▄▅▆▇█"


def muted(text: str) -> Span:
    return Span(text, Tone.MUTED)


def field(label: str, *value: str | Span, width: int = 14) -> Line:
    parts = [Span(part) if isinstance(part, str) else part for part in value]
    return [muted(f"{label} ".ljust(width)), *parts]


def figure(value: float | None, show: Callable[[Any], str] = "{:,}".format, tone: Tone = Tone.PLAIN) -> Span:
    """Unknown is never zero."""
    return Span("?", Tone.MUTED, -1) if value is None else Span(show(value), tone, value)


def when(at: int | None, now: int) -> Span:
    return figure(at, lambda at: clock_time(at, now))


def identifier(text: str, tone: Tone = Tone.MUTED) -> Drawing:
    """Whole where it fits, else its first eight characters, which is how people quote one."""
    return lambda width: [Span(text if len(text) <= width else text.removeprefix("rem-")[:8], tone)]


def trouble(reading: Reading[Any], now: int) -> list[Cell]:
    """What is wrong with a source, to be shown in the pane that depends on it."""
    notes: list[Cell] = []
    if reading.state in (State.MISSING, State.UNREADABLE):
        stale = ""
        if reading.last_good is not None and reading.last_good_at is not None:
            stale = f"last good value is {roughly(now - reading.last_good_at)} old; "
        label = Span(f"{reading.state.upper()} ", Tone.UNKNOWN)
        notes.append([label, Span(f"{stale}{reading.detail} "), muted(f"({reading.path})")])
    elif reading.state is State.OFF:
        notes.append(muted(f"Off: {reading.detail}" if reading.detail else "This source is off"))
    elif reading.state is State.LOADING:
        notes.append(muted("Reading…"))
    if reading.problems:
        others = f" (and {len(reading.problems) - 1} more)" if len(reading.problems) > 1 else ""
        notes.append([Span("SKIPPED ", Tone.WARNING), Span(reading.problems[0].removeprefix("skipped ") + others)])
    return notes


def over_limit(total: int) -> list[Cell]:
    return [muted(f"Showing the first {MOST_ROWS:,} of {total:,}")] if total > MOST_ROWS else []


def row_page(listing: Listing, row: Row) -> Page:
    """A row that has no detail of its own, with nothing cut."""
    lines = [field(column.title, *spans(cell)) for column, cell in zip(listing.columns, row.cells, strict=True)]
    return Page(listing.title, lines, row.key)


def resample(series: Sequence[Item], width: int) -> list[Sequence[Item]]:
    """The items that fall in each of `width` columns."""
    edges = [index * len(series) // width for index in range(width + 1)] if width > 0 else []
    return [series[start : max(end, start + 1)] for start, end in pairwise(edges)]


def bar_glyph(value: float, top: float, row: int = 0, rows: int = 1) -> str:
    """One cell of a bar that is `rows` high. Anything above zero shows."""
    eighths = max(1, round(min(value / top, 1) * 8 * rows)) if value > 0 and top > 0 else 0
    return _BARS[min(8, max(0, eighths - 8 * row))]


def sparkline(series: Sequence[float], top: float | None = None) -> str:
    ceiling = max(series, default=0) if top is None else top
    return "".join(bar_glyph(value, ceiling) for value in series)


def ratio_bar(ratio: float | None, threshold: float, tone: Tone) -> Drawing:
    """The whole width is one cadence, and the mark is the threshold."""

    def draw(width: int) -> Line:
        filled = round(min(max(ratio or 0, 0), 1) * width)
        mark = min(width - 1, int(threshold * width))
        return [
            Span("█" * min(filled, mark), tone),
            muted("░" * (mark - filled)),
            Span("┃", Tone.STRONG),
            Span("█" * (filled - mark - 1), tone),
            muted("░" * (width - max(filled, mark + 1))),
        ]

    return draw


def progress(done: int, total: int) -> Drawing:
    def draw(width: int) -> Line:
        count = f" {done:,} of {total:,}"
        room = max(0, width - len(f" {total:,} of {total:,}"))
        filled = room * min(done, total) // max(1, total)
        return [Span("█" * filled, Tone.ACCENT), muted("░" * (room - filled)), Span(count)]

    return draw
