"""What is wrong, on what evidence, and what to do next."""

from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple


class Level(StrEnum):
    """Most severe first."""

    CRITICAL = "critical"
    WARNING = "warning"
    UNKNOWN = "unknown"
    INFO = "info"
    OK = "ok"


SEVERITY = {level: rank for rank, level in enumerate(Level)}


class Finding(NamedTuple):
    """One thing that a rule found."""

    level: Level
    summary: str
    advice: str
    """The next step. It names commands, which must work as typed."""
    subjects: tuple[str, ...] = ()
    evidence: tuple[str, ...] = ()
    scope: str = ""
    """Tells apart findings with one code, such as two collections that escalate."""
    since: int | None = None
    """When it began, where the evidence shows that."""
    key_advice: str = ""
    """The next step as the screen gives it, where a key does what `advice` asks of a command."""
    evidence_row: str | None = None
    """The row that Enter selects in the rule's pane. By default, that of the first subject."""

    # The engine fills in the rest.
    code: str = ""
    cause: "Finding | None" = None
    """The finding of which this one is a symptom."""
    silenced_until: int | None = None

    @property
    def key(self) -> str:
        return f"{self.code} {self.scope}"


def overall_level(findings: Iterable[Finding]) -> Level:
    """The most severe level among the findings that count. Information and silenced findings do not."""
    counted = (each for each in findings if each.level is not Level.INFO and each.silenced_until is None)
    return min((finding.level for finding in counted), key=SEVERITY.__getitem__, default=Level.OK)
