"""The playground answers only its own page."""

from http.client import HTTPConnection
from unittest.mock import Mock

import pytest

from taps3d_core.app import playground

SOCKET = {"Upgrade": "websocket", "Connection": "Upgrade", "Sec-WebSocket-Version": "13"}
SOCKET["Sec-WebSocket-Key"] = "A" * 22 + "=="


@pytest.fixture(scope="module")
def port():
    server = playground.serve(Mock(), 0)
    yield server.get_port()
    server.stop()


def answer(port, headers):
    connection = HTTPConnection("127.0.0.1", port, timeout=30)
    connection.request("GET", "/", headers={name: value.format(port) for name, value in headers.items()})
    response = connection.getresponse()
    connection.close()
    return response


@pytest.mark.parametrize(
    ("host", "origin", "allowed"),
    [
        ("127.0.0.1:{}", "http://127.0.0.1:{}", True),
        ("localhost:9000", "http://localhost:9000", True),  # through a tunnel
        ("127.0.0.1:{}", "https://example.com", False),
        ("127.0.0.1:{}", "http://127.0.0.1:1", False),
        ("127.0.0.1:{}", "null", False),
        ("example.com:{}", "http://example.com:{}", False),
        ("localhost.example.com", "http://localhost.example.com", False),
    ],
)
def test_hosts_and_origins(port, host, origin, allowed):
    headers = {"Host": host, "Origin": origin}
    statuses = answer(port, headers).status, answer(port, headers | SOCKET).status
    assert statuses == ((200, 101) if allowed else (403, 403))


def test_no_other_page_may_frame_it(port):
    assert answer(port, {}).getheader("X-Frame-Options") == "DENY"
