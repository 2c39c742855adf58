"""Our own ledger, as a source."""

from pathlib import Path

from neo_tui.core import values
from neo_tui.core.deployment import STATE_DIR
from neo_tui.core.errors import Unreadable
from neo_tui.core.reading import Found
from neo_tui.core.source import Source
from neo_tui.core.text import counted
from neo_tui.io.files import parse_json_lines, read_text
from neo_tui.io.reader import FileReader, Reader
from neo_tui.io.readers import Readers
from neo_tui.topics.history.model import EMPTY_LEDGER, LEDGER_FILE, LEDGER_VERSION, Ledger, recorded_at, replay


def _read_ledger(path: Path) -> Found[Ledger]:
    entries, problems = parse_json_lines(read_text(path), path.name)
    newest = max((values.count(entry.get("schemaVersion")) or 0 for entry in entries), default=0)
    if newest > LEDGER_VERSION:
        # Skipping such an entry could miss a revocation.
        raise Unreadable(f"it has entries of format {newest}, from a newer neo-tui; upgrade this one")
    return Found(replay(entries), counted(len(entries), "entry", "entries"), not entries, problems)


def _open(readers: Readers) -> Reader[Ledger]:
    absent = Found(EMPTY_LEDGER, "no action has been taken", empty=True)
    return FileReader(readers.paths(STATE_DIR, LEDGER_FILE), _read_ledger, when_absent=absent, needs_folder=False)


LEDGER = Source(
    "ledger",
    "Our record of every action",
    STATE_DIR,
    _open,
    as_of=lambda ledger, at: replay(entry for entry in ledger.entries if recorded_at(entry) <= at),
    is_ours=True,
)
