"""A screen whose panes follow the snapshot."""

from neo_tui.core.screen import Destination, Pane, Screen
from neo_tui.core.snapshot import Snapshot
from neo_tui.core.view.model import Content, Listing, Span, Tone
from neo_tui.ui.notices import in_words
from neo_tui.ui.views.view import View
from neo_tui.ui.widgets.pane import PaneView


class LiveView(View):
    """The panes that a `Screen` declares, each redrawn from every snapshot."""

    def __init__(self, screen: Screen, snapshot: Snapshot) -> None:
        self._declared = {pane.id: pane for pane in screen.panes}
        self.panes_by_id = {pane.id: PaneView(pane.id, has_rows=pane.has_rows) for pane in screen.panes}
        super().__init__(screen.title, list(self.panes_by_id.values()))
        self.page_keys = screen.keys
        self._snapshot = snapshot
        # Rows arrive source by source, and the focus must not depend on which came first.
        self._current = next((self.panes_by_id[pane.id] for pane in screen.panes if pane.has_rows), None)
        # Filled and marked before it is mounted, so that its first layout is already the right one.
        self.show(snapshot, is_paused=False)
        self.focus_pane()

    @property
    def selected_keys(self) -> dict[str, str | None]:
        return {id: pane.selected_key for id, pane in self.panes_by_id.items()}

    @property
    def has_rows(self) -> bool:
        return any(declared.has_rows for declared in self._declared.values())

    def show(self, snapshot: Snapshot, is_paused: bool) -> None:
        self._snapshot = snapshot
        for declared in self._declared.values():
            self.panes_by_id[declared.id].show(self._content(declared, snapshot))
        self.arrangement.fit()

    def destination(self, snapshot: Snapshot) -> Destination | None:
        pane, key = self.current, self.selected_key
        opens = self._declared[pane.id].open if pane and pane.id else None
        return (opens(snapshot, key) if opens and key is not None else None) or super().destination(snapshot)

    def point_at(self, pane_id: str, key: str | None) -> None:
        pane = self.panes_by_id[pane_id]
        self.arrangement.zoom(None)
        self.focus_pane(pane)
        pane.set_filter("")
        if key is not None:
            pane.select(key)

    def on_pane_view_moved(self) -> None:
        followers = [declared for declared in self._declared.values() if declared.follows]
        if followers:
            for declared in followers:
                self.panes_by_id[declared.id].show(self._content(declared, self._snapshot))
            self.arrangement.fit()

    def _content(self, declared: Pane, snapshot: Snapshot) -> Content:
        followed = [self.panes_by_id[declared.follows].selected_key] if declared.follows else []
        try:
            return declared.view(snapshot, *followed)
        except Exception as error:
            title = declared.id.replace("_", " ").capitalize()
            return Listing(title, notes=[Span(in_words(error), Tone.UNKNOWN)])
