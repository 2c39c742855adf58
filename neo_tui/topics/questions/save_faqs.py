"""Writes our FAQs into `kb_query_faqs`, in Neo's format."""

import json
from dataclasses import dataclass
from pathlib import Path

from neo_tui.core.errors import NeoTuiError
from neo_tui.core.reading import State
from neo_tui.core.snapshot import Snapshot
from neo_tui.io.gentle_writer import gentle_writer
from neo_tui.services.journal import Journal
from neo_tui.topics.history.model import Kind
from neo_tui.topics.questions.model import Faq, Questions

MOST_SAVED = 500  # keeps the one transaction far below Neo's 50 ms
_MOST_VARIANTS = 100
_TABLE = "kb_query_faqs"
_COLUMNS = {
    "cluster_id": "TEXT PRIMARY KEY",
    "canonical_query": "TEXT NOT NULL",
    "normalized_query": "TEXT NOT NULL",
    "variants": "TEXT NOT NULL",
    "occurrence_count": "INTEGER NOT NULL",
    "failure_count": "INTEGER DEFAULT 0",
    "first_seen": "INTEGER NOT NULL",
    "last_seen": "INTEGER NOT NULL",
    "related_concept_ids": "TEXT NOT NULL",
    "has_strong_guide_coverage": "INTEGER DEFAULT 0",
    "similarity_threshold": "REAL NOT NULL",
    "updated_at": "INTEGER NOT NULL",
}
_NAMES = ", ".join(_COLUMNS)
# A trigger makes emptying and refilling one statement, and so one transaction that needs no GIL.
_REPLACE_ON_INSERT = f"""
    CREATE TEMP TRIGGER replace_faqs AFTER INSERT ON signal BEGIN
        DELETE FROM {_TABLE};
        INSERT INTO {_TABLE} ({_NAMES}) SELECT * FROM staged;
    END
"""


@dataclass(frozen=True)
class SavePlan:
    database: Path
    inode: int
    questions: Questions
    faqs: tuple[Faq, ...]
    skipped: tuple[str, ...]
    """Input that could not be used, which makes the result incomplete."""


def plan_save(snapshot: Snapshot) -> SavePlan:
    questions, concepts = snapshot.questions, snapshot.concepts
    if questions.value is None or questions.path is None:
        raise NeoTuiError(f"the question log is {questions.why_unknown}")
    if concepts.state is State.UNREADABLE:
        raise NeoTuiError(f"the concepts are {concepts.why_unknown}; the saved table stays as it is")
    if not questions.value.faqs:
        why = "no question was asked often enough" if questions.value.wordings else "the question log is empty"
        raise NeoTuiError(f"{why}, so there is nothing to save; the saved table stays as it is")
    path, faqs = Path(questions.path), questions.value.faqs[:MOST_SAVED]
    return SavePlan(path, path.stat().st_ino, questions.value, faqs, questions.problems + concepts.problems)


def _row(faq: Faq, threshold: float, now: int) -> list[object]:
    return [
        faq.cluster_id,
        faq.question,
        faq.variants[0].normalised,
        json.dumps([wording.text for wording in faq.variants[:_MOST_VARIANTS]], ensure_ascii=False),
        faq.count,
        faq.failures,
        faq.first_seen,
        faq.last_seen,
        json.dumps([match.concept.id for match in faq.matches or ()]),
        None if faq.covered is None else int(faq.covered),
        threshold,
        now,
    ]


async def apply_save(journal: Journal, plan: SavePlan) -> None:
    journal.writable_state_dir()
    if plan.database.stat().st_ino != plan.inode:
        raise NeoTuiError(f"{plan.database} was replaced since the plan was made; nothing was saved")
    threshold = plan.questions.threshold if plan.questions.method == "semantic" else 1.0
    with journal.locked() as record:
        async with gentle_writer(plan.database) as writer:
            await writer.stage(list(_COLUMNS), [_row(faq, threshold, journal.clock()) for faq in plan.faqs])
            if not await writer.columns(_TABLE):
                definition = ", ".join(f"{name} {kind}" for name, kind in _COLUMNS.items())
                await writer.write(f"CREATE TABLE IF NOT EXISTS {_TABLE} ({definition})")
            await writer.rows("CREATE TEMP TABLE signal (unused)")
            await writer.rows(_REPLACE_ON_INSERT)
            await writer.write("INSERT INTO signal VALUES (1)")
        fields = {"database": str(plan.database), "count": len(plan.faqs), "method": plan.questions.method}
        record(Kind.SAVE_FAQS, fields | {"similarityThreshold": threshold})
