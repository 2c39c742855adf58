"""A sleep that another thread can cut short."""

import contextlib
import threading


class Alarm:
    """On a bare lock: `threading.Event` waits in Python, which costs more for each poll."""

    def __init__(self) -> None:
        self._silent = threading.Lock()
        self._silent.acquire()

    def ring(self) -> None:
        with contextlib.suppress(RuntimeError):  # it has rung, and the sleeper has not heard it yet
            self._silent.release()

    def sleep(self, seconds: float) -> bool:
        """Whether it rang, now or since the last sleep."""
        return self._silent.acquire(True, seconds)
