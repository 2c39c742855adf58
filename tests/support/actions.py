"""Applies actions in tests, through the real runner."""

from neo_tui.services.actions import run_action
from neo_tui.topics.residue.acknowledge_actions import ACKNOWLEDGE
from tests.support.neo import MEMORY, NOW


def answers_for(action, **given):
    return {field.name: field.default for field in action.fields} | {"note": "why"} | given


def planned(neo, action, *, now=NOW, operator="ops", **given):
    """Plans now. The function that it returns applies that plan, so a test can change something in between."""
    context, answers = neo.context(operator, now), answers_for(action, **given)
    plan = action.plan(context, answers)
    return lambda: run_action(context, action, plan, answers)


def act(neo, action, **given):
    return planned(neo, action, **given)()


def acknowledge(neo, collection=MEMORY, **given):
    """Accepts that collection's present residue, and returns the record."""
    shown = {"collection": collection, "fingerprint": neo.fingerprint(collection), "accept_systemic": True}
    return act(neo, ACKNOWLEDGE, **shown, **given).entry
