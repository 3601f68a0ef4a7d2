"""What the graph needs to know of one file, in one form for every language: names and import paths, and no other text.

A file is a set of scopes, and each scope binds names to expressions. A scope that is a symbol has the symbol's local
id as its key. Neither scopes nor bindings hold a line number, so that an edit changes only the entries that it means.
"""

import importlib
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeAlias

from codemoor.syntax.languages import Language, language_of

if TYPE_CHECKING:
    from codemoor.syntax.reader import Reader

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
PUBLIC = "<public>"
"""Of a module that lists what a wildcard import takes from it: one `Either` of those names."""
EXTENDS = "<extends>"
IMPLEMENTS = "<implements>"
METHODS = "<methods>"
"""Where interfaces are implicit, of an interface or an extension: the names of its methods."""
GUARDS = "<guards>"
"""Of a router or a mount: what runs before each route under it. Of a variable: what runs for whatever uses it."""
ROUTER = "<router>"
"""Of a mount, which puts its VALUE, a handler or a router, under another router: that other one."""
MOUNTS = "<mounts>"
"""In the shared scope: the mounts of routers."""
SHAPE = "<shape>"
"""Where interfaces are implicit, of a method: the names of its parameter and result types."""


@dataclass(slots=True)
class Name:
    """A name, to be looked up from a scope outwards."""

    scope: str
    name: str


@dataclass(slots=True)
class MemberOf:
    owner: "Expression"
    name: str


@dataclass(slots=True)
class Defined:
    """The function, type or module whose scope this is."""

    scope: str


@dataclass(slots=True)
class Module:
    path: str
    """As the import writes it."""


@dataclass(slots=True)
class Result:
    """What a call returns."""

    callee: "Expression"
    position: int = 0
    """Among several results."""


@dataclass(slots=True)
class ParameterOf:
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
    """What a list, an option or a map holds."""

    holder: "Expression"
    by_key: bool = False
    """False for iteration, which does not give a map's values in most languages."""


@dataclass(slots=True)
class Either:
    """Any one of these."""

    options: tuple["Expression", ...]


@dataclass(slots=True)
class Applied:
    """A generic type with its type arguments."""

    generic: "Expression"
    arguments: tuple["Expression", ...]
    read_as: Literal["", "item", "list", "map"] = ""
    """Unless the project declares the type: its last argument, or a list or a map of that."""


@dataclass(slots=True)
class TypeOf:
    value: "Expression"


@dataclass(slots=True)
class Invoked:
    """The method that these arguments choose. Without a receiver, its name is looked up from the scope."""

    scope: str
    receiver: "Expression"
    name: str
    arguments: tuple["Expression", ...]
    labels: tuple[str, ...]
    """The names of the last arguments, from the first that has one."""
    type_arguments: tuple["Expression", ...] = ()


_Static: TypeAlias = Applied | TypeOf | Invoked
"""Only of a language that binds statically."""
Expression: TypeAlias = (
    Name | MemberOf | Defined | Module | Result | ParameterOf | Typed | Super | Holding | Item | Either | _Static | None
)
"""None stands for anything that is not evident."""

NOTHING = Either(())
"""A null: it has no members, and casts no doubt on the other values of a name."""
LITERAL = Module("")
"""A value of the language's own, such as a string."""


class ScopeFacts(NamedTuple):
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


class Endpoint(NamedTuple):
    mount: str
    """The scope of a handler's mount."""
    line: int


@dataclass
class Facts:
    """`bindings` has, for each scope and each name in it, all that the name may stand for."""

    package: str = ""
    submodules: tuple[str, ...] = ()
    """The paths of the modules that the file declares as its children."""
    scopes: dict[str, ScopeFacts] = field(default_factory=dict)
    bindings: dict[str, dict[str, tuple[Expression, ...]]] = field(default_factory=dict)
    calls: list[Call] = field(default_factory=list)
    references: list[Call] = field(default_factory=list)
    """The uses that are no calls: of a value, a type or a property. `callee` is what is used."""
    imports: list[Import] = field(default_factory=list)
    endpoints: list[Endpoint] = field(default_factory=list)


def facts_of(path: str, text: str) -> Facts:
    """For a file that `is_linked`."""
    from codemoor.syntax.symbols import parse_file

    language = language_of(path)
    assert language is not None
    return reader_of(language)(parse_file(text, language)).read()


def reader_of(language: Language) -> type["Reader"]:
    module = importlib.import_module(f"codemoor.syntax.languages.{language.family}.links")
    reader: type[Reader] = getattr(module, language.reader)
    return reader


# More names that no program can bind.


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
        owner = MemberOf(owner, name)
    return owner
