"""One form for the facts of every language. They hold names and import paths, and no other text of the file.

A file is a set of scopes, and each scope binds names to expressions. A scope that is a symbol has the symbol's local
id as its key. Neither scopes nor bindings hold a line number, so that an edit changes only the entries that it means.
"""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeAlias

Dialect = str
ScopeKind = Literal[
    "alias", "block", "class", "extension", "function", "interface", "module", "object", "property", "variable"
]
"""An extension adds members to a type that is declared elsewhere: Rust's `impl`, or a Go method's receiver."""

# Scopes that every file has.
FILE = ""
EXPORTS = "<exports>"
SHARED = "<shared>"
"""What other files must find without an import that leads to it, such as the extensions of a type."""

# Names that no program can bind.
VALUE = "<value>"
"""Of a variable, an alias or a CommonJS module; of an extension, the type that it extends."""
RETURNS = "<returns>"
WILDCARDS = "<wildcards>"
EXTENDS = "<extends>"
IMPLEMENTS = "<implements>"
METHODS = "<methods>"
"""Of a Go interface or receiver: the names of its methods."""
SHAPE = "<shape>"
"""Of a Go method: the names of its parameter and result types."""


@dataclass(slots=True)
class Name:
    scope: str
    name: str


@dataclass(slots=True)
class Member:
    owner: "Expression"
    name: str


@dataclass(slots=True)
class Defined:
    scope: str


@dataclass(slots=True)
class Module:
    path: str
    """As the import writes it."""


@dataclass(slots=True)
class Result:
    callee: "Expression"
    position: int = 0
    """Among several results."""


@dataclass(slots=True)
class Parameter:
    """What a function, or a class's constructor, declares that it takes."""

    function: "Expression"
    position: int


@dataclass(slots=True)
class Typed:
    """A value of the type."""

    type: "Expression"


@dataclass(slots=True)
class Super:
    """An instance of the class, seen without the class's own members."""

    scope: str


@dataclass(slots=True)
class Holding:
    """A list, an option or a map from the language's own library."""

    item: "Expression"
    is_map: bool = False


@dataclass(slots=True)
class Item:
    holder: "Expression"
    by_key: bool = False
    """False for iteration, which does not give a map's values in most languages."""


@dataclass(slots=True)
class Either:
    options: tuple["Expression", ...]


Expression: TypeAlias = (
    Name | Member | Defined | Module | Result | Parameter | Typed | Super | Holding | Item | Either | None
)
"""None stands for anything that is not evident."""

NOTHING = Either(())
"""A null: it has no members, and casts no doubt on the other values of a name."""
LITERAL = Module("")
"""A value of the language's own, such as a string."""


class Scope(NamedTuple):
    kind: ScopeKind
    parent: str | None
    is_symbol: bool = False


class Call(NamedTuple):
    callee: Expression
    name: str
    line: int
    scope: str
    caller: str
    """A symbol's local id, or FILE."""
    arguments: tuple[Expression, ...] = ()
    """Where their types choose among overloads."""


class Import(NamedTuple):
    imported: Expression
    line: int


@dataclass
class Facts:
    dialect: Dialect = ""
    package: str = ""
    submodules: tuple[str, ...] = ()
    """The paths of the modules that the file declares as its children."""
    scopes: dict[str, Scope] = field(default_factory=dict)
    bindings: dict[str, dict[str, tuple[Expression, ...]]] = field(default_factory=dict)
    calls: list[Call] = field(default_factory=list)
    imports: list[Import] = field(default_factory=list)


def returns(position: int) -> str:
    return f"{RETURNS}{position or ''}"


def takes(position: int) -> str:
    return f"<takes>{position}"


def extensions_of(type_name: str) -> str:
    return f"<extensions>{type_name}"


def interfaces_with(method_name: str) -> str:
    return f"<interfaces>{method_name}"


def members(owner: Expression, names: list[str]) -> Expression:
    for name in names:
        owner = Member(owner, name)
    return owner
