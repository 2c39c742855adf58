import contextlib
import socket
import threading

import pytest

from neo_tui.serve import bounded_server
from neo_tui.serve.bounded_server import BoundedServer
from tests.support.tools import eventually, fetch


def hello(environ, start_response):
    start_response("200 OK", [])
    return [b"hello"]


@pytest.fixture
def connect(monkeypatch):
    """Starts a server. Gives a function that opens a connection to it, and has its URL."""
    monkeypatch.setattr(bounded_server, "MOST_CONNECTIONS", 4)
    monkeypatch.setattr(bounded_server, "CONNECTION_SECONDS", 600)
    stop = threading.Event()
    with BoundedServer("127.0.0.1", 0, hello) as server, contextlib.ExitStack() as clients:
        server.timeout = 0.01

        def serve():
            while not stop.is_set():
                server.take_a_turn()

        def open_connection():
            return clients.enter_context(socket.create_connection(server.server_address, timeout=60))

        open_connection.url = f"http://127.0.0.1:{server.server_port}/"
        (thread := threading.Thread(target=serve)).start()
        yield open_connection
        stop.set()
        thread.join()


def test_idle_clients_beyond_the_cap_are_dropped_oldest_first_and_keep_nobody_out(connect):
    idle = [connect() for _ in range(10)]
    assert fetch(connect.url) == "hello"
    assert [client.recv(1) for client in idle[:6]] == [b""] * 6
    idle[-1].sendall(b"GET / HTTP/1.0\r\n\r\n")
    assert idle[-1].makefile("rb").read().endswith(b"hello")


def test_a_client_that_keeps_sending_a_little_is_dropped_at_the_deadline(connect, monkeypatch, capsys):
    client = connect()
    client.sendall(b"GET / HTTP/1.0\r\nSlow: ")
    monkeypatch.setattr(bounded_server, "CONNECTION_SECONDS", 0.1)

    def is_dropped():
        try:
            client.sendall(b"a")
        except OSError:
            return True

    assert eventually(is_dropped)
    assert "Traceback" not in capsys.readouterr().err
