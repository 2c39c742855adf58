"""What the two kinds of view have in common."""

from collections.abc import Sequence

from textual import events
from textual.widget import Widget

from neo_tui.core.screen import Destination, Page, PageKey
from neo_tui.core.snapshot import Snapshot
from neo_tui.core.view.model import Line, Listing
from neo_tui.core.view.parts import row_page
from neo_tui.ui.arrangement import Arrangement
from neo_tui.ui.textual_patches import mark_focused
from neo_tui.ui.widgets.pane import PaneView


class View(Widget):
    """Some panes in an arrangement, of which one is current. It keeps its cursors and filters while it is hidden."""

    BLANK = True  # its children cover it, so its own lines need no styling for every repaint

    def __init__(self, title: str, panes: Sequence[PaneView]) -> None:
        self.arrangement = Arrangement(*panes)
        super().__init__(self.arrangement)
        self.title = title
        self.panes = list(panes)
        self.page_keys: Sequence[PageKey] = ()
        self._current: PaneView | None = None

    @property
    def current(self) -> PaneView | None:
        """The pane on which keys act. Keys reach it through the bindings, so it needs no focus of Textual's."""
        if self._current is None or not self._current.allow_focus():
            focusable = [pane for pane in self.panes if pane.allow_focus()]
            return next((pane for pane in focusable if pane.selected_key is not None), next(iter(focusable), None))
        return self._current

    @property
    def selected_key(self) -> str | None:
        return self.current.selected_key if self.current else None

    @property
    def has_rows(self) -> bool:
        """Whether there is anything to select in it, or may soon be."""
        return any(pane.selected_key is not None or pane.filter for pane in self.panes)

    @property
    def can_stop(self) -> bool:
        """Whether the operator is waiting for a read."""
        return False

    @property
    def status(self) -> Line:
        """What the breadcrumb says of it."""
        return []

    def show(self, snapshot: Snapshot, is_paused: bool) -> None:
        """Is called with each snapshot while it is on show."""
        raise NotImplementedError

    def enter(self) -> None:
        """Is called when the operator goes to it, and not when they come back to it."""

    def leave(self) -> None:
        """Is called when it is hidden or closed."""

    def read_again(self) -> None:
        """Bring it up to date, if snapshots do not."""

    def stop(self) -> bool:
        """Stop a read that the operator is waiting for. Returns whether there was one."""
        return False

    def text_to_copy(self) -> str | None:
        return self.selected_key

    def destination(self, snapshot: Snapshot) -> Destination | None:
        """Where Enter leads. A row that leads nowhere opens a page with its cells uncut."""
        return (self.current.destination() or _uncut_row(self.current)) if self.current else None

    def focus_pane(self, pane: PaneView | None = None) -> None:
        """Make it current, and draw it so. Without a pane, the current one stays so."""
        self._current = current = pane if pane and pane.allow_focus() else self.current
        if current and not current.has_focus:
            for each in self.panes:
                mark_focused(each, each is current)
            if self.arrangement.zoomed:
                self.arrangement.zoom(current)
            self.arrangement.fit()  # a folded pane opens

    def change_pane(self, step: int) -> None:
        if self.current:
            focusable = [pane for pane in self.panes if pane.allow_focus()]
            self.focus_pane(focusable[(focusable.index(self.current) + step) % len(focusable)])

    def toggle_zoom(self) -> None:
        self.arrangement.zoom(None if self.arrangement.zoomed else self.current)

    def on_mouse_down(self, event: events.MouseDown) -> None:
        self.focus_pane(next((pane for pane in self.panes if pane.region.contains(*event.screen_offset)), None))


def _uncut_row(pane: PaneView) -> Page | None:
    if pane.selected_row and isinstance(pane.content, Listing):
        return row_page(pane.content, pane.selected_row)
    return None
