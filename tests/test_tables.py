"""At a terminal, a command's tables fit its width, and nothing is lost unsaid."""

from neo_tui.cli.tables import fitted
from neo_tui.core.times import iso
from neo_tui.core.view.layout import as_text
from neo_tui.core.view.model import Column, Listing, Row
from tests.support.neo import NOW
from tests.support.terminal import Terminal
from tests.support.tools import NEO_TUI

_COLUMNS = (Column("Name"), Column("Detail"), Column("Count", numeric=True, extra=True))


def _listing(detail):
    return Listing("", _COLUMNS, [Row("a", ("first", detail, "12"))])


def test_a_table_that_fits_is_left_alone():
    assert fitted(listing := _listing("short"), 30) is listing


def test_text_wraps_and_a_dropped_column_is_named():
    assert as_text([fitted(_listing("one two three four five six seven"), 27)]).splitlines() == [
        "Name   Detail",
        "first  one two three four",
        "       five six seven",
        "No room for Count. A pipe gets every column.",
    ]


def test_a_path_is_never_split():
    path = "/srv/neo" * 8
    assert path in as_text([fitted(_listing(path), 30)])


def test_only_a_terminal_loses_columns(neo, cli):
    neo.call(NOW - 1000, "get_memory_core_tool_metrics")
    assert "Average" in cli("calls", "--at", iso(NOW)).out
    command = [*NEO_TUI, "calls", "--root", str(neo.root), "--at", iso(NOW)]
    with Terminal(command, (80, 24)) as terminal:
        terminal.wait_for("No room for")
