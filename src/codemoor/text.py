"""Turns bytes, as people really save them, into text."""

import codecs
from collections.abc import Sequence

_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def decode(data: bytes) -> str | None:
    """The text with `\\n` line ends, or None for binary data."""
    if encoding := marked_encoding(data):
        text = data.decode(encoding, "replace")
    elif b"\0" in data[:8000]:
        return None
    else:
        data = data.removeprefix(codecs.BOM_UTF8)
        try:
            text = data.decode()
        except UnicodeDecodeError:
            text = data.decode("cp1252", "replace")
    if "\r" not in text:
        return text
    # Among other line ends, a lone carriage return starts no line for git or for a compiler.
    return text.replace("\r\n", "\n") if "\n" in text else text.replace("\r", "\n")


def marked_encoding(data: bytes) -> str | None:
    """UTF-16 or UTF-32, when the data starts with its byte order mark."""
    return next((name for mark, name in _BYTE_ORDER_MARKS if data.startswith(mark)), None)


def trimmed(text: str) -> str:
    """Without outer space, but a block of several lines keeps the indentation of its first."""
    bare = text.strip()
    return text[text.rfind("\n", 0, len(text) - len(text.lstrip())) + 1 :].rstrip() if "\n" in bare else bare


def shorten(text: str, length: int) -> str:
    """The text on one line, of at most that length."""
    line = " ".join(text.split())
    return line if len(line) <= length else line[: length - 1].rstrip() + "…"


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def shared_start(one: Sequence[object], other: Sequence[object]) -> int:
    """How many items, such as characters or lines, both begin with."""
    shorter = min(len(one), len(other))
    return next((at for at in range(shorter) if one[at] != other[at]), shorter)
