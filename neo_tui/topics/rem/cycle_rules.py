"""Rules about REM cycles, from the run files alone."""

import math
from collections.abc import Iterator, Sequence
from itertools import islice

from neo_tui.core.finding import Finding, Level
from neo_tui.core.rule import rule
from neo_tui.core.settings import Settings
from neo_tui.core.snapshot import Snapshot
from neo_tui.core.text import counted
from neo_tui.core.times import latency, roughly, stamp
from neo_tui.topics.rem.cycles import Cycle, last_attempt
from neo_tui.topics.rem.runs_source import ACTIVE_CALL, RUNS
from neo_tui.topics.rem.settings import FORECAST_CYCLES, OVERFLOW_THRESHOLD
from neo_tui.topics.rem.trend import fit_trend

_OVERFLOW_ADVICE = (
    "Speed up that phase, lower NEO_REM_SLEEP_BATCH_LIMIT, or lengthen NEO_ORCHESTRATOR_DREAM_INTERVAL_MS."
)


@rule("rem.overflow", needs=[RUNS], evidence="cycles", rank=40)
def overflow(snapshot: Snapshot) -> Iterator[Finding]:
    """The newest cycle that was not skipped used too much of its cadence."""
    cycle = last_attempt(snapshot[RUNS].value)
    if cycle is None or not cycle.overflow:
        return
    took = "overflowed" if cycle.ratio is None else f"took {cycle.ratio:.0%} of"
    slowest = f"; {cycle.slowest_phase} was slowest" if cycle.slowest_phase else ""
    yield Finding(
        Level.CRITICAL if (cycle.ratio or 0) > 1 else Level.WARNING,
        f"The last cycle {took} its cadence{slowest}",
        _OVERFLOW_ADVICE,
        (cycle.run_id,),
        tuple(f"{name} took {latency(total)}" for name, total in islice(cycle.phase_totals.items(), 3)),
    )


def _forecast(cycles: Sequence[Cycle], settings: Settings) -> Finding | None:
    last, horizon = last_attempt(cycles), settings[FORECAST_CYCLES]
    completed = (cycle for cycle in cycles if cycle.outcome == "completed" and cycle.ratio is not None)
    recent = list(islice(completed, horizon))[::-1]
    if last is None or last.overflow or len(recent) < horizon:
        return None
    trend = fit_trend([cycle.ratio or 0 for cycle in recent])
    if not trend.rising or trend.level + trend.slope * horizon <= settings[OVERFLOW_THRESHOLD]:
        return None
    remaining = max(1, math.ceil((settings[OVERFLOW_THRESHOLD] - trend.level) / trend.slope))
    growth = {
        name: fit_trend([cycle.phase_totals.get(name, 0) for cycle in recent]).slope for name in recent[-1].phase_totals
    }
    growing = max(growth, key=growth.__getitem__, default=None)
    return Finding(
        Level.WARNING,
        f"Cycles will overflow in about {counted(remaining, 'cycle')}" + (f"; {growing} is growing" if growing else ""),
        _OVERFLOW_ADVICE,
        (recent[-1].run_id,),
        (f"The ratio is near {trend.level:.2f} and rose {trend.slope:.3f} a cycle over the last {horizon}",),
    )


@rule("rem.overflow-forecast", needs=[RUNS], evidence="cycles", rank=41)
def overflow_forecast(snapshot: Snapshot) -> Iterator[Finding]:
    """Cycles are growing so steadily that they will soon overflow."""
    if finding := snapshot.memo(_forecast, snapshot.need(RUNS), snapshot.settings):
        yield finding


@rule("rem.failed", needs=[RUNS], evidence="cycles", rank=42)
def failed(snapshot: Snapshot) -> Iterator[Finding]:
    """The newest cycle that was not skipped failed, or found sessions and digested none."""
    cycle = last_attempt(snapshot[RUNS].value)
    if cycle is None:
        return
    if cycle.outcome == "failed":
        where = f" in {cycle.failure_phase}" if cycle.failure_phase else ""
        summary = f"The last cycle failed{where}: {cycle.reason_code or 'no reason given'}"
    elif cycle.sessions and not cycle.digested:
        summary = f"The last cycle ended with 0 of {len(cycle.sessions)} digested"
    else:
        return
    yield Finding(
        Level.WARNING,
        summary,
        "Open the cycle for its failure reasons, and check that the model provider answers.",
        (cycle.run_id,),
        (f"It ended {stamp(cycle.completed_at)} as {cycle.outcome}, {cycle.reason_code}",),
    )


@rule("rem.active-call-stale", needs=[ACTIVE_CALL, RUNS], evidence="cycles", rank=43)
def active_call_stale(snapshot: Snapshot) -> Iterator[Finding]:
    """The active model call started before the newest cycle ended, so it is probably left over."""
    call, cycles = snapshot[ACTIVE_CALL].value, snapshot[RUNS].value
    if call and call.started_at is not None and cycles and call.is_left_over(cycles):
        yield Finding(
            Level.INFO,
            f"The active REM call is {roughly(snapshot.now - call.started_at)} old and probably left over",
            "A killed process leaves this file behind. The next provider call replaces it.",
            tuple(session for session in [call.entry.get("sessionId")] if isinstance(session, str)),
            (f"It started {stamp(call.started_at)}; the newest cycle ended {stamp(cycles[0].completed_at)}",),
        )
