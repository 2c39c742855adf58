"""Commands that only read."""

import click

from neo_tui.cli.options import DURATION, POSITIVE, Invocation, common_options
from neo_tui.cli.output import emit

_STATUS_CODES = {"ok": 0, "warning": 1, "critical": 2, "unknown": 3}


@click.command()
@common_options
def sources(invocation: Invocation) -> None:
    """List each source, its path and whether it can be read."""
    from neo_tui.services.snapshots import read_snapshot
    from neo_tui.topics.status import views as findings
    from neo_tui.views import documents

    snapshot = read_snapshot(invocation.locate())
    emit(invocation.as_json, documents.sources_document(snapshot), lambda: [findings.sources_listing(snapshot)])


@click.command()
@common_options
def status(invocation: Invocation) -> int:
    """Say what is wrong. Exits 0 ok, 1 warning, 2 critical, 3 unknown."""
    from neo_tui.services.snapshots import read_snapshot
    from neo_tui.topics.status import views as findings
    from neo_tui.views import documents

    snapshot = read_snapshot(invocation.locate())
    emit(invocation.as_json, documents.status_document(snapshot), lambda: findings.status_text(snapshot))
    return _STATUS_CODES[snapshot.level]


@click.command()
@click.option("--since", type=DURATION, help="The window. Default: 24h.")
@click.option("--limit", type=POSITIVE, help="The most rows in each list. Default: 50.")
@common_options
def calls(invocation: Invocation, since: int | None, limit: int | None) -> None:
    """Show unfinished calls, slow calls and each tool's metrics."""
    from neo_tui.services.snapshots import CALL_SOURCES, read_snapshot
    from neo_tui.topics.calls import views as calls
    from neo_tui.views import documents

    snapshot = read_snapshot(invocation.locate(window_ms=since, call_limit=limit), CALL_SOURCES)
    views = [calls.unfinished_listing, *([calls.tools_listing, calls.slow_listing] if snapshot.calls.value else [])]
    most = snapshot.settings.call_limit
    emit(invocation.as_json, documents.calls_document(snapshot), lambda: [view(snapshot, most) for view in views])


@click.command()
@click.option("--session", metavar="ID", help="Also count this session's entities.")
@click.option("--limit", type=POSITIVE, help="How many cycles. Default: 5.")
@common_options
def rem(invocation: Invocation, session: str | None, limit: int | None) -> None:
    """Show the REM pipeline's axes and its recent cycles."""
    from neo_tui.services.snapshots import REM_SOURCES, read_snapshot
    from neo_tui.topics.rem import pipeline_views as pipeline
    from neo_tui.views import documents

    snapshot = read_snapshot(invocation.locate(recent_limit=limit), REM_SOURCES)
    emit(invocation.as_json, documents.rem_document(snapshot, session), lambda: pipeline.rem_text(snapshot, session))


@click.command()
@click.argument("run_id")
@common_options
def cycle(invocation: Invocation, run_id: str) -> None:
    """Show one cycle's phases and sessions. The start of its id is enough."""
    from neo_tui.services.snapshots import read_cycle, read_snapshot
    from neo_tui.topics.rem import cycle_views as cycles
    from neo_tui.views import documents

    deployment = invocation.locate()
    entry = read_cycle(deployment, read_snapshot(deployment, ["runs"]), run_id)
    page = cycles.cycle_page(entry, deployment.settings)
    emit(invocation.as_json, documents.cycle_document(entry, deployment.settings), lambda: [page.title, *page.blocks])


@click.command()
@common_options
def residue(invocation: Invocation) -> int:
    """Judge what the last repair lost. Exits 1 when any escalates or a marker is unreadable."""
    from neo_tui.core.reading import State
    from neo_tui.services.snapshots import RESIDUE_SOURCES, read_snapshot
    from neo_tui.topics.residue import views as residue
    from neo_tui.topics.residue.verdict import ESCALATE
    from neo_tui.views import documents

    snapshot = read_snapshot(invocation.locate(), RESIDUE_SOURCES)
    emit(invocation.as_json, documents.residue_document(snapshot), lambda: residue.residue_text(snapshot))
    unreadable = any(marker.state is State.UNREADABLE for marker in snapshot.markers)
    return int(unreadable or any(each.verdict.outcome == ESCALATE for each in snapshot.judgements))


@click.command()
@common_options
def history(invocation: Invocation) -> int:
    """List the ledger: who did what, when and why."""
    from neo_tui.services.snapshots import read_snapshot
    from neo_tui.topics.history import views as history
    from neo_tui.views import documents

    snapshot = read_snapshot(invocation.locate(), ["ledger"])
    ledger = snapshot.ledger.value
    document = {"entries": ledger.entries if ledger else None, "problems": documents.problems(snapshot.ledger)}
    emit(invocation.as_json, document, lambda: [history.history_listing(snapshot)])
    return int(ledger is None)


@click.command()
@common_options
def report(invocation: Invocation) -> None:
    """Print a redacted incident report in Markdown."""
    from neo_tui.services.snapshots import read_snapshot
    from neo_tui.topics.status.incident_report import incident_report

    markdown = incident_report(read_snapshot(invocation.locate()))
    if invocation.as_json:
        emit(True, {"markdown": markdown}, list)
    else:
        click.echo(markdown)


COMMANDS = (sources, status, calls, rem, cycle, residue, history, report)
