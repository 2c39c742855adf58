"""Reads values of unknown type out of parsed JSON. What cannot be understood is `None`, never a guess."""

import re
from typing import Any

from neo_tui.core.times import END_OF_TIME, from_iso

Json = dict[str, Any]

_LARGEST = 2**53  # JavaScript's exact integers end here
_NUMERAL = re.compile(r"-?[0-9]{1,16}(\.[0-9]{1,20})?([eE]-?[0-9]{1,3})?")


def number(value: object) -> float | None:
    if isinstance(value, str) and _NUMERAL.fullmatch(value):  # as a spreadsheet or a careless script quotes it
        value = int(value) if value.isdigit() else float(value)
    if isinstance(value, int | float) and not isinstance(value, bool) and abs(value) <= _LARGEST:
        return value
    return None


def count(value: object) -> int | None:
    if type(value) is int:  # nearly always, and thousands of times in a folder of run files
        return value if 0 <= value <= _LARGEST else None
    amount = number(value)
    return int(amount) if amount is not None and amount >= 0 else None


def instant(value: object) -> int | None:
    """Neo writes some times as epoch milliseconds and others as ISO text."""
    if isinstance(value, str) and not _NUMERAL.fullmatch(value):
        return from_iso(value)
    at = count(value)
    return at if at is not None and at <= END_OF_TIME else None


def is_true(value: object) -> bool:
    return value is True or value == "true"


def text(value: object) -> str | None:
    return value if isinstance(value, str) and value else None


def mapping(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def objects(value: object) -> list[Json]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def texts(value: object) -> tuple[str, ...]:
    return tuple(item for item in value if isinstance(item, str)) if isinstance(value, list) else ()
