"""The rule about a tool that has become slower."""

from collections.abc import Iterator
from shlex import quote

from neo_tui.core.finding import Finding, Level
from neo_tui.core.rule import rule
from neo_tui.core.snapshot import Snapshot
from neo_tui.core.times import dated_time
from neo_tui.topics.investigation.source import CALL_HISTORY

_EVIDENCE_LINES = 3


@rule("calls.regressed", needs=[CALL_HISTORY], evidence="tools")
def regressed(snapshot: Snapshot) -> Iterator[Finding]:
    """Within the last 7 days a tool's p95 stepped up threefold, and by 500 ms or more, and has stayed there."""
    for tool, step, differences in snapshot.need(CALL_HISTORY).regressions:
        shared = f"; the slow calls {differences[0].phrase(None)}" if differences else ""
        sentences = [difference.sentence("slow") for difference in differences[:_EVIDENCE_LINES]]
        first_step = "Find who makes those calls, and why" if differences else "Look at what changed at that time"
        yield Finding(
            Level.WARNING,
            f"The p95 of {tool} {step.rise} at {dated_time(step.at)}{shared}",
            f"{first_step}: `neo-tui tool {quote(tool)} --callers`.",
            (tool,),
            tuple(sentences) or ("No shape, caller, error or size sets the slow calls apart",),
            scope=tool,
            since=step.at,
            key_advice=f"{first_step}. Enter leads to the tool, and then to its history.",
        )
