"""The strip that an operator steers by when rewinding."""

from neo_tui.core.timeline import Timeline
from neo_tui.core.times import clock_time
from neo_tui.core.view.layout import fit, spread
from neo_tui.core.view.model import Line, Span, Tone
from neo_tui.core.view.parts import bar_glyph, muted

_EDGE = 13


def timeline_lines(timeline: Timeline, at: int, width: int) -> list[Line]:
    """The call rate above; below it cycles (o, or O when overflowing, x when failed), stalls (!) and the cursor."""
    columns, length = max(1, width - 2 * _EDGE), timeline.end - timeline.start

    def column(instant: int) -> int:
        return min(columns - 1, max(0, (instant - timeline.start) * columns // length))

    bars = [Span(" ")] * columns
    if rate := timeline.rate:
        middles = (timeline.start + (2 * index + 1) * length // (2 * columns) for index in range(columns))
        buckets = (min(len(rate.calls) - 1, max(0, (each - rate.start) // rate.bucket_ms)) for each in middles)
        bars = [Span(bar_glyph(rate.calls[bucket], max(rate.calls)), Tone.ACCENT) for bucket in buckets]
    marks = [muted("·")] * columns
    for cycle in reversed(timeline.cycles):
        if timeline.start <= cycle.completed_at <= timeline.end:
            mark = Span("x", Tone.CRITICAL) if cycle.outcome == "failed" else Span("o", Tone.OK)
            marks[column(cycle.completed_at)] = Span("O", Tone.WARNING) if cycle.overflow else mark
    for start, end in timeline.stalls:
        for index in range(column(start), column(end) + 1):
            marks[index] = Span("!", Tone.CRITICAL)
    marks[column(at)] = Span("▲", Tone.STRONG)
    first, last = (muted(f" {clock_time(edge, timeline.end)} ") for edge in (timeline.start, timeline.end))
    legend = [Span(" !", Tone.CRITICAL), muted(" stall")]
    return [
        [*fit(first, _EDGE), *bars, *spread("", last, _EDGE)],
        [*fit([Span(" o", Tone.OK), muted(" cycle")], _EDGE), *marks, *spread("", [*legend, Span(" ")], _EDGE)],
    ]
