"""Freezes of Memory Core's event loop, where this version records them."""

from neo_tui.core import values
from neo_tui.core.errors import Unreadable
from neo_tui.core.text import counted
from neo_tui.core.times import END_OF_TIME
from neo_tui.io.database import Database
from neo_tui.io.files import parse_json
from neo_tui.io.reader import Found, Moment, Source
from neo_tui.topics.calls.model import LoopBlock

_TABLE = "mc_event_loop_block"
_NEWEST = 200
_NOT_RECORDED: Found[tuple[LoopBlock, ...]] = Found(None, "not recorded by this version", empty=True)


def _candidates(call_ids: str | None) -> tuple[str, ...]:
    try:
        return values.texts(parse_json(call_ids or ""))
    except Unreadable:
        return ()


class BlocksSource(Source[tuple[LoopBlock, ...]]):
    def __init__(self, database: Database | None) -> None:
        super().__init__("blocks", database.path if database else None)
        self._database = database
        self._seen: object = None

    def _read(self, moment: Moment) -> Found[tuple[LoopBlock, ...]]:
        assert self._database
        seen, self._seen = self._seen, (self._database.version(), moment.until)
        if self._found and seen == self._seen:
            return self._found
        if not self._database.columns(_TABLE):
            return _NOT_RECORDED
        (rows,) = self._database.arrays(
            "SELECT json_group_array(json_array(CAST(ended_at AS INTEGER), CAST(duration_ms AS INTEGER), "
            "CAST(gc_ms AS INTEGER), CAST(call_ids AS TEXT))) "
            f"FROM (SELECT * FROM {_TABLE} WHERE ended_at BETWEEN 0 AND ? ORDER BY rowid DESC LIMIT {_NEWEST})",
            (END_OF_TIME if moment.until is None else moment.until,),
        )
        blocks = (LoopBlock(end, length or 0, gc or 0, _candidates(ids)) for end, length, gc, ids in rows)
        found = Found(tuple(sorted(blocks, reverse=True)), counted(len(rows), "block"), empty=not rows)
        return self._found if self._found == found else found
