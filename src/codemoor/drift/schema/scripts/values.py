"""What is kept of a script: its expressions, as far as they can be followed without running them."""

from dataclasses import dataclass


@dataclass(eq=False)
class Value:
    """By itself, one about which nothing is known."""


@dataclass(eq=False)
class Text(Value):
    text: str


@dataclass(eq=False)
class Variable(Value):
    name: str
    number: int | None
    """Its place in `Script.variables`. None for a global."""


@dataclass(eq=False)
class Imported(Value):
    module: str
    name: str
    """Empty for the whole module."""


@dataclass(eq=False)
class Member(Value):
    owner: Value
    name: str


@dataclass(eq=False)
class Call(Value):
    callee: Value
    arguments: tuple[Value, ...]
    line: int


@dataclass(eq=False)
class Function(Value):
    result: Value


@dataclass(eq=False)
class CallbackParameter(Value):
    """The first parameter of a function that is handed to a method."""

    method: Member


@dataclass(eq=False)
class Entry:
    name: str | None
    """None for a spread, and for a computed key, whose value is then unknown."""
    value: Value
    line: int


@dataclass(eq=False)
class Object(Value):
    entries: tuple[Entry, ...]


@dataclass(eq=False)
class Array(Value):
    items: tuple[Value, ...]


@dataclass(eq=False)
class Either(Value):
    options: tuple[Value, ...]


@dataclass(eq=False)
class Shape(Value):
    """A class, an interface, or an instance of one."""

    members: dict[str, Value]
    bases: tuple[Value, ...]


@dataclass(eq=False)
class Like(Value):
    """Another value of the same type."""

    model: Value


@dataclass(eq=False)
class Touched(Value):
    """It may have been changed since it was made, so what an object or an array held then says nothing."""

    original: Value


@dataclass(eq=False)
class Script:
    variables: list[Value]
    exports: dict[str, Value]
    """Under the empty name, what `module.exports` was given."""
    reexported: list[str]
    calls: list[Call]
    excused_lines: frozenset[int]
    """Where the author has told the compiler to expect an error."""


UNKNOWN = Value()
