"""A program on a real pty, with a terminal emulator reading its output."""

import fcntl
import os
import pty
import select
import struct
import subprocess
import termios
import time

import pyte


class _Screen(pyte.Screen):
    def select_graphic_rendition(self, *attributes, **private):
        """Tests read text, and pyte trips over some private sequences."""


class Terminal:
    """Keyword arguments are changes to the environment, in which None removes a variable."""

    def __init__(self, command, size=(120, 40), *, controlling=True, cwd=None, **variables):
        self.master, self.slave = pty.openpty()
        self.modes_before = termios.tcgetattr(self.slave)
        self.screen = _Screen(*size)
        self.output = b""
        self._stream = pyte.ByteStream(self.screen)
        self.resize(*size)
        self.process = subprocess.Popen(
            command,
            cwd=cwd,
            env={name: value for name, value in (os.environ | variables).items() if value is not None},
            start_new_session=True,
            preexec_fn=(lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0)) if controlling else None,
            **dict.fromkeys(("stdin", "stdout", "stderr"), self.slave),
        )

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.process.kill()
        self.process.wait()
        self.hang_up()
        os.close(self.slave)

    def hang_up(self):
        if self.master is not None:
            os.close(self.master)
            self.master = None

    def resize(self, columns, rows):
        self.screen.resize(rows, columns)
        fcntl.ioctl(self.master, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))

    def type(self, keys):
        os.write(self.master, keys if isinstance(keys, bytes) else keys.encode())

    def read(self, seconds):
        """What arrives first within that time, without showing it to the emulator."""
        return os.read(self.master, 1 << 16) if select.select([self.master], [], [], max(0, seconds))[0] else b""

    def pump(self, seconds=0.05):
        return self.feed(self.read(seconds))

    def feed(self, data):
        self.output += data
        self._stream.feed(data)
        return data

    @property
    def text(self):
        return "\n".join(self.screen.display)

    def wait_for(self, wanted, seconds=30):
        deadline = time.monotonic() + seconds
        while not (wanted() if callable(wanted) else wanted in self.text):
            assert time.monotonic() < deadline, f"waited in vain for {wanted}:\n{self.text}"
            self.pump()

    def wait_for_exit(self):
        self.wait_for(lambda: self.process.poll() is not None)
        while self.pump():
            pass
        return self.process.returncode

    @property
    def is_restored(self):
        pairs = ((b"\x1b[?1049h", b"\x1b[?1049l"), (b"\x1b[?25l", b"\x1b[?25h"), (b"\x1b[?1003h", b"\x1b[?1003l"))
        undone = all(self.output.rfind(undo) > self.output.rfind(do) for do, undo in pairs)
        return undone and termios.tcgetattr(self.master) == self.modes_before
