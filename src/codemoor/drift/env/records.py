"""What one file says about the environment. It holds names, and never a value."""

import dataclasses
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from tree_sitter import Node

from codemoor.core import limits
from codemoor.drift.trees import field, string_of, text_of
from codemoor.syntax.nodes import first, line_of, unwrapped

_MEMBERS = {
    "member_expression": ("object", "property"),
    "attribute": ("object", "attribute"),
    "selector_expression": ("operand", "field"),
    "scoped_identifier": ("path", "name"),
}


@dataclass
class Listing:
    """The variables of one example file or schema."""

    line: int | None = None
    names: set[str] = dataclasses.field(default_factory=set)
    prefixes: set[str] = dataclasses.field(default_factory=set)
    """Every name that starts with one of these is listed."""
    ignores_case: bool = False
    """Names and prefixes are then kept in upper case."""
    is_baseline: bool = True
    """False when it may declare a name, but does not set out to list them all."""
    doubt: str | None = None
    """Why it may list more than `names`: the reason under which a miss is skipped."""

    def lists(self, name: str) -> bool:
        name = name.upper() if self.ignores_case else name
        return name in self.names or name.startswith(tuple(self.prefixes))


UNRESOLVED = "schema with unresolved parts"


class Read(NamedTuple):
    name: str
    line: int
    alternatives: tuple[str, ...] = ()
    """Any of these does as well."""
    has_unknown_start: bool = False
    """So may a name that ends in one of them."""


class Struct(NamedTuple):
    folder: str
    """The last part of its package's path. Empty for the package of the file that names it."""
    name: str


class StructField(NamedTuple):
    owner: str
    line: int
    is_exported: bool
    style: str
    names: tuple[str, ...]
    holds: Struct
    prefixes: dict[str, str]
    """In each style, what it puts before the names of the struct that it holds."""


@dataclass
class Facts:
    reads: list[Read] = dataclasses.field(default_factory=list)
    computed_reads: int = 0
    writes: set[str] = dataclasses.field(default_factory=set)
    listings: list[Listing] = dataclasses.field(default_factory=list)
    has_settings_class: bool = False
    struct_fields: list[StructField] = dataclasses.field(default_factory=list)
    prefixes: set[tuple[str, str | None]] = dataclasses.field(default_factory=set)
    """The style of a Go library, and the prefix that it is given: None when that is computed."""
    uses_viper: bool = False

    def read(self, name: str | None, node: Node) -> None:
        if name is None:
            self.computed_reads += 1
        elif name:
            self.reads.append(Read(name, line_of(node)))

    def write(self, *names: str | None) -> None:
        self.writes.update(filter(None, names))


class Meaning(NamedTuple):
    """An import has a dotted `path` alone. A destructured name has its source as `value`, and its key as `path`."""

    value: Node | None = None
    path: str = ""


UNKNOWN = Meaning()


def scoped_nodes(root: Node, scope_types: Collection[str]) -> Iterator[tuple[Node, Node]]:
    """Each node, with the nearest scope around it."""
    waiting = [(root, root)]
    while waiting:
        node, scope = waiting.pop()
        yield node, scope
        inner = node if node.type in scope_types else scope
        waiting += [(child, inner) for child in reversed(node.named_children)]


class Scopes:
    def __init__(self) -> None:
        self._names: dict[str, dict[tuple[int, int], Meaning]] = {}

    def bind(self, scope: Node, name: str, meaning: Meaning = UNKNOWN) -> None:
        """A name that one scope binds in two ways is unknown there."""
        spans = self._names.setdefault(name, {})
        if spans.setdefault(scope.byte_range, meaning) != meaning:
            spans[scope.byte_range] = UNKNOWN

    def forget(self, name: Node) -> None:
        """For a variable that is assigned again."""
        if span := self._span(name):
            self._names[text_of(name)][span] = UNKNOWN

    def value(self, node: Node | None) -> Node | None:
        """The expression that a name holds. Any other node is its own value."""
        for _ in range(limits.EXPRESSION_DEPTH):
            node = node and unwrapped(node)
            meaning = self._meaning(node)
            if not meaning or not meaning.value or meaning.path:
                break
            node = meaning.value
        return node

    def string(self, node: Node | None) -> str | None:
        return string_of(self.value(node))

    def imported(self, name: Node) -> str:
        """The path of the import that bound the name, or else the name."""
        span = self._span(name)
        return (span and self._names[text_of(name)][span].path) or text_of(name)

    def dotted(self, node: Node | None) -> str:
        """Such as "os.environ.get" or "environ.Env().bool", through every alias. Empty when unknown."""
        tail = ""
        for _ in range(limits.EXPRESSION_DEPTH):
            if not node:
                break
            node = unwrapped(node)
            if parts := _MEMBERS.get(node.type):
                node, tail = field(node, parts[0]), f".{text_of(field(node, parts[1]))}{tail}"
            elif node.type == "subscript_expression":
                node, tail = field(node, "object"), f".{self.string(field(node, 'index'))}{tail}"
            elif node.type in ("call", "call_expression"):
                callee, arguments = field(node, "function"), field(node, "arguments")
                if text_of(callee) == "require" and arguments:
                    return f"{string_of(first(arguments)) or ''}{tail}"
                node, tail = callee, f"(){tail}"
            elif node.type not in ("identifier", "meta_property"):
                break
            elif (meaning := self._meaning(node)) is None:
                return text_of(node) + tail
            elif meaning.value:
                node, tail = meaning.value, f".{meaning.path}{tail}" if meaning.path else tail
            else:
                return meaning.path and meaning.path + tail
        return ""

    def _meaning(self, node: Node | None) -> Meaning | None:
        span = self._span(node) if node and node.type in ("identifier", "shorthand_property_identifier") else None
        return self._names[text_of(node)][span] if span else None

    def _span(self, name: Node) -> tuple[int, int] | None:
        around = [span for span in self._names.get(text_of(name), ()) if span[0] <= name.start_byte < span[1]]
        return min(around, key=lambda span: span[1] - span[0], default=None)
