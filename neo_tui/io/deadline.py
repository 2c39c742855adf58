"""A span of real time that is running out."""

import time


class Deadline:
    """Ends a number of seconds after it is made, whatever happens to the wall clock."""

    def __init__(self, seconds: float) -> None:
        self._end = time.monotonic() + seconds

    @property
    def has_passed(self) -> bool:
        return time.monotonic() >= self._end

    def wait(self) -> None:
        time.sleep(max(0, self._end - time.monotonic()))
