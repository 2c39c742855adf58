"""One JSON request to exactly the address given: no proxy, no redirect, and one deadline for the answer."""

import http.client
import json
import time
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

from neo_tui.core.errors import Missing, Unreadable
from neo_tui.core.text import byte_size
from neo_tui.io.files import MAX_FILE_BYTES, decode, parse_json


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
    address, deadline = urlsplit(url), time.monotonic() + timeout
    connect = http.client.HTTPSConnection if address.scheme == "https" else http.client.HTTPConnection
    connection = connect(address.hostname or "", address.port or connect.default_port, timeout=timeout)
    try:
        method, payload = ("GET", None) if body is None else ("POST", json.dumps(body))
        connection.request(method, address.path, payload, {"Content-Type": "application/json", **headers})
        response = connection.getresponse()
        if response.status != 200:
            raise (Missing if response.status == 404 else Unreadable)(f"it answered HTTP {response.status}")
        data = bytearray()
        while chunk := response.read1(1 << 16):
            data += chunk
            if time.monotonic() > deadline:
                raise TimeoutError
            if len(data) > MAX_FILE_BYTES:
                raise Unreadable(f"its answer is over {byte_size(MAX_FILE_BYTES)}")
        return bytes(data)
    finally:
        connection.close()
