"""Which reasons count as terminal, so that their loss can be accepted."""

from dataclasses import dataclass

from neo_tui.core import values
from neo_tui.core.errors import NeoTuiError, UsageError
from neo_tui.services.journal import Journal, required_note
from neo_tui.topics.history.model import Kind
from neo_tui.topics.residue.verdict import NEVER_TERMINAL


@dataclass(frozen=True)
class PolicyPlan:
    change: str
    reason: str
    after: tuple[str, ...]
    changes_anything: bool
    goes_stale: tuple[str, ...]
    """Collections whose acknowledgement was given under the present policy."""


def plan_policy(journal: Journal, change: str, reason: str) -> PolicyPlan:
    if not (reason := reason.strip()):
        raise UsageError("name the reason, such as document-missing")
    ledger = journal.ledger()
    if change == "add":
        if reason.lower() in NEVER_TERMINAL:
            raise NeoTuiError(f"{reason} can never be terminal: a retry may recover those rows")
        after = tuple(dict.fromkeys([*ledger.policy, reason]))
    elif reason in ledger.policy:
        after = tuple(each for each in ledger.policy if each != reason)
    else:
        raise NeoTuiError(f"{reason} is not in the policy, which is {', '.join(ledger.policy) or 'empty'}")
    changes, policy = after != ledger.policy, set(ledger.policy)
    current = (name for name, ack in ledger.acks.items() if set(values.texts(ack.get("terminalReasons"))) == policy)
    return PolicyPlan(change, reason, after, changes, tuple(current) if changes else ())


def apply_policy(journal: Journal, plan: PolicyPlan, note: str) -> tuple[str, ...]:
    note = required_note(note)
    with journal.locked() as record:
        # Another operator's change to another reason is no conflict; an unannounced consequence is.
        current = plan_policy(journal, plan.change, plan.reason)
        if not set(current.goes_stale) <= set(plan.goes_stale):
            raise NeoTuiError("a loss was acknowledged since this was shown, and would go stale. Look again")
        if current.changes_anything:
            fields = {
                "change": plan.change,
                "reason": plan.reason,
                "terminalReasons": current.after,
                "note": note,
            }
            record(Kind.POLICY, fields)
        return current.after
