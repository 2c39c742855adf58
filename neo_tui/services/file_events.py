"""File events, as hints. They fail silently on many mounts, so the monitor also rescans on a timer."""

import contextlib
import threading
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from neo_tui.core.source import Source

_SETTLE_SECONDS = 1.0
_RECHECK_MS = 2000
_STEP_MS = 400


class FileEvents:
    """Tells which sources' folders have changed."""

    def __init__(
        self, folders: Mapping[Path, Sequence[Source[Any]]], on_change: Callable[[Sequence[Source[Any]]], None]
    ) -> None:
        self._folders = folders
        self._on_change = on_change
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name="file-events", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        # Python aborts if it shuts down while this thread is inside the native watcher.
        if self._thread.is_alive():
            self._thread.join(timeout=1.5)

    def _present(self) -> dict[Path, int]:
        found = {}
        for folder in self._folders:
            with contextlib.suppress(OSError):
                found[folder] = folder.stat().st_ino
        return found

    def _run(self) -> None:
        # Waiting first keeps the import off the start-up path, and paces the retries.
        while not self._stopping.wait(_SETTLE_SECONDS):
            if watched := self._present():
                with contextlib.suppress(OSError, RuntimeError, ValueError):
                    self._watch(watched)

    def _watch(self, watched: dict[Path, int]) -> None:
        """Returns when a folder comes, goes or is replaced, which a running watch would not notice."""
        from watchfiles import watch

        for changes in watch(
            *watched,
            watch_filter=None,
            debounce=_STEP_MS,
            step=_STEP_MS,
            stop_event=self._stopping,
            rust_timeout=_RECHECK_MS,
            yield_on_timeout=True,
            recursive=False,
        ):
            for changed in {place for _, path in changes for place in (Path(path), Path(path).parent)}:
                self._on_change(self._folders.get(changed, ()))
            if self._present() != watched or any(Path(path) in watched for _, path in changes):
                return
