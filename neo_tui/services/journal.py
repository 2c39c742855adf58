"""The writing side of the ledger. Every action goes through it, so here is where read-only is enforced."""

import fcntl
import getpass
import json
import os
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from neo_tui.config.locate import Deployment
from neo_tui.core.errors import NeoTuiError, UsageError
from neo_tui.core.reading import State
from neo_tui.core.values import Json
from neo_tui.io import durable
from neo_tui.io.clock import Clock, wall_clock
from neo_tui.io.reader import Moment
from neo_tui.topics.history.model import EMPTY_LEDGER, LEDGER_FILE, LEDGER_VERSION, Kind, Ledger
from neo_tui.topics.history.source import ledger_source

_LOCK_WAIT_SECONDS = 30

Record = Callable[[Kind, Json], Json]


def operator_name(flag: str | None, environ: Mapping[str, str]) -> str:
    for name in (flag, environ.get("NEO_TUI_OPERATOR"), environ.get("SUDO_USER")):
        if name and name.strip():
            return name.strip()
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's uid often has no name
        return f"uid {os.getuid()}"


def required_note(note: str) -> str:
    if not note.strip():
        raise UsageError("a note is needed: say why, for whoever reads the history")
    return note.strip()


class Journal:
    def __init__(self, deployment: Deployment, operator: str, clock: Clock = wall_clock) -> None:
        self.deployment = deployment
        self.operator = operator
        self.clock = clock

    def writable_state_dir(self) -> Path:
        if refusal := self.deployment.why_no_actions:
            raise NeoTuiError(refusal)
        assert self.deployment.state_dir
        return self.deployment.state_dir

    def ledger(self) -> Ledger:
        reading = ledger_source(self.deployment.state_dir).read(Moment(self.clock()))
        if reading.state is State.UNREADABLE:
            raise NeoTuiError(f"the ledger is {reading.why_unknown}")
        return reading.value or EMPTY_LEDGER

    @contextmanager
    def locked(self) -> Iterator[Record]:
        """No other operator acts inside this block, so check the plan here and then record it."""
        path = self.writable_state_dir() / LEDGER_FILE
        descriptor = durable.open_for_append(path)
        try:
            _lock(descriptor, path)
            self.ledger()  # an entry added to a ledger that cannot be read would count for nothing
            yield lambda kind, fields: self._append(descriptor, kind, fields)
        finally:
            os.close(descriptor)

    def record(self, kind: Kind, fields: Json) -> Json:
        with self.locked() as record:
            return record(kind, fields)

    def _append(self, descriptor: int, kind: Kind, fields: Json) -> Json:
        entry = {"schemaVersion": LEDGER_VERSION, "type": kind.value, **fields}
        entry |= {"operatorId": self.operator, "recordedAt": self.clock()}
        size = os.fstat(descriptor).st_size
        if size and os.pread(descriptor, 2, 0) in (b"\xff\xfe", b"\xfe\xff"):
            raise NeoTuiError("the ledger was saved as UTF-16; save it as UTF-8 before anything is added")
        torn = size and os.pread(descriptor, 1, size - 1) != b"\n"
        line = json.dumps(entry, separators=(",", ":")).encode() + b"\n"
        durable.append(descriptor, b"\n" + line if torn else line)
        return entry


def _lock(descriptor: int, path: Path) -> None:
    deadline = time.monotonic() + _LOCK_WAIT_SECONDS
    while True:
        try:
            return fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            if time.monotonic() > deadline:
                raise NeoTuiError(f"another action has held {path} for {_LOCK_WAIT_SECONDS} s") from None
            time.sleep(0.02)
