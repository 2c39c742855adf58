"""Reads the ledger. It holds every acknowledged row, so its limits are far above those for Neo's files."""

import hashlib
from pathlib import Path
from typing import NamedTuple

from neo_tui.core import values
from neo_tui.core.errors import Unreadable
from neo_tui.core.ledger import CHAIN, CHAIN_VERSION, HEAD_FILE, LEDGER_VERSION, Chain, follow_chain
from neo_tui.core.text import MIB, byte_size, listed
from neo_tui.core.values import Json
from neo_tui.io.files import numbered_lines, parse_json, read_text

MAX_LEDGER_BYTES = 256 * MIB
MAX_LINE_BYTES = 128 * MIB
MAX_LINE_VALUES = 8_000_000

ParsedLines = dict[bytes, Json]
"""By the SHA-256 of each line's text."""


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
    try:
        content = read_text(path, MAX_LEDGER_BYTES)
    except FileNotFoundError:
        content = ""
    parsed = {} if parsed is None else parsed
    earlier = parsed.copy()
    parsed.clear()
    lines, torn, number = {}, [], 0
    for number, text in numbered_lines(content):
        digest = hashlib.sha256(text.encode(errors="surrogatepass")).digest()
        if (line := earlier.pop(digest, None) or parse_line(text)) is not None:
            _refuse_newer_format(line)
            lines[number] = parsed[digest] = line
        else:
            torn.append(str(number))
    problems = (f"{path.name}: skipped line {listed(torn)}, not a whole JSON object",) if torn else ()
    return LedgerFile(tuple(lines.values()), follow_chain(lines, last_head), problems, number)


def parse_line(text: str) -> Json | None:
    """None for a torn line. A line that is too large is no such thing, and skipping it could miss a revocation."""
    if len(text) > MAX_LINE_BYTES:
        raise Unreadable(f"an entry is over the limit of {byte_size(MAX_LINE_BYTES)}")
    if len(text) > MAX_LINE_VALUES and sum(map(text.count, ",[{")) > MAX_LINE_VALUES:
        raise Unreadable(f"an entry holds over {MAX_LINE_VALUES:,} values")
    try:
        line = parse_json(text, most_values=MAX_LINE_VALUES) if text.startswith("{") else None
    except Unreadable:
        return None
    return line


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
