"""One JSON request to exactly the address given: no proxy, no redirect, and one deadline for the whole answer."""

import contextlib
import http.client
import json
import socket
import threading
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import urlsplit

from neo_tui.core.errors import Missing, Unreadable
from neo_tui.core.text import byte_size
from neo_tui.io.files import MAX_FILE_BYTES, decode, parse_json

_ERROR_BODY_BYTES = 4096


class Refused(Unreadable):
    """The server answered with an error. Its body can hold a key, so it is kept out of the message."""

    def __init__(self, status: int, body: bytes, retry_after: str | None) -> None:
        super().__init__(f"it answered HTTP {status}")
        self.status = status
        self.body = body
        self.retry_after = retry_after


def request_json(url: str, body: object = None, *, timeout: float, headers: Mapping[str, str] | None = None) -> Any:
    """Errors never quote the answer or a header: either can hold a key."""
    try:
        return parse_json(decode(_request(url, body, timeout, headers or {})))
    except TimeoutError:
        raise Unreadable(f"no answer within {timeout:g} s") from None
    except OSError as error:
        raise Unreadable((error.strerror or "the connection failed").lower()) from None
    except (http.client.HTTPException, ValueError):
        raise Unreadable("not a usable HTTP address or answer") from None


def _request(url: str, body: object, timeout: float, headers: Mapping[str, str]) -> bytes:
    address = urlsplit(url)
    connect = http.client.HTTPSConnection if address.scheme == "https" else http.client.HTTPConnection
    method, payload = ("GET", None) if body is None else ("POST", json.dumps(body))
    connection = connect(address.hostname or "", address.port or connect.default_port, timeout=timeout)
    with contextlib.closing(connection):
        connection.connect()
        with _cut_off_after(timeout, connection.sock):
            connection.request(method, address.path, payload, {"Content-Type": "application/json", **headers})
            with connection.getresponse() as response:
                return _body_of(response)


def _body_of(response: http.client.HTTPResponse) -> bytes:
    if response.status == http.client.NOT_FOUND:
        raise Missing(f"it answered HTTP {response.status}")
    if response.status != http.client.OK:
        raise Refused(response.status, response.read(_ERROR_BODY_BYTES), response.getheader("Retry-After"))
    data = bytearray()
    while chunk := response.read1(1 << 16):
        data += chunk
        if len(data) > MAX_FILE_BYTES:
            raise Unreadable(f"its answer is over {byte_size(MAX_FILE_BYTES)}")
    return bytes(data)


@contextlib.contextmanager
def _cut_off_after(seconds: float, connection: socket.socket) -> Iterator[None]:
    """A socket's own timeout starts again with each byte, so a server that trickles them would never meet it."""
    was_cut = threading.Event()

    def cut() -> None:
        was_cut.set()
        with contextlib.suppress(OSError):
            connection.shutdown(socket.SHUT_RDWR)

    timer = threading.Timer(seconds, cut)
    timer.daemon = True
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
        if was_cut.is_set():
            raise TimeoutError
