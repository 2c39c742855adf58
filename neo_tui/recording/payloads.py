"""Measures and serialises whatever a caller passes, without ever raising."""

import contextlib
import json
from collections.abc import Mapping

import orjson

from neo_tui.core.text import LONE_SURROGATE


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
