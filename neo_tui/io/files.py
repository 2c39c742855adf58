"""Reads JSON as people and programs really save it, within stated limits."""

import gc
import json
import os
import stat
import time
from pathlib import Path
from typing import Any

from neo_tui.core.errors import Unreadable
from neo_tui.core.text import MIB, byte_size, listed
from neo_tui.core.values import Json

MAX_FILE_BYTES = 64 * MIB
MAX_VALUES = 2_000_000
MAX_NESTING = 64
MAX_LINES = 1_000_000

_COARSEST_FILE_CLOCK_NS = 2_000_000_000


def read_bytes(path: Path, limit: int = MAX_FILE_BYTES) -> bytes:
    # Non-blocking, or a FIFO in the wrong place would hang the open.
    descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    try:
        status = os.fstat(descriptor)
        if not stat.S_ISREG(status.st_mode):
            raise Unreadable("not a regular file")
        if status.st_size > limit:
            raise Unreadable(f"it is {byte_size(status.st_size)}, over the limit of {byte_size(limit)}")
        with open(descriptor, "rb", closefd=False) as file:
            return file.read()
    finally:
        os.close(descriptor)


def decode(data: bytes) -> str:
    """Any encoding that JSON may have. Bad bytes become U+FFFD, as they do in Node."""
    return data.decode(json.detect_encoding(data), "replace").lstrip("\ufeff").rstrip("\x1a")


def read_text(path: Path, limit: int = MAX_FILE_BYTES) -> str:
    return decode(read_bytes(path, limit))


def fingerprint_of(status: os.stat_result) -> object:
    """Equal for as long as the file is unchanged. A file this fresh could change again unseen."""
    if abs(time.time_ns() - status.st_ctime_ns) < _COARSEST_FILE_CLOCK_NS:
        return object()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _check_size(text: str, most_values: int = MAX_VALUES) -> None:
    if len(text) > most_values and sum(map(text.count, ",[{")) > most_values:
        raise Unreadable(f"it holds over {most_values:,} values")


def _check_nesting(value: object) -> None:
    level = [value]
    for _ in range(MAX_NESTING + 1):
        level = gc.get_referents(*level)  # what each list and object holds, found ten times faster than by a loop
        if not level:
            return
    raise Unreadable(f"it is nested over {MAX_NESTING} levels deep")


def parse_json(text: str, *, most_values: int = MAX_VALUES) -> Any:
    _check_size(text, most_values)
    try:
        value = json.loads(text)  # unlike orjson, it takes NaN and lone surrogates, which real files hold
    except json.JSONDecodeError as error:
        if not text.strip():
            raise Unreadable("it is empty, perhaps half-written") from None
        place = f"line {error.lineno}, column {error.colno}" if "\n" in text else f"column {error.colno}"
        raise Unreadable(f"not valid JSON at {place}, perhaps half-written") from None
    except RecursionError:
        raise Unreadable(f"it is nested over {MAX_NESTING} levels deep") from None
    except ValueError:
        raise Unreadable("it holds a number with thousands of digits") from None
    if text.count("[") + text.count("{") > MAX_NESTING:
        _check_nesting(value)
    return value


def numbered_lines(text: str) -> list[tuple[int, str]]:
    """The lines that are not blank. `splitlines` would also cut at U+2028, which JSON strings may hold."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if text.count("\n") > MAX_LINES:
        raise Unreadable(f"it has over {MAX_LINES:,} lines")
    lines = (line.strip("\ufeff\x00 \t") for line in text.split("\n"))
    return [(number, line) for number, line in enumerate(lines, 1) if line]


def parse_json_lines(text: str, name: str) -> tuple[list[Json], list[str]]:
    """The objects, and a message if any line was not one."""
    _check_size(text)
    found, skipped = [], []
    for number, line in numbered_lines(text):
        try:
            value = parse_json(line)
        except Unreadable:
            value = None
        if isinstance(value, dict):
            found.append(value)
        else:
            skipped.append(str(number))
    return found, [f"{name}: skipped line {listed(skipped)}, not a whole JSON object"] if skipped else []
