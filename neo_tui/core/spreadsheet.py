"""CSV in which text stays text, whatever a spreadsheet makes of it."""

from collections.abc import Iterable

from neo_tui.core.text import clean

_FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")


def csv_line(cells: Iterable[object]) -> str:
    """One printable line. None is an empty cell, and a number stays a number."""
    return ",".join(map(_cell, cells))


def _cell(value: object) -> str:
    if value is None or isinstance(value, int | float):
        return "" if value is None else str(value)
    # Where the list separator is a semicolon, a spreadsheet begins a new cell after each, even inside quotes.
    text = ";".join(map(_as_text, clean(str(value)).split(";")))
    return '"' + text.replace('"', '""') + '"' if any(mark in text for mark in ',";') else text


def _as_text(text: str) -> str:
    return f"'{text}" if text.lstrip().lstrip('"').startswith(_FORMULA_STARTS) else text
