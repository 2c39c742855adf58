"""Commands that close the loop on accepted loss."""

import sys

import click

from neo_tui.cli.options import Invocation, common_options, note_option, yes_option
from neo_tui.cli.output import confirmed, emit
from neo_tui.core.text import counted


@click.command()
@click.argument("collection")
@click.option("--fingerprint", required=True, metavar="HEX", help="As `neo-tui residue` shows it.")
@note_option
@click.option("--accept-systemic", is_flag=True, help="Accept a loss of over 100 rows, or over 5%.")
@common_options
def ack(invocation: Invocation, collection: str, fingerprint: str, note: str, accept_systemic: bool) -> None:
    """Acknowledge a collection's residue as accepted loss."""
    from neo_tui.topics.residue.acknowledge import acknowledge

    record = acknowledge(invocation.journal(), collection, fingerprint, note, accept_systemic=accept_systemic)
    done = (
        f"Acknowledged the loss of {counted(record['residueCount'], 'row')} of {collection}, as {record['operatorId']}."
    )
    emit(invocation.as_json, record, lambda: [done])


@click.command()
@click.argument("collection")
@note_option
@common_options
def revoke(invocation: Invocation, collection: str, note: str) -> None:
    """Take back a collection's acknowledgement."""
    from neo_tui.topics.residue import acknowledge

    record = acknowledge.revoke(invocation.journal(), collection, note)
    emit(invocation.as_json, record, lambda: [f"Revoked the acknowledgement of {collection}."])


@click.command()
@click.argument("change", type=click.Choice(["add", "remove"]), required=False)
@click.argument("reason", required=False)
@click.option("--note", help="Why, for the ledger. A change needs one.")
@yes_option
@common_options
def policy(invocation: Invocation, change: str | None, reason: str | None, note: str | None, yes: bool) -> None:
    """Show or change which reasons count as terminal."""
    from neo_tui.services.journal import required_note
    from neo_tui.topics.residue.policy import apply_policy, plan_policy
    from neo_tui.views.plans import policy_plan

    journal = invocation.journal()
    if change is None:
        reasons = journal.ledger().policy
    else:
        note = required_note(note or "")
        journal.writable_state_dir()
        plan = plan_policy(journal, change, reason or "")
        asks = plan.goes_stale and sys.stdin.isatty() and not yes
        confirmed(policy_plan(plan), "Change it?", yes=not asks, as_json=invocation.as_json, refusal=None)
        reasons = apply_policy(journal, plan, note)
    emit(invocation.as_json, {"terminalReasons": reasons}, lambda: ["Done."] if change else reasons)


@click.command()
@yes_option
@common_options
def settle(invocation: Invocation, yes: bool) -> None:
    """Move a partial-promoted marker aside, once all its loss is accepted."""
    from neo_tui.topics.residue.settle import apply_settle, plan_settle
    from neo_tui.views.plans import ALREADY_SETTLED, SETTLED, settle_plan

    journal, as_json = invocation.journal(), invocation.as_json
    if yes:
        journal.writable_state_dir()
    if (plan := plan_settle(journal)) is None:
        nothing = {"applied": False, "from": None, "to": None, "collections": ()}
        return emit(as_json, nothing, lambda: [ALREADY_SETTLED])
    refusal = journal.deployment.why_no_actions
    if applied := confirmed(settle_plan(plan), "Settle?", yes=yes, as_json=as_json, refusal=refusal):
        apply_settle(journal, plan)
    collections = [residue.collection for residue in plan.marker.residues]
    document = {"applied": applied, "from": str(plan.source), "to": str(plan.destination), "collections": collections}
    return emit(as_json, document, lambda: [SETTLED] * applied)


COMMANDS = (ack, revoke, policy, settle)
