"""What the three call recorders share: the context manager, the decorator and the MCP middleware."""

import functools
import inspect
import os
import sqlite3
import time
import uuid
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Self, TypeVar, cast, overload

from neo_tui.recording.payloads import storable
from neo_tui.recording.schema import Table
from neo_tui.recording.wrappers import is_early_close, wrapper_for, wrapper_for_unstarted
from neo_tui.recording.writer import Row, Writer, log

Function = TypeVar("Function", bound=Callable[..., Any])
Result = TypeVar("Result")


def epoch_ms() -> int:
    return time.time_ns() // 1_000_000


@dataclass(repr=False)  # its arguments must not end up in a log by accident
class Call:
    """A call under way. Set `result`; or set `error` to record a failure that raised nothing."""

    tool: str
    args: object
    started_at: int
    session_id: str | None = None
    id: str = field(default_factory=lambda: str(uuid.uuid4()))
    result: object = None
    error: BaseException | str | None = None
    failure_stage: str = "dispatch"
    _secrets: set[str] | None = field(default_factory=set, init=False)
    _args_bytes: int | None = field(default=None, init=False)


class ToolError(Exception):
    """A failure that the MCP SDK reported as an `isError` result."""


class Recorder(ABC):
    """Writes one of Neo's log tables. It is safe across threads, tasks and forks, and never raises into a call."""

    _table: ClassVar[Table]

    def __init__(
        self,
        db_path: str | os.PathLike[str],
        *,
        enabled: bool = True,
        agent_id: str | None = None,
        queue_size: int = 1000,
        clock: Callable[[], int] = epoch_ms,
    ) -> None:
        self.enabled = enabled
        self._clock = clock
        self._agent_id = storable(agent_id or os.environ.get("NEO_AGENT_ID") or os.environ.get("USER") or "unknown")
        self._writer = Writer(Path(db_path), self._table, self._prepare, queue_size)
        if enabled:
            self._writer.attempt(lambda connection: None)

    @property
    def dropped(self) -> int:
        """Writes that were lost for good."""
        return self._writer.dropped

    @property
    def pending(self) -> int:
        """Rows waiting for another try."""
        return self._writer.pending

    def close(self) -> None:
        """Give pending rows a last try, and count those that remain as dropped."""
        self._writer.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @contextmanager
    def call(self, tool: str, args: object = None, *, session_id: str | None = None) -> Iterator[Call]:
        """Records the block as one call. An exception or a cancellation is a failure, and is raised as it was."""
        call = Call(tool, args, self._clock(), session_id)
        self._safely(self._on_start, call)
        with self._ending(call):
            yield call

    @contextmanager
    def _ending(self, call: Call) -> Iterator[Call]:
        try:
            yield call
        except BaseException as error:
            if not is_early_close(error):
                call.error = error
            raise
        finally:
            self._safely(self._on_end, call)

    @overload
    def record(self, tool: Function, /) -> Function: ...
    @overload
    def record(self, tool: str, /) -> Callable[[Function], Function]: ...
    def record(self, tool: Function | str, /) -> Function | Callable[[Function], Function]:
        """Decorates a function or a generator, sync or async: `@recorder.record`, or `@recorder.record("name")`."""
        if isinstance(tool, str):
            return lambda function: self._wrap(function, tool)
        return self._wrap(tool, getattr(tool, "__name__", type(tool).__name__))

    def _wrap(self, function: Function, tool: str) -> Function:
        signature = inspect.signature(function)

        def named(args: tuple[object, ...], kwargs: dict[str, object]) -> dict[str, object]:
            try:
                bound = signature.bind(*args, **kwargs).arguments
            except TypeError:  # the function itself will say what is wrong
                return {"args": args, **kwargs}
            return {name: value for name, value in bound.items() if name not in ("self", "cls")}

        def begin(*args: object, **kwargs: object) -> AbstractContextManager[Call]:
            return self.call(tool, named(args, kwargs))

        if wrap := wrapper_for(function):
            return cast(Function, functools.wraps(function)(wrap(function, begin)))

        @functools.wraps(function)
        def recorded(*args: object, **kwargs: object) -> object:
            with self.call(tool, named(args, kwargs)) as call:
                call.result = result = function(*args, **kwargs)
            # Behind another decorator, the work may not have begun. If it ever does, its end completes the row again.
            if wrap_later := wrapper_for_unstarted(result, function):
                call.result = None
                return wrap_later(lambda: result, lambda: self._ending(call))()
            return result

        return cast(Function, recorded)

    async def middleware(self, ctx: Any, call_next: Callable[[Any], Awaitable[Result]]) -> Result:
        """For the official SDK: `MCPServer(name, middleware=[recorder.middleware])`."""
        if ctx.method != "tools/call":
            return await call_next(ctx)
        params = ctx.params if isinstance(ctx.params, Mapping) else {}
        with self.call(params.get("name") or "unknown", params.get("arguments")) as call:
            call.result = result = await call_next(ctx)
            call.error = _reported_failure(result)
            return result

    def _safely(self, step: Callable[[Call], None], call: Call) -> None:
        if self.enabled:
            try:
                step(call)
            except Exception as error:
                self._writer.count_drop()
                log.warning("could not record a call: %s", type(error).__name__)

    def _identity(self, call: Call) -> Row:
        session = call.session_id or os.environ.get("NEO_SESSION_ID")
        return {
            "id": call.id,
            "agent_id": self._agent_id,
            "session_id": storable(session) if session else None,
            "sequence_id": f"{self._agent_id}_{call.started_at}",
            "timestamp": call.started_at,
            "tool": storable(call.tool),
        }

    def _outcome(self, call: Call) -> dict[str, int]:
        return {"success": int(call.error is None), "duration_ms": max(0, self._clock() - call.started_at)}

    def _prepare(self, connection: sqlite3.Connection) -> None:
        for index in self._table.indexes:
            connection.execute(self._table.create_index(index))

    def _on_start(self, call: Call) -> None:  # noqa: B027 (only the call log records starts)
        pass

    @abstractmethod
    def _on_end(self, call: Call) -> None: ...


def _reported_failure(result: object) -> ToolError | None:
    def part(whole: object, *names: str) -> Any:
        found = (whole.get(name) if isinstance(whole, Mapping) else getattr(whole, name, None) for name in names)
        return next(filter(None, found), None)

    if not part(result, "isError", "is_error"):
        return None
    return ToolError(" ".join(str(part(block, "text") or "") for block in part(result, "content") or ()))
