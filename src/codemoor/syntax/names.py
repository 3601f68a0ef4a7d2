"""The written forms of a symbol's name."""

import re

ROUTE_NAME = re.compile(r"[A-Z]{3,7} /")
_GO_METHOD = r"((?:\w+\.)?)\(\*?([\w.]+)(?:\[[\w, ]+\])?\)\.(?=\w)"
_TRAIT_METHOD = r"<([\w:]+) as (?:\w+::)*(\w+)>::(\w+)"
_TYPE_ARGUMENTS = r"(?<=\w)(?:::)?<[\w\s,.:&'*?\[\]]+>(?=$|::|[.#(,>])"
_NESTED_TYPES = 3


def plain_name(written: str) -> str:
    """`(*Conn).Close`, `Stack<T>::push`, `<Side as Debug>::fmt` or `::Shop::Cart` as owners, name and suffix."""
    if ROUTE_NAME.match(written):
        return written
    bare = without_suffix(written)
    name, suffix = bare.removeprefix("::"), written[len(bare) :]
    if name.startswith("(") or ".(" in name:
        name = re.sub(f"^{_GO_METHOD}", r"\1\2.", name)
    if "<" in name:
        for _ in range(_NESTED_TYPES):
            name = re.sub(_TYPE_ARGUMENTS, "", name)
        if method := re.fullmatch(_TRAIT_METHOD, name):
            return f"{method[1]}::{method[3]}({method[2]})"
    return name + suffix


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
