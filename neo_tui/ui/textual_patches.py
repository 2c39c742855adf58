"""Every place where the app reaches into Textual or overrules it, each with its reason.

No other module uses a private name of Textual's. tests/ui/test_textual_patches.py checks that, and each patch has
a test, so an upgrade that breaks one says so.
"""

import asyncio
import codecs
import contextlib
import os
import select
from collections import deque
from collections.abc import Iterable, Iterator
from typing import Any

from textual import constants, events
from textual._xterm_parser import XTermParser
from textual.app import App
from textual.binding import Binding, BindingsMap
from textual.css.errors import StylesheetError
from textual.css.tokenizer import TokenError
from textual.dom import DOMNode
from textual.drivers.linux_driver import LinuxDriver
from textual.keys import _character_to_key
from textual.reactive import Reactive
from textual.screen import Screen
from textual.theme import Theme
from textual.widget import Widget
from textual.worker import WorkerFailed

_MOST_WAITS = 200


class PatchedApp(App[None], inherit_bindings=False):
    """An app that takes input strictly in order, and leaves crash reports to its caller."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.crash: BaseException | None = None
        """The bug that ended the app."""
        self._typed_ahead: deque[events.Event] = deque()
        self._is_taking_input = False

    async def on_event(self, event: events.Event) -> None:
        """Hold each key, click and paste back until the one before it has had its whole effect.

        Textual routes a burst of keys all at once, to whatever has the focus. Over a laggy link, a second Enter
        then reaches a dialog that the first has closed, and the letters after `/` miss the filter.
        """
        if not isinstance(event, events.InputEvent | events.Paste) or event.is_forwarded:
            await super().on_event(event)
        elif isinstance(event, events.MouseMove) and not event.button:
            return  # nothing here reacts to hovering, which would cost kilobytes for each row crossed
        else:
            self._typed_ahead.append(event)
            if not self._is_taking_input:
                self._is_taking_input = True
                await self._take_input()

    async def _take_input(self, waits: int = 0) -> None:
        # The limit is for a widget that has stopped with messages left, and must not take the keyboard with it.
        if self._typed_ahead and (waits >= _MOST_WAITS or not self._has_messages_waiting()):
            if self.screen._layout_required:  # how far PgDn goes, and what a click hits, depend on the layout
                self.screen._on_timer_update()
            self.note_input()
            await super().on_event(self._typed_ahead.popleft())
            waits = 0
        self._is_taking_input = bool(self._typed_ahead)
        if self._is_taking_input:
            await asyncio.sleep(0)
            self.call_later(self._take_input, waits + 1)

    def _has_messages_waiting(self) -> bool:
        widgets = self.screen.walk_children(DOMNode, with_self=True)
        return any(node.message_queue_size for node in (self, *widgets))

    @property
    def is_settled(self) -> bool:
        """Whether all input so far has had its whole effect."""
        return not self._is_taking_input and not self._has_messages_waiting()

    def note_input(self) -> None:
        """Is called before each key, click or paste."""

    def forget_typed_ahead(self) -> None:
        self._typed_ahead.clear()

    def start_with_theme(self, theme: Theme) -> None:
        """Assigning `theme` would parse every style sheet a second time before the first frame."""
        self.set_reactive(App.theme, theme.name)
        self.stylesheet.set_variables(self.get_css_variables())

    def _handle_exception(self, error: Exception) -> None:
        """Textual keeps the exception to itself."""
        self.crash = self.crash or (error.error if isinstance(error, WorkerFailed) else error)
        super()._handle_exception(error)

    def _print_error_renderables(self) -> None:
        """Textual's crash report lists local variables, which can hold payloads. A style sheet's errors hold none."""
        if isinstance(self.crash, StylesheetError | TokenError):
            self.error_console.print(self.crash)
            self.crash = None


class PatchedScreen(Screen[None], inherit_bindings=False):
    """A screen that takes its bindings at run time, and repaints no more than has changed."""

    # Textual repaints the whole screen whenever the focus moves. The two widgets repaint themselves anyway.
    focused: Reactive[Widget | None] = Reactive(None, repaint=False)

    def __init__(self, bindings: Iterable[Binding]) -> None:
        """Textual takes bindings with ids only from a class's `BINDINGS`, and ours come from the topics."""
        super().__init__()
        self._bindings = BindingsMap(bindings)

    def get_focusable_widget_at(self, x: int, y: int) -> Widget | None:
        """A click never moves the real focus here. See `mark_focused`."""
        return None

    def on_screen_resume(self, event: events.ScreenResume) -> None:
        """Restyling every widget would double the time to close a dialog, and a new theme does its own."""
        event.refresh_styles = False


@contextlib.contextmanager
def in_one_frame(app: App[Any]) -> Iterator[None]:
    """Paint nothing half built. After `batch_update` alone, what fell due meanwhile waits for the next change."""
    with app.batch_update():
        yield
    for screen in app.screen_stack[-1:]:
        screen.check_idle()


def mark_focused(widget: Widget, is_focused: bool) -> None:
    """Let a widget draw itself as focused, without its being the screen's one focused widget.

    The real focus leaves a widget that is hidden. Each change of tab would then lay out and draw its panes twice.
    """
    widget.has_focus = is_focused


def key_name(key: str) -> str:
    """`/` is `slash` in a key event. Textual has no public way to ask."""
    return _character_to_key(key) if len(key) == 1 else key


class QuietDriver(LinuxDriver):
    """Reads keys without polling.

    Textual's input thread wakes ten times a second, which is a seventh of all that an idle monitor costs.
    """

    _stop_pipe: tuple[int, int] | None = None

    def start_application_mode(self) -> None:
        if self._key_thread and self._key_thread.is_alive():  # SIGCONT after a bare SIGSTOP, which cannot be caught
            self.suspend_application_mode()
            self._must_signal_resume = True
        self._stop_pipe = self._stop_pipe or os.pipe()
        super().start_application_mode()  # type: ignore[no-untyped-call]

    def disable_input(self) -> None:
        if self._stop_pipe:
            os.write(self._stop_pipe[1], b".")
        super().disable_input()
        for end in self._stop_pipe or ():
            os.close(end)
        self._stop_pipe = None

    def run_input_thread(self) -> None:
        assert self._stop_pipe
        stop, parser = self._stop_pipe[0], XTermParser()
        # A strict decoder would end the app on one key from a terminal that is not set to UTF-8.
        decoder = codecs.getincrementaldecoder("utf-8")("replace")
        timeout = None
        while stop not in (ready := select.select([self.fileno, stop], [], [], timeout)[0]):
            if not ready:
                messages, timeout = parser.tick(), None
            elif typed := self._read():
                # Only silence tells the Esc key from the start of a sequence, so look again after it.
                timeout = constants.ESCAPE_DELAY
                messages = parser.feed(text) if (text := decoder.decode(typed)) else ()
            else:
                return
            for message in messages:
                self.process_message(message)

    def _read(self) -> bytes:
        """Empty once the terminal has gone."""
        with contextlib.suppress(OSError):
            return os.read(self.fileno, 4096)
        return b""
