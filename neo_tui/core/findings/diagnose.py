"""Runs every rule. A rule whose source cannot be read stays silent, and `source.unreadable` speaks."""

from dataclasses import replace

from neo_tui.core.findings import calls, cycles, health, pipeline, repair
from neo_tui.core.findings.finding import SEVERITY
from neo_tui.core.snapshot import Snapshot

_RULES = (*calls.RULES, *repair.RULES, *cycles.RULES, *pipeline.RULES, *health.RULES)


def diagnose(snapshot: Snapshot) -> Snapshot:
    found = (finding for rule in _RULES for finding in rule(snapshot))
    return replace(snapshot, findings=tuple(sorted(found, key=lambda finding: SEVERITY[finding.level])))
