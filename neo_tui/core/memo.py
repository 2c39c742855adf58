"""Skips work on values that have not changed since the previous snapshot."""

from collections.abc import Callable
from typing import Any, TypeVar, TypeVarTuple

Arguments = TypeVarTuple("Arguments")
Result = TypeVar("Result")


def _is_same(one: object, other: object) -> bool:
    return one is other or (isinstance(one, int | str) and one == other)


class Memo:
    """Each function's last result. One belongs to each feed, so two feeds in a process share nothing.

    Readers hand out the same frozen value until it changes, so comparing by identity is enough. Unlike the
    hashing in `functools.lru_cache`, that costs nothing for 26,000 summaries.
    """

    def __init__(self) -> None:
        self._last: dict[object, tuple[tuple[object, ...], Any]] = {}
        self._parts: dict[object, Memo] = {}

    def part(self, owner: object) -> "Memo":
        """A memo of its own, for one of several callers that use the same function."""
        return self._parts.get(owner) or self._parts.setdefault(owner, Memo())

    def __call__(self, function: Callable[[*Arguments], Result], *arguments: *Arguments) -> Result:
        """Call it, unless it was last called with the very same objects, or with equal numbers and text.

        The function must be a lasting one, not a lambda or a closure that is made anew for each call.
        """
        known = self._last.get(function)
        if known is None or not all(map(_is_same, known[0], arguments)):
            known = self._last[function] = (arguments, function(*arguments))
        result: Result = known[1]
        return result
