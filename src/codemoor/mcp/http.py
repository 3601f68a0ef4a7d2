"""Serves MCP over Streamable HTTP, to requests that carry the bearer token. The SDK keeps the sessions and streams."""

import asyncio
import hmac
import ipaddress
import os
import re
import secrets
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import anyio
import anyio.from_thread
import anyio.to_thread
import mcp_types as types
from mcp import MCPError
from mcp.server import Server, ServerRequestContext
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.shared.message import ServerMessageMetadata
from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

import codemoor
from codemoor.core import limits
from codemoor.core.config import load_config
from codemoor.core.errors import InputError, Notices, StorageError, progress_to
from codemoor.core.serving import authority, listen, web_server
from codemoor.core.storage import durable_file, locked
from codemoor.mcp import protocol
from codemoor.mcp.progress import INTERVAL_SECONDS, CallProgress
from codemoor.mcp.server import ToolHost

_ENDPOINT = "/mcp"
_LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")
_AUTHORITY = re.compile(r"(?:\[(?P<ipv6>[0-9a-f:.]+)\]|(?P<name>[\w.-]+))(?::(?P<port>\d{1,5}))?", re.ASCII)
_HIGHEST_PORT = 65_535
_TOKEN_VARIABLE = "CODEMOOR_TOKEN"
_TOKEN_FILE = ".http-token"
"""Hidden, because exports leave out hidden names."""


def serve_http(host: ToolHost, bind: str, allowed_hosts: Sequence[str]) -> None:
    """Returns after SIGINT or SIGTERM."""
    name, port = _bind_address(bind)
    names = [name, *map(_allowed_name, allowed_hosts)]
    token = _load_token()
    with listen(name, port) as listener:
        address, port = listener.getsockname()[:2]
        is_local = ipaddress.ip_address(address).is_loopback and not allowed_hosts
        # A remote client's roots are folders on its own machine, so they must not open the same paths on this one.
        host.uses_roots = is_local
        sessions = StreamableHTTPSessionManager(
            _sdk_server(host),
            max_request_body_size=limits.HTTP_BODY_BYTES,
            session_idle_timeout=limits.HTTP_IDLE_SECONDS,
        )
        web = web_server(_TokenGuard(sessions.handle_request, token.secret, names))
        lines = [
            f"Serving MCP at http://{authority(address, port)}{_ENDPOINT}",
            f"Clients send `Authorization: Bearer TOKEN`. The token is in {token.place}",
        ]
        if not is_local:
            lines.append(
                "Warning: this is plain HTTP, so the token, code and notes cross the network unencrypted. "
                "Put a TLS proxy or an SSH tunnel in front of it."
            )
        print("\n".join(lines), file=sys.stderr, flush=True)

        async def serve() -> None:
            async with sessions.run():
                await web.serve([listener])

        anyio.run(serve)


def _sdk_server(host: ToolHost) -> Server[Any]:
    """It answers `initialize` itself, since that opens its session. It also checks each request and each result."""

    async def answer(context: ServerRequestContext[Any], _params: object) -> protocol.Json:
        ask_roots = partial(anyio.from_thread.run, _ask_roots, context)
        work = partial(protocol.answer, host, context.method, context.params or {}, ask_roots)
        progress = CallProgress()
        reporter = asyncio.create_task(_report(context, progress))
        try:
            with progress_to(progress):  # The thread gets a copy of the context.
                result = await anyio.to_thread.run_sync(work, abandon_on_cancel=True)
        finally:
            reporter.cancel()
        host.replied(context.method)
        return result

    server: Server[Any] = Server(protocol.NAME, version=codemoor.__version__, instructions=host.instructions())
    for method in ("server/discover", "tools/list", "tools/call"):
        server.add_request_handler(method, types.RequestParams, answer)
    return server


async def _report(context: ServerRequestContext[Any], progress: CallProgress) -> None:
    """The SDK sends nothing to a client that gave no token."""
    while True:
        await anyio.sleep(INTERVAL_SECONDS)
        await context.session.report_progress(**progress.tick())


async def _ask_roots(context: ServerRequestContext[Any]) -> object:
    capabilities = context.session.client_capabilities
    if capabilities is None or capabilities.roots is None:
        return None
    # The question goes out on this call's own stream, since a client need not open another.
    on_this_call = ServerMessageMetadata(related_request_id=context.request_id)
    with anyio.move_on_after(limits.ROOTS_SECONDS), suppress(MCPError, ValueError):
        listed = await context.session.send_request(
            types.ListRootsRequest(), types.ListRootsResult, metadata=on_this_call
        )
        return listed.model_dump(mode="json")
    return None


def _bind_address(bind: str) -> tuple[str, int]:
    name, port = _split_authority(bind)
    if not port or int(port) > _HIGHEST_PORT:
        raise InputError(
            f"--bind must be HOST:PORT, such as 127.0.0.1:8765 or [::1]:8765, not {bind!r}. "
            f"The port is at most {_HIGHEST_PORT}, and 0 picks a free one."
        )
    return name, int(port)


def _allowed_name(written: str) -> str:
    if not (name := _split_authority(written)[0]):
        raise InputError(f"--allow-host must be one host name, such as devbox.example.com, not {written!r}.")
    return name


def _split_authority(written: str) -> tuple[str, str]:
    """The host and the port of `HOST[:PORT]`. Both are empty when it is anything else."""
    match = _AUTHORITY.fullmatch(written.lower())
    return (match["ipv6"] or match["name"], match["port"] or "") if match else ("", "")


class _TokenGuard:
    def __init__(self, app: ASGIApp, secret: bytes, hosts: Iterable[str]) -> None:
        self._app = app
        self._secret = secret
        self._hosts = {*_LOOPBACK_NAMES, *hosts}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await (self._refusal(scope) or self._app)(scope, receive, send)

    def _refusal(self, scope: Scope) -> JSONResponse | None:
        headers = Headers(scope=scope)
        # The server's own IP address is allowed too: DNS rebinding needs a host name.
        hosts = {*self._hosts, scope["server"][0]}
        if _split_authority(headers.get("host", ""))[0] not in hosts:
            return _error(421, "This Host is not allowed. Start the server with --allow-host NAME to allow it.")
        if any(_split_authority(origin.partition("://")[2])[0] not in hosts for origin in headers.getlist("origin")):
            return _error(403, "This Origin is not allowed. Start the server with --allow-host NAME to allow it.")
        scheme, _, given = headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not hmac.compare_digest(given.strip().encode("latin-1"), self._secret):
            advice = "Send `Authorization: Bearer TOKEN`. The server says where its token is when it starts."
            return _error(401, f"The token is missing or wrong. {advice}", {"WWW-Authenticate": "Bearer"})
        if scope["path"].removesuffix("/") != _ENDPOINT:
            return _error(404, f"There is nothing here. The server is at {_ENDPOINT}.")
        return None


def _error(status: int, message: str, headers: dict[str, str] | None = None) -> JSONResponse:
    return JSONResponse({"error": message}, status, headers)


class _BearerToken(NamedTuple):
    secret: bytes
    place: str


def _load_token() -> _BearerToken:
    if given := os.environ.get(_TOKEN_VARIABLE, "").strip():
        token = _BearerToken(os.fsencode(given), _TOKEN_VARIABLE)
    else:
        state = load_config(Notices()).state_dir
        file = state / _TOKEN_FILE
        with locked(state / "locks" / "http-token"):
            token = _BearerToken(_read_token(file) or _create_token(file), str(file))
    if not re.fullmatch(rb"[!-~]+", token.secret):
        raise InputError(f"The token in {token.place} cannot go in an HTTP header. Use ASCII, with no spaces.")
    return token


def _read_token(path: Path) -> bytes:
    try:
        return path.read_bytes().strip()
    except FileNotFoundError:
        return b""
    except OSError as error:
        raise StorageError(
            f"Cannot read {path}: {error.strerror}. Check that file, or set {_TOKEN_VARIABLE}."
        ) from error


def _create_token(path: Path) -> bytes:
    secret = secrets.token_urlsafe(32).encode()
    with durable_file(path, mode=0o600) as file:
        file.write(secret + b"\n")
    return secret
