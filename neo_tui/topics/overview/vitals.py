"""The vital signs: the rate of calls, their p95, their failures, and the health of what they depend on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from neo_tui.core.snapshot import Snapshot
from neo_tui.core.times import HOUR, MINUTE, latency
from neo_tui.core.view.frame import joined
from neo_tui.core.view.layout import line_width
from neo_tui.core.view.model import TROUBLE, Chart, Line, Listing, Panels, Span
from neo_tui.core.view.parts import field, muted, tone_of, worst_tone
from neo_tui.topics.calls.charts import OUTAGE_CODES, call_charts, per_minute, percent
from neo_tui.topics.calls.model import PULSE_MS
from neo_tui.topics.calls.source import CALLS
from neo_tui.topics.health.summary import vital_signs

_SPAN_MS = 6 * HOUR
_TITLES = ("Calls", "p95", "Failed")

Sign = tuple[str, Span]


@dataclass(frozen=True)
class _Brief:
    """The signs on one line. Those that are well give way first."""

    signs: Sequence[Sign]

    def __call__(self, width: int) -> Line:
        signs = list(self.signs)
        while line_width(line := joined(*([muted(f"{label} "), value] for label, value in signs))) > width:
            calm = [at for at, (_, value) in enumerate(signs) if value.tone not in TROUBLE]
            del signs[calm[-1] if calm else -1]
        return line


def _call_signs(snapshot: Snapshot) -> list[Sign]:
    """A figure is loud only while a finding says that it is wrong. A stale figure is never given."""
    if (log := snapshot[CALLS].value) is None:
        return [(title, muted("?")) for title in _TITLES]
    calls, failures, p95 = log.pulse
    rate = f"{per_minute(calls * MINUTE / PULSE_MS)}/min"
    figures = (
        Span(rate, tone_of(snapshot, *OUTAGE_CODES)),
        muted("-") if p95 is None else Span(latency(p95), tone_of(snapshot, "calls.slow", "calls.regressed")),
        Span(percent(failures / calls), tone_of(snapshot, "calls.failing")) if calls else muted("-"),
    )
    return list(zip(_TITLES, figures, strict=True))


def _call_panels(snapshot: Snapshot, signs: Sequence[Sign]) -> list[Listing | Chart]:
    reading = snapshot[CALLS]
    if reading.value is None:
        why = reading.why_unknown if reading.path is None else reading.detail or reading.why_unknown
        return [Listing(f"{title} ?", notes=[muted(why)]) for title in _TITLES]
    return [
        replace(chart, title=f"{title} {value.text}", tone=value.tone)
        for chart, (title, value) in zip(call_charts(snapshot, reading.value, _SPAN_MS), signs, strict=True)
    ]


def _health_panel(signs: Sequence[Sign]) -> Listing:
    """Trouble comes first, since the panel may be too low for every sign."""
    width = max((len(label) for label, _ in signs), default=0) + 2
    ordered = sorted(signs, key=lambda sign: sign[1].tone not in TROUBLE)
    notes = [field(label, value, width=width) for label, value in ordered]
    return Listing("Health", notes=notes, tone=worst_tone(value.tone for _, value in signs))


def vitals(snapshot: Snapshot) -> Panels:
    calls, health = _call_signs(snapshot), vital_signs(snapshot)
    return Panels([*_call_panels(snapshot, calls), _health_panel(health)], _Brief([*calls, *health]))
