"""Fetches one URL anonymously: no cookies, credentials or proxy, and each hop checked before it is contacted."""

import ipaddress
import socket
import time
import zlib
from collections.abc import Sequence
from http.client import HTTPConnection, HTTPException, HTTPResponse
from typing import NamedTuple
from urllib.parse import quote, urljoin, urlsplit

from codemoor.core import limits
from codemoor.core.errors import InputError
from codemoor.core.http import tls_context
from codemoor.core.masking import mask
from codemoor.core.text import shorten
from codemoor.core.threads import Pending

_NAT64 = ipaddress.ip_network("64:ff9b::/96")

_PORTS = {"http": 80, "https": 443}
_REDIRECTS = (301, 302, 303, 307, 308)
_HEADERS = {"User-Agent": "codemoor", "Accept": "text/markdown, text/html;q=0.9, */*;q=0.8", "Accept-Encoding": "gzip"}
_VALIDATORS = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}
_CHUNK = 1 << 16


def resolve(host: str, port: int) -> list[str]:
    return list(dict.fromkeys(str(found[4][0]) for found in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)))


def permitted_addresses(host: str, port: int, allowed: Sequence[str]) -> list[str]:
    """The caller connects to these and to nothing else, so that a second lookup cannot give another answer."""
    try:
        addresses = resolve(host, port)
    except (OSError, UnicodeError) as error:
        raise InputError(f"The host {host} was not found. Check the address and the network.") from error
    if not _is_allowed(host, port, allowed) and not all(map(_is_public, addresses)):
        raise InputError(
            f"{host} is a private, loopback or link-local address, so it was not fetched. "
            f"To allow it, the user can add {host!r} to knowledge_hosts in Codemoor's config.toml."
        )
    return addresses


def _is_allowed(host: str, port: int, allowed: Sequence[str]) -> bool:
    bracketed = f"[{host}]" if ":" in host else host
    spellings = {host, bracketed, f"{bracketed}:{port}"}
    return any(entry.strip().lower().split("://")[-1].rstrip("/.") in spellings for entry in allowed)


def _is_public(written: str) -> bool:
    address = ipaddress.ip_address(written.partition("%")[0])
    if isinstance(address, ipaddress.IPv6Address):
        translated = ipaddress.IPv4Address(address.packed[-4:]) if address in _NAT64 else None
        if inner := address.ipv4_mapped or address.sixtofour or translated:
            address = inner
        elif address.is_site_local:
            return False
    return address.is_global and not (address.is_multicast or address.is_reserved)


class Fetched(NamedTuple):
    url: str
    """After redirects."""
    data: bytes
    content_type: str
    validators: dict[str, str]
    """For the next fetch, which then need not repeat an unchanged page."""


class _Target(NamedTuple):
    scheme: str
    host: str
    port: int
    path: str


def fetch(url: str, allowed_hosts: Sequence[str], validators: dict[str, str]) -> Fetched | None:
    """None when the validators still hold. Every failure is an InputError."""
    deadline = time.monotonic() + limits.FETCH_SECONDS
    try:
        return Pending(lambda: _follow(url, allowed_hosts, validators, deadline)).outcome(deadline)
    except TimeoutError:
        raise InputError(
            f"{_shown(url)} took over {limits.FETCH_SECONDS:g} s. Try again, or download it to a file."
        ) from None
    except (OSError, HTTPException, zlib.error) as error:
        cause = shorten(getattr(error, "strerror", None) or str(error), 120)
        raise InputError(f"{_shown(url)} could not be fetched ({cause}). Check the address.") from error


def _follow(url: str, allowed_hosts: Sequence[str], validators: dict[str, str], deadline: float) -> Fetched | None:
    for _ in range(limits.REDIRECTS + 1):
        target = _target(url)
        connection = HTTPConnection(target.host, target.port)
        connection.default_port = _PORTS[target.scheme]
        connection.sock = _connect(target, permitted_addresses(target.host, target.port, allowed_hosts), deadline)
        try:
            connection.request("GET", target.path, headers=_HEADERS | validators)
            with connection.getresponse() as reply:
                if reply.status in _REDIRECTS and (location := reply.getheader("Location")):
                    url = _joined(url, location)
                    continue
                if reply.status == 304 and validators:
                    return None
                if reply.status not in (200, 203):
                    raise _refusal(url, reply.status)
                sent = {asked: value for name, asked in _VALIDATORS.items() if (value := reply.getheader(name))}
                known = {asked: value for asked, value in sent.items() if value.isprintable()}
                return Fetched(url, _body(reply, url, deadline), reply.getheader("Content-Type", ""), known)
        finally:
            connection.close()
    raise InputError(f"{_shown(url)} came after more than {limits.REDIRECTS} redirects. Give the final address.")


def _joined(url: str, location: str) -> str:
    try:
        return urljoin(url, quote(location, safe="%/:=&?~#+!$,;'@()*[]", encoding="latin-1"))
    except ValueError as error:
        raise InputError(f"{_shown(url)} redirects to something that is no address. Check it in a browser.") from error


def _target(url: str) -> _Target:
    try:
        parts = urlsplit(url)
        host, port = (parts.hostname or "").rstrip(".").encode("idna").decode(), parts.port
    except ValueError as error:
        raise InputError(f"{_shown(url)} is not a valid URL. Write it like https://example.com/page.") from error
    if parts.scheme not in _PORTS or not host:
        raise InputError(f"{_shown(url)} is not an http or https URL. Give one, or the path of a file.")
    if "@" in parts.netloc:
        raise InputError("URLs are fetched anonymously. Remove the user and password, or use the platform's own tool.")
    path = (parts.path or "/") + (f"?{parts.query}" if parts.query else "")
    return _Target(parts.scheme, host, port or _PORTS[parts.scheme], quote(path, safe="%/:=&?~+!$,;'@()*[]"))


def _connect(target: _Target, addresses: list[str], deadline: float) -> socket.socket:
    failure: OSError = TimeoutError()
    for tried, address in enumerate(addresses):
        share = (deadline - time.monotonic()) / min(len(addresses) - tried, 3)
        try:
            plain = socket.create_connection((address, target.port), max(share, 0.01))
        except OSError as error:
            failure = error
            continue
        plain.settimeout(max(deadline - time.monotonic(), 0.01))
        if target.scheme == "http":
            return plain
        with plain:
            return tls_context().wrap_socket(plain, server_hostname=target.host)
    raise failure


def _body(reply: HTTPResponse, url: str, deadline: float) -> bytes:
    too_large = InputError(f"{_shown(url)} is over {limits.DOCUMENT_BYTES // 1_000_000} MB. Give a smaller document.")
    if (reply.length or 0) > limits.DOCUMENT_BYTES:
        raise too_large
    is_packed = reply.getheader("Content-Encoding", "").strip().lower() in ("gzip", "x-gzip", "deflate")
    unpacker, data = zlib.decompressobj(zlib.MAX_WBITS | 32), bytearray()
    while chunk := reply.read1(_CHUNK):
        data += unpacker.decompress(chunk, limits.DOCUMENT_BYTES + 1 - len(data)) if is_packed else chunk
        if len(data) + len(unpacker.unused_data) > limits.DOCUMENT_BYTES:
            raise too_large
        if time.monotonic() > deadline:
            raise TimeoutError
    if reply.length or (is_packed and not unpacker.eof):
        raise HTTPException("the reply was cut short")
    return bytes(data)


def _refusal(url: str, status: int) -> InputError:
    if status in (401, 403):
        advice = "URLs are fetched anonymously: read it with that platform's own tool, then `store` the text."
    else:
        advice = "Try again later." if status == 429 or status >= 500 else "Check the address."
    return InputError(f"{_shown(url)} answered {status}. {advice}")


def _shown(url: str) -> str:
    """Without its secrets, or its query, which may hold a token."""
    return shorten(mask(url).partition("?")[0], 200)
