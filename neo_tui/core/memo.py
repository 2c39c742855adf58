"""Skips work on values that have not changed since the previous snapshot."""

import functools
from collections.abc import Callable
from typing import TypeVar, TypeVarTuple

Arguments = TypeVarTuple("Arguments")
Result = TypeVar("Result")


def _is_same(one: object, other: object) -> bool:
    return one is other or (isinstance(one, int | str) and one == other)


def remember_last(function: Callable[[*Arguments], Result]) -> Callable[[*Arguments], Result]:
    """Reuse the last result while the arguments are the very same objects, or equal numbers or text.

    Sources hand out the same frozen value until it changes, so identity is enough, and unlike the
    hashing in `functools.lru_cache` it costs nothing for 26,000 summaries.
    """
    last: tuple[tuple[object, ...], Result] | None = None

    @functools.wraps(function)
    def remembered(*arguments: *Arguments) -> Result:
        nonlocal last
        known = last
        if known is None or not all(map(_is_same, known[0], arguments)):
            known = last = (arguments, function(*arguments))
        return known[1]

    return remembered
