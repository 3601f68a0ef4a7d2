"""What one Python file says. Its own names are already replaced by what they are bound to; None is anything unknown."""

from typing import NamedTuple, TypeAlias


class FreeName(NamedTuple):
    """A name that the file does not bind: a built-in, or one from a star import."""

    name: str


class ImportedName(NamedTuple):
    module: str
    name: str = ""


class DefinedClass(NamedTuple):
    """The class that starts at this byte."""

    start: int


class TypedParameter(NamedTuple):
    """`self`, `cls` or an annotated parameter, any of which may be of a subclass."""

    of: "Expression"
    is_instance: bool


class Attribute(NamedTuple):
    of: "Expression"
    name: str


class Key(NamedTuple):
    """A keyword, a dictionary's key or a string in a list. Without a name it is spread or computed."""

    name: str
    line: int
    value: "Expression" = None
    owner: "Expression" = None
    """The `User` of a key written `User.name`."""


class CallFacts(NamedTuple):
    of: "Expression"
    arguments: tuple["Expression", ...]
    keywords: tuple[Key, ...]
    line: int
    may_raise: bool
    """The code around it expects it to fail."""

    @property
    def given(self) -> list["Expression"]:
        """Every argument, with or without a keyword."""
        return [*self.arguments, *(key.value for key in self.keywords)]

    def keyword(self, name: str) -> Key | None:
        return next((key for key in self.keywords if key.name == name), None)

    def argument(self, position: int | None, name: str = "") -> "Expression":
        if position is not None and position < len(self.arguments):
            return self.arguments[position]
        return key.value if name and (key := self.keyword(name)) else None


class Constant(NamedTuple):
    """None, True or False."""

    word: str


class Display(NamedTuple):
    """A dictionary, or a list, tuple or set, written in place."""

    keys: tuple[Key, ...]
    is_mapping: bool


class Alternatives(NamedTuple):
    options: tuple["Expression", ...]


class FunctionFacts(NamedTuple):
    is_decorated: bool
    takes: frozenset[str] | None
    """The keywords that it uses itself, handing the rest to `super()`. None if it may do anything with them."""
    returns: tuple["Expression", ...]
    """Kept for the methods that make queries, columns and options."""
    sets_attributes: bool


Expression: TypeAlias = (
    "str | FreeName | ImportedName | DefinedClass | TypedParameter | Attribute | CallFacts | Constant | Display"
    " | Alternatives | FunctionFacts | None"
)

ELEMENT = "[each]"
FIRST = "[first]"
"""Attribute names for what a loop takes from a value, and for the first of the names that unpack it."""


class ClassFacts(NamedTuple):
    name: str
    line: int
    bases: tuple[Expression, ...]
    keywords: tuple[Key, ...]
    decorators: tuple[Expression, ...]
    members: dict[str, Expression]
    is_computed: bool
    """Its body makes members in a way that cannot be read."""


class Patch(NamedTuple):
    """An attribute added from outside. Without a name, it is computed or up to the function `by`."""

    target: Expression
    name: str
    by: Expression = None


class FileFacts(NamedTuple):
    names: dict[str, Expression]
    stars: tuple[str, ...]
    libraries: frozenset[str]
    classes: dict[int, ClassFacts]
    calls: tuple[CallFacts, ...]
    """Those that name keys."""
    patches: tuple[Patch, ...]
