"""Checks one value. `parameters.py` applies these to an operation's arguments; the page, to what an address holds."""

from collections.abc import Collection, Mapping
from typing import TypeVar

from codemoor.core import limits
from codemoor.core.errors import InputError
from codemoor.core.text import shorten, trimmed

_Number = TypeVar("_Number", int, float)


def text(name: str, value: str, limit: int = limits.FIELD_CHARACTERS) -> str:
    """The value trimmed, with plain line ends, and with NULs and lone surrogates replaced."""
    if len(value) > limit:
        raise InputError(f"{name} has {len(value):,} characters; the limit is {limit:,}. Shorten or split it.")
    storable = value.encode(errors="replace").decode().replace("\0", " ")
    return trimmed(storable.replace("\r\n", "\n").replace("\r", "\n"))


def choice(name: str, value: str, accepted: Collection[str], aliases: Mapping[str, str] | None = None) -> str:
    spelled = value.strip().lower()
    spelled = (aliases or {}).get(spelled, spelled)
    for candidate in accepted:
        if candidate.replace("-", "_") == spelled.replace("-", "_").replace(" ", "_"):
            return candidate
    raise InputError(f"{name} cannot be {shorten(value, 60)!r}. Use one of: {', '.join(accepted)}.")


def number(name: str, value: _Number, lowest: float, highest: float = limits.OFFSET) -> _Number:
    if not lowest <= value <= highest:
        raise InputError(f"{name} cannot be {value}. Use a number from {lowest:,} to {highest:,}.")
    return value


def result_count(name: str, value: int, most: int = limits.RESULTS) -> int:
    if value > most:
        raise InputError(f"{name} cannot be {value}; the limit is {most:,}. Ask for that many, then use offset.")
    return number(name, value, 1, most)
