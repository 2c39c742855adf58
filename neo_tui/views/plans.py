"""What an action is about to do. A dialog and a command show the same words."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from neo_tui.core import values
from neo_tui.core.neo import QUERY_LOG
from neo_tui.core.settings import Settings
from neo_tui.core.snapshot import Snapshot
from neo_tui.core.text import byte_size, counted, listed
from neo_tui.core.times import stamp
from neo_tui.core.values import Json
from neo_tui.core.view.model import Block, Column, Listing, Row, Span, Tone
from neo_tui.core.view.parts import MOST_ROWS, field, figure, muted
from neo_tui.topics.history.model import recorded_at
from neo_tui.topics.questions.save_faqs import SavePlan
from neo_tui.topics.residue.judgement import Judgement
from neo_tui.topics.residue.policy import PolicyPlan
from neo_tui.topics.residue.settle import SettlePlan
from neo_tui.topics.residue.views import fact, lost_rows_listing, residue_facts
from neo_tui.topics.storage.prune_runs import RunsPlan
from neo_tui.topics.storage.prune_telemetry import RestorePlan, TelemetryPlan, TelemetryResult

SETTLED = "Settled. The next repair can start."
ALREADY_SETTLED = "There is no marker: the last one is already settled."


def _archive_line(archive: bool, kind: str) -> Span:
    if archive:
        return muted(f"They go into a private {kind} in the state folder first.")
    return Span("No archive is made: this cannot be undone.", Tone.CRITICAL)


def runs_plan(plan: RunsPlan, archive: bool) -> list[Block]:
    removed, total = plan.removed, len(plan.runs)
    if not removed:
        why = f"the limit is {plan.keep:,}" if plan.keep > 0 else "a limit that is not positive keeps all"
        return [f"Nothing to remove: there {'is' if total == 1 else 'are'} {counted(total, 'run')}, and {why}."]
    size = byte_size(sum(run.size for run in removed))
    rows = [
        Row(
            run.name,
            (stamp(run.ended_at)[:16], [Span("" if run.readable else "unreadable ", Tone.WARNING), Span(run.name)]),
        )
        for run in removed[:MOST_ROWS]
    ]
    return [
        Span(
            f"Remove the oldest {len(removed):,} of {counted(total, 'run')} ({size}), and keep {plan.keep:,}.",
            Tone.STRONG,
        ),
        _archive_line(archive, "tar.gz"),
        Listing("", (Column("Ended (UTC)", 16), Column("File")), rows),
    ]


def telemetry_plan(plan: TelemetryPlan, archive: bool) -> list[Block]:
    cutoff = f"{stamp(plan.cutoff)} UTC"
    if not plan.rows:
        return [f"Nothing to remove: no finished row is from before {cutoff}."]
    blocks: list[Block] = [
        Span(f"Remove {counted(plan.rows, 'row')} from before {cutoff}.", Tone.STRONG),
        _archive_line(archive, "gzip file"),
        muted("The file will not shrink: new rows reuse the freed pages."),
    ]
    if any(table.rows and table.table == QUERY_LOG for table in plan.tables):
        blocks.append(Span("Pruning questions lowers FAQ counts.", Tone.WARNING))
    if kept := sum(table.unfinished_kept for table in plan.tables):
        blocks.append(f"{counted(kept, 'unfinished call stays', 'unfinished calls stay')}, as evidence.")
    rows = [Row(each.table, (each.table, figure(each.rows), muted(str(each.database)))) for each in plan.tables]
    return [*blocks, Listing("", (Column("Table", 17), Column("Rows", 10, numeric=True), Column("In")), rows)]


def restore_plan(plan: RestorePlan) -> list[Block]:
    return [f"Put {counted(plan.rows, 'row')} back into {plan.table} in {plan.database}, unless already there."]


def settle_plan(plan: SettlePlan) -> list[Block]:
    marker = plan.marker
    return [
        Span(f"Move the {marker.target} marker aside, so that the next repair can start.", Tone.STRONG),
        "",
        field("From", str(plan.source)),
        field("To", str(plan.destination)),
        *(field("Accepted", f"{counted(each.total, 'row')} of {each.collection}") for each in marker.residues),
        "",
        muted(f"The parking collection {marker.parking_name or ''} is not touched."),
    ]


def policy_plan(plan: PolicyPlan) -> list[Block]:
    if not plan.changes_anything:
        return [f"{plan.reason} is already in the policy."]
    verb = "Call" if plan.change == "add" else "Stop calling"
    stale = f"These acknowledgements will go stale: {listed(plan.goes_stale, 10)}."
    return [
        Span(f"{verb} {plan.reason} terminal: a loss that no retry can cure.", Tone.STRONG),
        Span(stale, Tone.WARNING)
        if plan.goes_stale
        else muted("A policy change makes earlier acknowledgements stale; there is none."),
        field("Policy after", ", ".join(plan.after) or "empty"),
    ]


def ack_plan(judgement: Judgement, settings: Settings, operator: str) -> list[Block]:
    rows = replace(lost_rows_listing(judgement), title="")
    return [*residue_facts(judgement, settings), fact("Operator", operator), rows]


def embed_plan(snapshot: Snapshot) -> list[Block]:
    settings, questions = snapshot.settings, snapshot.questions.value
    new = counted(questions.not_embedded, "new wording") if questions else "the questions"
    if settings.embedder == "endpoint":
        return [f"Embed {new} on the deployment's own model server, which that will load."]
    return [f"Embed {new} with {settings.model}, in another process.", muted("The first run downloads the model.")]


def revoke_plan(ack: Json) -> list[Block]:
    return [
        Span(f"Take back the acknowledgement of {ack['collectionName']}. Its residue escalates again.", Tone.STRONG),
        "",
        field("Given", f"by {ack.get('operatorId')}, {stamp(recorded_at(ack))} UTC"),
        field("Its note", values.text(ack.get("note")) or ""),
    ]


def save_plan(plan: SavePlan) -> list[Block]:
    return [
        Span(f"Replace kb_query_faqs with {counted(len(plan.faqs), 'FAQ')} ({plan.questions.method}).", Tone.STRONG),
        field("In", str(plan.database)),
        *(field("Incomplete", Span(problem, Tone.WARNING)) for problem in plan.skipped),
        muted("Neo's next rebuild, during a REM cycle, replaces the table again."),
    ]


def runs_done(names: Sequence[str], archive: Path | None) -> str:
    return f"Removed {counted(len(names), 'run')}" + (f", archived in {archive}" if archive else ".")


def telemetry_done(result: TelemetryResult) -> str:
    stopped = "" if result.outcome == "finished" else "Cancelled. "
    return f"{stopped}Removed {counted(sum(result.removed.values()), 'row')}."
