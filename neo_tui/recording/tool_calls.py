"""Records tool calls in `mc_tool_call_log`: a row at the start, completed at the end, and no payload."""

import contextlib
import os
import sqlite3
import threading
from collections import OrderedDict
from collections.abc import Callable

from neo_tui.recording import schema
from neo_tui.recording.base import Call, Recorder, epoch_ms
from neo_tui.recording.payloads import byte_count, described, storable
from neo_tui.recording.redaction import redacted, secrets_in
from neo_tui.recording.writer import log

OBSERVER_TOOL = "get_memory_core_tool_metrics"
_MOST_OPEN_CALLS = 100_000


class ToolCallRecorder(Recorder):
    """Writes `mc_tool_call_log`. A call is on disk before it is dispatched, so one that hangs can be seen."""

    _table = schema.CALLS

    def __init__(
        self,
        db_path: str | os.PathLike[str],
        *,
        enabled: bool = True,
        migrate: bool = False,
        error_max_chars: int = 512,
        agent_id: str | None = None,
        queue_size: int = 1000,
        clock: Callable[[], int] = epoch_ms,
    ) -> None:
        self._migrate = migrate
        self._error_max_chars = error_max_chars
        self._has_warned_of_old_table = False
        self._open: OrderedDict[str, Call] = OrderedDict()
        super().__init__(db_path, enabled=enabled, agent_id=agent_id, queue_size=queue_size, clock=clock)
        if enabled and migrate:
            self._backfill()

    def start(self, tool: str, args: object = None, *, session_id: str | None = None) -> str:
        """Write the start row, and return an opaque id for `complete`."""
        call = Call(tool, args, self._clock(), session_id)
        self._safely(self._on_start, call)
        if self.enabled:
            self._open[call.id] = call
            if len(self._open) > _MOST_OPEN_CALLS:  # calls that never end must not keep later ones from ending
                with contextlib.suppress(KeyError):
                    self._open.popitem(last=False)
        return call.id

    def complete(
        self,
        call_id: str | None = None,
        *,
        result: object = None,
        error: BaseException | str | None = None,
        failure_stage: str = "dispatch",
        tool: str | None = None,
        args: object = None,
        started_at: int | None = None,
    ) -> None:
        """Complete that call. Without an id, insert a finished row from `tool`, `args` and `started_at`."""
        call = self._open.pop(call_id, None) if call_id else None
        if call is None:
            if call_id and tool is None:
                if self.enabled:
                    self._writer.count_drop()
                return
            call = Call(tool or "unknown", args, self._clock() if started_at is None else started_at)
            call.id = call_id or call.id
        call.result, call.error, call.failure_stage = result, error, failure_stage
        self._safely(self._on_end, call)

    def _prepare(self, connection: sqlite3.Connection) -> None:
        if self._migrate:
            if "completed_at" not in schema.columns_of(connection, self._table):
                schema.add_completed_at(connection)
            super()._prepare(connection)
        elif "completed_at" not in schema.columns_of(connection, self._table) and not self._has_warned_of_old_table:
            self._has_warned_of_old_table = True
            log.warning(
                "%s has no completed_at column, so only finished calls are recorded and one that hangs will not "
                "show. Give this producer its own database, or pass migrate=True.",
                self._table.name,
            )

    def _backfill(self) -> None:
        """Waits for the end while batches go through. If the database is busy, a thread carries on."""
        if not self._writer.repeat(schema.backfill_batch, waits_out_failures=False):
            finish = threading.Thread(target=self._writer.repeat, args=(schema.backfill_batch,), daemon=True)
            finish.start()

    def _on_start(self, call: Call) -> None:
        # Taken now, since the tool may change its arguments and then echo the old ones.
        call._secrets = secrets_in(call.args)
        call._args_bytes = byte_count(call.args)
        if call.tool == OBSERVER_TOOL:  # it would always find itself unfinished
            return
        row = {**self._identity(call), "success": 0, "args_bytes": call._args_bytes}

        def write(connection: sqlite3.Connection) -> None:
            if "completed_at" in self._writer.columns:
                self._writer.upsert(connection, row)

        if not self._writer.attempt(write):
            self._writer.count_drop()

    def _on_end(self, call: Call) -> None:
        outcome = self._outcome(call)
        self._writer.write(
            {
                **self._identity(call),
                **outcome,
                "completed_at": call.started_at + outcome["duration_ms"],
                "args_bytes": byte_count(call.args) if call._args_bytes is None else call._args_bytes,
                "result_bytes": byte_count(call.result),
                **self._failure(call),
            }
        )

    def _failure(self, call: Call) -> dict[str, str | None]:
        if (error := call.error) is None:
            return {}
        at_end = secrets_in(call.args)
        secrets = None if at_end is None or call._secrets is None else at_end | call._secrets
        code, limit = getattr(error, "code", None) or getattr(error, "errno", None), self._error_max_chars
        # A numeric code, such as an errno, is kept even where the arguments are too large to search.
        secrets_in_code = set() if secrets is None and isinstance(code, int) else secrets
        return {
            "failure_stage": storable(call.failure_stage),
            "error_name": "Error" if isinstance(error, str) else type(error).__name__,
            "error_code": None if code is None else redacted(described(code), secrets_in_code, 64),
            "error_message": redacted(described(error), secrets, limit) if limit > 0 else None,
        }
