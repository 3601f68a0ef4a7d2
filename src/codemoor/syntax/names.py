"""The written forms of a symbol's name."""

import re

ROUTE_NAME = re.compile(r"[A-Z]{3,7} /")


def without_suffix(name: str) -> str:
    """`Store::put(int)#2` without what tells it from its namesakes. A name may itself start with `#`."""
    bare, mark, ordinal = name.rpartition("#")
    name = bare if mark and ordinal.isdigit() else name
    if not name.endswith(")") or ROUTE_NAME.match(name):
        return name
    depth = 0
    for index in range(len(name) - 1, 0, -1):
        depth += {")": 1, "(": -1}.get(name[index], 0)
        if depth == 0:
            return name if name[:index].endswith("operator") else name[:index]
    return name
