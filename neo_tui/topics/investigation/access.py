"""How a query or a report reaches the call log, and the other evidence that goes with it."""

from neo_tui.core.context import Context
from neo_tui.core.errors import Missing, NeoTuiError, Unreadable, cause_of
from neo_tui.core.reading import State
from neo_tui.core.snapshot import Snapshot
from neo_tui.core.text import listed
from neo_tui.core.times import zoned
from neo_tui.core.view.model import Stretch
from neo_tui.topics.calls.settings import TELEMETRY_ENABLED
from neo_tui.topics.calls.source import CALLS
from neo_tui.topics.databases import GRAPH_DB
from neo_tui.topics.investigation.incident import Incident, Incidents, Kind, cycle_incidents, restart_incident
from neo_tui.topics.investigation.latencies import MOST_TOOL_NAMES, tool_names
from neo_tui.topics.investigation.model import Call, CallFilter
from neo_tui.topics.investigation.rebuilding import Rebuilder
from neo_tui.topics.investigation.source import TELEMETRY_OFF
from neo_tui.topics.investigation.table import CallTable
from neo_tui.topics.logs.hung_call import probable_hung_call
from neo_tui.topics.rem.runs_source import RUNS
from neo_tui.topics.services.model import MEMORY_CORE
from neo_tui.topics.services.restarts import RESTART_SOURCES, Restart, restarts
from neo_tui.topics.storage.pruned import pruned_note, pruned_runs_note, pruned_stretches
from neo_tui.topics.storage.pruned_source import PRUNED

UNREADABLE = (Missing, Unreadable, OSError)


def open_table(context: Context) -> CallTable:
    """Its long scans show their progress, and stop when the operator says so."""
    if not context.deployment.settings[TELEMETRY_ENABLED]:
        raise Missing(TELEMETRY_OFF)
    if (path := context.deployment.path(GRAPH_DB)) is None:
        raise Missing("the database is switched off")

    def between_reads(done: int, total: int) -> None:
        context.stop_if_cancelled()
        context.progress(100 * max(done, 0) // max(total, 1), 100)  # a scan counts in milliseconds of the log

    return CallTable(context.database(path), context.moment, between_reads)


def why_unread(context: Context, error: NeoTuiError | OSError) -> str:
    """The line in `problems` for one of the `UNREADABLE` errors."""
    state = State.MISSING if isinstance(error, Missing | FileNotFoundError) else State.UNREADABLE
    path = context.deployment.path(GRAPH_DB)
    return f"calls is {state}: {cause_of(error)}" + (f" ({path})" if path else "")


def memory_core_restarts(context: Context) -> list[Restart]:
    return [restart for restart in restarts(context.latest(*RESTART_SOURCES)) if restart.service == MEMORY_CORE]


def pruned_times(context: Context) -> list[Stretch]:
    return pruned_stretches(context.latest(PRUNED))


def blind_spots(context: Context, table: CallTable, wanted: CallFilter) -> list[str]:
    """Why there may have been calls that pass the filter, and yet are not listed."""
    pruned = pruned_note(context.latest(PRUNED), wanted.start, wanted.end)
    notes = [pruned] if pruned else []
    if wanted.unfinished and not table.records_starts:
        notes.append("Unfinished calls are not recorded by this version of Neo")
    if wanted.tool is not None and (unknown := unknown_tool(table, wanted.tool)):
        notes.append(unknown)
    return notes


def unknown_tool(table: CallTable, name: str) -> str | None:
    """What to say if the log has no call of that tool at all."""
    if name in (names := tool_names(table)) or len(names) == MOST_TOOL_NAMES:
        return None
    from difflib import get_close_matches

    close = get_close_matches(name.lower(), names)
    hint = f"; did you mean {listed(close)}?" if close else f"; it has {listed(names, 8)}" if names else ""
    return f"the call log has no tool named {name!r}{hint}"


def _with_word_from_the_log(context: Context, table: CallTable, incident: Incident) -> Incident:
    """Neo 13.1 has no row for a call that hangs, but the server's log may have announced it."""
    if incident.kind is not Kind.SILENCE or incident.ended_at is not None or table.records_starts:
        return incident
    if (hung := probable_hung_call(context.latest(CALLS, *RESTART_SOURCES))) is None:
        return incident
    reason = f"the server's log shows a call of {hung.tool} at {zoned(hung.at)} that never returned"
    return incident._replace(
        summary=f"{incident.summary}; probably {hung.tool} hangs", reasons=(reason, *incident.reasons)
    )


def read_incidents(context: Context, start: int, snapshot: Snapshot | None = None) -> Incidents:
    """Each kind is rebuilt from its own evidence, so one source that cannot be read hides only its own."""
    snapshot, now = snapshot or context.latest(RUNS, *RESTART_SOURCES), context.moment.now
    problems = [*snapshot[RUNS].problem_lines]
    evidence = [reading for source, reading in snapshot.readings.items() if source in RESTART_SOURCES]
    for reading in evidence:
        problems += reading.problem_lines if reading.state is State.UNREADABLE else []
    cycles = snapshot[RUNS].value
    if cycles and start < cycles[-1].began_at and (pruned := pruned_runs_note(context.latest(PRUNED), start)):
        problems.append(pruned)
    known = restarts(snapshot)
    found = [*cycle_incidents(snapshot[RUNS].value or ())]
    cut_off: dict[Restart, list[Call]] = {}
    try:
        table = open_table(context)
        ours = [restart for restart in known if restart.service == MEMORY_CORE]
        rebuilder = Rebuilder(table, snapshot.settings, start, [each.at for each in ours], pruned_times(context))
        found += (_with_word_from_the_log(context, table, incident) for incident in rebuilder.incidents())
        cut_off = {restart: rebuilder.cut_off_by(restart.at) for restart in ours if restart.at >= start}
        problems += blind_spots(context, table, CallFilter(start, table.end))
    except UNREADABLE as error:
        problems.append(why_unread(context, error))
    stalls = {incident.ended_at: incident for incident in found if incident.kind is Kind.STALL}
    for restart in known:
        is_ours = restart in cut_off
        found.append(
            restart_incident(restart, cut_off[restart], stalls.get(restart.at))
            if is_ours
            else restart_incident(restart)
        )
    found = [incident for incident in found if incident.period.overlaps(start - 1, context.moment.horizon + 1)]
    found.sort(key=lambda incident: (-incident.started_at, incident.key))
    return Incidents(start, now, found, problems, any(reading.value for reading in evidence))
