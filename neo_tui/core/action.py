"""How a topic declares something that an operator can change."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, Generic, NamedTuple, TypeVar

from neo_tui.core.context import Context
from neo_tui.core.field import Answers, Field
from neo_tui.core.screen import Selection
from neo_tui.core.snapshot import Snapshot
from neo_tui.core.values import Json
from neo_tui.core.view.model import Block

Plan = TypeVar("Plan")

FINISHED, INCOMPLETE, CANCELLED, FAILED = "finished", "incomplete", "cancelled", "failed"


class Outcome(NamedTuple):
    """What an action really did."""

    message: str
    state: str = FINISHED
    fields: Mapping[str, Any] = {}
    """For the ledger. They take the place of the planned ones."""
    entry: Json | None = None
    """The runner fills in the ledger entry that it wrote last."""


class Action(ABC, Generic[Plan]):
    """A change that is planned, shown, confirmed and then applied. Its dialog and its command are made from this.

    `services.actions.run_action` takes the lock, calls `check`, records `entry`, calls `apply` and records the
    outcome. Every method that takes a `Context` runs in a thread, and may block.
    """

    name: str
    """The id of its key binding."""
    command: str | None = None
    """Such as `prune runs`."""
    help: str
    title: str
    verb: str
    """The label of the confirming button."""
    key: str | None = None
    hint: str = ""
    hinted_on: Sequence[str] = ()
    """The screens whose footer shows it. Where two actions share a key, the screen decides which is meant."""
    fields: Sequence[Field] = ()
    entry_type: str | None
    """Its `type` in the ledger, or None for an action that changes nothing but our own caches."""
    changes_files: bool = True
    """False when the ledger entry is itself the change, as an acknowledgement is."""

    def suggest(self, snapshot: Snapshot, selection: Selection) -> Answers:
        """The answers with which its dialog opens. Raises `NeoTuiError` to say what to select first."""
        return {}

    @abstractmethod
    def plan(self, context: Context, answers: Answers) -> Plan:
        """Work out what would happen, and change nothing. Raises `NeoTuiError` to refuse."""

    @abstractmethod
    def describe(self, plan: Plan, answers: Answers) -> Sequence[Block]: ...

    def is_idle(self, plan: Plan) -> bool:
        """Whether the plan would change nothing. It is then neither confirmed nor recorded."""
        return False

    def objection(self, plan: Plan, answers: Answers) -> str | None:
        """Why these answers do not suffice to apply the plan."""
        return None

    @abstractmethod
    def check(self, context: Context, plan: Plan, answers: Answers) -> None:
        """Raise `NeoTuiError` unless the plan still holds. No other action runs between this and `apply`."""

    @abstractmethod
    def entry(self, context: Context, plan: Plan, answers: Answers) -> Json:
        """The fields of its ledger entry, which is on disk before `apply` begins."""

    @abstractmethod
    def apply(self, context: Context, plan: Plan, answers: Answers) -> Outcome: ...

    def document(self, plan: Plan, outcome: Outcome | None) -> Json:
        """What the command prints under `--json`. Without an outcome, the plan was only shown."""
        return outcome.entry or {} if outcome else {}
