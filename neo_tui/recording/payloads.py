"""Measures, serialises and redacts whatever a caller passes, without ever raising."""

import contextlib
import dataclasses
import json
import os
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from functools import partial

import orjson

from neo_tui.core.text import LONE_SURROGATE

REDACTED = "[redacted]"
_SHORTEST_SECRET = 4
_PIECE = 12
_MOST_VALUES = 100_000
# Errors echo arguments through repr() and JSON as often as they do plainly.
_QUOTINGS: tuple[Callable[[str], str], ...] = (repr, ascii, json.dumps, partial(json.dumps, ensure_ascii=False))


def storable(value: object) -> str:
    """SQLite refuses lone surrogates."""
    return LONE_SURROGATE.sub("\ufffd", described(value))


def described(value: object) -> str:
    try:
        return str(value)
    except Exception:
        return f"<{type(value).__name__}>"


def _plain(value: object) -> object:
    if callable(dump := getattr(value, "model_dump", None)):
        return dump(mode="json", by_alias=True, exclude_none=True)
    if isinstance(value, Mapping):
        return dict(value)
    return list(value) if isinstance(value, set | frozenset) else described(value)


def serialised(value: object) -> bytes:
    with contextlib.suppress(Exception):
        return orjson.dumps(value, default=_plain, option=orjson.OPT_NON_STR_KEYS)
    with contextlib.suppress(Exception):
        return json.dumps(value, default=_plain, separators=(",", ":")).encode()
    return json.dumps(described(value)).encode()


def byte_count(value: object) -> int:
    return 0 if value is None else len(serialised(value))


def _strings(arguments: object) -> Iterator[str]:
    """Every string at any depth. Keys count below the top, where they are data and not parameter names."""
    waiting = list(arguments.values()) if isinstance(arguments, Mapping) else [arguments]
    seen: dict[int, object] = {}
    while waiting:
        value = waiting.pop()
        if isinstance(value, str):
            yield value
        elif isinstance(value, bytes | bytearray):
            yield value.decode(errors="replace")
            yield repr(bytes(value))[2:-1]
        elif isinstance(value, os.PathLike):
            yield described(value)
        elif not isinstance(value, int | float | type | None) and id(value) not in seen:
            seen[id(value)] = value
            if len(seen) > _MOST_VALUES:
                raise OverflowError
            if isinstance(value, Mapping):
                waiting += [*value.keys(), *value.values()]
            elif isinstance(value, Collection):
                waiting += value
            elif dataclasses.is_dataclass(value):
                waiting += [getattr(value, field.name, None) for field in dataclasses.fields(value)]
            else:
                waiting += getattr(value, "__dict__", {}).values()


def secrets_in(arguments: object) -> set[str] | None:
    """None when they cannot all be found, in which case no message is safe to keep."""
    try:
        return {text for text in _strings(arguments) if len(text) >= _SHORTEST_SECRET}
    except Exception:
        return None


def redacted(message: str, secrets: set[str] | None, limit: int) -> str:
    """Marks what to hide before it replaces or cuts, so overlapping and half-cut secrets go too."""
    if secrets is None:
        return REDACTED
    forms = {form for text in secrets for form in (text, *(quote(text)[1:-1] for quote in _QUOTINGS))}
    head = message[: limit * 2]
    hidden = bytearray(len(head))

    def hide(start: int, length: int) -> None:
        hidden[start : start + length] = b"\1" * min(length, len(head) - start)

    beyond = len(head)
    for form in forms:
        start = -1
        while (start := message.find(form, start + 1, len(head) + len(form) - 1)) >= 0:
            hide(start, len(form))
            beyond = max(beyond, start + len(form))
    # Validators echo only the ends of a long value, so any sizeable piece of one is hidden too.
    longer = "\0".join(form for form in forms if len(form) > _PIECE)
    for start in range(min(len(head), len(message) - _PIECE + 1)):
        if 0 in hidden[start : start + _PIECE] and message[start : start + _PIECE] in longer:
            hide(start, _PIECE)
    runs = re.finditer(b"\0+|\1+", hidden)
    text = storable("".join(REDACTED if run[0][0] else head[run.start() : run.end()] for run in runs))
    return text[:limit] + "..." if len(text) > limit or len(message) > beyond else text
