"""Decides which findings deserve the bell."""

from neo_tui.core.finding import Finding, Level
from neo_tui.core.snapshot import Snapshot
from neo_tui.core.times import MINUTE

_FORGET_AFTER = MINUTE  # a marker caught half-written makes its finding blink, and that is no news


class Alerts:
    def __init__(self) -> None:
        self._last_seen: dict[str, int] = {}
        self._has_baseline = False

    def news(self, snapshot: Snapshot) -> list[Finding]:
        """Critical findings that were not there before. What the first full read finds is not new."""
        if snapshot.is_past:
            return []
        critical = {finding.key: finding for finding in snapshot.findings if finding.level is Level.CRITICAL}
        new = [finding for key, finding in critical.items() if key not in self._last_seen and self._has_baseline]
        self._last_seen |= dict.fromkeys(critical, snapshot.now)
        self._last_seen = {key: at for key, at in self._last_seen.items() if snapshot.now - at < _FORGET_AFTER}
        self._has_baseline = self._has_baseline or not snapshot.is_loading
        return new
