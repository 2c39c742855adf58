"""Runs every rule. A rule whose source cannot be read stays silent, and `source.unreadable` speaks."""

from dataclasses import replace

from neo_tui.core.finding import SEVERITY
from neo_tui.core.snapshot import Snapshot
from neo_tui.topics.calls import rules as calls
from neo_tui.topics.rem import cycle_rules as cycles
from neo_tui.topics.rem import pipeline_rules as pipeline
from neo_tui.topics.residue import rules as repair
from neo_tui.topics.storage import rules as health

_RULES = (*calls.RULES, *repair.RULES, *cycles.RULES, *pipeline.RULES, *health.RULES)


def diagnose(snapshot: Snapshot) -> Snapshot:
    found = (finding for rule in _RULES for finding in rule(snapshot))
    return replace(snapshot, findings=tuple(sorted(found, key=lambda finding: SEVERITY[finding.level])))
