"""What a view is made of. Text is only ever text here: there is no markup for data to break into."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple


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


@dataclass(frozen=True)
class Listing:
    title: str
    columns: Sequence[Column] = ()
    rows: Sequence[Row] = ()
    notes: Sequence[Cell] = ()
    empty: Cell = ""
    status: Cell = ""


Block = Cell | Listing


@dataclass(frozen=True)
class Page:
    title: str
    blocks: Sequence[Block]
    copy: str | None = None
