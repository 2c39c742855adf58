"""What a view is made of. Text is only ever text here: there is no markup for data to break into."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from neo_tui.core.screen import Destination


class Tone(StrEnum):
    PLAIN = "plain"
    MUTED = "muted"
    STRONG = "strong"
    FRAME = "frame"
    ACCENT = "accent"
    OK = "ok"
    INFO = "info"
    UNKNOWN = "unknown"
    WARNING = "warning"
    CRITICAL = "critical"


class Span(NamedTuple):
    text: str
    tone: Tone = Tone.PLAIN
    rank: float | None = None
    """What to sort by, where the text would sort wrongly."""


Line = list[Span]
Drawing = Callable[[int], Line]
"""Content that depends on the width that it gets."""
Cell = str | Span | Line | Drawing


class Column(NamedTuple):
    title: str
    width: int = 0
    """0 shares out what the other columns leave."""
    numeric: bool = False
    needs: int = 0
    """Hidden in a pane narrower than this."""
    wide: int = 0
    """Its width in a wide pane, where that differs."""
    keeps_end: bool = False
    """Text that is too long loses its start, as suits a path."""


class Row(NamedTuple):
    key: str
    """Holds the selection across refreshes, and is what `y` copies."""
    cells: Sequence[Cell]
    caption: Cell = ""
    """Shown under the table while the row is selected, where there is room."""
    opens: "Destination | None" = None
    """Where Enter leads, for a row on a `Page`. A screen's pane says that with `Pane.open`."""


@dataclass(frozen=True)
class Listing:
    title: str
    columns: Sequence[Column] = ()
    rows: Sequence[Row] = ()
    notes: Sequence[Cell] = ()
    empty: Cell = ""
    status: Cell = ""


class Series(NamedTuple):
    """One value for each of a chart's buckets. None means that the bucket has nothing to measure."""

    name: str
    values: Sequence[float | None]
    tone: Tone = Tone.ACCENT


class Mark(NamedTuple):
    """An event on a chart's time axis, such as a restart."""

    at: int
    label: str
    tone: Tone = Tone.WARNING


class Absence(StrEnum):
    """Why a stretch of a chart is blank, when it is not simply quiet."""

    OUTAGE = "outage"
    PRUNED = "pruned"
    NOT_RECORDED = "not recorded"


class Stretch(NamedTuple):
    start: int
    end: int
    absence: Absence


@dataclass(frozen=True)
class Chart:
    """Values over time, in equal buckets, drawn with a time axis and a scale."""

    title: str
    start: int
    bucket_ms: int
    series: Sequence[Series]
    show: Callable[[float], str] = "{:,.0f}".format
    """Writes a value for the scale and the cursor."""
    marks: Sequence[Mark] = ()
    stretches: Sequence[Stretch] = ()
    status: Cell = ""
    open: "Callable[[int, int], Destination | None] | None" = None
    """Where Enter leads, given the start and end of the time under the cursor. Without this, there is no cursor."""


Block = Cell | Listing | Chart
