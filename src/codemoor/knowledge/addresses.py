"""Decides which addresses a URL may reach."""

import ipaddress
import socket
from collections.abc import Sequence

from codemoor.errors import InputError

_NAT64 = ipaddress.ip_network("64:ff9b::/96")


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
