"""Embeds and clusters on request, and caches the result for everything that must not load a model."""

import json
import os
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from neo_tui.config.locate import Deployment
from neo_tui.core.errors import ModelUnavailable, explain
from neo_tui.core.snapshot import Snapshot
from neo_tui.io import durable
from neo_tui.services.snapshots import regrouped
from neo_tui.topics.questions.calibration import read_labelled, score
from neo_tui.topics.questions.grouping_source import GROUPING_FILE, grouping_document
from neo_tui.topics.questions.model import Score

if TYPE_CHECKING:
    from neo_tui.topics.questions.clustering.grouping import EmbeddedTexts

Progress = Callable[[int, int], None]

_THRESHOLDS = [step / 100 for step in range(50, 100, 5)]


def _usable_cache(deployment: Deployment, relative: str, notes: list[str]) -> tuple[Path | None, bool]:
    """Its path, and whether it may be written. A cache that cannot be is no reason to give no answer."""
    path = deployment.state_dir / relative if deployment.state_dir else None
    if path is None or deployment.why_no_actions:
        return path, False
    try:
        os.close(durable.open_for_append(path))
    except OSError as error:
        notes.append(f"nothing is cached: {explain(error)}")
        return path, False
    return path, True


@contextmanager
def _embedded(
    deployment: Deployment, counts: Mapping[str, int], on_progress: Progress, notes: list[str]
) -> Iterator[tuple["EmbeddedTexts", bool]]:
    try:
        from neo_tui.topics.questions.clustering.embedders import chosen_embedder
        from neo_tui.topics.questions.clustering.grouping import EmbeddedTexts
        from neo_tui.topics.questions.clustering.vector_cache import CACHE_FILE, VectorCache
    except ImportError:
        raise ModelUnavailable("the `embeddings` extra is not installed") from None

    embedder = chosen_embedder(deployment.settings, may_write=not deployment.read_only and deployment.at is None)
    path, may_write = _usable_cache(deployment, CACHE_FILE, notes)
    with closing(VectorCache(path, may_write=may_write)) as cache:
        embed = partial(cache.vectors, embedder, on_progress=on_progress)
        yield EmbeddedTexts(counts, embedder, embed, deployment.settings.multilingual), may_write


def group_by_meaning(
    deployment: Deployment, snapshot: Snapshot, on_progress: Progress, *, share: bool
) -> tuple[Snapshot, list[str]]:
    """The snapshot with fresh FAQs, and notes for the operator. With `share`, the monitor sees them too."""
    questions, concepts, settings = snapshot.questions.value, snapshot.concepts.value, deployment.settings
    notes: list[str] = []
    if questions is None or not questions.wordings:
        return snapshot, notes
    counts = {wording.text: len(wording.asked_at) for wording in questions.wordings}
    try:
        with _embedded(deployment, counts, on_progress, notes) as (texts, may_write):
            grouping = texts.grouping(
                settings.similarity_threshold, list(concepts.concepts.values()) if concepts else []
            )
    except ModelUnavailable as error:
        fallback = "only exact repeats are grouped" if questions.method == "exact" else "new texts are grouped exactly"
        return snapshot, [f"{error}, so {fallback}"]
    if share and may_write and deployment.state_dir:
        with durable.written_whole(deployment.state_dir / GROUPING_FILE) as file:
            file.write(json.dumps(grouping_document(grouping), separators=(",", ":")).encode())
    return regrouped(snapshot, questions.wordings, grouping), notes


def calibrate(deployment: Deployment, path: Path, on_progress: Progress) -> list[Score]:
    rows = read_labelled(path)
    with _embedded(deployment, Counter(row.text for row in rows), on_progress, []) as (texts, _):
        thresholds = sorted({*_THRESHOLDS, deployment.settings.similarity_threshold})
        return [score(rows, texts.clusters(threshold), threshold) for threshold in thresholds]
