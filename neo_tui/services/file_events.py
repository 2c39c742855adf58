"""File events, as hints. Only Linux gives them here, and many mounts give none, so the monitor also has timers."""

import contextlib
import select
import sys
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

from neo_tui.core.source import Source

Sources = Collection[Source[Any]]
Watched = Mapping[Source[Any], Iterable[Path]]

_MOST_SUBFOLDERS = 20
_SHORTEST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 0.012, 0.42
_QUIET_SECONDS = 0.17
_STOP_CHECK_MS = 5000


class FileEvents:
    """Tells which sources' files have changed.

    It pauses after each batch of events, and for longer while they keep coming. The kernel folds what happens
    meanwhile into one event, so a single commit is heard at once, and 200 a second cost no more than three.
    """

    def __init__(self, paths: Watched, on_change: Callable[[Sources], None]) -> None:
        self.watched: Sources = ()
        """The sources whose changes should be announced. A mount can still stay silent."""
        self._paths = paths
        self._on_change = on_change
        self._stopping = threading.Event()

    def run(self) -> None:
        """Blocks until `stop`, or for ever on a dead mount."""
        if sys.platform == "linux":
            with contextlib.suppress(OSError):  # the user has used up the kernel's watchers
                self._watch()
            self.watched = ()

    def stop(self) -> None:
        self._stopping.set()

    def _watch(self) -> None:
        from inotify_simple import INotify, flags

        changes = flags.MODIFY | flags.ATTRIB | flags.CREATE | flags.DELETE | flags.MOVED_FROM | flags.MOVED_TO
        folders_changed = flags.ISDIR | flags.IGNORED | flags.MOVE_SELF | flags.Q_OVERFLOW
        with INotify() as inotify:

            def watch_folders() -> dict[int, list[tuple[str, Source[Any]]]]:
                """Adding a watch again changes nothing, so this is repeated whenever a folder comes or goes."""
                listeners, unwatchable = defaultdict(list), set()
                for source, paths in self._paths.items():
                    try:
                        for folder, prefix in (each for path in paths for each in _folders_to_watch(path)):
                            listeners[inotify.add_watch(folder, changes | flags.MOVE_SELF)].append((prefix, source))
                    except OSError:
                        unwatchable.add(source)
                self.watched = self._paths.keys() - unwatchable
                self._on_change(self._paths)
                return listeners

            listeners, pause = watch_folders(), _SHORTEST_PAUSE_SECONDS
            while not self._stopping.is_set():
                began = time.monotonic()
                if select.select([inotify], [], [], _QUIET_SECONDS)[0]:
                    self._stopping.wait(began + pause - time.monotonic())
                    pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)
                else:
                    pause = _SHORTEST_PAUSE_SECONDS
                events = inotify.read(timeout=_STOP_CHECK_MS)
                if any(event.mask & folders_changed for event in events):
                    listeners = watch_folders()
                names = {(event.wd, event.name) for event in events}
                self._on_change({who for wd, name in names for prefix, who in listeners[wd] if name.startswith(prefix)})


def _folders_to_watch(path: Path) -> Iterator[tuple[Path, str]]:
    """Each folder, and how the names that matter in it begin. For a database, that takes in its `-wal`."""
    if path.is_dir():
        yield path, ""
        yield from ((folder, "") for folder in islice(path.glob("*/"), _MOST_SUBFOLDERS))
    else:
        path = path.resolve()
        while not path.parent.is_dir():
            path = path.parent
        yield path.parent, path.name
