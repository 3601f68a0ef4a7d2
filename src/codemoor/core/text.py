"""Turns bytes in any encoding into text, and has small helpers for showing text."""

import json
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

# With these ruled out, the library picks Windows-1252. Pages that claim Latin-1 are really in that encoding, and a
# guess at an encoding of DOS, early Macs or mainframes is nearly always a short Western text, misjudged.
_NEVER_MEANT = (  # noqa: SIM905
    "iso-8859-1 latin-1 latin1 iso8859-3 iso8859-4 iso8859-10 iso8859-14 hp-roman8 koi8-t kz1048 ptcp154 johab "
    "maccyrillic macgreek maciceland maclatin2 macroman macturkish ibm855 cp437 cp720 cp737 cp775 cp850 cp852 cp856 "
    "cp857 cp858 cp860 cp861 cp862 cp863 cp864 cp865 cp869 cp1006 cp1125 cp273 cp424 cp500 cp875 cp1026 cp1140"
).split()
_SAMPLE = 8000


class Decoded(NamedTuple):
    text: str
    encoding: str


def detect_text(data: bytes, charset: str | None = None) -> Decoded:
    """Tries a byte order mark, UTF-8, the given `charset`, the one that the text declares, and then a guess."""
    import logging

    from bs4 import UnicodeDammit

    logging.getLogger("bs4.dammit").disabled = True  # It would complain of every empty or binary file.
    read = UnicodeDammit(
        data, user_encodings=["utf-8", charset or "utf-8"], exclude_encodings=_NEVER_MEANT, is_html=True
    )
    return Decoded(read.unicode_markup or "", read.original_encoding or "utf-8")


def decode_as(data: bytes, encoding: str) -> str:
    """The text again, given the encoding that `detect_text` found."""
    return data.decode(encoding, "replace").removeprefix("\ufeff")


def decode(data: bytes) -> str | None:
    """The text of a file in any encoding, with `\\n` line ends, or None for binary data."""
    # Hooks read earlier versions of files, and cannot afford the import.
    with suppress(UnicodeDecodeError):
        return unless_binary(data.decode("utf-8-sig"))
    return unless_binary(detect_text(data).text)


def unless_binary(text: str) -> str | None:
    """With `\\n` line ends. As for git, a NUL near the start is the sign of binary data."""
    return None if "\0" in text[:_SAMPLE] else with_newlines(text)


def unicode_encoding(data: bytes) -> str:
    """UTF-8, UTF-16 or UTF-32: for JSON, TOML and YAML, which allow no other."""
    return json.detect_encoding(data)


def decode_unicode(data: bytes, errors: str = "strict") -> str:
    """Guesses nothing and imports nothing, so it suits what is written back and what every hook reads."""
    return with_newlines(data.decode(unicode_encoding(data), errors))


def with_newlines(text: str) -> str:
    if "\r" not in text:
        return text
    # In a file that also has `\n`, git and compilers do not take a lone `\r` for a line end.
    return text.replace("\r\n", "\n") if "\n" in text else text.replace("\r", "\n")


def trimmed(text: str) -> str:
    """Without outer space, but a block of several lines keeps the indentation of its first."""
    bare = text.strip()
    if "\n" not in bare:
        return bare
    first_word = len(text) - len(text.lstrip())
    return text[text.rfind("\n", 0, first_word) + 1 :].rstrip()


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
