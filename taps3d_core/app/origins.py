"""Keeps other sites out of the playground: a browser lets any page that is open connect to a loopback port."""

import re
from collections.abc import Callable
from contextlib import AbstractContextManager
from http import HTTPStatus
from typing import Any
from unittest.mock import patch

from websockets.asyncio import server
from websockets.datastructures import Headers
from websockets.http11 import Request, Response

# With any port, which a tunnel may change. Another name that leads here is another site's (DNS rebinding).
LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?", re.IGNORECASE)


def is_own(headers: Headers) -> bool:
    """Whether a request is addressed to this machine, and comes from the page itself or from no page."""
    hosts = headers.get_all("Host")
    if len(hosts) != 1 or not LOOPBACK.fullmatch(hosts[0]):
        return False
    return all(origin == f"http://{hosts[0]}" for origin in headers.get_all("Origin"))


def own_pages_only() -> AbstractContextManager:
    """A server that starts within this refuses other requests. viser has no setting for it, nor a hook."""
    serve = server.serve

    def guarded_serve(*arguments: Any, process_request: Callable, **options: Any) -> server.serve:
        def process(connection: server.ServerConnection, request: Request) -> Response | None:
            if not is_own(request.headers):
                return connection.respond(HTTPStatus.FORBIDDEN, "Open this page at 127.0.0.1 or localhost.\n")
            if response := process_request(connection, request):
                response.headers["X-Frame-Options"] = "DENY"
            return response

        return serve(*arguments, process_request=process, **options)

    return patch.object(server, "serve", guarded_serve)
