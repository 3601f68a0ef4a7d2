"""Reads TOML."""

import re
import tomllib
from typing import Any

from codemoor.core import limits

# The parser's time grows with the square of a dotted key's length.
_ENDLESS_KEY = re.compile(rf"""(?:\.[ \t]*+(?:[\w-]++|"[^"\n]*+"|'[^'\n]*+')[ \t]*+){{{limits.KEY_PARTS}}}""")


def parse_toml(text: str) -> dict[str, Any]:
    """Raises ValueError, or RecursionError for deep brackets."""
    if _ENDLESS_KEY.search(text):
        raise ValueError(f"a dotted key has over {limits.KEY_PARTS} parts")
    return tomllib.loads(text)
