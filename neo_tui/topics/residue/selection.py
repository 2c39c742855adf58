"""Which collection an action's key means."""

from neo_tui.core.errors import NeoTuiError
from neo_tui.core.screen import Selection
from neo_tui.core.snapshot import Snapshot
from neo_tui.topics.residue.source import judgements


def selected_collection(snapshot: Snapshot, selection: Selection) -> str | None:
    """That of the selected finding or row. Where nothing is selected and only one has residue, that one."""
    if selection.pane == "findings":
        finding = next((each for each in snapshot.findings if each.key == selection.keys.get("findings")), None)
        if finding and finding.code.startswith("residue.") and finding.scope:
            return finding.scope
    if selection.pane == "accepted":
        return selection.keys.get("accepted")
    if "collections" in selection.keys:
        return selection.keys["collections"]
    if len(judged := judgements(snapshot)) == 1:
        return judged[0].collection
    raise NeoTuiError("Select a collection first, on the Overview (1) or under Residue (4).")
