"""Checks arguments, the same way for every front end."""

from collections.abc import Collection, Mapping, Sequence
from typing import TypeVar

from codemoor.core import limits
from codemoor.core.errors import InputError
from codemoor.core.text import shorten, trimmed

Strings = str | Sequence[str]
"""A list of strings, or one string that stands for a list of one."""

_Number = TypeVar("_Number", int, float)


def text(name: str, value: str, limit: int = limits.FIELD_CHARACTERS) -> str:
    """The value without outer space, and without what no file can hold."""
    if len(value) > limit:
        raise InputError(f"{name} has {len(value):,} characters; the limit is {limit:,}. Shorten or split it.")
    storable = value.encode(errors="replace").decode().replace("\0", " ")
    return trimmed(storable.replace("\r\n", "\n").replace("\r", "\n"))


def texts(name: str, values: Strings, most: int = limits.LIST_ITEMS, limit: int = limits.FIELD_CHARACTERS) -> list[str]:
    """The distinct values that are not blank, in order."""
    values = [values] if isinstance(values, str) else values
    if len(values) > most:
        quotes = ", or put a phrase in quotes" if name == "query" and " " not in "".join(values) else ""
        raise InputError(f"{name} has {len(values):,} items; the limit is {most:,}. Send fewer in one call{quotes}.")
    return list(dict.fromkeys(filter(None, (text(name, value, limit) for value in values))))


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
