"""REM cycles."""

from collections.abc import Sequence, Sized

from neo_tui.core import values
from neo_tui.core.screen import Page
from neo_tui.core.settings import Settings
from neo_tui.core.snapshot import Snapshot
from neo_tui.core.text import listed
from neo_tui.core.times import elapsed, latency, midnight, roughly, stamp
from neo_tui.core.values import Json
from neo_tui.core.view.model import Block, Cell, Column, Drawing, Line, Listing, Row, Span, Tone
from neo_tui.core.view.parts import MOST_ROWS, field, figure, identifier, muted, ratio_bar, sparkline, trouble, when
from neo_tui.topics.rem.chroma_source import SUMMARIES
from neo_tui.topics.rem.cycles import Cycle, Phase, parse_cycle, parse_phases
from neo_tui.topics.rem.graph_source import GRAPH
from neo_tui.topics.rem.progress import cadence_ms, cycle_running_since
from neo_tui.topics.rem.runs_source import ACTIVE_CALL, RUNS
from neo_tui.topics.rem.settings import OVERFLOW_THRESHOLD
from neo_tui.topics.rem.summaries import Summaries

_TREND_CYCLES = 12
_COLUMNS = (
    Column("Started", 11),
    Column("Run", 8, needs=95),
    Column("Outcome", 9),
    Column("Took", 8, numeric=True),
    Column("Cadence"),
    Column("Ratio", 5, numeric=True),
    Column("", 8),
    Column("Digested", 8, numeric=True, needs=105),
    Column("Slowest", 13),
)
_STEPS = {"memorySessionIngest": "Ingest", "triVector": "Tri-Vector", "topology": "Topology", "gapSession": "Gaps"}
_KNOWN_KEYS = frozenset(
    """runId reason startedAt completedAt wallClockMs configuredCadenceMs cycleOverflowRatio cycleOverflowSignal
    outcome reasonCode failurePhase failureReason lastSuccessfulPhase cycleScopePhases perPhaseStates
    perSessionStates""".split()  # noqa: SIM905
)


def _tone(cycle: Cycle) -> Tone:
    return Tone.OK if not cycle.overflow else Tone.CRITICAL if (cycle.ratio or 0) > 1 else Tone.WARNING


def _outcome(word: str | None) -> Span:
    return Span(word or "?", {"failed": Tone.CRITICAL, "skipped": Tone.MUTED}.get(word or "", Tone.PLAIN))


def _row(cycle: Cycle, settings: Settings, today: int) -> Row:
    digested = Span(f"{cycle.digested}/{len(cycle.sessions)}", rank=cycle.digested) if cycle.sessions else muted("-")
    cells = (
        when(cycle.started_at, today),
        identifier(cycle.run_id),
        _outcome(cycle.outcome),
        figure(cycle.wall_clock_ms, latency),
        ratio_bar(cycle.ratio, settings[OVERFLOW_THRESHOLD], _tone(cycle)),
        figure(cycle.ratio, "{:.2f}".format),
        Span("OVERFLOW" if cycle.overflow else "", _tone(cycle)),
        digested,
        (cycle.slowest_phase or "") if cycle.outcome == "completed" else muted(cycle.reason_code or ""),
    )
    return Row(cycle.run_id, cells)


def _rows(cycles: Sequence[Cycle], settings: Settings, today: int) -> list[Row]:
    return [_row(cycle, settings, today) for cycle in cycles[:MOST_ROWS]]


def progress_line(snapshot: Snapshot) -> Line | None:
    if (since := cycle_running_since(snapshot)) is None:
        return None
    used = (snapshot.now - since) / cadence_ms(snapshot)
    tone = Tone.WARNING if used > snapshot.settings[OVERFLOW_THRESHOLD] else Tone.ACCENT
    line = [Span("In progress ", tone), Span(f"{elapsed(snapshot.now - since)}, {used:.0%} of cadence")]
    call = snapshot[ACTIVE_CALL].value
    if call and not call.is_left_over(snapshot[RUNS].value or ()):
        waited = "" if call.started_at is None else f"{roughly(snapshot.now - call.started_at)} "
        line.append(muted(f"; {waited}in its {call.step}"))
    return line


def _status(cycles: Sequence[Cycle], summaries: Summaries | None, nodes: Sized | None, is_past: bool) -> Line:
    recent = [cycle.ratio or 0 for cycle in cycles[: _TREND_CYCLES * 4] if cycle.outcome != "skipped"]
    counts = {
        "pending": len(summaries.pending) if summaries else None,
        "digested": len(summaries.digested) if summaries else None,
        "nodes": None if nodes is None else len(nodes),
    }
    axes = " · ".join(f"{figure(count).text} {name}" for name, count in counts.items())
    trend = sparkline(recent[:_TREND_CYCLES][::-1], 1)
    if is_past:
        return [Span(trend, Tone.ACCENT), Span(" present-day:", Tone.WARNING), Span(f" {axes}")]
    return [Span(trend and f"{trend}  ", Tone.ACCENT), Span(axes)]


def cycles_listing(snapshot: Snapshot, limit: int | None = None, *, with_progress: bool = True) -> Listing:
    cycles = snapshot[RUNS].shown
    notes = trouble(snapshot[RUNS], snapshot.now)
    if with_progress and (progress := progress_line(snapshot)):
        notes.append(progress)
    rows = snapshot.memo(_rows, cycles or (), snapshot.settings, midnight(snapshot.now))
    empty = "" if cycles is None else muted("No cycle has ended yet")
    status = snapshot.memo(_status, cycles or (), snapshot[SUMMARIES].value, snapshot[GRAPH].value, snapshot.is_past)
    return Listing("REM cycles", _COLUMNS, rows[:limit] if limit else rows, notes, empty, status)


def _waterfall_bar(phase: Phase, start: int, length: int) -> Drawing:
    def draw(width: int) -> Line:
        if phase.started_at is None:
            return []
        offset = min(width - 1, max(0, (phase.started_at - start) * width // length))
        size = min(width - offset, round(phase.wall_clock_ms * width / length))
        tone = Tone.CRITICAL if phase.status == "failed" else Tone.MUTED if phase.is_wrapper else Tone.ACCENT
        return [Span(" " * offset), Span(("─" if phase.is_wrapper else "█") * size or "│", tone)]

    return draw


def _waterfall(cycle: Cycle, phases: list[Phase]) -> Listing:
    start = cycle.started_at or min((phase.started_at for phase in phases if phase.started_at), default=0)
    length = max(1, cycle.completed_at - start)
    ordered = sorted(phases, key=lambda phase: (phase.started_at or 0, not phase.is_wrapper))[:MOST_ROWS]
    rows = [
        Row(
            phase.name,
            (
                muted(phase.name) if phase.is_wrapper else phase.name,
                _outcome(phase.status),
                figure(phase.wall_clock_ms, latency),
                _waterfall_bar(phase, start, length),
            ),
        )
        for phase in ordered
    ]
    columns = (Column("Phase", 25), Column("Status", 9), Column("Took", 8, numeric=True), Column(""))
    return Listing("Waterfall", columns, rows, empty=muted("No phase is on record"))


def _totals(cycle: Cycle) -> Listing:
    whole = max(1, cycle.wall_clock_ms or sum(cycle.phase_totals.values()))
    rows = [
        Row(name, (name, figure(total, latency), f"{total / whole:.0%}")) for name, total in cycle.phase_totals.items()
    ]
    columns = (Column("Phase", 25), Column("Took", 8, numeric=True), Column("Share", 5, numeric=True))
    return Listing("Time per phase", columns, rows, status=muted("wrappers left out"), empty=muted("None"))


def _step(state: Json, name: str) -> Span:
    step = values.mapping(state.get(name))
    word = _outcome(values.text(step.get("status")))
    if word.text != "completed":
        return word
    if (conflicts := values.count(step.get("conflictCount"))) is not None:
        return Span(f"{conflicts} found")
    attempts = values.count(step.get("attempts")) or 1
    return Span("ok" if attempts == 1 else f"ok, try {attempts}")


def _sessions(entry: Json) -> list[Block]:
    rows, failures = [], []
    for state in values.objects(entry.get("perSessionStates"))[:MOST_ROWS]:
        session = values.text(state.get("sessionId")) or "?"
        digested = Span("yes", Tone.OK) if values.is_true(state.get("graphDigestedFlag")) else Span("NO", Tone.WARNING)
        tokens = figure(values.count(state.get("payloadSizeTokens")))
        rows.append(
            Row(session, (identifier(session, Tone.PLAIN), tokens, *(_step(state, s) for s in _STEPS), digested))
        )
        kind = values.text(values.mapping(state.get("triVector")).get("errorKind"))
        if reasons := [*filter(None, [kind]), *values.texts(state.get("failureReasons"))]:
            failures.append(field(session[:8], Span(listed(reasons, 5), Tone.WARNING)))
    columns = [Column("Session"), Column("Tokens", 7, numeric=True)]
    columns += [*(Column(title, max(7, len(title) + 1)) for title in _STEPS.values()), Column("Digested", 8)]
    return [Listing("Sessions", columns, rows, empty=muted("None")), *failures]


def cycle_page(entry: Json, settings: Settings) -> Page:
    cycle = parse_cycle(entry, "", settings[OVERFLOW_THRESHOLD])
    ratio, cadence = figure(cycle.ratio, "{:.2f}".format).text, figure(cycle.cadence_ms, roughly).text
    lines: list[Cell] = [
        field("Outcome", _outcome(cycle.outcome), f", {cycle.reason_code or 'no reason code'}"),
        field("Ran", f"{figure(cycle.started_at, stamp).text} to {stamp(cycle.completed_at)} UTC"),
        field(
            "Took",
            f"{figure(cycle.wall_clock_ms, latency).text}, {ratio} of its {cadence} cadence ",
            Span("OVERFLOW" if cycle.overflow else "", _tone(cycle)),
        ),
    ]
    labels = {"reason": "Trigger", "failurePhase": "Failed in", "failureReason": "Because"}
    labels["lastSuccessfulPhase"] = "Last success"
    lines += [field(label, text) for key, label in labels.items() if (text := values.text(entry.get(key)))]
    lines += [field(key, str(value)) for key, value in entry.items() if key not in _KNOWN_KEYS]
    blocks = [*lines, _totals(cycle), _waterfall(cycle, parse_phases(entry)), *_sessions(entry)]
    return Page(f"Cycle {cycle.run_id}", blocks, cycle.run_id)
