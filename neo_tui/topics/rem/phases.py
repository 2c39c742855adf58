"""The phases of a REM cycle: which of them only wrap others, and which session each worked on."""

from collections.abc import Sequence
from typing import NamedTuple

from neo_tui.core import values
from neo_tui.core.values import Json

SESSION_STEPS = ("memorySessionIngest", "triVector", "topology", "gapSession")
"""What a cycle does with each session, in order."""
MODEL_STEPS = ("triVector", "topology")

_KNOWN_WRAPPER = "processUndigestedSessions"
_WRAPPED_SHARE = 0.9


class Phase(NamedTuple):
    """One timed step of a cycle."""

    name: str
    started_at: int | None
    wall_clock_ms: int
    status: str
    session_id: str | None = None
    is_wrapper: bool = False
    """Whether its time is that of other phases, so that a sum would count it twice."""


def parse_phases(entry: Json) -> list[Phase]:
    phases = [
        Phase(
            values.text(state.get("phase")) or "unnamed",
            values.instant(state.get("startedAt")),
            values.count(state.get("wallClockMs")) or 0,
            values.text(state.get("status")) or "unknown",
            values.text(values.mapping(state.get("details")).get("sessionId")),
        )
        for state in values.objects(entry.get("perPhaseStates"))
    ]
    sessions = [values.text(state.get("sessionId")) for state in values.objects(entry.get("perSessionStates"))]
    return _with_sessions(_with_wrappers(phases), sessions)


def _with_wrappers(phases: Sequence[Phase]) -> list[Phase]:
    """A phase is listed when it ends, so what it wraps comes right before it, and fills its time.

    Running totals and a stack keep this linear, however many phases overlap.
    """
    marked: list[Phase] = []
    time_before = [0]  # by position: the time of all earlier phases that are no wrappers
    openers: list[tuple[int, int]] = []  # the start and position of each phase that began before all later ones
    last_named: dict[str, int] = {}
    previous_end = 0
    for position, phase in enumerate(phases):
        start = -1 if phase.started_at is None else phase.started_at
        while openers and openers[-1][0] >= start:
            openers.pop()
        first_inside = 1 + max(openers[-1][1] if openers else -1, last_named.get(phase.name, -1))
        inside, end = time_before[position] - time_before[first_inside], start + phase.wall_clock_ms
        is_filled = start >= 0 and previous_end <= end and inside >= phase.wall_clock_ms * _WRAPPED_SHARE > 0
        is_wrapper = is_filled or phase.name == _KNOWN_WRAPPER
        marked.append(phase._replace(is_wrapper=True) if is_wrapper else phase)
        time_before.append(time_before[position] + (0 if is_wrapper else phase.wall_clock_ms))
        openers.append((start, position))
        last_named[phase.name], previous_end = position, end
    return marked


def _with_sessions(phases: list[Phase], sessions: Sequence[str | None]) -> list[Phase]:
    """Where the phases do not name their session, their order does: the steps start over for each one."""
    if any(phase.session_id for phase in phases):
        return phases
    turns: list[list[int]] = []
    last_step = len(SESSION_STEPS)
    for position, phase in enumerate(phases):
        if phase.name in SESSION_STEPS:
            if (step := SESSION_STEPS.index(phase.name)) <= last_step:
                turns.append([])
            turns[-1].append(position)
            last_step = step
    if len(turns) == len(sessions):  # anything else would be a guess
        for session_id, turn in zip(sessions, turns, strict=True):
            for position in turn:
                phases[position] = phases[position]._replace(session_id=session_id)
    return phases
