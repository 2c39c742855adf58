"""Which action a key means, given what is selected."""

from typing import Any

from neo_tui.core.errors import NeoTuiError
from neo_tui.core.snapshot import Snapshot
from neo_tui.core.text import listed
from neo_tui.services.journal import Journal
from neo_tui.topics.questions.embedding_process import EmbeddingProcess
from neo_tui.topics.residue.verdict import ACCEPTED_LOSS
from neo_tui.ui import actions
from neo_tui.ui.board import Board


def _selected_collection(board: Board, snapshot: Snapshot) -> str | None:
    if current := board.current:
        pane, spec = current
        finding = next((each for each in snapshot.findings if each.key == pane.selected_key), None)
        if spec.id == "findings" and finding and finding.code.startswith("residue."):
            return finding.subjects[0]
        if spec.id == "accepted":
            return pane.selected_key
    if "collections" not in board.panes:
        raise NeoTuiError("Select a collection first, on the Overview (1) or under Residue (4).")
    return board.panes["collections"].selected_key


def _acknowledge(journal: Journal, snapshot: Snapshot, collection: str | None) -> actions.Acknowledge:
    judgement = next((each for each in snapshot.judgements if each.collection == collection), None)
    if judgement is None:
        raise NeoTuiError("There is no residue to acknowledge here.")
    if judgement.verdict.outcome == ACCEPTED_LOSS:
        raise NeoTuiError(f"This residue of {collection} is already {judgement.why}.")
    if judgement.addable_reasons and not judgement.transient_reasons and not judgement.residue.is_preview:
        reasons = listed(judgement.addable_reasons)
        raise NeoTuiError(f"Blocked: the policy does not call {reasons} terminal. Press p to widen it.")
    if judgement.obstacle:
        raise NeoTuiError(f"Blocked: {judgement.obstacle}.")
    return actions.Acknowledge(journal, judgement)


def pick_action(
    name: str, board: Board, snapshot: Snapshot, journal: Journal, embedding: EmbeddingProcess
) -> actions.Action[Any]:
    """Raises with what to do instead, when there is nothing to act on."""
    if name == "prune":
        name = "prune_telemetry" if board.heading == "Storage" else "prune_runs"
    match name:
        case "acknowledge":
            return _acknowledge(journal, snapshot, _selected_collection(board, snapshot))
        case "revoke":
            acks = snapshot.ledger.value.acks if snapshot.ledger.value else {}
            if (ack := acks.get(_selected_collection(board, snapshot) or "")) is None:
                raise NeoTuiError("The selected collection has no acknowledgement to revoke.")
            return actions.Revoke(journal, ack)
        case "policy":
            selected = board.panes["collections"].selected_key if "collections" in board.panes else None
            in_order = sorted(snapshot.judgements, key=lambda each: each.collection != selected)
            return actions.ChangePolicy(journal, next((r for each in in_order for r in each.addable_reasons), ""))
        case "settle":
            return actions.Settle(journal)
        case "prune_runs":
            return actions.PruneRuns(journal)
        case "prune_telemetry":
            return actions.PruneTelemetry(journal)
        case "embed":
            return actions.Embed(journal, snapshot, embedding)
        case "save_faqs":
            return actions.SaveFaqs(journal, snapshot)
    raise KeyError(name)
