"""Serves the tools over Streamable HTTP."""

import errno
import ipaddress
import signal
import socket
import sys
from collections.abc import Sequence

import anyio
import uvicorn
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

from codemoor import limits
from codemoor.errors import InputError
from codemoor.mcp.http_guard import ENDPOINT, Guard, split_authority
from codemoor.mcp.http_token import load_token
from codemoor.mcp.server import ToolHost

_SHUTDOWN_SECONDS = 3
_HIGHEST_PORT = 65_535


def serve_http(host: ToolHost, bind: str, allowed_hosts: Sequence[str]) -> None:
    """Returns after SIGINT or SIGTERM."""
    name, port = _bind_address(bind)
    names = [name, *map(_allowed_name, allowed_hosts)]
    token = load_token()
    with _listen(name, port) as listener:
        address, port = listener.getsockname()[:2]
        is_local = ipaddress.ip_address(address).is_loopback and not allowed_hosts
        # The roots of a client elsewhere are folders of its machine, and must not open the same paths on this one.
        sessions = StreamableHTTPSessionManager(
            host.server(uses_roots=is_local),
            max_request_body_size=limits.HTTP_BODY_BYTES,
            session_idle_timeout=limits.HTTP_IDLE_SECONDS,
        )
        web = _web_server(Guard(sessions.handle_request, token.secret, names))
        lines = [
            f"Serving MCP at http://{_authority(address, port)}{ENDPOINT}",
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


def _web_server(app: Guard) -> uvicorn.Server:
    web = uvicorn.Server(
        uvicorn.Config(
            app,
            lifespan="off",
            ws="none",
            log_config=None,
            proxy_headers=False,
            timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
        )
    )

    def stop(*_: object) -> None:
        web.should_exit = True

    # Once it has shut down, uvicorn raises the signal again, and the default handlers would make that a failure.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, stop)
    return web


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


def _listen(name: str, port: int) -> socket.socket:
    failure = f"Cannot listen on {_authority(name, port)}"
    try:
        family, *_, address = socket.getaddrinfo(name, port, type=socket.SOCK_STREAM)[0]
        listener = socket.create_server(address, family=family)
    except (socket.gaierror, UnicodeError) as error:
        raise InputError(f"{failure}: that host is unknown. Use an address of this machine.") from error
    except OSError as error:
        advice = {
            errno.EADDRINUSE: "the port is in use. Stop what uses it, or choose another; 0 picks a free one",
            errno.EACCES: "the port needs privileges. Choose one above 1023",
        }.get(error.errno or 0, f"{error.strerror}. Use an address of this machine, such as 127.0.0.1")
        raise InputError(f"{failure}: {advice}.") from error
    # Without this, each small reply waits some 40 ms for the acknowledgement of its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _authority(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
