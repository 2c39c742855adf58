"""Commands about agents' questions. These three alone download a model or embed."""

import math
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

import click

from neo_tui.cli.options import Invocation, common_options, yes_option
from neo_tui.cli.output import emit, progress_bar, warn
from neo_tui.core.errors import NeoTuiError, UsageError

if TYPE_CHECKING:
    from neo_tui.core.deployment import Deployment
    from neo_tui.core.snapshot import Snapshot

_embedder_option = click.option(
    "--embedder",
    type=click.Choice(["local", "endpoint", "off"]),
    help="Default: local. The endpoint is the deployment's own model server.",
)
_model_option = click.option("--model", help="The local model: a name on the Hugging Face hub, or a folder.")
_min_count_option = click.option("--min-count", type=click.IntRange(min=1), help="How often makes a FAQ. Default: 3.")
_threshold_option = click.option(
    "--threshold", type=click.FloatRange(0, 1, min_open=True), help="The cosine that joins wordings. Default: 0.75."
)


def _grouped(
    deployment: "Deployment", threshold: float | None, progress_lines: bool = False
) -> tuple["Snapshot", list[str]]:
    from neo_tui.services.snapshots import read_snapshot, with_settings
    from neo_tui.topics.questions.embedding import group_by_meaning
    from neo_tui.topics.questions.source import QUESTION_SOURCES

    if threshold is not None and math.isnan(threshold):
        raise UsageError("--threshold must be a number")
    # Trying out another threshold must not change what the monitor shows.
    share = threshold in (None, deployment.settings.similarity_threshold)
    deployment = with_settings(deployment, similarity_threshold=threshold)
    as_lines = nullcontext(lambda done, total: click.echo(f"progress {done} {total}", err=True))
    with as_lines if progress_lines else progress_bar("Embedding") as advance:
        snapshot, notes = group_by_meaning(
            deployment, read_snapshot(deployment, QUESTION_SOURCES), advance, share=share
        )
    for note in notes:
        warn(note)
    return snapshot, notes


@click.command()
@click.option("--limit", type=click.IntRange(min=1), default=25, help="How many to list. Default: 25.")
@_min_count_option
@_threshold_option
@_embedder_option
@_model_option
@click.option("--save", is_flag=True, help="Write them to kb_query_faqs, until Neo's next rebuild.")
@click.option("--allow-skipped", is_flag=True, help="Save even though some input could not be used.")
@click.option("--progress-lines", is_flag=True, hidden=True)
@yes_option
@common_options
def faqs(
    invocation: Invocation,
    limit: int,
    min_count: int | None,
    threshold: float | None,
    embedder: str | None,
    model: str | None,
    save: bool,
    allow_skipped: bool,
    progress_lines: bool,
    yes: bool,
) -> int:
    """List what agents ask most, grouped by meaning."""
    from neo_tui.topics.questions import views as questions
    from neo_tui.views import documents

    deployment = invocation.locate(faq_min_count=min_count, embedder=embedder, model=model)
    if save and yes:
        invocation.journal(deployment).writable_state_dir()
    snapshot, notes = _grouped(deployment, threshold, progress_lines)
    document, found = documents.faqs_document(snapshot, limit, notes), snapshot.questions.value
    if save:
        document["saved"] = _save(invocation, deployment, snapshot, yes=yes, allow_skipped=allow_skipped)
        emit(invocation.as_json, document, lambda: ["Saved."] * document["saved"])
    else:
        emit(
            invocation.as_json,
            document,
            lambda: [questions.faqs_listing(snapshot, found.faqs[:limit] if found else ())],
        )
    return int(found is None)


def _save(
    invocation: Invocation, deployment: "Deployment", snapshot: "Snapshot", *, yes: bool, allow_skipped: bool
) -> bool:
    import asyncio

    from neo_tui.topics.questions.save_faqs import apply_save, plan_save
    from neo_tui.views.plans import save_plan

    plan = plan_save(snapshot)
    if plan.skipped and not allow_skipped:
        raise NeoTuiError(f"{'; '.join(plan.skipped)}. The saved table stays as it is, unless you pass --allow-skipped")
    if saved := confirmed(
        save_plan(plan), "Save?", yes=yes, as_json=invocation.as_json, refusal=deployment.why_no_actions
    ):
        asyncio.run(apply_save(invocation.journal(deployment), plan))
    return saved


@click.command()
@_min_count_option
@_threshold_option
@_embedder_option
@_model_option
@common_options
def gaps(
    invocation: Invocation, min_count: int | None, threshold: float | None, embedder: str | None, model: str | None
) -> int:
    """List frequent questions that no guide covers."""
    from neo_tui.topics.questions import views as questions
    from neo_tui.views import documents

    snapshot, notes = _grouped(invocation.locate(faq_min_count=min_count, embedder=embedder, model=model), threshold)
    emit(invocation.as_json, documents.gaps_document(snapshot, notes), lambda: [questions.gaps_listing(snapshot)])
    return int(snapshot.questions.value is None)


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@_embedder_option
@_model_option
@common_options
def calibrate(invocation: Invocation, file: Path, embedder: str | None, model: str | None) -> None:
    """Score each threshold on a JSONL or CSV file of {group, text}."""
    from neo_tui.topics.questions import embedding
    from neo_tui.topics.questions.views import calibration_listing

    with progress_bar("Embedding") as advance:
        scores = embedding.calibrate(invocation.locate(required=False, embedder=embedder, model=model), file, advance)
    best = max(scores, key=lambda score: (score.f1, score.threshold))
    document = {"thresholds": [score._asdict() for score in scores], "best": best._asdict()}
    emit(invocation.as_json, document, lambda: [calibration_listing(scores, best)])


COMMANDS = (faqs, gaps, calibrate)
