"""What every part of the demo shares."""

import random
from dataclasses import dataclass, field
from pathlib import Path

from neo_tui.config.places import DATA_FOLDER


@dataclass
class World:
    """The demo's folder, its simulated time, and its seeded chance."""

    root: Path
    began: int
    now: int
    """The recorders read this as their clock, so setting it writes history."""
    chance: random.Random = field(default_factory=lambda: random.Random(7))

    @property
    def data(self) -> Path:
        return self.root / DATA_FOLDER

    @property
    def database(self) -> Path:
        return self.data / "sqlite" / "memory-core-graph.sqlite"

    @property
    def chroma(self) -> Path:
        return self.data / "chroma" / "unified" / "chroma.sqlite3"

    def clock(self) -> int:
        return self.now

    def new_id(self) -> str:
        """It looks like a random UUID. The demo needs many, and this is quicker than the uuid module."""
        digits = self.chance.randbytes(15).hex()
        return f"{digits[:8]}-{digits[8:12]}-4{digits[12:15]}-a{digits[15:18]}-{digits[18:]}"
