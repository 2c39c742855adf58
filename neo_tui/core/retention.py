"""Which run files a retention limit lets go."""

from collections.abc import Callable, Iterable
from typing import TypeVar

Item = TypeVar("Item")


def beyond_limit(items: Iterable[Item], keep: float, recency: Callable[[Item], tuple[int, str]]) -> list[Item]:
    """All but the newest `keep`, newest first. A limit that is not positive, or not finite, keeps all."""
    if not 0 < keep < float("inf"):
        return []
    return sorted(items, key=recency, reverse=True)[max(1, int(keep)) :]
