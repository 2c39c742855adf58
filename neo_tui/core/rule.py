"""How a topic declares a rule, and the engine that runs them all."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from neo_tui.core.errors import where_raised
from neo_tui.core.finding import SEVERITY, Finding, Level
from neo_tui.core.snapshot import Snapshot
from neo_tui.core.source import Source
from neo_tui.core.text import listed

Check = Callable[[Snapshot], Iterable[Finding]]

CHECK_FAILED = "check.failed"


@dataclass(frozen=True, eq=False)
class Rule:
    """A pure function from a snapshot to findings. Its docstring's first paragraph is its entry in the manual."""

    code: str
    check: Check
    needs: Sequence[Source[Any]]
    """It is skipped unless each of these has a value. It may look at other sources too."""
    evidence: str
    """The id of the pane to which Enter leads."""
    rank: int
    """Among findings of one level, a lower rank comes first."""


def rule(code: str, *, needs: Sequence[Source[Any]] = (), evidence: str, rank: int = 50) -> Callable[[Check], Rule]:
    return lambda check: Rule(code, check, needs, evidence, rank)


@dataclass(frozen=True, eq=False)
class Review:
    """A pass over all the findings once the rules have run, to link symptoms to causes or to apply silences."""

    revise: Callable[[Snapshot, Sequence[Finding]], Iterable[Finding]]
    rank: int = 50


def diagnose(snapshot: Snapshot, rules: Sequence[Rule], reviews: Sequence[Review] = ()) -> Snapshot:
    """The snapshot with its findings. A rule that raises becomes a finding itself, and the others still run."""
    findings: list[Finding] = []
    failures: dict[str, Exception] = {}
    for each in rules:
        if not snapshot.has(*each.needs):
            continue
        try:
            findings += [_stamped(finding, each, snapshot) for finding in each.check(snapshot)]
        except Exception as error:
            failures[each.code] = error
    for review in reviews:
        try:
            findings = list(review.revise(snapshot, findings))
        except Exception as error:
            failures[review.revise.__name__] = error
    if failures:
        findings.append(_check_failed(failures))
    return replace(snapshot, findings=tuple(_in_order(findings)))


def _stamped(finding: Finding, found_by: Rule, snapshot: Snapshot) -> Finding:
    """Give it its rule's code, and say when a finding about the past rests on data that has no history."""
    evidence = finding.evidence
    if snapshot.is_past and (timeless := [source.name for source in found_by.needs if not source.has_history]):
        evidence = (*evidence, f"This rests on present-day data from {listed(timeless)}, which keeps no history")
    return finding._replace(code=found_by.code, evidence=evidence)


def _check_failed(failures: dict[str, Exception]) -> Finding:
    return Finding(
        Level.UNKNOWN,
        f"neo-tui could not run its check {listed(list(failures))}",
        "This is a bug in neo-tui, and the other checks still ran. Please report it, with this evidence.",
        tuple(failures),
        tuple(f"{name} raised {where_raised(error)}" for name, error in failures.items()),
        code=CHECK_FAILED,
    )


def _in_order(findings: Sequence[Finding]) -> Iterator[Finding]:
    """Each cause comes with its symptoms, in the place that the most severe of them deserves."""
    keys = {finding.key for finding in findings}
    symptoms: defaultdict[str | None, list[Finding]] = defaultdict(list)
    for finding in findings:
        symptoms[finding.cause.key if finding.cause and finding.cause.key in keys else None].append(finding)

    def urgency(finding: Finding) -> tuple[bool, int]:
        return finding.silenced_until is not None, SEVERITY[finding.level]

    def families(cause: str | None) -> list[list[Finding]]:
        found = [
            [finding, *(member for family in families(finding.key) for member in family)]
            for finding in symptoms.pop(cause, ())
        ]
        return sorted(found, key=lambda family: min(map(urgency, family)))

    for family in families(None):
        yield from family
    for unreached in symptoms.values():  # findings that name each other as their cause
        yield from unreached
