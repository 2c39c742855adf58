"""Puts each symptom under its cause, such as a failing model server, a dead service or the lease's holder.

Two things must hold. The cause is one that can have that effect, and it did not begin after the effect did.
"""

from collections.abc import Iterator, Sequence

from neo_tui.core.finding import Finding
from neo_tui.core.rule import Review
from neo_tui.core.snapshot import Snapshot
from neo_tui.core.times import DAY, HOUR, MINUTE
from neo_tui.topics.causes.effects import NO_ANSWERS, can_cause
from neo_tui.topics.rem.settings import CADENCE
from neo_tui.topics.services.restarts import restarts
from neo_tui.topics.tasks.source import LEASE

_DEEPEST_FIRST = (
    *("service.restarting", "service.down", "task.failing", "provider.failing", "lease.orphaned", "task.starved"),
    *("deployment.inactive", "service.unheard", "calls.crash-loop", "calls.refused", "rem.stalled", "rem.missed"),
    *(*NO_ANSWERS, "calls.frozen", "provider.contended", "store.empty"),
)

_GOING_ON_NOW = (*NO_ANSWERS, "calls.crash-loop", "calls.refused", "calls.failing", "kb.failing", "provider.failing")
"""Callers feel these as they happen, so they agree in time with any cause that stands, unless they began before it."""
_CLOCKS_DIFFER_MS = 15 * MINUTE
"""Cause and effect are first seen by different timers."""


def _head_start(snapshot: Snapshot, symptom: Finding) -> int:
    """How long before its cause a symptom may be dated. Periodic work is dated only to within a cadence."""
    if symptom.code == "rem.no-summaries":
        return DAY  # it is dated by the first memory of a session, which may have gone on for long
    if symptom.code.startswith("rem."):
        return max(snapshot.settings[CADENCE], HOUR)
    longer = {"calls.crash-loop": 6 * HOUR, "task.failing": HOUR, "task.starved": HOUR}
    return longer.get(symptom.code, _CLOCKS_DIFFER_MS)


def _began(snapshot: Snapshot, cause: Finding, symptoms: Sequence[Finding]) -> int | None:
    """A failed health check has no date, nor has Docker's count of restarts. Their first known trace dates them."""
    if cause.code == "lease.orphaned" and (lease := snapshot[LEASE].value) and lease.acquired_at:
        return lease.acquired_at  # it has been in the way since then, alive or dead
    if cause.since is not None:
        return cause.since
    traces = [symptom.since for symptom in symptoms if symptom.code in _GOING_ON_NOW]
    if cause.code == "service.restarting":
        traces += [each.at for each in restarts(snapshot) if each.service == cause.scope and each.is_unplanned]
    return min(filter(None, traces), default=None)


def _symptoms(snapshot: Snapshot, cause: Finding, findings: Sequence[Finding]) -> Iterator[Finding]:
    possible = [each for each in findings if each is not cause and can_cause(snapshot, cause, each)]
    began = _began(snapshot, cause, possible)
    for symptom in possible:
        if began is None or symptom.since is None:
            times_agree = symptom.code in (*_GOING_ON_NOW, "service.down", "service.restarting")
        else:
            times_agree = symptom.since >= began - _head_start(snapshot, symptom)
        if times_agree:
            yield symptom


def link_causes(snapshot: Snapshot, findings: Sequence[Finding]) -> Iterator[Finding]:
    cause_of: dict[str, Finding] = {}
    for cause in (each for code in _DEEPEST_FIRST for each in findings if each.code == code):
        for symptom in _symptoms(snapshot, cause, findings):
            cause_of.setdefault(symptom.key, cause)
    for finding in findings:
        yield finding._replace(cause=finding.cause or cause_of.get(finding.key))


CAUSES = Review(link_causes, rank=10)
