"""Session summaries, from Chroma's file or its server. All of them: Neo's own counts stop at 2,000."""

import os
import time
from collections.abc import Iterator
from pathlib import Path

from neo_tui.core import values
from neo_tui.core.deployment import Place
from neo_tui.core.errors import Missing, Unreadable
from neo_tui.core.reading import Found
from neo_tui.core.settings import Settings
from neo_tui.core.source import Moment, Pace, Source
from neo_tui.core.text import counted
from neo_tui.core.values import Json
from neo_tui.io.database import Database
from neo_tui.io.reader import Reader
from neo_tui.io.readers import Readers
from neo_tui.topics.rem.settings import CHROMA_DATABASE, CHROMA_PORT, SESSION_COLLECTION
from neo_tui.topics.rem.summaries import SUMMARY_KEYS, Summaries, sort_summaries

_PAGE_ROWS = 500
_MAX_SUMMARIES = 1_000_000
_SERVER_TIMEOUT_SECONDS = 2.5
SERVER_REST_SECONDS = 15.0

CHROMA = Place(
    "chroma",
    "Chroma's file, folder or URL",
    ("{data}/chroma/unified/chroma.sqlite3",),
    "NEO_CHROMA_HOST",
    port=CHROMA_PORT,
)

_SEGMENT = """
    SELECT segments.id FROM segments
    JOIN collections ON collections.id = segments.collection
    JOIN databases ON databases.id = collections.database_id
    WHERE databases.name = ? AND collections.name = ? AND segments.scope = 'METADATA'
"""
_PAGE = f"""
    SELECT json_group_array(json_array(embedding_id, key, coalesce(string_value, int_value, float_value), bool_value))
    FROM (SELECT id, embedding_id FROM embeddings WHERE segment_id = ? AND embedding_id > ?
          ORDER BY embedding_id LIMIT {_PAGE_ROWS}) AS page
    LEFT JOIN embedding_metadata AS metadata ON metadata.id = page.id AND +key IN {SUMMARY_KEYS!r}
"""


def _found(summaries: Summaries) -> Found[Summaries]:
    total = len(summaries.digested) + summaries.undigested
    return Found(summaries, counted(total, "summary", "summaries"), empty=not total)


def _no_collection(settings: Settings) -> Missing:
    return Missing(f"it has no collection {settings[SESSION_COLLECTION]} in {settings[CHROMA_DATABASE]}")


class _FileReader(Reader[Summaries]):
    def __init__(self, database: Database, settings: Settings) -> None:
        super().__init__(database.path)
        self._database = database
        self._settings = settings
        self._version: object = None

    def read(self, moment: Moment) -> Found[Summaries]:
        known, self._version = self._version, self._database.version()
        if self.previous and known == self._version:
            return self.previous
        return _found(sort_summaries(self._metadatas(self._database)))

    def _metadatas(self, database: Database) -> Iterator[Json]:
        """In short reads, since Chroma's writes wait for as long as each one lasts."""
        segment = database.value(_SEGMENT, (self._settings[CHROMA_DATABASE], self._settings[SESSION_COLLECTION]))
        if segment is None:
            raise _no_collection(self._settings)
        after = ""
        while True:
            page: dict[str, Json] = {}
            for summary_id, key, value, flag in database.arrays(_PAGE, (segment, after))[0]:
                page.setdefault(summary_id, {})[key] = value if flag is None else bool(flag)
            yield from page.values()
            if len(page) < _PAGE_ROWS:
                return
            after = max(page)


class _ServerReader(Reader[Summaries]):
    def __init__(self, url: str, settings: Settings) -> None:
        super().__init__(url)
        self._settings = settings
        self._asked_at = 0.0

    def read(self, moment: Moment) -> Found[Summaries]:
        # A server cannot say whether anything changed, and it has production work to do.
        if self.previous and time.monotonic() - self._asked_at < SERVER_REST_SECONDS:
            return self.previous
        found = _found(sort_summaries(self._metadatas()))
        self._asked_at = time.monotonic()
        return self.unless_unchanged(found)

    def _metadatas(self) -> Iterator[Json]:
        from urllib.parse import quote

        from neo_tui.io.http import request_json

        database = quote(self._settings[CHROMA_DATABASE], safe="")
        base = f"{self.path}/api/v2/tenants/default_tenant/databases/{database}/collections"
        try:
            name = quote(self._settings[SESSION_COLLECTION], safe="")
            collection = request_json(f"{base}/{name}", timeout=_SERVER_TIMEOUT_SECONDS)
        except Missing:
            raise _no_collection(self._settings) from None
        if (collection_id := values.text(values.mapping(collection).get("id"))) is None:
            raise Unreadable("its answer is not a Chroma collection")
        url, offset = f"{base}/{quote(collection_id, safe='', errors='replace')}/get", 0
        while offset <= _MAX_SUMMARIES:
            query = {"include": ["metadatas"], "limit": _PAGE_ROWS, "offset": offset}
            page = values.mapping(request_json(url, query, timeout=_SERVER_TIMEOUT_SECONDS)).get("metadatas")
            if not isinstance(page, list):
                raise Unreadable("its answer has no metadatas")
            if not page:  # a short page proves nothing: a server may cap the limit
                return
            yield from map(values.mapping, page)
            offset += len(page)
        raise Unreadable(f"it lists over {_MAX_SUMMARIES:,} summaries")


def chroma_file(path: Path) -> Path:
    """Chroma's database, given that file or a folder above it."""
    if not os.path.isdir(path):
        return path
    return (path / "unified" if os.path.isdir(path / "unified") else path) / "chroma.sqlite3"


def _open(readers: Readers) -> Reader[Summaries]:
    if url := readers.deployment.location(CHROMA).url:
        return _ServerReader(url, readers.settings)
    return _FileReader(readers.databases.get(chroma_file(readers.path(CHROMA)), uses_wal=False), readers.settings)


SUMMARIES = Source("chroma", "The session summaries that REM digests", CHROMA, _open, Pace.COSTLY)
