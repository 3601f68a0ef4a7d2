"""What both HTTP front ends need: a listening socket, and a server that ends on a signal."""

import errno
import signal
import socket

import uvicorn
from starlette.types import ASGIApp

from codemoor.core.errors import InputError

_SHUTDOWN_SECONDS = 3


def web_server(app: ASGIApp) -> uvicorn.Server:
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


def listen(name: str, port: int) -> socket.socket:
    failure = f"Cannot listen on {authority(name, port)}"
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


def authority(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
