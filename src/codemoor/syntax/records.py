"""What a source file declares."""

from typing import NamedTuple

CONTAINER_KINDS = frozenset({"class", "enum", "interface", "module", "object", "struct", "trait"})
FUNCTION_KINDS = frozenset({"constructor", "function", "macro", "method", "property", "test"})
VALUE_KINDS = frozenset({"constant", "variable"})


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

    @property
    def qualified(self) -> str:
        return "::".join((*self.owners, self.name))

    @property
    def local_id(self) -> str:
        return self.qualified + self.suffix


def symbol_id(path: str, symbol: Symbol) -> str:
    return f"{path}::{symbol.local_id}"
