"""The lines above and below the panes."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from neo_tui.config.locate import Deployment
from neo_tui.core.finding import Level
from neo_tui.core.memo import remember_last
from neo_tui.core.snapshot import Snapshot
from neo_tui.core.times import roughly, stamp
from neo_tui.core.view.layout import clip, clip_start, fit, line_width, spans
from neo_tui.core.view.model import Line, Span, Tone
from neo_tui.core.view.parts import muted
from neo_tui.ui.widgets.line_view import LineView, Painted

Lines = Callable[[int], Sequence[Line]]


class Bar(LineView):
    """Lines that a function lays out for the width."""

    def __init__(self, id: str) -> None:
        super().__init__(id=id)
        self._lines: Lines = lambda width: []

    def show(self, lines: Lines) -> None:
        self._lines = lines
        self.redraw()

    def draw(self, width: int, height: int) -> list[Painted]:
        return [Painted(line) for line in self._lines(width)]


class Clockface(NamedTuple):
    present: int
    is_rewound: bool
    is_paused: bool


@remember_last
def _nameplate(deployment: Deployment, width: int) -> Line:
    left = [Span(" neo-tui ", Tone.STRONG), Span(" DEMO " * deployment.is_demo, Tone.WARNING)]
    left.append(Span(" read-only " * deployment.read_only, Tone.ACCENT))
    # The end of a long path is what tells deployments apart.
    path = clip_start(spans(muted(deployment.label)), width - line_width(left) - 3)
    return fit([*left, muted(" "), *path], max(0, width))


def header_line(deployment: Deployment, snapshot: Snapshot, clock: Clockface, width: int) -> Line:
    level = Span(snapshot.level.upper(), Tone(snapshot.level))
    if snapshot.level is Level.OK and snapshot.is_loading:
        level = muted("READING")
    moment = stamp(snapshot.now)
    if clock.is_rewound:
        away = clock.present - snapshot.now
        time = [Span(f"{'REWOUND' if away >= 0 else 'AHEAD'} {roughly(abs(away))} to {moment} UTC", Tone.STRONG)]
    elif snapshot.is_past:
        time = [Span(f"AS OF {moment} UTC", Tone.STRONG)]
    else:
        time = [Span("PAUSED", Tone.WARNING) if clock.is_paused else muted("live"), Span(f" {moment[11:]} UTC")]
    right = clip([level, Span("  "), *time, Span(" ")], width)
    return _nameplate(deployment, width - line_width(right)) + right


def tabs_line(titles: Sequence[str], current: str) -> Line:
    line = []
    for number, title in enumerate(titles, 1):
        is_current = title == current
        line += [muted(f" {number}"), Span(f"[{title}]", Tone.ACCENT) if is_current else muted(f" {title} ")]
    return line


def hints_line(hints: Sequence[tuple[str, str]], width: int) -> Line:
    """The last two, help and quit, always stay."""

    def drawn(shown: Sequence[tuple[str, str]]) -> Line:
        return [span for key, label in shown for span in (Span(f" {key}", Tone.ACCENT), Span(f" {label} "))]

    kept = list(hints)
    while len(kept) > 2 and line_width(drawn(kept)) > width:
        del kept[-3]
    return drawn(kept)
