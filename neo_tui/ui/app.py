"""The app: it takes snapshots from the monitor, hands them to the board on show, and routes commands."""

import os
from collections.abc import Sequence
from functools import partial
from typing import ClassVar

from textual.app import App
from textual.binding import Binding, BindingType
from textual.filter import LineFilter, NoColor
from textual.message import Message

from neo_tui.core.errors import NeoTuiError
from neo_tui.core.times import MINUTE
from neo_tui.core.view.ascii import wants_ascii
from neo_tui.core.view.parts import row_page
from neo_tui.services.journal import Journal
from neo_tui.services.monitor import Monitor
from neo_tui.topics.questions.embedding_process import EmbeddingProcess
from neo_tui.ui.alerts import Alerts
from neo_tui.ui.board import Board, Scene
from neo_tui.ui.commands import ALL_COMMANDS, SCREEN_TITLES, help_page
from neo_tui.ui.dialogs.detail import DetailDialog
from neo_tui.ui.dialogs.go_to_time import GoToTimeDialog
from neo_tui.ui.look import THEMES, AsciiFilter, style_sheets
from neo_tui.ui.notices import copy_text, tell
from neo_tui.ui.palette import CommandProvider
from neo_tui.ui.screens import evidence_for
from neo_tui.ui.widgets.bars import Clockface


class MonitorApp(App[None], inherit_bindings=False):
    TITLE = "neo-tui"
    MODES = {title: partial(Board, title) for title in SCREEN_TITLES}  # noqa: RUF012
    DEFAULT_MODE = SCREEN_TITLES[0]
    COMMANDS = {CommandProvider}  # noqa: RUF012
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+c", "quit", "Quit", show=False, priority=True),
    ]

    class Changed(Message):
        """The monitor has a newer snapshot."""

    def __init__(self, monitor: Monitor, journal: Journal, embedding: EmbeddingProcess) -> None:
        super().__init__(css_path=style_sheets())
        self.monitor = monitor
        self.snapshot = monitor.snapshot
        self._journal = journal
        self._embedding = embedding
        self._alerts = Alerts()
        self._is_paused = False
        self._change_is_posted = False
        settings = monitor.deployment.settings
        self._own_filters: list[LineFilter] = [NoColor()] if self.no_color else []
        self._own_filters += [AsciiFilter()] if settings.ascii or wants_ascii(os.environ) else []
        self.animation_level = "none"
        self.set_class(self.no_color or self.console.color_system == "standard", "-few-colours", update=False)
        for theme in THEMES.values():
            self.register_theme(theme)
        # Assigning the theme would parse every style sheet a second time before the first frame.
        self.set_reactive(App.theme, THEMES[settings.theme].name)
        self.stylesheet.set_variables(self.get_css_variables())

    def get_line_filters(self) -> Sequence[LineFilter]:
        return [*super().get_line_filters(), *self._own_filters]

    def delay_update(self, delay: float = 0.05) -> None:
        """Textual waits this long after a change of screen for it to fill. A board is drawn before it shows."""

    def on_mount(self) -> None:
        self.monitor.on_snapshot = self._post_change
        self.screen_change_signal.subscribe(self, lambda screen: self._draw())
        # After `fg` the terminal is blank, and Textual would send only the cells that change.
        self.app_resume_signal.subscribe(self, lambda app: self.refresh())
        self.on_monitor_app_changed()
        for warning in self.monitor.deployment.warnings:
            tell(self, warning, "warning")

    def _post_change(self) -> None:
        # Called from the monitor's threads. At most one message waits, so a stuck terminal queues nothing.
        if not self._change_is_posted:
            self._change_is_posted = True
            self.post_message(self.Changed())

    def on_monitor_app_changed(self) -> None:
        self._change_is_posted = False
        if self.monitor.crash:
            raise self.monitor.crash
        latest = self.monitor.snapshot
        for finding in (news := self._alerts.news(latest)):
            tell(self, finding.summary, "error", title="Critical")
        if news:
            self.bell()
        if not self._is_paused:
            self.snapshot = latest
            self._draw()

    @property
    def board(self) -> Board:
        board = self.screen_stack[0]
        assert isinstance(board, Board)
        return board

    @property
    def why_no_actions(self) -> str | None:
        rewound = "actions are off while rewound" if self.monitor.is_rewound else None
        return self.monitor.deployment.why_no_actions or rewound

    def _draw(self) -> None:
        if not self.screen_stack:  # shutting down
            return
        hinted = (
            each for each in ALL_COMMANDS if each.hint and self.board.heading in (each.hinted_on or SCREEN_TITLES)
        )
        hints = [(each.shown, each.hint) for each in hinted if self.check_action(each.name, ())]
        clock = Clockface(self.monitor.present, self.snapshot.timeline is not None, self._is_paused)
        self.board.show(Scene(self.monitor.deployment, self.snapshot, clock, hints))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "act":
            return self.why_no_actions is None
        if action == "open":  # while a filter is typed, Enter belongs to it
            return not self.board.is_filtering
        if action in ("now", "step_forward"):
            return self.monitor.is_rewound or (action != "now" and self.snapshot.is_past)
        return True

    async def action_act(self, name: str) -> None:
        # Imported here, so that the services and their libraries stay off the start-up path.
        from neo_tui.ui.action_picker import pick_action
        from neo_tui.ui.dialogs.confirm import ConfirmDialog

        try:
            action = pick_action(name, self.board, self.snapshot, self._journal, self._embedding)
        except NeoTuiError as error:
            tell(self, str(error), "warning")
        else:
            await self.push_screen(ConfirmDialog(action), self._acted)

    def _acted(self, done: str | None) -> None:
        self.monitor.refresh()
        if done:
            self._is_paused = False
            tell(self, done)

    async def action_open(self) -> None:
        if (current := self.board.current) is None or (row := current[0].rows.selected) is None:
            return
        pane, spec = current
        if finding := next((each for each in self.snapshot.findings if each.key == row.key), None):
            screen, evidence, subject = evidence_for(finding, self.snapshot)
            await self.switch_mode(screen)
            self._draw()
            self.board.point_at(finding, evidence, subject)
            return
        try:
            page = spec.detail(self.monitor.deployment, self.snapshot, row.key) if spec.detail else None
        except NeoTuiError as error:
            tell(self, str(error), "warning")
        else:
            await self.push_screen(DetailDialog(page or row_page(pane.listing, row)))

    async def on_pane_opened(self) -> None:
        await self.action_open()

    async def action_back(self) -> None:
        if not self.board.clear_filter():
            self.board.explain(None)
            await self.switch_mode(self.DEFAULT_MODE)

    async def action_filter(self) -> None:
        await self.board.start_filtering()

    def action_sort(self) -> None:
        if current := self.board.current:
            current[0].sort_by_next_column()

    def action_copy(self) -> None:
        if (current := self.board.current) and (key := current[0].selected_key):
            finding = next((each for each in self.snapshot.findings if each.key == key), None)
            copy_text(self, " ".join(finding.subjects) or finding.code if finding else key)

    def action_pause(self) -> None:
        self._is_paused = not self._is_paused and not self.snapshot.is_past
        self.snapshot = self.snapshot if self._is_paused else self.monitor.snapshot
        self._draw()

    def _travel(self, at: int | None) -> None:
        self._is_paused = False
        self.monitor.travel(at)

    def action_step(self, minutes: int) -> None:
        start = self.snapshot.now if self._is_paused else self.monitor.instant
        self._travel(max(0, start + minutes * MINUTE))

    action_step_forward = action_step

    def action_now(self) -> None:
        self._travel(None)

    async def action_go_to_time(self) -> None:
        await self.push_screen(
            GoToTimeDialog(self.monitor.present), lambda at: None if at is None else self._travel(at)
        )

    def action_toggle_theme(self) -> None:
        self.theme = THEMES["light" if self.current_theme.dark else "dark"].name

    async def action_help(self) -> None:
        await self.push_screen(DetailDialog(help_page(self.why_no_actions)))

    def _print_error_renderables(self) -> None:
        """Textual's crash report lists local variables, which can hold payloads. `terminal` prints ours."""
