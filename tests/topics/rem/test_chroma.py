"""Both routes to the summaries, against a real Chroma server."""

import socket
import sys
from pathlib import Path

import pytest

from neo_tui.services.monitor import Monitor
from neo_tui.topics.rem.chroma_source import SUMMARIES
from neo_tui.topics.rem.runs_source import RUNS
from tests.support.neo import NOW
from tests.support.tools import free_port, serving

KINDS = [
    {"graphDigested": True},
    {"graphDigested": "true"},
    {"graphDigested": False},
    {"digestState": "undigestible"},
    {"graphDigested": True, "dreamInputRevision": "B", "dreamCompletedRevision": "A"},
]


@pytest.fixture(scope="module")
def chroma(tmp_path_factory):
    import chromadb

    folder, port = tmp_path_factory.mktemp("chroma"), free_port()
    command = [
        Path(sys.executable).with_name("chroma"),
        "run",
        "--path",
        folder,
        "--host",
        "127.0.0.1",
        "--port",
        str(port),
    ]

    with serving(command, port, cwd=folder):
        client = chromadb.HttpClient("127.0.0.1", port, settings=chromadb.Settings(anonymized_telemetry=False))
        for name, count in (("neo-agent-sessions", 2625), ("neo-agent-memory", 7)):
            client.create_collection(name, embedding_function=None).add(
                ids=[f"summary-{n}" for n in range(count)],
                embeddings=[[n, 1.0] for n in range(count)],
                metadatas=[{"sessionId": f"s{n}", "timestamp": NOW - n, **KINDS[n % 5]} for n in range(count)],
            )
        yield {"server": f"http://127.0.0.1:{port}", "file": str(folder)}


def test_file_and_server_give_every_summary(neo, chroma):
    by_file, by_server = (neo.snapshot(chroma=chroma[route])[SUMMARIES].value for route in ("file", "server"))
    assert [len(by_file.digested), len(by_file.pending), len(by_file.parked)] == [1050, 1050, 525]
    assert by_server == by_file
    for route in chroma.values():
        absent = neo.snapshot(chroma=route, session_collection="other")[SUMMARIES]
        assert (absent.state, absent.detail) == ("missing", "it has no collection other in default_database")


def test_a_server_that_hangs_holds_up_neither_the_screen_nor_status(neo, cli):
    neo.cycle(NOW)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"http://127.0.0.1:{silent.getsockname()[1]}"
        monitor, seen = Monitor(neo.deployment(chroma=url)), []
        monitor.on_snapshot = lambda: seen.append((monitor.snapshot[RUNS].state, monitor.snapshot[SUMMARIES].state))
        monitor.start()
        try:
            result = cli("status", "--chroma", url)
        finally:
            monitor.stop()
    assert ("ok", "loading") in seen
    assert result.code == 3
    assert "no answer within" in result.out
