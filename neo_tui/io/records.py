"""Reads small JSON files that each hold one record, such as heartbeats."""

import os
from collections.abc import Callable, Iterable
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, Generic, TypeVar

from neo_tui.core.errors import Unreadable, cause_of
from neo_tui.core.text import MIB, byte_size
from neo_tui.io.files import fingerprint_of, parse_json, read_text

Record = TypeVar("Record")

MAX_RECORD_BYTES = 4 * MIB
MAX_RECORD_FILES = 200


def read_record(path: Path) -> Any:
    if (size := path.stat().st_size) > MAX_RECORD_BYTES:
        raise Unreadable(f"it is {byte_size(size)}, over the limit of {byte_size(MAX_RECORD_BYTES)}")
    return parse_json(read_text(path))


def files_named(folder: Path, pattern: str) -> list[Path]:
    """Unlike `Path.glob`, this raises for a folder that is missing or closed to us."""
    names = sorted(name for name in os.listdir(folder) if fnmatchcase(name, pattern))
    if len(names) > MAX_RECORD_FILES:
        raise Unreadable(f"it holds over {MAX_RECORD_FILES} files")
    return [folder / name for name in names if not name.startswith("._")]  # macOS leaves those in a copy


class RecordFiles(Generic[Record]):
    """A changing set of such files, each of which is parsed again only when it changes."""

    def __init__(self, parse: Callable[[Any], Record]) -> None:
        self._parse = parse
        self._known: dict[Path, tuple[object, Record]] = {}

    def read(self, paths: Iterable[Path]) -> tuple[list[Record], list[str]]:
        """The records, and a message for each file that could not be used."""
        known, problems = {}, []
        for path in paths:
            try:
                seen, last = fingerprint_of(path.stat()), self._known.get(path)
                known[path] = last if last and last[0] == seen else (seen, self._parse(read_record(path)))
            except FileNotFoundError:
                continue  # removed since the folder was listed
            except (Unreadable, OSError) as error:
                problems.append(f"{path.name}: {cause_of(error)}")
        self._known = known
        return [record for _, record in known.values()], problems
