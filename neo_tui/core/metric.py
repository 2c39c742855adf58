"""How a topic declares a Prometheus metric."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from neo_tui.core.snapshot import Snapshot
from neo_tui.core.source import Source
from neo_tui.core.text import clean, shorten
from neo_tui.core.times import SECOND

_LONGEST_LABEL = 80


@dataclass(frozen=True, eq=False)
class Metric:
    """One gauge. An unknown value is absent, never 0. No label may hold an id, and their number must be bounded."""

    name: str
    help: str
    measure: Callable[[Snapshot], float | Iterable[tuple[Any, ...]] | None]
    """Gives the value. With `labels`, it gives a tuple for each series: the labels' values, and then the value."""
    needs: Sequence[Source[Any]] = ()
    labels: Sequence[str] = ()

    def samples(self, snapshot: Snapshot) -> Iterator[tuple[tuple[str, ...], float]]:
        """Each series once, since Prometheus rejects a repeat. The first value of a series is the one that counts."""
        if not snapshot.has(*self.needs) or (measured := self.measure(snapshot)) is None:
            return
        seen = set()
        for *names, value in [(measured,)] if isinstance(measured, int | float) else measured:
            labels = tuple(shorten(clean(str(name)), _LONGEST_LABEL) for name in names)
            if value is not None and labels not in seen:
                seen.add(labels)
                yield labels, value


def age_seconds(snapshot: Snapshot, at: int | None) -> float | None:
    return None if at is None else max(0, snapshot.now - at) / SECOND
