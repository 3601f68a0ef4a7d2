"""What all requests that carry a key have in common."""

import threading
import time
import urllib.request
from collections.abc import Callable
from typing import TypeVar
from urllib.parse import urlsplit

_POLL_SECONDS = 0.1
_Outcome = TypeVar("_Outcome")


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """A redirect would hand the key to an address that the user never named."""

    def http_error_302(self, *_: object, **__: object) -> None:
        return None

    http_error_301 = http_error_303 = http_error_307 = http_error_308 = http_error_302


def is_loopback(url: str) -> bool:
    return urlsplit(url).hostname in ("localhost", "127.0.0.1", "::1")


def opener_for(url: str, *handlers: urllib.request.BaseHandler) -> urllib.request.OpenerDirector:
    proxies = urllib.request.ProxyHandler({} if is_loopback(url) else None)
    return urllib.request.build_opener(proxies, _NoRedirects, *handlers)


def within(seconds: float, request: Callable[[], _Outcome], closed: threading.Event | None = None) -> _Outcome | None:
    """None when it takes longer, or `closed` is set. A socket's timeout covers neither a lookup nor a trickle."""
    outcomes: list[_Outcome] = []
    thread = threading.Thread(target=lambda: outcomes.append(request()), daemon=True)
    deadline = time.monotonic() + seconds
    if seconds > 0:
        thread.start()
    while thread.is_alive() and time.monotonic() < deadline and not (closed and closed.is_set()):
        thread.join(_POLL_SECONDS)
    return outcomes[0] if outcomes else None
