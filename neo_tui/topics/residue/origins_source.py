"""When each lost row was written and in which session, so that an operator knows what they accept. Never its text."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from neo_tui.core.reading import Found
from neo_tui.core.source import Moment, Source
from neo_tui.core.text import counted
from neo_tui.core.times import MINUTE
from neo_tui.io.reader import Reader
from neo_tui.io.readers import Readers
from neo_tui.topics.residue.markers import Marker, Residue
from neo_tui.topics.residue.source import KB_REPAIR, REPAIR, REPAIR_DIR, SETTLED

MOST_LOOKED_UP = 5000
_MOST_SETTLED = 3
_RETRY_AFTER_MS = MINUTE


class Origins(NamedTuple):
    """What Chroma knows of one collection's lost rows."""

    held_in: str | None
    """The collection in which they were looked up."""
    rows: Mapping[str, tuple[int | None, str | None]]
    why_unknown: str = ""


AllOrigins = Mapping[str, Origins]
"""By `origins_key`."""


def origins_key(marker: Marker, collection: str) -> str:
    return f"{marker.sha256} {collection}"


class _OriginsReader(Reader[AllOrigins]):
    """Asks Chroma once for each marker. Chroma has sources of its own, so its trouble is only a remark here."""

    def __init__(self, readers: Readers) -> None:
        super().__init__(readers.path(REPAIR_DIR))
        self._readers = readers
        self._known: dict[str, Origins] = {}
        self._retry_at = 0

    def read(self, moment: Moment) -> Found[AllOrigins]:
        if abs(moment.now - self._retry_at) >= _RETRY_AFTER_MS:
            self._known = {key: origins for key, origins in self._known.items() if not origins.why_unknown}
            self._retry_at = moment.now
        wanted = {
            origins_key(marker, residue.collection): (marker, residue)
            for marker in self._markers(moment)
            for residue in marker.residues
            if residue.rows
        }
        self._known = {key: self._known.get(key) or self._look_up(*each) for key, each in wanted.items()}
        found = sum(len(origins.rows) for origins in self._known.values())
        return self.unless_unchanged(
            Found(dict(self._known), f"{counted(found, 'lost row')} found in Chroma", not found)
        )

    def _markers(self, moment: Moment) -> Sequence[Marker]:
        in_place = (self._readers[source].read(moment).value for source in (REPAIR, KB_REPAIR))
        settled = sorted(self._readers[SETTLED].read(moment).value or (), key=lambda marker: marker.updated_at)
        return [*filter(None, in_place), *settled[-_MOST_SETTLED:]]

    def _look_up(self, marker: Marker, residue: Residue) -> Origins:
        return Origins(marker.parking_of(residue.collection), {}, "they are not looked up")


ORIGINS: Source[AllOrigins] = Source(
    "lost_rows",
    "The date and session of each lost row, from its parking collection",
    REPAIR_DIR,
    _OriginsReader,
    deadline_ms=MINUTE,
    is_ours=True,
)
