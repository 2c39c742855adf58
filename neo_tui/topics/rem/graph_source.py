"""The graph's session nodes, and how many entities point at each."""

from neo_tui.core.reading import Found
from neo_tui.core.source import Moment, Pace, Source
from neo_tui.core.text import counted
from neo_tui.io.database import Database
from neo_tui.io.reader import Reader
from neo_tui.topics.databases import GRAPH_DB
from neo_tui.topics.rem.summaries import SESSION_PREFIX, SessionNodes

_CHUNK = 1000
# A range of the primary key finds sessions without parsing the other 99% of the nodes.
_PAGE = f"""
    SELECT json_group_array(id), json_group_array(edges) FROM (
        SELECT id, CASE WHEN NOT json_valid(data) THEN NULL
                        WHEN json_extract(data, '$.label') = 'SESSION'
                        THEN (SELECT count(*) FROM Edges WHERE target = Nodes.id) END AS edges
        FROM Nodes WHERE id > ? AND id < 'session;' ORDER BY id LIMIT {_CHUNK} OFFSET ?)
"""


class _GraphReader(Reader[SessionNodes]):
    def __init__(self, database: Database) -> None:
        super().__init__(database.path)
        self._database = database
        self._version: object = None
        self._last_change: object = None

    def read(self, moment: Moment) -> Found[SessionNodes]:
        database, version = self._database, self._database.version()
        if self.previous and version == self._version:
            return self.previous
        database.require("Nodes", "id", "data")
        database.require("Edges", "target")
        # Triggers log every change to the graph, so tool calls in the same file cost no reread.
        logged = "log_id" in database.columns("GraphLog") and database.value("SELECT max(log_id) FROM GraphLog")
        last_change = version.layout, logged or version.content
        unchanged = last_change == self._last_change
        self._version, self._last_change = version, last_change
        if self.previous and unchanged:
            return self.previous
        nodes = self._session_nodes(database)
        return Found(nodes, counted(len(nodes), "session node"), empty=not nodes)

    @staticmethod
    def _session_nodes(database: Database) -> dict[str, int]:
        nodes: dict[str, int] = {}
        after, skip = SESSION_PREFIX, 0
        while True:
            ids, edges = database.arrays(_PAGE, (after, skip))
            nodes |= {key[len(SESSION_PREFIX) :]: n for key, n in zip(ids, edges, strict=True) if n is not None}
            if len(ids) < _CHUNK:
                return nodes
            # An id with bad bytes did not survive decoding, so it cannot say where the next page starts.
            after, skip = (after, skip + _CHUNK) if "\ufffd" in ids[-1] else (ids[-1], 0)


GRAPH = Source(
    "graph",
    "The graph's session nodes",
    GRAPH_DB,
    lambda readers: _GraphReader(readers.database(GRAPH_DB)),
    Pace.COSTLY,
)
