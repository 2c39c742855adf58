"""Reads a deployment once, for a command or a tool call."""

from collections.abc import Iterable, Mapping
from contextlib import closing
from dataclasses import replace
from typing import Any

from neo_tui.config.locate import Deployment
from neo_tui.core.errors import NeoTuiError, Unreadable
from neo_tui.core.findings.diagnose import diagnose
from neo_tui.core.neo import run_file_name
from neo_tui.core.reading import Reading
from neo_tui.core.snapshot import SOURCE_NAMES, Snapshot, hide_the_future
from neo_tui.core.text import listed
from neo_tui.core.values import Json
from neo_tui.io.clock import Clock, wall_clock
from neo_tui.io.database import Databases
from neo_tui.io.reader import Moment, cause_of
from neo_tui.sources.catalogue import all_sources
from neo_tui.topics.questions.model import Grouping, Wording, assemble_questions, wordings_within
from neo_tui.topics.rem.runs_source import read_run_entry

CALL_SOURCES = ("calls", "blocks")
REM_SOURCES = ("runs", "active_call", "chroma", "graph", "handoff", "orchestrator", "lease")
RESIDUE_SOURCES = ("repair", "kb_repair", "auto_accepted", "ledger")
QUESTION_SOURCES = ("questions", "concepts", "grouping")


def assemble(deployment: Deployment, moment: Moment, readings: Mapping[str, Reading[Any]]) -> Snapshot:
    snapshot = Snapshot(moment.now, deployment.settings, moment.is_past, **readings)  # type: ignore[arg-type]
    return diagnose(hide_the_future(snapshot) if moment.is_past else snapshot)


def read_snapshot(deployment: Deployment, names: Iterable[str] = SOURCE_NAMES, clock: Clock = wall_clock) -> Snapshot:
    moment = Moment(clock()) if deployment.at is None else Moment(deployment.at, is_past=True)
    with closing(Databases()) as databases:
        sources = all_sources(deployment, databases)
        return assemble(deployment, moment, {name: sources[name].read(moment) for name in names})


def read_questions(deployment: Deployment, since: int = 0) -> Snapshot:
    """FAQs from the questions asked since then, grouped as the cache has them."""
    snapshot = read_snapshot(deployment, QUESTION_SOURCES)
    if not since or (questions := snapshot.questions.value) is None:
        return snapshot
    return regrouped(snapshot, wordings_within(questions.wordings, since, None), snapshot.grouping.value)


def regrouped(snapshot: Snapshot, wordings: tuple[Wording, ...], grouping: Grouping | None) -> Snapshot:
    last_call_at = snapshot.questions.value.last_call_at if snapshot.questions.value else None
    questions = assemble_questions(wordings, grouping, snapshot.concepts.value, snapshot.settings, last_call_at)
    return replace(snapshot, questions=replace(snapshot.questions, value=questions))


def with_settings(deployment: Deployment, **changes: Any) -> Deployment:
    """A change of `None` leaves that setting as it is."""
    given = {name: value for name, value in changes.items() if value is not None}
    return replace(deployment, settings=replace(deployment.settings, **given))


def read_cycle(deployment: Deployment, snapshot: Snapshot, run_id: str) -> Json:
    """A run's whole entry. The start of its id is enough, with or without `rem-`."""
    cycles = snapshot.runs.shown
    if cycles is None or deployment.runs is None:
        raise NeoTuiError(f"the run folder is {snapshot.runs.why_unknown}")
    found = [cycle for cycle in cycles if cycle.run_id == run_id][:1]
    if not found and run_id:
        found = [cycle for cycle in cycles if cycle.run_id.startswith((run_id, f"rem-{run_id}"))]
    if len(found) > 1:
        raise NeoTuiError(f"{run_id} could be {listed([cycle.run_id for cycle in found])}")
    if not found:
        broken = (problem for problem in snapshot.runs.problems if problem.startswith(run_file_name(run_id)))
        raise NeoTuiError(next(broken, f"no run {run_id} in {deployment.runs}"))
    try:
        return read_run_entry(deployment.runs / found[0].file_name, deployment.settings.overflow_threshold)
    except (Unreadable, OSError) as error:
        raise NeoTuiError(f"cannot read {found[0].file_name}: {cause_of(error)}") from None
