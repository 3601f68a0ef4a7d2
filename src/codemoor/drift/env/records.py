"""What one file says about the environment. It holds names, and never a value."""

import dataclasses
from dataclasses import dataclass
from typing import NamedTuple

from tree_sitter import Node

from codemoor.syntax.nodes import line_of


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


class EnvRead(NamedTuple):
    name: str
    line: int
    alternatives: tuple[str, ...] = ()
    """Any of these does as well."""
    has_unknown_start: bool = False
    """So may a name that ends in one of them."""


@dataclass
class EnvFacts:
    reads: list[EnvRead] = dataclasses.field(default_factory=list)
    computed_reads: int = 0
    writes: set[str] = dataclasses.field(default_factory=set)
    listings: list[Listing] = dataclasses.field(default_factory=list)
    has_settings_class: bool = False

    def read(self, name: str | None, node: Node) -> None:
        """None is a name that is computed."""
        if name is None:
            self.computed_reads += 1
        elif name:
            self.reads.append(EnvRead(name, line_of(node)))

    def write(self, *names: str | None) -> None:
        self.writes.update(filter(None, names))
