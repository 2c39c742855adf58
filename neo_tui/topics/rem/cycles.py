"""REM cycles: a run entry's meaning, and the arithmetic of overflow."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from neo_tui.core import values
from neo_tui.core.errors import Unreadable
from neo_tui.core.neo import overflows
from neo_tui.core.values import Json

IDLE_REASON = "no-undigested-sessions"

_KNOWN_WRAPPER = "processUndigestedSessions"
_WRAPPED_SHARE = 0.9
_MESSAGE_KEYS = ("index", "role", "bytes", "tokensEstimate", "contentSha256Prefix")


class Phase(NamedTuple):
    name: str
    started_at: int | None
    wall_clock_ms: int
    status: str
    is_wrapper: bool


class SessionOutcome(NamedTuple):
    session_id: str
    digested: bool


@dataclass(frozen=True)
class Cycle:
    """What every screen needs of a run. The whole entry is read again when someone opens it."""

    run_id: str
    file_name: str
    started_at: int | None
    completed_at: int
    wall_clock_ms: int | None
    cadence_ms: int | None
    ratio: float | None
    overflow: bool | None
    outcome: str | None
    reason_code: str | None
    failure_phase: str | None
    phase_totals: dict[str, int]
    """Summed by name with wrappers left out, slowest first."""
    sessions: tuple[SessionOutcome, ...]

    @property
    def digested(self) -> int:
        return sum(session.digested for session in self.sessions)

    @property
    def slowest_phase(self) -> str | None:
        return next(iter(self.phase_totals), None)


class ActiveCall(NamedTuple):
    started_at: int | None
    entry: Json

    @property
    def description(self) -> str:
        session = values.text(self.entry.get("sessionId"))
        return self.step + (f", for session {session[:8]}" if session else "")

    @property
    def step(self) -> str:
        entry = self.entry
        words = f"{values.text(entry.get('phase')) or 'provider'} call"
        chunk, chunks = values.count(entry.get("chunkIndex")), values.count(entry.get("chunkCount"))
        if chunk is not None and chunks:
            words += f", chunk {chunk + 1}/{chunks}"
        if (attempt := values.count(entry.get("attempt")) or 1) > 1:
            words += f", attempt {attempt}"
        return words

    def is_left_over(self, cycles: Sequence[Cycle]) -> bool:
        return bool(cycles) and self.started_at is not None and self.started_at < cycles[0].completed_at


def last_attempt(cycles: Sequence[Cycle] | None) -> Cycle | None:
    """The newest cycle that was not skipped."""
    return next((cycle for cycle in cycles or () if cycle.outcome != "skipped"), None)


def parse_phases(entry: Json) -> list[Phase]:
    phases: list[Phase] = []
    for state in values.objects(entry.get("perPhaseStates")):
        name = values.text(state.get("phase")) or "unnamed"
        start = values.instant(state.get("startedAt"))
        length = values.count(state.get("wallClockMs")) or 0
        wraps = name == _KNOWN_WRAPPER or _is_filled_by(phases, name, start, length)
        phases.append(Phase(name, start, length, values.text(state.get("status")) or "unknown", wraps))
    return phases


def _is_filled_by(earlier: list[Phase], name: str, start: int | None, length: int) -> bool:
    """A phase is listed when it ends, so what it wraps comes right before it and fills its time."""
    if start is None or not length:
        return False
    inside = 0
    for phase in reversed(earlier):
        if phase.started_at is None or phase.started_at < start or phase.name == name:
            break
        if not phase.is_wrapper and phase.started_at + phase.wall_clock_ms <= start + length:
            inside += phase.wall_clock_ms
    return inside >= length * _WRAPPED_SHARE


def parse_cycle(entry: object, file_name: str, threshold: float) -> Cycle:
    if not isinstance(entry, dict) or (run_id := values.text(entry.get("runId"))) is None:
        raise Unreadable("not a run entry: it has no runId")
    if (completed_at := values.instant(entry.get("completedAt"))) is None:
        raise Unreadable("completedAt is not a time")
    wall_clock = values.count(entry.get("wallClockMs"))
    cadence = values.count(entry.get("configuredCadenceMs")) or None
    ratio = values.number(entry.get("cycleOverflowRatio"))
    signal = entry.get("cycleOverflowSignal")
    overflow = signal if isinstance(signal, bool) else None
    if wall_clock is not None and cadence:
        ratio = wall_clock / cadence if ratio is None else ratio
        overflow = overflows(wall_clock, cadence, threshold) if overflow is None else overflow
    totals: Counter[str] = Counter()
    for phase in parse_phases(entry):
        if not phase.is_wrapper:
            totals[phase.name] += phase.wall_clock_ms
    return Cycle(
        run_id=run_id,
        file_name=file_name,
        started_at=values.instant(entry.get("startedAt")),
        completed_at=completed_at,
        wall_clock_ms=wall_clock,
        cadence_ms=cadence,
        ratio=ratio,
        overflow=overflow,
        outcome=values.text(entry.get("outcome")),
        reason_code=values.text(entry.get("reasonCode")),
        failure_phase=values.text(entry.get("failurePhase")),
        phase_totals=dict(totals.most_common()),
        sessions=tuple(
            SessionOutcome(values.text(state.get("sessionId")) or "?", values.is_true(state.get("graphDigestedFlag")))
            for state in values.objects(entry.get("perSessionStates"))
        ),
    )


def parse_active_call(entry: object) -> ActiveCall:
    if not isinstance(entry, dict):
        raise Unreadable("not a JSON object")
    if "requestMessageFingerprints" in entry:
        # Whatever else a writer put beside a fingerprint could be the prompt itself.
        messages = values.objects(entry["requestMessageFingerprints"])
        kept = [{key: message[key] for key in _MESSAGE_KEYS if key in message} for message in messages]
        entry = {**entry, "requestMessageFingerprints": kept}
    return ActiveCall(values.instant(entry.get("startedAt")), entry)
