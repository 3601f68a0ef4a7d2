"""The HTTP client. It sends one request, within a limit on the total time and on the size of the reply.

It uses httpx's transport and not its `Client`, so it keeps no cookie, adds no header and follows no redirect: a
redirect could hand a key to a host that the user never named. Callers check each hop and word their own errors.
"""

import math
import ssl
import threading
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing, suppress
from email.utils import mktime_tz, parsedate_tz
from typing import NamedTuple
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import httpx2
import truststore

from codemoor.core import limits
from codemoor.core.threads import within

_COMPRESSIONS = {"gzip": "gzip", "x-gzip": "gzip", "deflate": "deflate"}
_ADDRESSES_TRIED_IN_TIME = 3


class RequestFailed(Exception):
    """No whole reply came. The message is the bare cause."""


class ReplyTooLarge(RequestFailed):
    """The body, as sent or unpacked, is over the limit."""


class HttpReply(NamedTuple):
    status: int
    headers: httpx2.Headers
    body: bytes

    def retry_after(self) -> float | None:
        """The seconds that the server asks us to wait. Its header holds a number or a date."""
        written = self.headers.get("Retry-After", "")
        with suppress(ValueError, OverflowError):
            date = parsedate_tz(written)
            seconds = mktime_tz(date) - time.time() if date else float(written)
            if math.isfinite(seconds):
                return max(seconds, 0)
        return None


def send(
    url: str,
    headers: Mapping[str, str],
    seconds: float,
    *,
    body: bytes | None = None,
    most_bytes: int = limits.SERVICE_REPLY_BYTES,
    addresses: Sequence[str] = (),
    closed: threading.Event | None = None,
) -> HttpReply:
    """A GET, or with a body a POST. Raises RequestFailed; or TimeoutError, after `seconds` or once `closed` is set.

    Given `addresses`, it connects to one of those, with no proxy and no lookup of the host's name.
    """
    deadline = time.monotonic() + seconds

    def exchange() -> HttpReply:
        try:
            sent = httpx2.Headers({"User-Agent": "codemoor", **headers}, encoding="latin-1")
            request = httpx2.Request("GET" if body is None else "POST", url, headers=sent, content=body)
            # The system's roots include a company's own. Python's own context has none on a plain macOS install.
            tls = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
            with httpx2.HTTPTransport(verify=tls, proxy=None if addresses else _proxy_for(url)) as transport:
                response = _open(transport, request, addresses or [request.url.host], deadline)
                with closing(response):
                    return _read(response, most_bytes, deadline)
        except httpx2.TimeoutException as error:
            raise TimeoutError from error
        except (httpx2.HTTPError, httpx2.InvalidURL, ValueError, ImportError) as error:  # SOCKS needs a package.
            raise RequestFailed(str(error)) from error

    return within(seconds, exchange, closed)


def is_loopback(url: str) -> bool:
    return urlsplit(url).hostname in ("localhost", "127.0.0.1", "::1")


def _proxy_for(url: str) -> str | None:
    """By the environment or the system's settings."""
    parts = urlsplit(url)
    proxy = getproxies().get(parts.scheme)
    if not proxy or is_loopback(url) or proxy_bypass(parts.netloc):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def _open(
    transport: httpx2.HTTPTransport, request: httpx2.Request, addresses: Sequence[str], deadline: float
) -> httpx2.Response:
    """Sends the request to the first address that accepts it. The Host header and the certificate keep the name."""
    request.extensions["sni_hostname"] = request.url.raw_host.decode()
    untried = list(addresses)
    while True:
        seconds = max(deadline - time.monotonic(), 0.01)
        share = seconds / min(len(untried), _ADDRESSES_TRIED_IN_TIME)
        request.extensions["timeout"] = httpx2.Timeout(seconds, connect=share).as_dict()
        request.url = request.url.copy_with(host=untried.pop(0))
        try:
            return transport.handle_request(request)
        except (httpx2.ConnectError, httpx2.ConnectTimeout):
            if not untried:
                raise


def _read(response: httpx2.Response, most_bytes: int, deadline: float) -> HttpReply:
    response.headers.encoding = "latin-1"
    body = b""
    if response.is_success:
        body = _body(response, most_bytes, deadline)
    elif response.is_error:
        # The status is the answer. The body may add an explanation.
        with suppress(RequestFailed, httpx2.HTTPError):
            body = _body(response, most_bytes, deadline)
    return HttpReply(response.status_code, response.headers, body)


def _body(response: httpx2.Response, most_bytes: int, deadline: float) -> bytes:
    announced = response.headers.get("Content-Length", "")
    if announced.isdecimal() and int(announced) > most_bytes:
        raise ReplyTooLarge
    compression = _COMPRESSIONS.get(response.headers.get("Content-Encoding", "").lower())
    try:
        body = _collect(response.iter_raw(), most_bytes, deadline)
    except httpx2.RemoteProtocolError as error:
        raise RequestFailed("the reply was cut short") from error
    if not compression:
        return body
    # Unpacking is a step of its own, so that the limits also hold for a stream that unpacks to nothing.
    packed = httpx2.Response(200, headers={"Content-Encoding": compression}, content=iter([body]))
    return _collect(packed.iter_bytes(), most_bytes, deadline)


def _collect(chunks: Iterable[bytes], most_bytes: int, deadline: float) -> bytes:
    collected = bytearray()
    for chunk in chunks:
        collected += chunk
        if len(collected) > most_bytes:
            raise ReplyTooLarge
        if time.monotonic() > deadline:
            raise TimeoutError
    return bytes(collected)
