"""What every part of the demo shares."""

import random
import uuid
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

    def clock(self) -> int:
        return self.now

    def new_id(self) -> str:
        return str(uuid.UUID(int=self.chance.getrandbits(128), version=4))
