"""Decides which HTTP requests reach the server. The SDK checks Host and Origin only on loopback."""

import hmac
import re
from collections.abc import Iterable

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

ENDPOINT = "/mcp"
_LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")
_AUTHORITY = re.compile(r"(?:\[(?P<ipv6>[0-9a-f:.]+)\]|(?P<name>[\w.-]+))(?::(?P<port>\d{1,5}))?", re.ASCII)


def split_authority(written: str) -> tuple[str, str]:
    """The host and the port of `HOST[:PORT]`. Both are empty when it is anything else."""
    match = _AUTHORITY.fullmatch(written.lower())
    return (match["ipv6"] or match["name"], match["port"] or "") if match else ("", "")


class Guard:
    def __init__(self, app: ASGIApp, secret: bytes, hosts: Iterable[str]) -> None:
        self._app = app
        self._secret = secret
        self._hosts = {*_LOOPBACK_NAMES, *hosts}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await (self._refusal(scope) or self._app)(scope, receive, send)

    def _refusal(self, scope: Scope) -> JSONResponse | None:
        headers = Headers(scope=scope)
        # The address that the request came in on is no name that a web page could have pointed here.
        hosts = {*self._hosts, scope["server"][0]}
        if split_authority(headers.get("host", ""))[0] not in hosts:
            return _error(421, "This Host is not allowed. Start the server with --allow-host NAME to allow it.")
        if any(split_authority(origin.partition("://")[2])[0] not in hosts for origin in headers.getlist("origin")):
            return _error(403, "This Origin is not allowed. Start the server with --allow-host NAME to allow it.")
        scheme, _, given = headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not hmac.compare_digest(given.strip().encode("latin-1"), self._secret):
            advice = "Send `Authorization: Bearer TOKEN`. The server says where its token is when it starts."
            return _error(401, f"The token is missing or wrong. {advice}", {"WWW-Authenticate": "Bearer"})
        if scope["path"].removesuffix("/") != ENDPOINT:
            return _error(404, f"There is nothing here. The server is at {ENDPOINT}.")
        return None


def _error(status: int, message: str, headers: dict[str, str] | None = None) -> JSONResponse:
    return JSONResponse({"error": message}, status, headers)
