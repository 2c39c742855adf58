"""The demo's Memory Core: its calls, the model calls behind them, and the memories that it accepts."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from neo_tui.core.times import DAY, HOUR, MINUTE, SECOND, iso
from neo_tui.core.values import Json
from neo_tui.demo import script, stores
from neo_tui.demo.world import World
from neo_tui.recording.schema import CALLS

_SCHEMA = ";".join(
    [
        *CALLS._replace(columns={**CALLS.columns, "args_shape": "TEXT"}).statements,
        "CREATE TABLE mc_event_loop_block (ended_at INTEGER, duration_ms INTEGER, gc_ms INTEGER, call_ids TEXT)",
        "CREATE TABLE provider_activity_log (activity_id TEXT PRIMARY KEY, service, operation_stage, role, provider, "
        "model, priority, enqueued_at, started_at, completed_at, success, failure_stage, reaped_at)",
        "CREATE INDEX idx_provider_completed ON provider_activity_log (completed_at)",
    ]
)
_SWEEP = {"values": {"box": "all", "limit": 500}, "keys": []}
_SWEEPER = "mail-sweeper"
_SWEEPS_SINCE = 11 * HOUR
_EARLIER_FREEZES = {9 * HOUR: 71 * SECOND, 3 * HOUR: 94 * SECOND}
"""How long ago each began, and how long it lasted."""


class _Memory(NamedTuple):
    id: str
    at: int


class MemoryCore:
    def __init__(self, world: World) -> None:
        self.model_is_up = True
        self._world = world
        self._connection = stores.connect(world.database, f"PRAGMA journal_mode = WAL; {_SCHEMA}")
        self._not_embedded: list[_Memory] = []
        self._frozen_in: list[Json] = []

    @property
    def is_frozen(self) -> bool:
        return bool(self._frozen_in)

    def write_history(self) -> None:
        """A day of calls, in which one caller has begun to list every message, and has twice frozen the server."""
        world, freezes = self._world, dict(_EARLIER_FREEZES)
        at = world.began - DAY - 2 * HOUR
        with self._connection:
            while (ago := world.began - at) > 10 * SECOND:
                if due := next((began for began in freezes if ago <= began), None):
                    self._freeze(at)
                    self._thaw(at := at + freezes.pop(due))
                elif ago < _SWEEPS_SINCE and world.chance.random() < 0.01:
                    self._insert(self._call("list_messages", at, _SWEEP, _SWEEPER), world.chance.randint(3000, 7000))
                else:
                    self._serve(self._pick_tool(), at)
                longest_pause = 4 if ago < 15 * MINUTE else 20 + ago // HOUR % 8 * 22
                at += world.chance.randint(1, longest_pause) * SECOND
            self._insert(self._call("query_raw_memories", world.began - 75 * MINUTE), None)

    def serve(self, now: int, *, is_retrying: bool) -> None:
        """The calls of one second, and with `is_retrying` those that agents repeat because the model has failed."""
        with self._connection:
            for tool in [self._pick_tool(), *(script.TOOLS_THAT_EMBED if is_retrying else ())]:
                self._serve(tool, now, has_ended=True)

    def freeze(self, now: int) -> None:
        with self._connection:
            self._freeze(now)

    def thaw(self, now: int) -> None:
        with self._connection:
            self._thaw(now)

    def close(self) -> None:
        self._connection.close()

    def _pick_tool(self) -> str:
        return self._world.chance.choices(list(script.TOOLS), [tool.share for tool in script.TOOLS.values()])[0]

    def _serve(self, tool: str, at: int, *, has_ended: bool = False) -> None:
        chance = self._world.chance
        took = int(script.TOOLS[tool].usual_ms * chance.lognormvariate(0, 0.5))
        call = self._call(tool, at - took if has_ended else at)
        if tool == "add_message":
            self._deliver_message(call["timestamp"])
        elif tool == "add_memory":
            self._accept_memory(call["timestamp"])
        elif tool == "query_raw_memories" and not self._ask_model("mc-query-embedding", call["timestamp"]):
            call |= {"failure_stage": "health_gate", "error_name": "HealthGateError"}
        elif chance.random() < 0.01:
            call |= {"failure_stage": "dispatch", "error_name": "ValidationError", "error_code": "INVALID_ARGUMENT"}
        self._insert(call, took)

    def _call(self, tool: str, at: int, shape: Json | None = None, caller: str | None = None) -> Json:
        chance = self._world.chance
        return {
            "id": self._world.new_id(),
            "sequence_id": "demo",
            "agent_id": caller or chance.choice(script.CALLERS),
            "timestamp": at,
            "tool": tool,
            "args_shape": json.dumps(shape or script.TOOLS[tool].shape),
            "args_bytes": chance.randint(20, 400),
            "result_bytes": chance.randint(200, 4000) * (200 if shape == _SWEEP else 1),
        }

    def _insert(self, call: Json, took: int | None) -> None:
        """A call that took None has not ended."""
        if took is not None:
            ending = {"duration_ms": took, "completed_at": call["timestamp"] + took}
            call = call | ending | {"success": "failure_stage" not in call}
        stores.put_row(self._connection, CALLS.name, call)

    def _freeze(self, at: int) -> None:
        """The oldest call under way is an innocent one, as it so often is."""
        self._frozen_in = [self._call("healthcheck", at - 30), self._call("list_messages", at, _SWEEP, _SWEEPER)]
        for call in self._frozen_in:
            self._insert(call, None)

    def _thaw(self, at: int) -> None:
        calls, self._frozen_in = self._frozen_in, []
        for call in calls:
            self._insert(call, at - call["timestamp"])
        sweep = calls[-1]
        block = {"ended_at": at, "duration_ms": at - sweep["timestamp"], "gc_ms": 900}
        stores.put_row(self._connection, "mc_event_loop_block", block | {"call_ids": json.dumps([sweep["id"]])})

    def _ask_model(self, stage: str, at: int) -> bool:
        """Returns whether it answered."""
        took = self._world.chance.randint(90, 260) if self.model_is_up else 3
        call = {"activity_id": self._world.new_id(), "service": "memory-core", "operation_stage": stage}
        model = {"role": "embedding", "provider": "openAiCompatible", "model": "demo-embedder", "priority": "batch"}
        times = {"enqueued_at": at, "started_at": at, "completed_at": at + took}
        outcome = {"success": self.model_is_up, "failure_stage": None if self.model_is_up else "provider"}
        stores.put_row(self._connection, "provider_activity_log", call | model | times | outcome)
        return self.model_is_up

    def _accept_memory(self, at: int) -> None:
        """The call succeeds once the memory is in the write-ahead log, whether or not it is ever embedded."""
        memory = _Memory(self._world.new_id(), at)
        self._log([memory], "", {"timestamp": at, "document": "A simulated memory.", "graphProjectionVersion": 1})
        self._log([memory], ".graph", {"projectedAt": at + 20})
        self._not_embedded.append(memory)
        if self._ask_model("mc-wal-drain-embedding", at):
            self._log(self._not_embedded, ".embedded", {"embeddedAt": at + 300})
            self._not_embedded.clear()

    def _deliver_message(self, at: int) -> None:
        path, key = self._world.data / "memory-wal" / "messages" / f"message-wal-{iso(at)[:10]}", self._world.new_id()
        stores.append_line(path.with_suffix(".jsonl"), {"id": key, "timestamp": at, "graphProjectionVersion": 1})
        stores.append_line(path.with_suffix(".graph.jsonl"), {"id": key, "projectedAt": at + 15})

    def _log(self, memories: Sequence[_Memory], marker: str, fields: Json) -> None:
        for memory in memories:
            path = self._world.data / "memory-wal" / f"wal-{iso(memory.at)[:10]}{marker}.jsonl"
            stores.append_line(path, {"id": memory.id, **fields})
