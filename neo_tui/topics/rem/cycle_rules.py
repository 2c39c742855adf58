"""Rules about REM cycles, from the run files alone."""

import math
from collections.abc import Iterator, Sequence
from itertools import islice

from neo_tui.core.finding import Finding, Level
from neo_tui.core.memo import remember_last
from neo_tui.core.settings import Settings
from neo_tui.core.snapshot import Snapshot
from neo_tui.core.text import counted
from neo_tui.core.times import latency, roughly, stamp
from neo_tui.topics.rem.cycles import Cycle, last_attempt
from neo_tui.topics.rem.trend import fit_trend

_OVERFLOW_ADVICE = (
    "Speed up that phase, lower NEO_REM_SLEEP_BATCH_LIMIT, or lengthen NEO_ORCHESTRATOR_DREAM_INTERVAL_MS."
)


def overflow(snapshot: Snapshot) -> Iterator[Finding]:
    cycle = last_attempt(snapshot.runs.value)
    if cycle is None or not cycle.overflow:
        return
    took = "overflowed" if cycle.ratio is None else f"took {cycle.ratio:.0%} of"
    slowest = f"; {cycle.slowest_phase} was slowest" if cycle.slowest_phase else ""
    yield Finding(
        "rem.overflow",
        Level.CRITICAL if (cycle.ratio or 0) > 1 else Level.WARNING,
        f"The last cycle {took} its cadence{slowest}",
        _OVERFLOW_ADVICE,
        (cycle.run_id,),
        tuple(f"{name} took {latency(total)}" for name, total in islice(cycle.phase_totals.items(), 3)),
    )


@remember_last
def _forecast(cycles: Sequence[Cycle], settings: Settings) -> Finding | None:
    last, horizon = last_attempt(cycles), settings.forecast_cycles
    completed = (cycle for cycle in cycles if cycle.outcome == "completed" and cycle.ratio is not None)
    recent = list(islice(completed, horizon))[::-1]
    if last is None or last.overflow or len(recent) < horizon:
        return None
    trend = fit_trend([cycle.ratio or 0 for cycle in recent])
    if not trend.rising or trend.level + trend.slope * horizon <= settings.overflow_threshold:
        return None
    remaining = max(1, math.ceil((settings.overflow_threshold - trend.level) / trend.slope))
    growth = {
        name: fit_trend([cycle.phase_totals.get(name, 0) for cycle in recent]).slope for name in recent[-1].phase_totals
    }
    growing = max(growth, key=growth.__getitem__, default=None)
    return Finding(
        "rem.overflow-forecast",
        Level.WARNING,
        f"Cycles will overflow in about {counted(remaining, 'cycle')}" + (f"; {growing} is growing" if growing else ""),
        _OVERFLOW_ADVICE,
        (recent[-1].run_id,),
        (f"The ratio is near {trend.level:.2f} and rose {trend.slope:.3f} a cycle over the last {horizon}",),
    )


def overflow_forecast(snapshot: Snapshot) -> Iterator[Finding]:
    if finding := _forecast(snapshot.runs.value or (), snapshot.settings):
        yield finding


def failed(snapshot: Snapshot) -> Iterator[Finding]:
    cycle = last_attempt(snapshot.runs.value)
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
        "rem.failed",
        Level.WARNING,
        summary,
        "Open the cycle for its failure reasons, and check that the model provider answers.",
        (cycle.run_id,),
        (f"It ended {stamp(cycle.completed_at)} as {cycle.outcome}, {cycle.reason_code}",),
    )


def active_call_stale(snapshot: Snapshot) -> Iterator[Finding]:
    call, cycles = snapshot.active_call.value, snapshot.runs.value
    if call and call.started_at is not None and cycles and call.is_left_over(cycles):
        yield Finding(
            "rem.active-call-stale",
            Level.INFO,
            f"The active REM call is {roughly(snapshot.now - call.started_at)} old and probably left over",
            "A killed process leaves this file behind. The next provider call replaces it.",
            tuple(session for session in [call.entry.get("sessionId")] if isinstance(session, str)),
            (f"It started {stamp(call.started_at)}; the newest cycle ended {stamp(cycles[0].completed_at)}",),
        )


RULES = (overflow, overflow_forecast, failed, active_call_stale)
