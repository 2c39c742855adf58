"""Measures clustering against questions whose groups are known."""

import csv
import io
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from neo_tui.core.errors import NeoTuiError, Unreadable
from neo_tui.io.files import decode, numbered_lines, parse_json, read_bytes
from neo_tui.topics.questions.model import Score
from neo_tui.topics.questions.source import MAX_QUESTION_CHARS
from neo_tui.topics.questions.wording import normalise

_HEADER_WITHIN_LINES = 20


class Labelled(NamedTuple):
    group: str
    text: str


def _field_name(name: object) -> str:
    return str(name).strip().lower()


def _json_records(text: str) -> Iterator[tuple[str, object]]:
    if text.lstrip().startswith("["):
        yield from ((f"item {number}", item) for number, item in enumerate(parse_json(text), 1))
        return
    for number, line in numbered_lines(text):
        try:
            yield f"line {number}", parse_json(line)
        except Unreadable as error:
            raise Unreadable(f"line {number}: {error}") from None


def _csv_records(text: str) -> Iterator[tuple[str, object]]:
    """The header is the first line that names both columns, and it shows which separator is in use."""
    lines = io.StringIO(text, newline=None).readlines()
    for skipped, line in enumerate(lines[:_HEADER_WITHIN_LINES]):
        for separator in ",;\t|":
            header = list(map(_field_name, next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])))
            if "group" in header and "text" in header:
                named = max(index for index, name in enumerate(header) if name) + 1
                rows = csv.reader(lines[skipped + 1 :], delimiter=separator, skipinitialspace=True)
                for row in rows:
                    place = f"line {skipped + 1 + rows.line_num}"
                    if any(cell.strip() for cell in row[named:]):
                        raise Unreadable(
                            f"{place} has more fields than the header; quote text that holds {separator!r}"
                        )
                    if any(cell.strip() for cell in row) and list(map(_field_name, row)) != header:
                        yield place, dict(zip(header, row, strict=False))
                return
    raise Unreadable("it is neither JSONL nor CSV with a header that names `group` and `text`")


def _labelled(place: str, record: object) -> Labelled:
    fields = {_field_name(name): value for name, value in record.items()} if isinstance(record, dict) else {}
    group, text = fields.get("group"), fields.get("text")
    if not isinstance(group, str | int | float) or not str(group).strip():
        raise Unreadable(f"{place} has no group")
    if not isinstance(text, str) or not text.strip():
        raise Unreadable(f"{place} has no text")
    if len(text) > MAX_QUESTION_CHARS:
        raise Unreadable(f"{place} has a text of over {MAX_QUESTION_CHARS:,} characters")
    return Labelled(_group_name(group), " ".join(text.split()))


def _group_name(group: str | float) -> str:
    return " ".join(str(int(group) if isinstance(group, float) and group.is_integer() else group).split())


def read_labelled(path: Path) -> list[Labelled]:
    try:
        data = read_bytes(path)
        text = decode(data)
        if "\ufffd" in text and "\ufffd".encode() not in data and b"\0" not in data:
            text = data.decode("cp1252", "replace")  # what a spreadsheet's plain "CSV" is on Windows
        is_json = text.lstrip().startswith(("{", "[")) or path.suffix.lower() in (".json", ".jsonl")
        records = _json_records(text) if is_json else _csv_records(text)
        rows = [_labelled(place, record) for place, record in records]
    except (Unreadable, csv.Error) as error:
        raise NeoTuiError(f"{path}: {error}") from None
    if not _pairs(row.group for row in rows):
        raise NeoTuiError(f"{path}: no group has two texts, so there is nothing to measure")
    return rows


def _pairs(labels: Iterable[Hashable]) -> int:
    return sum(size * (size - 1) // 2 for size in Counter(labels).values())


def score(rows: Sequence[Labelled], clusters: Mapping[str, int], threshold: float) -> Score:
    """Pairwise: of the pairs put together, how many belong; of those that belong, how many were."""
    found = [clusters[normalise(row.text)] for row in rows]
    wanted = [row.group for row in rows]
    right, together, belonging = _pairs(zip(wanted, found, strict=True)), _pairs(found), _pairs(wanted)
    return Score(
        threshold, right / together if together else None, right / belonging, 2 * right / (together + belonging)
    )
