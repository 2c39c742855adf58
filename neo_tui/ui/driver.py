"""Reads keys without polling.

Textual's input thread wakes ten times a second, which is a seventh of all that an idle monitor costs.
"""

import codecs
import contextlib
import os
import select

from textual import constants
from textual._xterm_parser import XTermParser
from textual.drivers.linux_driver import LinuxDriver


class QuietDriver(LinuxDriver):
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
        patience = None
        while stop not in (ready := select.select([self.fileno, stop], [], [], patience)[0]):
            if not ready:
                messages, patience = parser.tick(), None
            elif typed := self._read():
                # Only silence tells the Esc key from the start of a sequence, so look again after it.
                patience = constants.ESCAPE_DELAY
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
