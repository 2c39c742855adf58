"""The archive of pruned rows: gzip JSONL, one row to a line and one gzip member to a batch."""

import gzip
import json
import os
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path

from neo_tui.core.errors import NeoTuiError
from neo_tui.core.neo import TELEMETRY_TABLES
from neo_tui.core.values import Json
from neo_tui.io import durable

EXTENSION = "jsonl.gz"


def _encode_blob(blob: bytes) -> Json:
    return {"$hex": blob.hex()}


def _decode_blob(found: Json) -> object:
    return bytes.fromhex(found["$hex"]) if "$hex" in found else found


class ArchiveWriter:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._descriptor: int | None = None
        self._encode = json.JSONEncoder(separators=(",", ":"), default=_encode_blob).encode

    def add(self, columns: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
        """Returns once the rows are on disk."""
        lines = "".join(self._encode(dict(zip(columns, row, strict=True))) + "\n" for row in rows)
        if self._descriptor is None:
            self._descriptor = durable.open_for_append(self.path, durable.PRIVATE)
        durable.append(self._descriptor, gzip.compress(lines.encode(), compresslevel=3))

    def close(self) -> None:
        if self._descriptor is not None:
            is_empty = not os.fstat(self._descriptor).st_size
            os.close(self._descriptor)
            if is_empty:
                self.path.unlink()


def table_of(path: Path) -> str:
    table = path.name.partition("-")[0]
    if table not in TELEMETRY_TABLES or not path.name.endswith(f".v1.{EXTENSION}"):
        raise NeoTuiError(f"{path.name} is not named as a telemetry archive is: TABLE-TIME.v1.{EXTENSION}")
    return table


def read_archive(path: Path) -> Iterator[Json]:
    """A batch cut short at the end was never deleted, so the rows before it are all that is needed."""
    try:
        with gzip.open(path, "rb") as lines:
            for line in lines:
                row = json.loads(line, object_hook=_decode_blob)
                if not isinstance(row, dict):
                    raise ValueError
                yield row
    except EOFError:
        return
    except (gzip.BadGzipFile, zlib.error, ValueError, TypeError, RecursionError):
        raise NeoTuiError(f"{path} is damaged, or is not a telemetry archive") from None
