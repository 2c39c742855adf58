"""The outcome of reading one source. Unknown is never zero."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Generic, TypeVar

Value = TypeVar("Value", covariant=True)


class State(StrEnum):
    OK = "ok"
    EMPTY = "empty"
    MISSING = "missing"
    UNREADABLE = "unreadable"
    OFF = "off"
    LOADING = "loading"  # only on the live screen, before a source's first answer


@dataclass(frozen=True)
class Reading(Generic[Value]):
    name: str
    state: State = State.LOADING
    path: str | None = None
    value: Value | None = None
    detail: str = ""
    problems: tuple[str, ...] = ()
    """Parts that were skipped, while the rest was read."""
    last_good: Value | None = None
    last_good_at: int | None = None

    @property
    def shown(self) -> Value | None:
        """For display only: rules and actions use `value`, which is never stale."""
        return self.value if self.value is not None else self.last_good

    @property
    def why_unknown(self) -> str:
        if self.state is State.LOADING:
            return "reading…"
        cause = f"{self.state}: {self.detail}" if self.detail else str(self.state)
        return f"{cause} ({self.path})" if self.path else cause
