"""The playground answers only its own page."""

import json
import threading
from http.client import HTTPConnection
from unittest.mock import Mock

import pytest

from taps3d_core.app.playground import listen


@pytest.fixture(scope="module")
def server():
    with listen(Mock(**{"shape.return_value": {}}), 0) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def answer(server, method, path, body=None, **headers):
    port = server.server_address[1]
    connection = HTTPConnection("127.0.0.1", port, timeout=30)
    connection.request(method, path, body, {name: value.format(port) for name, value in headers.items()})
    return connection.getresponse()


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
def test_hosts_and_origins(server, host, origin, allowed):
    server.studio.reset_mock()
    statuses = [answer(server, *ask, Host=host, Origin=origin).status for ask in (("GET", "/"), ("POST", "/shape"))]
    assert statuses == [200 if allowed else 403] * 2 and server.studio.shape.called == allowed


def test_a_foreign_host_is_refused_without_an_origin(server):
    assert answer(server, "GET", "/", Host="example.com:{}").status == 403


@pytest.mark.parametrize("path", ["/shape?prompt=a+car", "/about", "/../studio.py"])
def test_a_get_which_may_name_no_origin_gives_only_the_page(server, path):
    assert answer(server, "GET", path).status == 404


def test_no_other_page_may_frame_it(server):
    assert "frame-ancestors 'none'" in answer(server, "GET", "/").getheader("Content-Security-Policy")


@pytest.mark.parametrize("body", ["seed=x", "level=9", "faces=" + "9" * 30, "adventure=nan", "colour=red"])
def test_a_bad_field_is_named(server, body):
    response = answer(server, "POST", "/shape", body)
    assert response.status == 400 and json.load(response)["error"].startswith(body.split("=")[0])


def test_it_listens_on_this_machine_alone_and_passes_a_port_in_use(server):
    host, port = server.server_address
    with listen(Mock(), port) as second:
        assert host == "127.0.0.1" and second.server_address[1] > port
