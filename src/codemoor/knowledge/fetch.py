"""Fetches one URL anonymously: no cookies, credentials or proxy, and each hop checked before it is contacted."""

import ipaddress
import re
import socket
import time
from collections.abc import Sequence
from typing import NamedTuple
from urllib.parse import quote, urljoin, urlsplit

from codemoor.core import limits
from codemoor.core.errors import InputError
from codemoor.core.http import HttpReply, ReplyTooLarge, RequestFailed, send
from codemoor.core.masking import mask
from codemoor.core.text import shorten
from codemoor.core.threads import within

_PORTS = {"http": 80, "https": 443}
_REDIRECTS = (301, 302, 303, 307, 308)
_HEADERS = {"Accept": "text/markdown, text/html;q=0.9, */*;q=0.8", "Accept-Encoding": "gzip"}
_VALIDATORS = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}
_UNQUOTED = "%/:=&?~+!$,;'@()*[]"
_NAT64 = ipaddress.ip_network("64:ff9b::/96")


class Fetched(NamedTuple):
    url: str
    """After redirects."""
    data: bytes
    content_type: str
    validators: dict[str, str]
    """Headers for the next fetch, so that the server need not send an unchanged page again."""


def fetch(url: str, allowed_hosts: Sequence[str], validators: dict[str, str]) -> Fetched | None:
    """None when the page has not changed since the validators were given. Every failure is an InputError."""
    deadline = time.monotonic() + limits.FETCH_SECONDS
    for _ in range(limits.REDIRECTS + 1):
        reply = _get(url, _HEADERS | validators, allowed_hosts, deadline)
        if reply.status in _REDIRECTS and reply.headers.get("Location"):
            url = _joined(url, reply.headers["Location"])
        elif reply.status == 304 and validators:
            return None
        elif reply.status in (200, 203):
            return Fetched(url, reply.body, reply.headers.get("Content-Type", ""), _validators(reply))
        else:
            raise _refusal(url, reply.status)
    raise InputError(f"{_shown(url)} came after more than {limits.REDIRECTS} redirects. Give the final address.")


def _get(url: str, headers: dict[str, str], allowed_hosts: Sequence[str], deadline: float) -> HttpReply:
    """Connects only to the addresses that it checked, so that a second lookup cannot give another answer."""
    host, port, normalised = _parse(url)
    try:
        addresses = within(deadline - time.monotonic(), lambda: _permitted_addresses(host, port, allowed_hosts))
        seconds = deadline - time.monotonic()
        return send(normalised, headers, seconds, most_bytes=limits.DOCUMENT_BYTES, addresses=addresses)
    except TimeoutError:
        raise InputError(
            f"{_shown(url)} took over {limits.FETCH_SECONDS:g} s. Try again, or download it to a file."
        ) from None
    except ReplyTooLarge:
        megabytes = limits.DOCUMENT_BYTES // 1_000_000
        raise InputError(f"{_shown(url)} is over {megabytes} MB. Give a smaller document.") from None
    except RequestFailed as error:
        cause = shorten(re.sub(r"^\[Errno \d+\]", "", str(error)), 120)
        raise InputError(f"{_shown(url)} could not be fetched ({cause}). Check the address.") from error


def _parse(url: str) -> tuple[str, int, str]:
    """The host, the port, and the URL in ASCII."""
    try:
        parts = urlsplit(url)
        host, port = (parts.hostname or "").rstrip(".").encode("idna").decode(), parts.port
    except ValueError as error:
        raise InputError(f"{_shown(url)} is not a valid URL. Write it like https://example.com/page.") from error
    if parts.scheme not in _PORTS or not host:
        raise InputError(f"{_shown(url)} is not an http or https URL. Give one, or the path of a file.")
    if "@" in parts.netloc:
        raise InputError("URLs are fetched anonymously. Remove the user and password, or use the platform's own tool.")
    port = port or _PORTS[parts.scheme]
    path = (parts.path or "/") + (f"?{parts.query}" if parts.query else "")
    return host, port, f"{parts.scheme}://{_bracketed(host)}:{port}{quote(path, safe=_UNQUOTED)}"


def _permitted_addresses(host: str, port: int, allowed_hosts: Sequence[str]) -> list[str]:
    try:
        addresses = _resolve(host, port)
    except (OSError, UnicodeError) as error:
        raise InputError(f"The host {host} was not found. Check the address and the network.") from error
    if not _is_allowed(host, port, allowed_hosts) and not all(map(_is_public, addresses)):
        raise InputError(
            f"{host} is a private, loopback or link-local address, so it was not fetched. "
            f"To allow it, the user can add {host!r} to knowledge_hosts in Codemoor's config.toml."
        )
    return addresses


def _resolve(host: str, port: int) -> list[str]:
    return list(dict.fromkeys(str(found[4][0]) for found in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)))


def _is_allowed(host: str, port: int, allowed_hosts: Sequence[str]) -> bool:
    spellings = {host, _bracketed(host), f"{_bracketed(host)}:{port}"}
    return any(entry.strip().lower().split("://")[-1].rstrip("/.") in spellings for entry in allowed_hosts)


def _is_public(written: str) -> bool:
    address = ipaddress.ip_address(written.partition("%")[0])
    if isinstance(address, ipaddress.IPv6Address):
        if address.is_site_local:
            return False
        translated = ipaddress.IPv4Address(address.packed[-4:]) if address in _NAT64 else None
        address = address.ipv4_mapped or address.sixtofour or translated or address
    return address.is_global and not (address.is_multicast or address.is_reserved)


def _bracketed(host: str) -> str:
    return f"[{host}]" if ":" in host else host


def _joined(url: str, location: str) -> str:
    try:
        return urljoin(url, quote(location, safe=f"{_UNQUOTED}#", encoding="latin-1"))
    except ValueError as error:
        raise InputError(f"{_shown(url)} redirects to something that is no address. Check it in a browser.") from error


def _validators(reply: HttpReply) -> dict[str, str]:
    given = {asking: reply.headers.get(name, "") for name, asking in _VALIDATORS.items()}
    return {asking: value for asking, value in given.items() if value and value.isprintable()}


def _refusal(url: str, status: int) -> InputError:
    if status in (401, 403):
        advice = "URLs are fetched anonymously: read it with that platform's own tool, then `store` the text."
    elif status == 429 or status >= 500:
        advice = "Try again later."
    else:
        advice = "Check the address."
    return InputError(f"{_shown(url)} answered {status}. {advice}")


def _shown(url: str) -> str:
    """Without its secrets, or its query, which may hold a token."""
    return shorten(mask(url).partition("?")[0], 200)
