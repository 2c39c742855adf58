"""Commands that prune, and the one that undoes it."""

import signal
import threading
from pathlib import Path

import click

from neo_tui.cli.options import DURATION, Invocation, common_options, yes_option
from neo_tui.cli.output import confirmed, emit, progress_bar
from neo_tui.core.neo import TELEMETRY_TABLES
from neo_tui.core.text import counted
from neo_tui.core.times import iso

_no_archive_option = click.option("--no-archive", is_flag=True, help="Keep no copy of what is removed.")


@click.group()
def prune() -> None:
    """Remove old run files or old telemetry, archiving them first."""


@prune.command()
@click.option("--keep", type=int, help="How many of the newest to keep; 0 keeps all. Default: 200.")
@yes_option
@_no_archive_option
@common_options
def runs(invocation: Invocation, keep: int | None, yes: bool, no_archive: bool) -> None:
    """Remove all but the newest REM run files."""
    from neo_tui.topics.storage.prune_runs import apply_prune_runs, plan_prune_runs
    from neo_tui.views.plans import runs_done, runs_plan

    journal, as_json = invocation.journal(), invocation.as_json
    deployment = journal.deployment
    plan = plan_prune_runs(deployment, deployment.settings.retention_limit if keep is None else keep)
    names, archive = [run.name for run in plan.removed], None
    shown = runs_plan(plan, not no_archive)
    applied = confirmed(
        shown, "Remove them?", yes=yes, as_json=as_json, refusal=deployment.why_no_actions, idle=not names
    )
    if applied:
        names, archive = apply_prune_runs(journal, plan, archive=not no_archive)
    document = {"applied": applied, "keep": plan.keep, "removed": names, "archive": archive and str(archive)}
    emit(as_json, document, lambda: [runs_done(names, archive)] * applied)


@prune.command()
@click.option("--older-than", type=DURATION, required=True, help="Such as 30d.")
@click.option("--table", "tables", type=click.Choice(TELEMETRY_TABLES), multiple=True, help="Default: all three.")
@yes_option
@_no_archive_option
@common_options
def telemetry(invocation: Invocation, older_than: int, tables: tuple[str, ...], yes: bool, no_archive: bool) -> int:
    """Remove old rows from the call, question and action logs. Ctrl+C stops after the current batch."""
    import asyncio

    from neo_tui.topics.storage.prune_telemetry import apply_prune_telemetry, plan_prune_telemetry
    from neo_tui.views.plans import telemetry_done, telemetry_plan

    journal, as_json = invocation.journal(), invocation.as_json
    deployment = journal.deployment
    cutoff = (journal.clock() if deployment.at is None else deployment.at) - older_than
    plan = plan_prune_telemetry(deployment, cutoff, list(dict.fromkeys(tables or TELEMETRY_TABLES)))
    shown, refusal, result = telemetry_plan(plan, not no_archive), deployment.why_no_actions, None
    if confirmed(shown, "Remove them?", yes=yes, as_json=as_json, refusal=refusal, idle=not plan.rows):
        cancelled = threading.Event()
        for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(stop) is not signal.SIG_IGN:  # as under nohup
                signal.signal(stop, lambda *_: cancelled.set())
        with progress_bar("Pruning") as advance:
            pruning = apply_prune_telemetry(
                journal,
                plan,
                archive=not no_archive,
                on_progress=lambda done: advance(done, plan.rows),
                is_cancelled=cancelled.is_set,
            )
            result = asyncio.run(pruning)
    document = {
        "applied": result is not None,
        "outcome": result.outcome if result else "planned",
        "cutoff": iso(cutoff),
        "longestLockMs": result and round(result.longest_lock * 1000, 1),
        "tables": [
            {
                "table": each.table,
                "database": str(each.database),
                "rows": result.removed.get(each.table, 0) if result else each.rows,
                "unfinishedKept": each.unfinished_kept,
                "archive": str(result.archives[each.table]) if result and each.table in result.archives else None,
            }
            for each in plan.tables
        ],
    }
    emit(as_json, document, lambda: [telemetry_done(result), *map(str, result.archives.values())] if result else [])
    return int(result is not None and result.outcome != "finished")


@click.command()
@click.argument("archive", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@yes_option
@common_options
def restore(invocation: Invocation, archive: Path, yes: bool) -> None:
    """Put the rows of a telemetry archive back."""
    import asyncio

    from neo_tui.topics.storage.prune_telemetry import apply_restore, plan_restore
    from neo_tui.views.plans import restore_plan

    journal, as_json = invocation.journal(), invocation.as_json
    plan = plan_restore(journal.deployment, archive.absolute())
    applied = confirmed(
        restore_plan(plan), "Restore?", yes=yes, as_json=as_json, refusal=journal.deployment.why_no_actions
    )
    rows = asyncio.run(apply_restore(journal, plan)) if applied else plan.rows
    document = {"applied": applied, "table": plan.table, "database": str(plan.database), "rows": rows}
    emit(as_json, document, lambda: [f"Restored {counted(rows, 'row')}."] * applied)


COMMANDS = (prune, restore)
