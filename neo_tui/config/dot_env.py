"""Reads a checkout's `.env` as Node's dotenv does, which is how Neo reads it.

Python's dotenv has another grammar. It keeps a `#` that no space precedes, knows neither `NAME: value` nor
backticks, and loses the lines after a value that ends in a backslash.
"""

import re
from collections.abc import Collection

MAX_DOT_ENV_BYTES = 256 * 1024

_ASSIGNMENT = re.compile(r"^[^\S\n]*(?:export\s+)?([A-Za-z0-9_.-]+)(?:\s*=|:\s)", re.MULTILINE)
_OPENING_QUOTE = re.compile(r"""\s*(['"`])""")
_UNQUOTED = re.compile(r"[^#\n]*")
_END_OF_LINE = re.compile(r"[^\S\n]*(#.*)?$", re.MULTILINE)


def parse_dot_env(text: str, wanted: Collection[str]) -> dict[str, str]:
    """The values of the wanted names. The others are dropped at once, since the file holds API keys too."""
    text, found, position = re.sub(r"\r\n?", "\n", text), {}, 0
    while assignment := _ASSIGNMENT.search(text, position):
        start = assignment.end()
        position = _end_of_quoted(text, start) or _end_of_unquoted(text, start)
        if assignment[1] in wanted:
            found[assignment[1]] = _unquote(text[start:position].strip())
    return found


def _end_of_quoted(text: str, start: int) -> int | None:
    """A quoted value can span lines. It runs to the last closing quote that ends a line, and can pass escaped ones."""
    if not (opening := _OPENING_QUOTE.match(text, start)):
        return None
    end, position = None, opening.end()
    while position := text.find(opening[1], position) + 1:
        end = position if _END_OF_LINE.match(text, position) else end
        if text[position - 2] != "\\":
            break
    return end


def _end_of_unquoted(text: str, start: int) -> int:
    unquoted = _UNQUOTED.match(text, start)
    return unquoted.end() if unquoted else start


def _unquote(value: str) -> str:
    inner = value[1:-1] if len(value) > 1 and value[0] == value[-1] and value[0] in "'\"`" else value
    return inner.replace("\\n", "\n").replace("\\r", "\r") if value.startswith('"') else inner
