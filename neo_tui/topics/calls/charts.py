"""The call log as charts: how many calls, how slow, how many failed, and why a stretch has none."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from neo_tui.core.screen import Rewind
from neo_tui.core.snapshot import Snapshot
from neo_tui.core.times import MINUTE, latency, roughly
from neo_tui.core.view.model import Absence, Chart, Listing, Mark, Series, Stretch, Tone
from neo_tui.core.view.parts import muted, trouble
from neo_tui.topics.calls.model import CallLog, Rate
from neo_tui.topics.calls.settings import SLOW_AFTER, WINDOW
from neo_tui.topics.calls.source import CALLS
from neo_tui.topics.services.model import MEMORY_CORE
from neo_tui.topics.services.restarts import restart_times
from neo_tui.topics.storage.pruned import pruned_stretches

OUTAGE_CODES = ("calls.stalled", "calls.silent")
_GAPS_IN_AN_OUTAGE = 10  # how many of the usual gaps between calls a silence must outlast
_FEWEST_NOTABLE = 3
_NOTABLE_FAILURES = 0.1  # a bucket in which this share of the calls failed is drawn as a warning


class CallCharts(NamedTuple):
    """Three views of the same buckets."""

    rate: Chart
    p95: Chart
    failures: Chart


def per_minute(rate: float) -> str:
    return f"{rate:,.0f}" if rate >= 10 else f"{rate:.2g}"


def percent(share: float) -> str:
    """One failure never rounds to none, and one success never to all."""
    return "<1%" if 0 < share < 0.01 else ">99%" if 0.99 < share < 1 else f"{share:.0%}"


def _past_outages(log: CallLog, slow_after: int) -> list[Stretch]:
    """Silences that began with a call that hung. One without such a trace may only have been a quiet time."""
    return [
        Stretch(each.began_at, each.resumed_at, Absence.OUTAGE)
        for each in log.interruptions
        if each.usual_gap_ms is not None
        and each.resumed_at - each.began_at >= max(slow_after, _GAPS_IN_AN_OUTAGE * each.usual_gap_ms)
    ]


def _absences(snapshot: Snapshot, log: CallLog) -> list[Stretch]:
    """Where the log is blank for another reason than that nobody called."""
    # To the end of the current minute, so that the charts stay the same from one second to the next.
    end = (snapshot.now // MINUTE + 1) * MINUTE
    under_way = [
        Stretch(finding.since, end, Absence.OUTAGE)
        for finding in snapshot.findings
        if finding.code in OUTAGE_CODES and finding.since is not None
    ]
    pruned = pruned_stretches(snapshot)
    # A silence that a prune left behind is no outage.
    past = snapshot.memo(_past_outages, log, snapshot.settings[SLOW_AFTER])
    outages = [each for each in past if not any(cut.start < each.end and each.start < cut.end for cut in pruned)]
    return [*outages, *under_way, *pruned, Stretch(0, log.first_started_at or end, Absence.NOT_RECORDED)]


def _rewind_to_end(start: int, end: int) -> Rewind:
    return Rewind(end)


def _draw(rate: Rate, slow_after: int, now: int, span_ms: int) -> CallCharts:
    """The last `span_ms` of the log. The newest bucket is rated by the time that has passed in it."""
    last = min(len(rate.calls), max(1, (now - rate.start) // rate.bucket_ms + 1))
    shown = slice(max(0, last - max(1, span_ms // rate.bucket_ms)), last)
    calls, failures, p95 = rate.calls[shown], rate.failures[shown], rate.p95_ms[shown]
    start = rate.start + shown.start * rate.bucket_ms
    passed = now - (rate.start + (last - 1) * rate.bucket_ms)
    lengths = [rate.bucket_ms] * (len(calls) - 1) + [min(rate.bucket_ms, passed + MINUTE)]

    def rates(counts: Sequence[int]) -> list[float]:
        return [count * MINUTE / length for count, length in zip(counts, lengths, strict=False)]

    shares = [failed / count if count else None for failed, count in zip(failures, calls, strict=True)]
    notable = [
        share if failed >= _FEWEST_NOTABLE and (share or 0) >= _NOTABLE_FAILURES else None
        for share, failed in zip(shares, failures, strict=True)
    ]
    overdue = [value if value is not None and value >= slow_after else None for value in p95]
    both = [Series("calls a minute", rates(calls), Tone.CALM), Series("failed", rates(failures), Tone.WARNING)]
    slow = [Series("p95", p95, Tone.CALM), Series("", overdue, Tone.WARNING)]
    failed = [Series("failed", shares, Tone.CALM), Series("", notable, Tone.WARNING)]
    return CallCharts(
        Chart("Calls", start, rate.bucket_ms, both, per_minute, open=_rewind_to_end),
        Chart("p95", start, rate.bucket_ms, slow, latency, least_top=100),
        Chart("Failed", start, rate.bucket_ms, failed, percent, least_top=0.4),
    )


def call_charts(snapshot: Snapshot, log: CallLog, span_ms: int) -> CallCharts:
    """They equal the last ones until a call finishes or a minute passes, so an idle screen does not draw them."""
    minute = snapshot.now // MINUTE * MINUTE
    charts = snapshot.memo(_draw, log.rate, snapshot.settings[SLOW_AFTER], minute, span_ms)
    stretches = _absences(snapshot, log)
    marks = [Mark(at, "restart", Tone.INFO) for at in restart_times(snapshot, MEMORY_CORE)]
    return CallCharts(*(replace(chart, stretches=stretches, marks=marks) for chart in charts))


def rate_chart(snapshot: Snapshot) -> Chart | Listing:
    """The whole window. Enter rewinds to the time under the cursor."""
    log, window = snapshot[CALLS].shown, snapshot.settings[WINDOW]
    title = f"Call rate over {roughly(window)}"
    if log is None:
        return Listing(title, notes=trouble(snapshot[CALLS], snapshot.now) or [muted("Unknown")])
    chart = call_charts(snapshot, log, window).rate
    peak = max(filter(None, chart.series[0].values), default=0)
    return replace(chart, title=title, status=muted(f"peak {per_minute(peak)} a minute" if peak else "no calls"))
