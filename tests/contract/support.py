"""What the contract tests share. It uses nothing of neo-tui's but the command and `neo_tui.recording`."""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
import threading
import time
import uuid
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

RELEASE = Path(__file__).parent / "release"
NEO_TUI = [sys.executable, "-P", "-m", "neo_tui"]

SECOND, MINUTE, HOUR, DAY = 1000, 60_000, 3_600_000, 86_400_000
NOON = "2025-06-02T12:00:00Z"
NOON_MS = int(datetime.fromisoformat(NOON).timestamp() * 1000)
MEMORY = "neo-agent-memory"
MODEL = "contract-embedder"
ROTATE = "How do I rotate the signing key?"
ROTATE_AGAIN = "What is the way to rotate the signing key?"
BACKUPS = "Where are the backups kept?"


def iso(at):
    return datetime.fromtimestamp(at / 1000, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def now():
    return time.time_ns() // 1_000_000


def run(*arguments, **options):
    """The command in a process of its own."""
    command = [*NEO_TUI, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL, timeout=300, **options)


def sql(database, statement, *rows):
    with closing(sqlite3.connect(database)) as connection, connection:
        connection.execute("PRAGMA synchronous = OFF")
        if len(rows) > 1:
            return connection.executemany(statement, rows).fetchall()
        return connection.execute(statement, *rows).fetchall()


class Deployment:
    """The places in a deployment's folder, and plain writes to them."""

    def __init__(self, root):
        self.root = root
        self.data = root / ".neo-ai-data"
        self.db = self.data / "sqlite/memory-core-graph.sqlite"
        self.chroma = self.data / "chroma/unified/chroma.sqlite3"
        self.runs = self.data / "rem-runs"
        self.repair = self.data / "maintenance/defrag-state"
        self.marker = self.repair / "memory-core.json"
        self.state = self.data / "neo-tui"
        self.ledger = self.state / "ledger.jsonl"
        self.config = root / "config.toml"

    @classmethod
    def released(cls, root):
        """A copy of the folder that the release wrote. Git keeps no file times, so they are set here."""
        shutil.copytree(RELEASE / "neo", root)
        for path in root.rglob("*"):
            os.utime(path, (NOON_MS / 1000 - 60,) * 2)
        return cls(root)

    def emptied(self):
        """Keeps the tables and the concepts, and nothing that happened."""
        for table in ("mc_tool_call_log", "mc_event_loop_block", "kb_query_log", "nl_action_log", "Edges", "Nodes"):
            sql(self.db, f"DELETE FROM {table}")
        for table in ("embedding_metadata", "embeddings", "embeddings_queue"):
            sql(self.chroma, f"DELETE FROM {table}")
        shutil.rmtree(self.state)
        for path in (*self.runs.iterdir(), *self.repair.iterdir()):
            path.unlink()
        return self

    def archive(self, subject):
        (path,) = (self.state / "archive").glob(f"{subject}-*")
        return path

    def count(self, table):
        return sql(self.db, f"SELECT count(*) FROM {table}")[0][0]

    def write(self, relative, document):
        path = self.data / relative
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(document) + "\n")

    def calls(self, starts, tool="healthcheck", took=20, success=1):
        """With `took=None` they are unfinished."""
        ended = [None if took is None else start + took for start in starts]
        rows = [
            (str(uuid.uuid4()), start, tool, 0 if took is None else success, took, end, None if success else "dispatch")
            for start, end in zip(starts, ended, strict=True)
        ]
        columns = "id, timestamp, tool, success, duration_ms, completed_at, failure_stage, sequence_id"
        sql(self.db, f"INSERT INTO mc_tool_call_log ({columns}) VALUES (?, ?, ?, ?, ?, ?, ?, 'agent_1')", *rows)

    def ask(self, text, at, times=1):
        rows = [(str(uuid.uuid4()), at, text) for _ in range(times)]
        values = "?, ?, ?, 'agent', 'agent_1', 'ask_knowledge_base', '{}', 1, 5"
        columns = "id, timestamp, query_text, agent_id, sequence_id, tool, args, success, duration_ms"
        sql(self.db, f"INSERT INTO kb_query_log ({columns}) VALUES ({values})", *rows)

    def cycle(self, ended, took=10 * MINUTE, session="session-0", **fields):
        phase = {"phase": "triVector", "startedAt": ended - took, "wallClockMs": took, "status": "completed"}
        entry = {
            "runId": f"rem-{ended}",
            "startedAt": ended - took,
            "completedAt": ended,
            "wallClockMs": took,
            "configuredCadenceMs": HOUR,
            "cycleOverflowRatio": took / HOUR,
            "cycleOverflowSignal": took > HOUR * 0.8,
            "outcome": "completed",
            "reasonCode": "ok",
            "perPhaseStates": [phase],
            "perSessionStates": [{"sessionId": session, "graphDigestedFlag": True}] if session else [],
        }
        self.write(f"rem-runs/rem-{ended}.jsonl", entry | fields)

    def summaries(self, count, at, digested=False):
        """Sessions `session-0` and up, in Chroma's file."""
        ((segment,),) = sql(self.chroma, "SELECT id FROM segments WHERE scope = 'METADATA'")
        written = iso(at)[:19].replace("T", " ")
        rows = [(number + 1, segment, f"summary-{number}", number + 1, written) for number in range(count)]
        columns = "id, segment_id, embedding_id, seq_id, created_at"
        sql(self.chroma, f"INSERT INTO embeddings ({columns}) VALUES (?, ?, ?, ?, ?)", *rows)
        metadata = [
            row
            for number in range(count)
            for row in (
                (number + 1, "sessionId", f"session-{number}", None, None),
                (number + 1, "timestamp", None, at, None),
                (number + 1, "graphDigested", None, None, digested),
            )
        ]
        columns = "id, key, string_value, int_value, bool_value"
        sql(self.chroma, f"INSERT INTO embedding_metadata ({columns}) VALUES (?, ?, ?, ?, ?)", *metadata)

    def node(self, session):
        data = json.dumps({"id": f"session:{session}", "label": "SESSION"})
        sql(self.db, "INSERT INTO Nodes VALUES (?, NULL, ?)", (f"session:{session}", data))

    def lose(self, rows, at, reason="document-absent", phase="memory-core-repair-partial-promoted"):
        """The marker of a repair that could not recover that many rows."""
        marker = {
            "targetName": "memory-core",
            "phase": phase,
            "collectionName": MEMORY,
            "parkingName": f"{MEMORY}-parking",
            "sourceCount": 20_000,
            "unrecoverable": [{"id": f"row-{number}", "reason": reason} for number in range(rows)],
            "partialPromoted": [MEMORY],
            "aborted": [],
            "updatedAt": iso(at),
        }
        self.write("maintenance/defrag-state/memory-core.json", marker)

    def start_a_cycle(self):
        """The orchestrator's files while a cycle runs, with this process as the holder of the lease."""
        started = now() - SECOND
        self.write("orchestrator-daemon/orchestrator-state.json", {"dream": {"running": True, "lastRunAt": started}})
        lease = {"owner": "dream", "reason": "periodic", "pid": os.getpid(), "token": "SECRET"}
        times = {"acquiredAt": iso(started), "expiresAt": iso(started + 6 * HOUR)}
        self.write("orchestrator-daemon/heavy-maintenance-lease.json", lease | times)


def _vector(text):
    """Texts about one subject point the same way."""
    subjects = [float(word in text.lower()) for word in ("rotate", "backup", "deploy")]
    return [*subjects, 0.05]


@contextmanager
def embeddings_endpoint():
    """An OpenAI-compatible model server on loopback. Gives its address, and the requests that it has had."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            requests.append(body | {"authorization": self.headers["Authorization"]})
            vectors = [{"index": index, "embedding": _vector(text)} for index, text in enumerate(body["input"])]
            answer = json.dumps({"data": vectors}).encode()
            self.send_response(200)
            self.send_header("Content-Length", str(len(answer)))
            self.end_headers()
            self.wfile.write(answer)

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", requests
        finally:
            server.shutdown()


NUMBER = (int, float)
NULL = type(None)
TIME = "an ISO time in UTC"


def mismatches(value, shape, where="$"):
    """Where `value` breaks `shape`. More keys are allowed.

    A shape is a dict of shapes, a list of one shape (which needs an item to check), `TIME`, or the types allowed.
    """
    if isinstance(shape, dict):
        if not isinstance(value, dict):
            return [f"{where} is {value!r}, not an object"]
        missing = [f"{where}.{key} is missing" for key in shape if key not in value]
        present = [key for key in shape if key in value]
        return missing + [found for key in present for found in mismatches(value[key], shape[key], f"{where}.{key}")]
    if isinstance(shape, list):
        if not (isinstance(value, list) and value):
            return [f"{where} is {value!r}, not a list with items"]
        return [found for item in value for found in mismatches(item, shape[0], f"{where}[]")]
    if shape is TIME:
        is_time = isinstance(value, str) and value.endswith("Z") and datetime.fromisoformat(value)
        return [] if is_time else [f"{where} is {value!r}, not {TIME}"]
    allowed = shape if isinstance(shape, tuple) else (shape,)
    return [] if type(value) in allowed else [f"{where} is {value!r}, not {allowed}"]


def includes(found, expected):
    """Whether `found` has every key of `expected`, with the same value."""
    return expected.items() <= found.items()
