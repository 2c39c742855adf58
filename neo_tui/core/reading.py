"""The outcome of reading one source. Unknown is never zero."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Generic, NamedTuple, Never, TypeVar

Value = TypeVar("Value", covariant=True)

_MOST_PROBLEMS = 20


class State(StrEnum):
    OK = "ok"
    EMPTY = "empty"
    MISSING = "missing"
    UNREADABLE = "unreadable"
    OFF = "off"
    LOADING = "loading"  # only on the live screen, before a source's first answer


class Found(NamedTuple, Generic[Value]):
    """What a reader found. A reader that fails raises `Missing` or `Unreadable` instead."""

    value: Value | None
    detail: str = ""
    empty: bool = False
    problems: Sequence[str] = ()
    """Parts that were skipped, while the rest was read."""
    doubt: str = ""
    """Why the value may not describe the present, as when the newest records are the ones that were skipped."""
    ahead_at: int | None = None
    """The date of the latest record that was left out for lying in the future."""
    is_recorded: bool = True


NOT_RECORDED: Found[Never] = Found(None, "not recorded by this version", empty=True, is_recorded=False)


@dataclass(frozen=True)
class Reading(Generic[Value]):
    """One source as it was last read: its value, or why there is none. The fields are those of `Found`."""

    name: str
    state: State = State.LOADING
    path: str | None = None
    value: Value | None = None
    detail: str = ""
    problems: tuple[str, ...] = ()
    doubt: str = ""
    ahead_at: int | None = None
    is_recorded: bool = True
    last_good: Value | None = None
    last_good_at: int | None = None

    @property
    def shown(self) -> Value | None:
        """For display only: rules and actions use `value`, which is never stale."""
        return self.value if self.value is not None else self.last_good

    @property
    def is_seen(self) -> bool:
        """Whether it tells us anything. An empty source does: it says that there is nothing."""
        return self.state in (State.OK, State.EMPTY) and self.is_recorded

    @property
    def why_unknown(self) -> str:
        if self.state is State.LOADING:
            return "reading…"
        cause = f"{self.state}: {self.detail}" if self.detail else str(self.state)
        return f"{cause} ({self.path})" if self.path else cause

    @property
    def problem_lines(self) -> list[str]:
        """Its lines in a document's `problems`: why its values are null, and what was skipped."""
        lines = [f"{self.name}: {problem}" for problem in self.problems[:_MOST_PROBLEMS]]
        if self.state in (State.MISSING, State.UNREADABLE, State.OFF):
            return [f"{self.name} is {self.why_unknown}", *lines]
        return lines
