"""The demo's repair of the vector store, which has lost rows that an operator then accepted."""

from neo_tui.core.deployment import Deployment
from neo_tui.core.times import DAY, HOUR, iso
from neo_tui.core.values import Json
from neo_tui.demo import stores
from neo_tui.demo.world import World
from neo_tui.services.actions import run_action
from neo_tui.services.context import open_job
from neo_tui.services.snapshots import read_snapshot
from neo_tui.topics.residue.acknowledge_actions import ACKNOWLEDGE
from neo_tui.topics.residue.source import RESIDUE_SOURCES, judgements

_MEMORIES = "neo-agent-memory"


class Repair:
    def __init__(self, world: World) -> None:
        self._world = world
        self._folder = world.data / "maintenance" / "defrag-state"
        self._residue = {_MEMORIES: self._lost_rows(3), "neo-agent-sessions": self._lost_rows(2)}

    def write_history(self, deployment: Deployment) -> None:
        began = self._world.began
        stores.write_marker(self._folder / "memory-core.json", self._residue, began - 5 * HOUR)
        settled = {"collectionName": _MEMORIES, "fingerprint": f"{self._world.chance.getrandbits(256):064x}"}
        state = {"settledAt": iso(began - 8 * DAY), "collections": [settled | {"residueCount": 1}]}
        stores.write_json(self._folder / "auto-accepted-loss-state.json", state)
        for judgement in judgements(read_snapshot(deployment, RESIDUE_SOURCES)):
            answers: Json = {"collection": judgement.collection, "fingerprint": judgement.verdict.fingerprint}
            answers |= {"note": "These came from test sessions", "accept_systemic": False}
            with open_job(deployment, operator="demo", wall_clock=lambda: began - 3 * HOUR) as job:
                run_action(job, ACKNOWLEDGE, ACKNOWLEDGE.plan(job, answers), answers)

    def lose_another_row(self, now: int) -> None:
        """This makes the acknowledgement stale."""
        self._residue[_MEMORIES] += self._lost_rows(1)
        stores.write_marker(self._folder / "memory-core.json", self._residue, now)

    def _lost_rows(self, count: int) -> list[Json]:
        reasons = ("embedding-context-exceeded", "document-absent")
        return [{"id": self._world.new_id(), "reason": self._world.chance.choice(reasons)} for _ in range(count)]
