"""Serves the tools over Streamable HTTP."""

import ipaddress
import sys
from collections.abc import Sequence

import anyio
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

from codemoor import limits
from codemoor.errors import InputError
from codemoor.mcp.http_guard import ENDPOINT, Guard, split_authority
from codemoor.mcp.http_token import load_token
from codemoor.mcp.server import ToolHost
from codemoor.serving import authority, listen, web_server

_HIGHEST_PORT = 65_535


def serve_http(host: ToolHost, bind: str, allowed_hosts: Sequence[str]) -> None:
    """Returns after SIGINT or SIGTERM."""
    name, port = _bind_address(bind)
    names = [name, *map(_allowed_name, allowed_hosts)]
    token = load_token()
    with listen(name, port) as listener:
        address, port = listener.getsockname()[:2]
        is_local = ipaddress.ip_address(address).is_loopback and not allowed_hosts
        # The roots of a client elsewhere are folders of its machine, and must not open the same paths on this one.
        sessions = StreamableHTTPSessionManager(
            host.server(uses_roots=is_local),
            max_request_body_size=limits.HTTP_BODY_BYTES,
            session_idle_timeout=limits.HTTP_IDLE_SECONDS,
        )
        web = web_server(Guard(sessions.handle_request, token.secret, names))
        lines = [
            f"Serving MCP at http://{authority(address, port)}{ENDPOINT}",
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


def _bind_address(bind: str) -> tuple[str, int]:
    name, port = split_authority(bind)
    if not port or int(port) > _HIGHEST_PORT:
        raise InputError(
            f"--bind must be HOST:PORT, such as 127.0.0.1:8765 or [::1]:8765, not {bind!r}. "
            f"The port is at most {_HIGHEST_PORT}, and 0 picks a free one."
        )
    return name, int(port)


def _allowed_name(written: str) -> str:
    if not (name := split_authority(written)[0]):
        raise InputError(f"--allow-host must be one host name, such as devbox.example.com, not {written!r}.")
    return name
