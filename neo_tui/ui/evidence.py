"""What is shown of a finding once Enter has been pressed on it."""

from neo_tui.core.finding import Finding
from neo_tui.core.screen import Page
from neo_tui.core.text import listed
from neo_tui.core.view.model import Cell, Line, Span, Tone
from neo_tui.core.view.parts import muted

_INDENT = Span(" " * 6)
_ROWS_FOR_EACH_EVIDENCE_LINE = 12
_MOST_SUBJECTS = 20


def evidence_row(finding: Finding) -> str | None:
    return finding.evidence_row or next(iter(finding.subjects), None)


def banner(finding: Finding, screen_height: int) -> list[Cell]:
    """It stays above the pane with the evidence. A taller screen has room for more of the finding's own."""
    evidence = finding.evidence[: max(0, screen_height // _ROWS_FOR_EACH_EVIDENCE_LINE - 1)]
    return [_headline(finding), *([_INDENT, muted(line)] for line in evidence), _next_step(finding)]


def finding_page(finding: Finding) -> Page:
    """For a finding whose evidence is in no pane."""
    lines: list[Cell] = [_headline(finding), *([_INDENT, muted(line)] for line in finding.evidence)]
    if finding.subjects:
        lines.append([_INDENT, muted(listed(finding.subjects, _MOST_SUBJECTS))])
    return Page(finding.code, [*lines, _next_step(finding)], finding.code)


def _headline(finding: Finding) -> Line:
    word = finding.level[:4].upper()
    return [Span(f"{word}  ", Tone(finding.level)), Span(finding.summary, Tone.STRONG)]


def _next_step(finding: Finding) -> Line:
    return [Span("Next  ", Tone.ACCENT), Span(finding.key_advice or finding.advice)]
