"""What a source file declares, and the written forms of a symbol's name."""

import re
from typing import NamedTuple

CONTAINER_KINDS = frozenset({"class", "enum", "interface", "module", "object", "struct", "trait"})
ROUTE = "route"
FUNCTION_KINDS = frozenset({"constructor", "function", "macro", "method", "property", "test"})
VALUE_KINDS = frozenset({"constant", "variable"})

ROUTE_NAME = re.compile(r"[A-Z]{3,7} /")
_GO_METHOD = r"((?:\w+\.)?)\(\*?([\w.]+)(?:\[[\w, ]+\])?\)\.(?=\w)"
_TRAIT_METHOD = r"<([\w:]+) as (?:\w+::)*(\w+)>::(\w+)"
_TYPE_ARGUMENTS = r"(?<=\w)(?:::)?<[\w\s,.:&'*?\[\]]+>(?=$|::|[.#(,>])"
_NESTED_TYPES = 3


class Symbol(NamedTuple):
    name: str
    owners: tuple[str, ...]
    suffix: str
    """Tells apart the symbols that share owners and name: `(int,String)`, `(Display)`, `#2`."""
    kind: str
    signature: str
    start_line: int
    end_line: int
    doc_line: int
    """Where the comment above the symbol starts; without one, the symbol's own first line."""
    parent: int
    """The position in the file's list of the symbol that encloses this one, or -1."""
    handler: str = ""
    """Of a route: the code that serves it, as a dotted name that means it in this file. Empty when it is inline."""
    is_companion: bool = False
    """An overload's signature or a setter: the bare name means the function or the getter beside it."""
    is_title: bool = False
    """Its name is a test's title, which code cannot use, and which often repeats the name of what is tested."""

    @property
    def qualified(self) -> str:
        return "::".join((*self.owners, self.name))

    @property
    def local_id(self) -> str:
        return self.qualified + self.suffix


class PlacedToken(NamedTuple):
    text: str
    line: int
    last_line: int
    is_type: bool = False
    """It is part of a type annotation."""


def symbol_id(path: str, symbol: Symbol) -> str:
    return f"{path}::{symbol.local_id}"


def node_id(path: str, local_id: str) -> str:
    """A symbol's id, or without a local id the file's."""
    return f"{path}::{local_id}" if local_id else path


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
