"""The Knowledge Base's question log. Only `query_text` is read: `args` and `result` are payloads."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from neo_tui.core.errors import Missing
from neo_tui.core.neo import QUERY_LOG
from neo_tui.core.settings import Settings
from neo_tui.core.text import counted
from neo_tui.core.times import END_OF_TIME
from neo_tui.io.database import Anchor, Database, Version, advance_anchor
from neo_tui.io.reader import Found, Moment, Source
from neo_tui.topics.questions.concepts import ConceptIndex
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


class QuestionsSource(Source[Questions]):
    """Reads the concepts and the cached grouping first, since the FAQs follow from all three."""

    def __init__(
        self,
        candidates: Sequence[Database],
        concepts: Source[ConceptIndex],
        grouping: Source[Grouping],
        settings: Settings,
    ) -> None:
        super().__init__("questions", candidates[0].path if candidates else None)
        self._candidates = candidates
        self._concepts = concepts
        self._grouping = grouping
        self._settings = settings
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

    def _read(self, moment: Moment) -> Found[Questions]:
        log = self._current_log()
        concepts, grouping = self._concepts.read(moment).value, self._grouping.read(moment).value
        seen, self._seen = self._seen, (log, log.anchor, moment.until, concepts, grouping)
        if self._found and seen == self._seen:
            return self._found
        last_call_at = log.database.value(
            f"SELECT CAST(max(timestamp) AS INTEGER) FROM {QUERY_LOG} WHERE timestamp <= ?",
            (END_OF_TIME if moment.until is None else moment.until,),
        )
        wordings = wordings_within(list(log.wordings.values()), 0, moment.until)
        questions = assemble_questions(wordings, grouping, concepts, self._settings, last_call_at)
        asked = sum(len(wording.asked_at) for wording in wordings)
        problems = [f"skipped {counted(count, 'question')} {why}" for why, count in sorted(log.skipped.items())]
        return Found(questions, counted(asked, "question"), not asked, problems)
