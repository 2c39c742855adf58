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
    code: str
    level: Level
    summary: str
    advice: str
    subjects: tuple[str, ...] = ()
    evidence: tuple[str, ...] = ()
    scope: str = ""
    """Tells apart findings with one code, such as two collections that escalate."""

    @property
    def key(self) -> str:
        return f"{self.code} {self.scope}"


def overall_level(findings: Iterable[Finding]) -> Level:
    levels = (finding.level for finding in findings if finding.level is not Level.INFO)
    return min(levels, key=SEVERITY.__getitem__, default=Level.OK)
