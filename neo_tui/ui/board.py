"""A screen of panes, between the header and the key hints."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from textual import events
from textual.app import ComposeResult
from textual.screen import Screen
from textual.widgets import Input

from neo_tui.config.locate import Deployment
from neo_tui.core.finding import Finding
from neo_tui.core.snapshot import Snapshot
from neo_tui.topics.overview.timeline import timeline_lines
from neo_tui.topics.status.views import advice, headline
from neo_tui.ui.commands import ALL_COMMANDS, FOCUS, MOVES, SCREEN_TITLES, bindings
from neo_tui.ui.screens import SCREENS, PaneSpec
from neo_tui.ui.widgets.bars import Bar, Clockface, header_line, hints_line, tabs_line
from neo_tui.ui.widgets.pane import Pane
from neo_tui.ui.widgets.text_view import TextView


class Scene(NamedTuple):
    """All that a board draws."""

    deployment: Deployment
    snapshot: Snapshot
    clock: Clockface
    hints: Sequence[tuple[str, str]]


class Board(Screen[None]):
    AUTO_FOCUS = "Pane"
    BLANK = True  # the panes cover it, so its own lines need no styling for every repaint
    # Priority keys run before the next key is routed. Over a laggy link `/abc` arrives in one burst,
    # and the letters must find the filter already open.
    BINDINGS = bindings(*MOVES, priority=True) + bindings(*FOCUS, *ALL_COMMANDS, target="app.", priority=True)

    def __init__(self, title: str) -> None:
        super().__init__(id=title.lower())
        self.heading = title
        self.specs = {spec.id: spec for spec in SCREENS[title]}
        self.panes = {spec.id: Pane(spec.id, has_rows=spec.has_rows) for spec in SCREENS[title]}
        self._header, self._tabs, self._timeline, self._hints = map(Bar, ("header", "tabs", "timeline", "hints"))
        self._banner = TextView(id="banner")
        self._banner_key: str | None = None
        self._filtering: tuple[Pane, Input] | None = None
        self._scene: Scene | None = None

    def compose(self) -> ComposeResult:
        self._tabs.show(lambda width: [tabs_line(SCREEN_TITLES, self.heading)])
        self._timeline.display = self._banner.display = False
        yield from (self._header, self._tabs, self._timeline, self._banner, *self.panes.values(), self._hints)

    @property
    def is_filtering(self) -> bool:
        return self._filtering is not None

    @property
    def current(self) -> tuple[Pane, PaneSpec] | None:
        pane = self.focused
        return (pane, self.specs[pane.id]) if isinstance(pane, Pane) and pane.id else None

    def show(self, scene: Scene) -> None:
        last, self._scene, snapshot = self._scene, scene, scene.snapshot
        self._header.set_class(snapshot.is_past, "-past")
        self._header.show(lambda width: [header_line(scene.deployment, snapshot, scene.clock, width)])
        if last is None or last.hints != scene.hints:
            self._hints.show(lambda width: [hints_line(scene.hints, width)])
        if self._timeline.display != bool(snapshot.timeline):
            self._timeline.display = bool(snapshot.timeline)
        if snapshot.timeline:
            self._timeline.show(partial(timeline_lines, snapshot.timeline, snapshot.now))
        if self._banner_key:
            self.explain(next((each for each in snapshot.findings if each.key == self._banner_key), None))
        selections: dict[str, str | None] = {}
        for name, pane in self.panes.items():
            pane.show(self.specs[name].listing(snapshot, selections))
            selections[name] = pane.selected_key
            # Findings arrive source by source at first, and the cursor should end up on the worst.
            if name != "findings" or not snapshot.is_loading:
                pane.rows.pin()

    def explain(self, finding: Finding | None) -> None:
        """Keeps a finding and its advice above the evidence, for as long as the finding stands."""
        self._banner_key = finding.key if finding else None
        self._banner.show([headline(finding), advice(finding)] if finding else [])
        if self._banner.display != bool(finding):
            self._banner.display = bool(finding)

    def point_at(self, finding: Finding, pane: str, key: str | None) -> None:
        self.explain(finding)
        self.set_focus(self.panes[pane])
        self.panes[pane].set_filter("")
        if key:
            self.panes[pane].select(key)

    def on_pane_moved(self) -> None:
        if self._scene:  # other panes may follow the selection
            self.show(self._scene)

    def on_screen_resume(self, event: events.ScreenResume) -> None:
        # Restyling every widget would double the time to change screens, and a new theme does its own.
        event.refresh_styles = False

    def on_screen_suspend(self) -> None:
        self.end_filtering()

    def action_move(self, lines: int, pages: int) -> None:
        if current := self.current:
            current[0].move(lines, pages)

    async def start_filtering(self) -> None:
        if current := self.current:
            field = Input(current[0].rows.filter, "Filter: Enter keeps it, Esc clears it", id="filter", compact=True)
            field.cursor_blink = False
            self._filtering = current[0], field
            await self.mount(field)
            self.set_focus(field)

    def on_input_changed(self, event: Input.Changed) -> None:
        if self._filtering:
            self._filtering[0].set_filter(event.value)

    def on_input_submitted(self) -> None:
        self.end_filtering()

    def on_descendant_blur(self, event: events.DescendantBlur) -> None:
        if self._filtering and event.widget is self._filtering[1]:
            self.end_filtering()

    def end_filtering(self) -> bool:
        """Whether a filter was being typed."""
        if self._filtering is None:
            return False
        (pane, field), self._filtering = self._filtering, None
        pane.set_filter(field.value)
        if self.focused in (field, None):
            self.set_focus(pane)
        field.remove()
        return True

    def clear_filter(self) -> bool:
        """Whether there was one."""
        was_typing = self.end_filtering()
        if (current := self.current) and current[0].rows.filter:
            current[0].set_filter("")
            return True
        return was_typing
