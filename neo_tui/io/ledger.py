"""Reads the ledger. It holds every acknowledged row, so its limits are far above those for Neo's files."""

import hashlib
import json
import stat
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from neo_tui.core import values
from neo_tui.core.errors import Unreadable
from neo_tui.core.ledger import (
    CHAIN,
    CHAIN_VERSION,
    HEAD_FILE,
    LEDGER_VERSION,
    ROW_LISTS,
    AbridgedEntry,
    Chain,
    Line,
    follow_chain,
    hash_of,
    hashed_text,
    stated_hash,
    stated_previous,
)
from neo_tui.core.text import MIB, byte_size, listed
from neo_tui.core.values import Json
from neo_tui.io.files import MAX_LINES, parse_json, read_text

MAX_LEDGER_BYTES = 256 * MIB
MAX_LINE_BYTES = 128 * MIB
MAX_LINE_VALUES = 8_000_000

_LONGEST_KEPT_WHOLE = 64 * 1024

ParsedLines = dict[tuple[str, bytes], Line]
"""By the hash of the line before, and the SHA-256 of each line's text."""


class LedgerFile(NamedTuple):
    """The ledger as it is on disk."""

    lines: tuple[Json, ...] = ()
    chain: Chain = Chain()
    problems: tuple[str, ...] = ()
    length: int = 0
    """Its number of lines, with those that are blank or torn."""


def read_ledger(path: Path, parsed: ParsedLines | None = None) -> LedgerFile:
    """Pass the same `parsed` each time, and only the lines that are new or changed are parsed."""
    # The head is written after its line. Read in the other order, an action in between would look like a removal.
    last_head = _last_head(path.with_name(HEAD_FILE))
    parsed = {} if parsed is None else parsed
    earlier = parsed.copy()
    parsed.clear()
    lines, torn, number, head = {}, [], 0, ""
    for number, text in _numbered_lines(path):
        key = head, hashlib.sha256(text.encode(errors="surrogatepass")).digest()
        if line := earlier.pop(key, None) or _read_line(text, head):
            _refuse_newer_format(line.entry)
            lines[number] = parsed[key] = line
            head = stated_hash(line.entry) or line.hash
        else:
            torn.append(str(number))
    problems = (f"{path.name}: skipped line {listed(torn)}, not a whole JSON object",) if torn else ()
    return LedgerFile(tuple(line.entry for line in lines.values()), follow_chain(lines, last_head), problems, number)


def _numbered_lines(path: Path) -> Iterator[tuple[int, str]]:
    """Those that are not blank. They come one at a time, so the file is never in memory twice."""
    try:
        status = path.stat()
    except FileNotFoundError:
        return
    if not stat.S_ISREG(status.st_mode):
        raise Unreadable("not a regular file")
    if status.st_size > MAX_LEDGER_BYTES:
        raise Unreadable(f"it is {byte_size(status.st_size)}, over the limit of {byte_size(MAX_LEDGER_BYTES)}")
    with path.open("rb") as start:
        encoding = json.detect_encoding(start.read(4))
    with path.open(encoding=encoding, errors="replace") as file:
        for number, line in enumerate(file, 1):
            if number > MAX_LINES:
                raise Unreadable(f"it has over {MAX_LINES:,} lines")
            if text := line.strip("\ufeff\x00\x1a \t\n"):
                yield number, text


def _read_line(text: str, head: str) -> Line | None:
    """`head` is the hash of the line before. A line of the first release does not state it."""
    is_long = len(text) > _LONGEST_KEPT_WHOLE
    if is_long and (line := _intact_acknowledgement(text)):
        return line
    if (entry := parse_line(text)) is None:
        return None
    true_hash = hash_of(stated_previous(entry) if stated_hash(entry) else head, entry)
    has_many_rows = is_long and any(key in entry for key in ROW_LISTS)
    return Line(AbridgedEntry(entry, text) if has_many_rows else entry, true_hash)


def _intact_acknowledgement(text: str) -> Line | None:
    """Verifies an acknowledgement without parsing its rows. None sends the line the slow way, and is no verdict.

    We write the rows spelled just as they are hashed. So they are cut out, the rest is parsed, and they go back
    into the text that is hashed. If that gives the stated hash, the cut was right and the line is unchanged.
    """
    _refuse_too_large(text)
    rest, lists = text, {}
    for key in ROW_LISTS:
        before, _, after = rest.partition(f'"{key}":[')
        lists[key], _, after = after.partition("]")
        rest = f'{before}"{key}":[]{after}'
    if (entry := parse_line(rest)) is None:
        return None
    hashed = hashed_text(stated_previous(entry), entry)
    for key, rows in lists.items():
        hashed = hashed.replace(f'"{key}":[]', f'"{key}":[{rows}]', 1)
    true_hash = hashlib.sha256(hashed.encode(errors="surrogatepass")).hexdigest()
    is_intact = true_hash == stated_hash(entry) and all(entry.get(key) == [] for key in ROW_LISTS)
    return Line(AbridgedEntry(entry, text), true_hash) if is_intact else None


def parse_line(text: str) -> Json | None:
    """None for a torn line."""
    _refuse_too_large(text)
    try:
        line = parse_json(text, most_values=MAX_LINE_VALUES) if text.startswith("{") else None
    except Unreadable:
        return None
    return line


def _refuse_too_large(text: str) -> None:
    """Such a line is not torn, and skipping it could miss a revocation."""
    if len(text) > MAX_LINE_BYTES:
        raise Unreadable(f"an entry is over the limit of {byte_size(MAX_LINE_BYTES)}")
    if len(text) > MAX_LINE_VALUES and sum(map(text.count, ",[{")) > MAX_LINE_VALUES:
        raise Unreadable(f"an entry holds over {MAX_LINE_VALUES:,} values")


def _refuse_newer_format(line: Json) -> None:
    """Skipping such an entry could miss a revocation."""
    version = values.count(line.get("schemaVersion")) or 0
    chain_version = values.count(values.mapping(line.get(CHAIN)).get("version")) or 0
    if version > LEDGER_VERSION or chain_version > CHAIN_VERSION:
        newest = max(version, chain_version)
        raise Unreadable(f"it has entries of format {newest}, from a newer neo-tui; upgrade this one")


def _last_head(path: Path) -> str | None:
    """The head file only adds evidence, so a ledger opens without one, or with a damaged one."""
    try:
        return values.text(values.mapping(parse_json(read_text(path))).get("head"))
    except (OSError, Unreadable):
        return None
