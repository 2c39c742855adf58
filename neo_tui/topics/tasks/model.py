"""What Neo's orchestrator says it is doing."""

from typing import NamedTuple

from neo_tui.core import values
from neo_tui.core.errors import Unreadable

REM_TASK = "dream"


class RemTask(NamedTuple):
    running: bool
    last_run_at: int | None
    last_success_at: int | None
    last_error_at: int | None


class Lease(NamedTuple):
    """The heavy-maintenance lease. Its token is left behind at parsing, so nothing can show it."""

    owner: str
    reason: str | None
    pid: int | None
    acquired_at: int | None
    expires_at: int | None

    def has_expired(self, now: int) -> bool:
        return self.expires_at is not None and self.expires_at <= now


def parse_rem_task(state: object) -> RemTask:
    if not isinstance(state, dict):
        raise Unreadable("not a JSON object")
    task = values.mapping(state.get(REM_TASK))
    times = (values.instant(task.get(key)) for key in ("lastRunAt", "lastSuccessAt", "lastErrorAt"))
    return RemTask(values.is_true(task.get("running")), *times)


def parse_lease(lease: object) -> Lease:
    if not isinstance(lease, dict):
        raise Unreadable("not a JSON object")
    return Lease(
        owner=values.text(lease.get("owner")) or "an unnamed task",
        reason=values.text(lease.get("reason")),
        pid=values.count(lease.get("pid")),
        acquired_at=values.instant(lease.get("acquiredAt")),
        expires_at=values.instant(lease.get("expiresAt")),
    )
