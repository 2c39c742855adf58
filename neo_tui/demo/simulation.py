"""Half a day of history, and then a minute in which things go wrong."""

import logging
import random
import threading
import uuid
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from neo_tui.config.locate import DATA_FOLDER, DEMO_LABEL_FILE, locate
from neo_tui.core.errors import NeoTuiError
from neo_tui.core.times import DAY, HOUR, MINUTE, SECOND, iso
from neo_tui.core.values import Json
from neo_tui.demo import script, stores
from neo_tui.io.clock import Clock, wall_clock
from neo_tui.recording import ActionRecorder, CycleRecorder, QueryRecorder, ToolCallRecorder
from neo_tui.services.actions import run_action
from neo_tui.services.context import open_job
from neo_tui.services.snapshots import read_snapshot
from neo_tui.topics.residue.acknowledge_actions import ACKNOWLEDGE
from neo_tui.topics.residue.source import RESIDUE_SOURCES, judgements

_CYCLES = 30
_SESSIONS_PER_CYCLE = 3
_LAST_CYCLE_STARTED = 52 * MINUTE
# The deadline is cut from a minute so that a wedge is called one while the viewer still watches.
_DOT_ENV = "NEO_MC_TOOL_TELEMETRY_SLOW_AFTER_MS=20000\nNEO_REM_RUN_RETENTION_LIMIT=24\n"

# Seconds into the live demo.
_OVERFLOWS_AT, _WEDGES_AT, _GOES_STALE_AT, _RECOVERS_AT = 10, 18, 28, 100


class Demo:
    def __init__(self, root: Path, clock: Clock = wall_clock) -> None:
        if root.exists() and (not root.is_dir() or any(root.iterdir())):
            raise NeoTuiError(f"{root} must be a new or empty folder")
        self._root, self._data = root, root / DATA_FOLDER
        self._database = self._data / "sqlite" / "memory-core-graph.sqlite"
        self._chroma = self._data / "chroma" / "unified" / "chroma.sqlite3"
        self._clock = clock
        self._time = self._began = clock()
        self._random = random.Random(7)
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name="demo", daemon=True)
        self._open = ExitStack()
        self._active_call = ExitStack()
        self._wedged: str | None = None
        self._residue = {"neo-agent-memory": self._lost_rows(4), "neo-agent-sessions": self._lost_rows(2)}
        self._pending = [self._id() for _ in range(8)]
        # The overflow warning would otherwise be printed over the screen.
        logging.getLogger("neo_tui.recording").addHandler(logging.NullHandler())

        def simulated() -> int:
            return self._time

        self._calls = self._open.enter_context(ToolCallRecorder(self._database, agent_id="demo", clock=simulated))
        self._queries = self._open.enter_context(QueryRecorder(self._database, agent_id="demo", clock=simulated))
        self._actions = self._open.enter_context(ActionRecorder(self._database, agent_id="demo", clock=simulated))
        self._cycles = CycleRecorder(self._data / "rem-runs", retention_limit=0, clock=simulated)

    def write_history(self, *, live: bool) -> None:
        """With `live`, a cycle is left in progress and the recorders stay open, for `start` or `step`."""
        stores.write_text(self._data / DEMO_LABEL_FILE, "This deployment is simulated.\n")
        stores.write_text(self._root / ".env", _DOT_ENV)
        self._write_calls()
        self._write_questions()
        for back in range(_CYCLES, 0, -1):
            growth = max(0, 12 - back) * 0.052
            started = self._began - _LAST_CYCLE_STARTED - back * HOUR
            self._write_cycle(started, int((0.15 + growth + self._random.random() / 50) * HOUR), fails=back == 17)
        self._write_pipeline()
        self._write_repair()
        self._write_orchestrator(running=live)
        if live:
            self._time = self._began - 4 * MINUTE
            prompt = [{"role": "user", "content": "A simulated session. " * 900}]
            self._active_call.enter_context(self._cycles.active_call(self._pending[2], prompt, chunk_count=2))
        else:
            self._open.close()

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        if self._thread.is_alive():
            self._thread.join()
        self._active_call.close()
        self._open.close()

    def step(self, second: int) -> None:
        """What happens in that second of the live demo."""
        events: dict[int, Callable[[], None]] = {
            _OVERFLOWS_AT: self._overflow,
            _WEDGES_AT: self._wedge,
            _GOES_STALE_AT: self._lose_another_row,
            _RECOVERS_AT: self._recover,
        }
        self._time = self._clock()
        if second in events:
            events[second]()
        elif self._wedged is None:
            self._write_call(self._clock(), ending=True)
        if second % 7 == 0:
            self._ask(self._random.choice(list(script.QUESTIONS)), self._clock())

    def _run(self) -> None:
        second = 0
        while not self._stopping.wait(1):
            self.step(second := second + 1)

    def _id(self) -> str:
        return str(uuid.UUID(int=self._random.getrandbits(128), version=4))

    def _lost_rows(self, count: int) -> list[Json]:
        reasons = ("embedding-context-exceeded", "document-absent")
        return [{"id": self._id(), "reason": self._random.choice(reasons)} for _ in range(count)]

    def _write_call(self, at: int, *, ending: bool = False) -> None:
        (tool,) = self._random.choices(list(script.TOOLS), [share for _, share in script.TOOLS.values()])
        length = int(script.TOOLS[tool][0] * self._random.lognormvariate(0, 0.5))
        started, error = at - length * ending, "simulated" if self._random.random() < 0.02 else None
        self._time = started + length
        self._calls.complete(self._id(), tool=tool, started_at=started, error=error)

    def _write_calls(self) -> None:
        at = self._began - DAY - 2 * HOUR
        while (
            at := at + self._random.randint(2, 20 + (self._began - at) // HOUR % 8 * 22) * SECOND
        ) < self._began - 9000:
            self._write_call(at)
        self._time = self._began - 41 * MINUTE
        self._calls.complete(self._id(), tool="add_memory", started_at=self._time - 94 * SECOND)
        self._time = self._began - 75 * MINUTE
        self._calls.start("query_raw_memories")

    def _ask(self, question: str, at: int) -> None:
        self._time = at
        with self._queries.call("ask_knowledge_base", {"query": question}) as call:
            call.error = "simulated" if self._random.random() < 0.15 else None

    def _write_questions(self) -> None:
        for question, times in script.QUESTIONS.items():
            for _ in range(times):
                self._ask(question, self._began - self._random.randint(HOUR, 9 * DAY))
        for days in range(45, 0, -1):
            self._time = self._began - days * DAY
            with self._actions.call("get_component_tree", {"appName": "Portal"}):
                self._time += 30
        nodes = [{"id": key, "name": name, "tier": 1, "description": text} for key, name, text, _ in script.CONCEPTS]
        guided = (key for key, _, _, has_guide in script.CONCEPTS if has_guide)
        stores.write_lines(self._data / "concepts" / "nodes.jsonl", nodes)
        edges = [{"source": key, "target": f"guide:{key}", "type": "EXPLAINED_BY"} for key in guided]
        stores.write_lines(self._data / "concepts" / "edges.jsonl", edges)

    def _write_cycle(
        self, started: int, length: int, sessions: list[str] | None = None, *, fails: bool = False
    ) -> None:
        self._time = started
        with self._cycles.cycle("periodic-dream", run_id=f"rem-{self._id()}") as cycle:
            with cycle.phase("providerReady") as ready:
                self._time += 30 * SECOND if fails else 60
                if fails:
                    ready.fail("the provider did not answer")
            if fails:
                return cycle.fail("provider-unreachable", "the provider did not answer")
            sessions = sessions or [self._id() for _ in range(_SESSIONS_PER_CYCLE)]
            steps = {"memorySessionIngest": 600, "triVector": length // len(sessions) - 21_000, "topology": 20_000}
            with cycle.phase("processUndigestedSessions"):
                for session_id in sessions:
                    with cycle.session(session_id, payload_size_tokens=self._random.randint(9_000, 60_000)) as session:
                        for name, duration in (steps | {"gapSession": 300}).items():
                            with session.phase(name):
                                self._time += duration
        stores.add_session_nodes(self._database, {session: self._random.randint(1, 12) for session in sessions})
        digested = [{"sessionId": session, "timestamp": started - HOUR, "graphDigested": True} for session in sessions]
        return stores.put_summaries(self._chroma, digested)

    def _write_pipeline(self) -> None:
        summaries: list[Json] = [
            {"sessionId": session, "timestamp": self._began - (90 - 9 * index) * MINUTE}
            for index, session in enumerate(self._pending)
        ]
        summaries.append({"sessionId": self._id(), "timestamp": self._began - DAY, "digestState": "undigestible"})
        stores.put_summaries(self._chroma, summaries)
        conflicts = "".join(f"- Two plans overlap (Source Session: {self._id()})\n" for _ in range(2))
        stores.write_text(self._data / "handoff" / "sandman_handoff.md", f"# Handoff\n\n{conflicts}")

    def _write_marker(self, at: int) -> None:
        stores.write_marker(self._data / "maintenance" / "defrag-state" / "memory-core.json", self._residue, at)

    def _write_repair(self) -> None:
        self._write_marker(self._began - 5 * HOUR)
        settled = {"collectionName": "neo-agent-memory", "fingerprint": f"{self._random.getrandbits(256):064x}"}
        state = {"settledAt": iso(self._began - 8 * DAY), "collections": [settled | {"residueCount": 1}]}
        stores.write_json(self._data / "maintenance" / "defrag-state" / "auto-accepted-loss-state.json", state)
        deployment = locate({"root": str(self._root)}, {"HOME": str(self._root)}, Path())
        judgement = judgements(read_snapshot(deployment, RESIDUE_SOURCES))[-1]
        answers: Json = {"collection": judgement.collection, "fingerprint": judgement.verdict.fingerprint}
        answers |= {"note": "Both are test sessions", "accept_systemic": False}
        with open_job(deployment, operator="demo", wall_clock=lambda: self._began - 3 * HOUR) as job:
            run_action(job, ACKNOWLEDGE, ACKNOWLEDGE.plan(job, answers), answers)

    def _write_orchestrator(self, *, running: bool) -> None:
        started = self._began - _LAST_CYCLE_STARTED
        state = {"dream": {"running": running, "lastRunAt": started}}
        stores.write_json(self._data / "orchestrator-daemon" / "orchestrator-state.json", state)

    def _overflow(self) -> None:
        started = self._began - _LAST_CYCLE_STARTED
        self._active_call.close()
        self._write_cycle(started, self._clock() - started, self._pending[:_SESSIONS_PER_CYCLE])
        self._write_orchestrator(running=False)

    def _wedge(self) -> None:
        self._wedged = self._calls.start("list_messages")

    def _recover(self) -> None:
        self._calls.complete(self._wedged)
        self._wedged = None

    def _lose_another_row(self) -> None:
        self._residue["neo-agent-sessions"] += self._lost_rows(1)
        self._write_marker(self._clock())
