"""Findings, and the sources behind them."""

from neo_tui.core.finding import Finding, Level
from neo_tui.core.reading import State
from neo_tui.core.snapshot import Snapshot
from neo_tui.core.text import listed, shorten
from neo_tui.core.view.model import Cell, Column, Line, Listing, Page, Row, Span, Tone
from neo_tui.core.view.parts import field, muted

_WORDS = {Level.CRITICAL: "CRIT", Level.WARNING: "WARN", Level.UNKNOWN: "UNKN", Level.INFO: "INFO"}
_STATE_TONES = {State.OK: Tone.OK, State.UNREADABLE: Tone.CRITICAL, State.MISSING: Tone.WARNING}


def level_word(level: Level) -> Span:
    return Span(_WORDS[level], Tone(level), -list(Level).index(level))


def headline(finding: Finding) -> Line:
    return [Span(f"{_WORDS[finding.level]}  ", Tone(finding.level)), Span(finding.summary)]


def advice(finding: Finding) -> Line:
    return [Span("Next  ", Tone.ACCENT), Span(finding.advice)]


def findings_listing(snapshot: Snapshot) -> Listing:
    rows = [
        Row(finding.key, (level_word(finding.level), finding.summary, muted(finding.code)), advice(finding))
        for finding in snapshot.findings
    ]
    return Listing(
        "Findings",
        (Column("", 4), Column(""), Column("", 26, needs=110)),
        rows,
        empty=muted("Reading…") if snapshot.is_loading else Span("Nothing is wrong that the sources can show", Tone.OK),
    )


def explanation(finding: Finding) -> list[Cell]:
    lines: list[Cell] = [[*headline(finding), muted(f"  [{finding.code}]")]]
    lines += [[Span(" " * 6), muted(line)] for line in finding.evidence]
    if finding.subjects and not any(finding.subjects[0] in line for line in (finding.summary, *finding.evidence)):
        lines.append([Span(" " * 6), muted(listed([shorten(each, 40) for each in finding.subjects]))])
    return [*lines, advice(finding)]


def sources_listing(snapshot: Snapshot) -> Listing:
    rows = [
        Row(
            reading.name,
            (
                reading.name,
                Span(reading.state, _STATE_TONES.get(reading.state, Tone.MUTED)),
                "; ".join(filter(None, (reading.detail, *reading.problems[:3]))),
                muted(reading.path or ""),
            ),
        )
        for reading in snapshot.readings
    ]
    columns = (Column("Source", 13), Column("State", 10), Column("Detail"), Column("Path", needs=100, keeps_end=True))
    return Listing("Sources", columns, rows)


def source_page(snapshot: Snapshot, name: str) -> Page:
    reading = next(reading for reading in snapshot.readings if reading.name == name)
    lines = [field("State", reading.state), field("Path", reading.path or "none"), field("Detail", reading.detail)]
    return Page(f"Source {name}", lines + [field("Skipped", each) for each in reading.problems[:100]], reading.path)


def status_text(snapshot: Snapshot) -> list[Cell]:
    """The first line stands alone, as Nagios and cron mail show it."""
    worst = snapshot.findings[0].summary if snapshot.level is not Level.OK else "nothing is wrong"
    # Nagios reads whatever follows a bar as performance data.
    lines: list[Cell] = [[Span(snapshot.level.upper(), Tone(snapshot.level)), Span(f": {worst.replace('|', '/')}")]]
    for finding in snapshot.findings:
        lines += ["", *explanation(finding)]
    return lines
