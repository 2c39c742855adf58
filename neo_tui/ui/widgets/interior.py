"""What goes on inside a pane's frame. There is one kind of interior for each kind of content."""

from collections.abc import Sequence
from typing import NamedTuple

from neo_tui.core.screen import Destination
from neo_tui.core.view.model import Cell, Line
from neo_tui.core.view.placement import Demand

PLENTY = 1000
"""More lines or columns than any terminal has."""


class Drawn(NamedTuple):
    """An interior at one size, with what it has to say on the frame."""

    lines: Sequence[Line]
    status: Cell = ""
    selected: Sequence[int] = ()
    """The lines of the selected row."""
    arranged: Cell = ""
    """How it is filtered."""
    footnote: Cell = ""
    """It is left out where the frame has no bottom edge."""
    above: int = 0
    below: int = 0
    """How many rows or lines are out of sight."""


class Interior:
    """Draws content, tells how much room it needs, and keeps its cursor. By default it has no cursor."""

    @property
    def takes_focus(self) -> bool:
        return False

    @property
    def selected_key(self) -> str | None:
        return None

    def widths(self) -> tuple[int, int]:
        """The width at which it reads well, and that at which nothing is cut."""
        raise NotImplementedError

    def demand(self, width: int, screen_height: int) -> Demand:
        raise NotImplementedError

    def draw(self, width: int, height: int, has_focus: bool) -> Drawn:
        raise NotImplementedError

    def destination(self) -> Destination | None:
        return None

    def move(self, lines: int, pages: int) -> None:
        """Move up or down."""

    def move_sideways(self, steps: int) -> None:
        """Move left or right."""

    def select(self, key: str) -> None:
        """Put the cursor where `selected_key` is that key."""

    def click(self, x: int, y: int) -> bool:
        """Whether it selected something that a second click would open."""
        return False
