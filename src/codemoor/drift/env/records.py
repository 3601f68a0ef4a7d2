"""What one file says about the environment. It holds names, and never a value."""

from dataclasses import dataclass, field
from typing import NamedTuple

from tree_sitter import Node

from codemoor.syntax.nodes import line_of


@dataclass
class Listing:
    """The variables of one example file or schema."""

    line: int | None = None
    names: set[str] = field(default_factory=set)
    prefixes: set[str] = field(default_factory=set)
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
    reads: list[Read] = field(default_factory=list)
    computed_reads: int = 0
    writes: set[str] = field(default_factory=set)
    listings: list[Listing] = field(default_factory=list)
    has_settings_class: bool = False
    struct_fields: list[StructField] = field(default_factory=list)
    prefixes: set[tuple[str, str | None]] = field(default_factory=set)
    """The style of a Go library, and the prefix that it is given: None when that is computed."""
    uses_viper: bool = False

    def read(self, name: str | None, node: Node) -> None:
        if name is None:
            self.computed_reads += 1
        elif name:
            self.reads.append(Read(name, line_of(node)))

    def write(self, *names: str | None) -> None:
        self.writes.update(filter(None, names))
