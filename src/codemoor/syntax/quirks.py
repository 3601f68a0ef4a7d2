"""What a language may do in its own way, where its declaration cannot say it."""

import importlib
import re
from collections.abc import Callable, Sequence
from functools import cache

from tree_sitter import Node

from codemoor.syntax.definitions import Definition, parameter_type
from codemoor.syntax.languages import Language
from codemoor.syntax.nodes import is_comment, parts

Pieces = list[Node | str]
"""Tokens, and nodes that are still to be turned into tokens."""

_NAMESPACE = r"(?m)^[ \t]*+(?:<\?php |inline )?(?:package|namespace) ++([\w.:\\]+)"


class Quirks:
    """The usual ways. A language that differs has a subclass in its folder's `__init__.py`, as `QUIRKS`."""

    def __init__(self, language: Language) -> None:
        self.language = language

    # Parsing

    def readable(self, source: bytes) -> tuple[bytes, Language]:
        """What to give the parser, with every byte in its place, and the language to read it as."""
        return source, self.language

    def is_harmless(self, error: Node) -> bool:
        """True for a syntax error that is the grammar's fault, and hides no code."""
        return False

    # Symbols

    def within_name(self, definition: Definition) -> Node | None:
        """One step from what the query captured as the name towards the name itself. None when it is there."""
        node = definition.name_node
        if not (fields := self.language.qualified.get(node.type)):
            return None
        owner, name = map(node.child_by_field_name, fields)
        if owner:
            definition.captures.setdefault("owner", []).append(owner)
        return name

    def is_inline_symbol(self, definition: Definition, source: bytes) -> bool:
        """For a match with `@inline`, where the query alone cannot tell."""
        return True

    def parameter_types(self, definition: Definition, source: bytes) -> list[str] | None:
        """What tells a function from its overloads. None for a definition that has no parameter list."""
        listed = definition.captured("parameters")
        return self.listed_types(listed, source) if listed else None

    def listed_types(self, parameter_list: Node, source: bytes) -> list[str]:
        return [parameter_type(node, source) for node in parts(parameter_list)]

    def shown_value(self, written: str) -> str:
        """What a signature shows of a constant's value that is not a plain one, such as a number."""
        return ""

    def parts_after(self, last_part: Node) -> list[Node]:
        """The nodes after a definition that belong to it."""
        return []

    def documents(self, node: Node, source: bytes) -> bool:
        """True when the node is part of the documentation of a definition right after it."""
        return is_comment(node.type)

    def is_in_namespace(self, path: str, qualifiers: Sequence[str], read: Callable[[str], str]) -> bool:
        """Whether these names may stand before a symbol of the file. `read` gives "" for a file that is not there."""
        if not self.language.declares_namespace:
            return False
        declared = " ".join(re.findall(_NAMESPACE, read(path)))
        return set(qualifiers) <= set(re.findall(r"\w+", declared))

    # Tokens. Stored fingerprints depend on these.

    def pieces(self, node: Node, parent: Node, source: bytes) -> Pieces | None:
        """What stands for a node in which white space has a meaning, or a spelling has none. None for any other."""
        return None

    def respelled(self, node: Node, parent: Node, source: bytes) -> Pieces | None:
        """The same, for spellings that a symbol's stored hash tells apart. See `spellings.py`."""
        return None

    def needs_brackets(self, brackets: Node, inner: Node, outer: Node, source: bytes) -> bool | None:
        """Whether round brackets around `inner` mean something. None leaves it to the operators' precedence."""
        return None

    def finished(self, tokens: list[str]) -> list[str]:
        """A last pass over the tokens of a whole definition."""
        return tokens


@cache
def quirks_of(language: Language) -> Quirks:
    # A folder without `__init__.py` imports as an empty package.
    package = importlib.import_module(f"codemoor.syntax.languages.{language.family}")
    quirks: type[Quirks] = getattr(package, "QUIRKS", Quirks)
    return quirks(language)
