"""Estimates of a table's size from a few of its rows, where reading them all would hold a long read open."""

import json
from collections.abc import Sequence

from neo_tui.io.database import Database
from neo_tui.io.sql import quoted

_SAMPLES = 128
_ROWS_COUNTED = 100_000
_WINDOWS = 50
_ROW_OVERHEAD_BYTES = 8  # a cell's header and its rowid, in the table and again in each index
_PAGE_FILL = 0.9
_GOLDEN_RATIO = 0.6180339887


def stored_bytes_sql(database: Database, table: str) -> str:
    """An expression for about what one row takes on disk, with its entries in the indexes."""
    indexed = database.rows(
        "SELECT part.name FROM pragma_index_list(?) AS list, pragma_index_info(list.name) AS part", (table,)
    )
    stored = [*sorted(database.columns(table)), *(name for (name,) in indexed if name)]
    lengths = [
        f"CASE typeof({name}) WHEN 'null' THEN 1 WHEN 'integer' THEN 5 ELSE 1 + length(CAST({name} AS BLOB)) END"
        for name in map(quoted, stored)
    ]
    return f"({' + '.join(lengths)} + {_ROW_OVERHEAD_BYTES * (1 + len(indexed))}) / {_PAGE_FILL}"


def _spread(first: int, last: int, count: int) -> list[int]:
    """One number from each equal part of the range, at uneven places so that a regular pattern cannot fool it."""
    step = (last - first + 1) / count
    return sorted({first + int((part + part * _GOLDEN_RATIO % 1) * step) for part in range(count)})


def rowid_range(database: Database, table: str) -> tuple[int, int] | None:
    name = quoted(table)
    ((first, last),) = database.rows(f"SELECT (SELECT min(rowid) FROM {name}), (SELECT max(rowid) FROM {name})")
    return None if first is None else (first, last)


def mean_bytes_of(database: Database, table: str, rowids: Sequence[int]) -> float:
    """The mean size of these rows. Where one is gone, the next takes its place."""
    size = f"SELECT {stored_bytes_sql(database, table)} FROM {quoted(table)} WHERE rowid >= sampled.value LIMIT 1"
    return database.value(f"SELECT avg(({size})) FROM json_each(?) AS sampled", (json.dumps(list(rowids)),)) or 0.0


def mean_bytes_between(database: Database, table: str, first: int, last: int) -> float:
    return mean_bytes_of(database, table, _spread(first, last, _SAMPLES))


def rows_between(database: Database, table: str, first: int, last: int) -> int:
    """Exact for a short range of rowids. For a long one, the rowids in use are counted in some windows of it."""
    count = f"SELECT count(*) FROM {quoted(table)} WHERE rowid BETWEEN ? AND ?"
    if last - first < _ROWS_COUNTED:
        return int(database.value(count, (first, last)))
    width = _ROWS_COUNTED // _WINDOWS // 4
    starts = _spread(first, last - width, _WINDOWS)
    in_use: int = sum(database.value(count, (start, start + width - 1)) for start in starts)
    return round(in_use / (len(starts) * width) * (last - first + 1))
