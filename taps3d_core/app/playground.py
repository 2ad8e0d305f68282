"""The playground's server: the files of page/, and the answers of a `Studio`, for this machine's own browser."""

import errno
import json
import os
import re
from contextlib import suppress
from email.message import Message
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from socketserver import ThreadingTCPServer
from urllib.parse import parse_qsl, urlsplit

from taps3d_core.app.studio import Recipe, Studio, UnlearnedError
from taps3d_core.runtime.config import validated

PAGE = Path(__file__).with_name("page")
FILES = {
    "index.html": "text/html",
    "style.css": "text/css",
    "page.js": "text/javascript",
    "viewer.js": "text/javascript",
}
POLICY = "default-src 'self'; img-src data:; base-uri 'none'; frame-ancestors 'none'"
LONGEST_REQUEST = 2**16
# With any port, which a tunnel may change. Another name that leads here is another site's (DNS rebinding).
LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?", re.IGNORECASE)


def is_own(headers: Message) -> bool:
    """Whether a request is addressed to this machine, and comes from the page itself or from no page."""
    hosts = headers.get_all("Host", [])
    if len(hosts) != 1 or not LOOPBACK.fullmatch(hosts[0]):
        return False
    return all(origin == f"http://{hosts[0]}" for origin in headers.get_all("Origin", []))


class Handler(BaseHTTPRequestHandler):
    """Any page that is open may reach a loopback port. So all work is asked by POST, which always names its origin."""

    server: Playground

    def handle(self) -> None:
        with suppress(ConnectionError):  # the page was closed before its answer came
            super().handle()

    def parse_request(self) -> bool:
        if (parsed := super().parse_request()) and not is_own(self.headers):
            self.send_error(HTTPStatus.FORBIDDEN, "Open this page at 127.0.0.1 or localhost")
            return False
        return parsed

    def do_GET(self) -> None:
        if (name := urlsplit(self.path).path[1:] or "index.html") not in FILES:
            return self.send_error(HTTPStatus.NOT_FOUND)
        self._send(HTTPStatus.OK, FILES[name], (PAGE / name).read_bytes())

    def do_POST(self) -> None:
        studio, length = self.server.studio, self.headers.get("Content-Length", "0")
        answers = {
            "/about": lambda _: studio.about(),
            "/shape": lambda fields: studio.shape(validated(Recipe, fields)),
            "/nearest": lambda fields: studio.nearest(validated(Recipe, fields)),
        }
        if self.path not in answers:
            return self.send_error(HTTPStatus.NOT_FOUND)
        try:
            if not length.isdecimal() or int(length) > LONGEST_REQUEST:
                raise ValueError("the prompt is far too long")
            status, answer = HTTPStatus.OK, answers[self.path](dict(parse_qsl(self.rfile.read(int(length)).decode())))
        except ValueError as error:
            status, answer = (
                HTTPStatus.BAD_REQUEST,
                {"error": str(error), "forcible": isinstance(error, UnlearnedError)},
            )
        self._send(status, "application/json", json.dumps(answer).encode())

    def _send(self, status: HTTPStatus, kind: str, content: bytes) -> None:
        self.send_response(status)
        self.send_header("Content-Type", f"{kind}; charset=utf-8")
        self.send_header("Content-Security-Policy", POLICY)
        self.send_header("X-Content-Type-Options", "nosniff")
        self.send_header("Cache-Control", "no-store")
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_: object) -> None:
        """The terminal keeps only the address."""


class Playground(ThreadingTCPServer):
    daemon_threads = True
    allow_reuse_address = os.name == "posix"  # on Windows, it would take a port that is in use

    def __init__(self, studio: Studio, port: int) -> None:
        super().__init__(("127.0.0.1", port), Handler)
        self.studio, self.address = studio, f"http://127.0.0.1:{self.server_address[1]}"


def listen(studio: Studio, port: int) -> Playground:
    """A server on the first free port from `port`."""
    for candidate in range(port, 2**16):
        try:
            return Playground(studio, candidate)
        except OSError as error:
            if error.errno != errno.EADDRINUSE:
                raise OSError(f"cannot listen on port {candidate} ({error.strerror}): choose another") from error
    raise OSError(f"no port from {port} up is free: choose a lower one")
