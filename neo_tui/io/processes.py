"""Asks this machine about a process, without touching it."""

import os

_LARGEST_PID = 2**31 - 1


def process_exists(pid: int | None) -> bool | None:
    """None for a number that is no pid. Signal 0 is never delivered: the kernel only looks the process up."""
    if pid is None or not 0 < pid <= _LARGEST_PID:
        return None
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    except PermissionError:
        pass  # it belongs to another user
    return True
