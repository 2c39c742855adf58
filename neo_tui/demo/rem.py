"""The demo's REM cycles, which grow until one overflows, and the sessions that wait for them."""

from contextlib import ExitStack

from neo_tui.core.times import DAY, HOUR, MINUTE, SECOND
from neo_tui.core.values import Json
from neo_tui.demo import stores
from neo_tui.demo.world import World
from neo_tui.recording import CycleRecorder

_CYCLES = 30
_SESSIONS_PER_CYCLE = 3


class Rem:
    def __init__(self, world: World) -> None:
        self.last_cycle_started_at = world.began - 52 * MINUTE
        self._world = world
        self._recorder = CycleRecorder(world.data / "rem-runs", retention_limit=0, clock=world.clock)
        self._pending = [world.new_id() for _ in range(8)]
        self._active_call = ExitStack()

    def write_history(self) -> None:
        last_active: dict[str, int] = {}
        for back in range(_CYCLES, 0, -1):
            share = 0.15 + max(0, 12 - back) * 0.052 + self._world.chance.random() / 50
            sessions = [] if back == 17 else [self._world.new_id() for _ in range(_SESSIONS_PER_CYCLE)]
            self._write_cycle(self.last_cycle_started_at - back * HOUR, int(share * HOUR), sessions)
            last_active |= dict.fromkeys(sessions, self.last_cycle_started_at - (back + 1) * HOUR)
        self._write_digested(last_active)
        self._write_pipeline()

    def begin_model_call(self) -> None:
        self._world.now = self._world.began - 4 * MINUTE
        prompt = [{"role": "user", "content": "A simulated session. " * 900}]
        self._active_call.enter_context(self._recorder.active_call(self._pending[2], prompt, chunk_count=2))

    def finish_cycle(self, now: int) -> None:
        self.close()
        started = self.last_cycle_started_at
        sessions = self._pending[:_SESSIONS_PER_CYCLE]
        self._write_cycle(started, now - started, sessions)
        self._write_digested(dict.fromkeys(sessions, started - HOUR))

    def close(self) -> None:
        self._active_call.close()

    def _write_cycle(self, started: int, length: int, sessions: list[str]) -> None:
        """A cycle with no sessions is one that could not reach its model."""
        world = self._world
        world.now = started
        with self._recorder.cycle("periodic-dream", run_id=f"rem-{world.new_id()}") as cycle:
            with cycle.phase("providerReady") as ready:
                world.now += 60 if sessions else 30 * SECOND
                if not sessions:
                    ready.fail("the provider did not answer")
            if not sessions:
                cycle.fail("provider-unreachable", "the provider did not answer")
                return
            steps = {"memorySessionIngest": 600, "triVector": length // len(sessions) - 21_000, "topology": 20_000}
            with cycle.phase("processUndigestedSessions"):
                for session_id in sessions:
                    with cycle.session(session_id, payload_size_tokens=world.chance.randint(24_000, 36_000)) as session:
                        for name, duration in (steps | {"gapSession": 300}).items():
                            with session.phase(name):
                                world.now += duration

    def _write_digested(self, last_active: dict[str, int]) -> None:
        world = self._world
        memories = {session: world.chance.randint(2, 14) for session in last_active}
        extracted = {session: world.chance.randint(3, 20) for session in last_active}
        stores.add_session_nodes(world.database, memories, extracted)
        digested = [{"sessionId": each, "timestamp": at, "graphDigested": True} for each, at in last_active.items()]
        stores.put_summaries(world.chroma, digested)

    def _write_pipeline(self) -> None:
        world = self._world
        summaries: list[Json] = [
            {"sessionId": session, "timestamp": world.began - (90 - 9 * index) * MINUTE}
            for index, session in enumerate(self._pending)
        ]
        parked = {"digestState": "undigestible", "deferReason": "skip-over-band"}
        summaries.append({"sessionId": world.new_id(), "timestamp": world.began - DAY, **parked})
        stores.put_summaries(world.chroma, summaries)
        conflicts = "".join(f"- Two plans overlap (Source Session: {world.new_id()})\n" for _ in range(2))
        stores.write_text(world.data / "handoff" / "sandman_handoff.md", f"# Handoff\n\n{conflicts}")
