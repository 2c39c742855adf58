"""The seven screens: which panes each has, and what Enter opens in them."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from neo_tui.config.locate import Deployment
from neo_tui.core.finding import Finding
from neo_tui.core.snapshot import Snapshot
from neo_tui.core.view.model import Listing, Page
from neo_tui.services.snapshots import read_cycle
from neo_tui.topics.calls import views as calls
from neo_tui.topics.history import views as history
from neo_tui.topics.questions import views as questions
from neo_tui.topics.rem import cycle_views as cycles
from neo_tui.topics.rem import pipeline_views as pipeline
from neo_tui.topics.residue import views as residue
from neo_tui.topics.status import views as findings
from neo_tui.topics.storage import views as storage

Selections = Mapping[str, str | None]
"""The selected key in each pane above this one."""


class PaneSpec(NamedTuple):
    id: str
    listing: Callable[[Snapshot, Selections], Listing]
    detail: Callable[[Deployment, Snapshot, str], Page | None] | None = None
    has_rows: bool = True


def _pane(
    id: str,
    listing: Callable[[Snapshot], Listing],
    detail: Callable[[Snapshot, str], Page | None] | None = None,
    *,
    has_rows: bool = True,
) -> PaneSpec:
    """The usual pane, which needs only the snapshot."""
    opens = (lambda _, snapshot, key: detail(snapshot, key)) if detail else None
    return PaneSpec(id, lambda snapshot, _: listing(snapshot), opens, has_rows)


def _cycle_page(deployment: Deployment, snapshot: Snapshot, run_id: str) -> Page:
    return cycles.cycle_page(read_cycle(deployment, snapshot, run_id), snapshot.settings)


def _residue_page(snapshot: Snapshot, collection: str) -> Page | None:
    judgement = residue.find_judgement(snapshot, collection)
    return residue.residue_page(judgement, snapshot.settings) if judgement else None


def _faq_page(snapshot: Snapshot, cluster_id: str) -> Page | None:
    return questions.faq_page(faq) if (faq := questions.find_faq(snapshot, cluster_id)) else None


_UNFINISHED = _pane("unfinished", calls.unfinished_listing, calls.call_page)
_COLLECTIONS = _pane("collections", residue.residue_listing, _residue_page)

SCREENS: Mapping[str, tuple[PaneSpec, ...]] = {
    "Overview": (
        _pane("findings", findings.findings_listing),
        _UNFINISHED,
        PaneSpec("cycles", lambda snapshot, _: cycles.cycles_listing(snapshot), _cycle_page),
        _COLLECTIONS,
    ),
    "Calls": (
        _pane("rate", calls.rate_listing, has_rows=False),
        _pane("tools", calls.tools_listing, calls.tool_page),
        _UNFINISHED,
        _pane("slow", calls.slow_listing, calls.call_page),
    ),
    "REM": (
        _pane("pipeline", pipeline.pipeline_listing, has_rows=False),
        PaneSpec("cycles", lambda snapshot, _: cycles.cycles_listing(snapshot, with_progress=False), _cycle_page),
        _pane("sessions", pipeline.sessions_listing),
    ),
    "Residue": (
        _pane("repair", residue.repair_listing, has_rows=False),
        _COLLECTIONS,
        PaneSpec("lost", lambda s, picked: residue.lost_rows_listing(residue.find_judgement(s, picked["collections"]))),
        _pane("accepted", residue.accepted_listing),
    ),
    "Questions": (
        _pane("faqs", questions.faqs_listing, _faq_page),
        PaneSpec("wordings", lambda s, picked: questions.wordings_listing(questions.find_faq(s, picked["faqs"]))),
    ),
    "Storage": (
        _pane("databases", storage.storage_listing, has_rows=False),
        _pane("logs", storage.logs_listing),
        _pane("sources", findings.sources_listing, findings.source_page),
    ),
    "History": (_pane("history", history.history_listing, history.entry_page),),
}

# By a finding's code, or else by the family that the code starts with.
_EVIDENCE = {
    "calls": ("Calls", "tools"),
    "calls.stalled": ("Calls", "unfinished"),
    "calls.unfinished": ("Calls", "unfinished"),
    "calls.slow": ("Calls", "slow"),
    "rem": ("REM", "cycles"),
    "rem.backlog": ("REM", "sessions"),
    "rem.divergence": ("REM", "sessions"),
    "rem.empty-extraction": ("REM", "sessions"),
    "residue": ("Residue", "collections"),
    "residue.accepted": ("Residue", "accepted"),
    "repair": ("Residue", "collections"),
    "storage": ("Storage", "logs"),
    "kb": ("Questions", "faqs"),
    "source": ("Storage", "sources"),
}


def evidence_for(finding: Finding, snapshot: Snapshot) -> tuple[str, str, str | None]:
    """The screen, the pane and the row."""
    screen, pane = _EVIDENCE.get(finding.code) or _EVIDENCE[finding.code.partition(".")[0]]
    subject = next(iter(finding.subjects), None)
    if pane == "sources":
        subject = next((each.name for each in snapshot.readings if each.path == subject and each.value is None), None)
    return screen, pane, subject
