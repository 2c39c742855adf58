"""Writes the log of model calls."""

import uuid

_COLUMNS = """activity_id TEXT PRIMARY KEY, service, operation_stage, role, provider, model, priority, enqueued_at,
    started_at, completed_at, success, failure_stage, reaped_at"""


def model_calls(neo, times, *, fails=False, took=300, waited=0, stage="mc-wal-drain-embedding", **fields):
    """With `took=None` they are running, and with `waited=None` too they are still in the queue."""
    neo.sql(f"CREATE TABLE IF NOT EXISTS provider_activity_log ({_COLUMNS})")
    neo.sql("CREATE INDEX IF NOT EXISTS provider_completed ON provider_activity_log (completed_at)")
    rows = [
        {
            "activity_id": str(uuid.uuid4()),
            "service": "memory-core",
            "operation_stage": stage,
            "role": "embedding",
            "provider": "openAiCompatible",
            "model": "small-embedder",
            "priority": "batch",
            "enqueued_at": at,
            "started_at": None if waited is None else at + waited,
            "completed_at": None if took is None else at + waited + took,
            "success": None if took is None else not fails,
            "failure_stage": "provider" if fails else None,
        }
        | fields
        for at in times
    ]
    names = list(rows[0])
    neo.sql(f"INSERT INTO provider_activity_log ({', '.join(names)}) VALUES (:{', :'.join(names)})", *rows)
