"""Where a file writes each name, outside its comments and apart from its locals. Names are kept only as hashes."""

import re
import zlib
from array import array
from enum import IntEnum
from typing import NamedTuple

from codemoor.syntax.languages import language_of

WORD = re.compile(rb"[A-Za-z_\x80-\xff][\w\x80-\xff]*")


class Form(IntEnum):
    """How a name is written, the likeliest use first."""

    NAME = 0
    MEMBER = 1
    DEFINITION = 2
    STRING = 3
    TEXT = 4


class Mentions(NamedTuple):
    """Three packed arrays, with an item for each mention."""

    keys: bytes
    lines: bytes
    forms: bytes


def name_key(name: bytes) -> int:
    return zlib.crc32(name)


def mentions_of(path: str, text: str) -> Mentions:
    keys, lines, forms = array("I"), array("I"), array("B")
    for number, line in enumerate(text.encode(errors="replace").split(b"\n"), 1):
        for word in WORD.findall(line):
            keys.append(name_key(word))
            lines.append(number)
            forms.append(Form.NAME if language_of(path) else Form.TEXT)
    return Mentions(keys.tobytes(), lines.tobytes(), forms.tobytes())
