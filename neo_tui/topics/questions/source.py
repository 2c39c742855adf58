"""The Knowledge Base's question log. Only `query_text` is read: `args` and `result` are payloads."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from neo_tui.core.errors import Missing
from neo_tui.core.neo import QUERY_LOG
from neo_tui.core.reading import Found
from neo_tui.core.snapshot import Snapshot
from neo_tui.core.source import Moment, Pace, Source
from neo_tui.core.text import counted
from neo_tui.core.times import END_OF_TIME
from neo_tui.io.database import Anchor, Database, Version, advance_anchor
from neo_tui.io.reader import Reader
from neo_tui.io.readers import Readers
from neo_tui.topics.databases import KB_DB
from neo_tui.topics.questions.concepts_source import CONCEPTS
from neo_tui.topics.questions.grouping_source import GROUPING
from neo_tui.topics.questions.model import (
    QUESTION_TOOLS,
    Grouping,
    Questions,
    Wording,
    assemble_questions,
    wordings_within,
)
from neo_tui.topics.questions.wording import normalise

MAX_QUESTION_CHARS = 2000
_CHUNK = 2000
_PAGE = f"""
    SELECT json_group_array(json_array(position, asked_at, question, success)) FROM (
        SELECT rowid AS position, success IS NOT 0 AS success,
               iif(tool IN {QUESTION_TOOLS!r} AND timestamp BETWEEN 0 AND {END_OF_TIME},
                   CAST(timestamp AS INTEGER), NULL) AS asked_at,
               substr(CAST(query_text AS TEXT), 1, {MAX_QUESTION_CHARS + 1}) AS question
        FROM {QUERY_LOG} WHERE rowid > ? AND rowid <= ? ORDER BY rowid LIMIT {_CHUNK})
"""


def database_holding(table: str, candidates: Sequence[Database]) -> Database | None:
    for database in candidates:
        if database.path.exists():
            database.version()
            if database.columns(table):
                return database
    return None


class _Log:
    def __init__(self, database: Database, version: Version) -> None:
        database.require(QUERY_LOG, "id", "timestamp", "tool", "query_text", "success")
        self.database = database
        self.version = version
        self.anchor = Anchor()
        self.rows = 0
        self.wordings: dict[str, Wording] = {}
        self.skipped: Counter[str] = Counter()

    def catch_up(self) -> bool:
        """False when rows were deleted, which only a fresh read can follow."""
        known = self.anchor
        self.anchor, stands = advance_anchor(self.database, QUERY_LOG, known)
        if not stands:
            return False
        self._read_after(known.rowid)
        standing: int = self.database.value(
            f"SELECT (SELECT count(*) FROM {QUERY_LOG}) - (SELECT count(*) FROM {QUERY_LOG} WHERE rowid > ?)",
            (self.anchor.rowid,),
        )
        return standing == self.rows

    def _read_after(self, rowid: int) -> None:
        times: defaultdict[str, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
        while page := self.database.arrays(_PAGE, (rowid, self.anchor.rowid))[0]:
            self.rows += len(page)
            rowid = page[-1][0]
            for _, asked_at, question, success in page:
                if asked_at is None:
                    continue
                if not question or question.isspace():
                    self.skipped["with no text"] += 1
                elif len(question) > MAX_QUESTION_CHARS:
                    self.skipped[f"of over {MAX_QUESTION_CHARS:,} characters"] += 1
                else:
                    asked, failed = times[question.strip()]
                    asked.append(asked_at)
                    if not success:
                        failed.append(asked_at)
        for text, (asked, failed) in times.items():
            known = self.wordings.get(text) or Wording(text, normalise(text), (), ())
            self.wordings[text] = known._replace(
                asked_at=tuple(sorted([*known.asked_at, *asked])),
                failed_at=tuple(sorted([*known.failed_at, *failed])),
            )


class _QuestionsReader(Reader[Questions]):
    """Reads the concepts and the cached grouping first, since the FAQs follow from all three."""

    def __init__(self, readers: Readers) -> None:
        super().__init__(readers.path(KB_DB))
        self._candidates = [readers.databases.get(path) for path in readers.paths(KB_DB)]
        self._concepts = readers[CONCEPTS]
        self._grouping = readers[GROUPING]
        self._settings = readers.settings
        self._log: _Log | None = None
        self._seen: object = None

    def _current_log(self) -> _Log:
        log, self._log = self._log, None
        if (database := database_holding(QUERY_LOG, self._candidates)) is None:
            raise Missing(f"no {QUERY_LOG} table in {' or '.join(str(each.path) for each in self._candidates)}")
        self.path, version = database.path, database.version()
        same_table = log and log.database is database and log.version.layout == version.layout
        if not (log and same_table and (log.version == version or log.catch_up())):
            log = _Log(database, version)
            log.catch_up()
        log.version, self._log = version, log
        return log

    def read(self, moment: Moment) -> Found[Questions]:
        log = self._current_log()
        concepts, grouping = self._concepts.read(moment).value, self._grouping.read(moment).value
        seen, self._seen = self._seen, (log, log.anchor, moment.until, concepts, grouping)
        if self.previous and seen == self._seen:
            return self.previous
        last_call_at = log.database.value(
            f"SELECT CAST(max(timestamp) AS INTEGER) FROM {QUERY_LOG} WHERE timestamp <= ?",
            (END_OF_TIME if moment.until is None else moment.until,),
        )
        wordings = wordings_within(list(log.wordings.values()), 0, moment.until)
        questions = assemble_questions(wordings, grouping, concepts, self._settings, last_call_at)
        asked = sum(len(wording.asked_at) for wording in wordings)
        problems = [f"skipped {counted(count, 'question')} {why}" for why, count in sorted(log.skipped.items())]
        return Found(questions, counted(asked, "question"), not asked, problems)


QUESTIONS = Source(
    "questions",
    "The Knowledge Base's log of questions",
    KB_DB,
    _QuestionsReader,
    Pace.COSTLY,
    reads_history=True,
    newest=lambda questions: questions.last_call_at,
)
QUESTION_SOURCES = (QUESTIONS, CONCEPTS, GROUPING)


def regrouped(snapshot: Snapshot, wordings: tuple[Wording, ...], grouping: Grouping | None) -> Snapshot:
    """The snapshot with FAQs made from other wordings, or with another grouping."""
    reading = snapshot[QUESTIONS]
    last_call_at = reading.value.last_call_at if reading.value else None
    questions = assemble_questions(wordings, grouping, snapshot[CONCEPTS].value, snapshot.settings, last_call_at)
    return replace(snapshot, readings={**snapshot.readings, QUESTIONS: replace(reading, value=questions)})
