"""A small WSGI server that idle or slow clients cannot use up."""

import contextlib
import resource
import socket
import threading
import time
from socketserver import TCPServer, ThreadingMixIn
from typing import Any
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer
from wsgiref.types import WSGIApplication

CONNECTION_SECONDS = 10
MOST_CONNECTIONS = 32
_REST_SECONDS = 0.2


class _QuietHandler(WSGIRequestHandler):
    def log_message(self, *arguments: Any) -> None:
        pass

    def handle(self) -> None:
        with contextlib.suppress(OSError):  # the client has gone, or was sent away
            super().handle()


class BoundedServer(ThreadingMixIn, WSGIServer):
    """Gives each connection one deadline for all that it does, and holds only so many at once.

    At the cap, the oldest connection makes way for the new one. Refusing the new one would let idle clients
    keep Prometheus out.
    """

    daemon_threads = True
    request_queue_size = 128
    timeout = 1

    def __init__(self, host: str, port: int, application: WSGIApplication) -> None:
        self.address_family = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0][0]
        self._accepted_at: dict[socket.socket, float] = {}
        self._lock = threading.Lock()
        # Most of our descriptors stay free for reading the deployment.
        descriptors, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
        self._cap = MOST_CONNECTIONS if descriptors < 0 else min(MOST_CONNECTIONS, descriptors // 4)
        super().__init__((host, port), _QuietHandler)
        self.set_app(application)

    def server_bind(self) -> None:
        """Without the reverse DNS look-up of `HTTPServer`, which can hang."""
        TCPServer.server_bind(self)
        self.server_name, self.server_port = self.socket.getsockname()[:2]
        self.setup_environ()

    def take_a_turn(self) -> None:
        """Wait up to a second for a client, and then send away those that are overdue or beyond the cap."""
        self.handle_request()
        overdue = time.monotonic() - CONNECTION_SECONDS
        with self._lock:
            for connection, accepted_at in list(self._accepted_at.items()):
                if accepted_at < overdue or len(self._accepted_at) > self._cap:
                    del self._accepted_at[connection]
                    with contextlib.suppress(OSError):
                        connection.shutdown(socket.SHUT_RDWR)  # wakes its thread, which closes it

    def get_request(self) -> tuple[socket.socket, Any]:
        try:
            connection, address = self.socket.accept()
        except OSError:
            time.sleep(_REST_SECONDS)  # without a descriptor, the client stays in the queue and we would spin
            raise
        with self._lock:
            self._accepted_at[connection] = time.monotonic()
        return connection, address

    def shutdown_request(self, request: Any) -> None:
        with self._lock:
            self._accepted_at.pop(request, None)
        super().shutdown_request(request)
