"""The functions of a package that can be cut out and edited, and how alike they are."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from tree_sitter import Node

from codemoor.syntax.definitions import Definition
from codemoor.syntax.nodes import is_comment
from codemoor.syntax.symbols import ParsedFile
from following.trees import Tree, parsed

_DECLARATIONS = {
    "function_declaration",
    "function_definition",
    "function_item",
    "method_declaration",
    "method_definition",
}


@dataclass(eq=False)
class Function:
    path: str
    file: ParsedFile
    definition: Definition
    start: int
    end: int
    """Whole lines, with the comment above."""

    @property
    def name(self) -> str:
        return self.definition.symbol.name

    @property
    def home(self) -> tuple[str, ...]:
        return self.path, *self.definition.symbol.owners

    @property
    def body(self) -> Node:
        return self.definition.node.child_by_field_name("body")

    @property
    def parameters(self) -> Node:
        return self.definition.node.child_by_field_name("parameters")

    @cached_property
    def habitat(self) -> tuple[object, ...]:
        """A function is valid syntax next to any other of the same habitat."""
        first = self.definition.parts[0]
        return self.definition.node.type, first.parent.type, first.start_point[1], "trait" in self.definition.captures

    @cached_property
    def statements(self) -> list[Node]:
        nodes = self.body.named_children
        nodes = [inner for node in nodes for inner in (node.children if node.type == "statement_list" else [node])]
        return [node for node in nodes if node.is_named and not _is_prose(node) and _fills_lines(node, self.file)]

    @cached_property
    def leaves(self) -> list[Node]:
        return list(_leaves(self.body))

    @cached_property
    def tokens(self) -> tuple[bytes, ...]:
        return tuple(map(self.text_of, self.leaves))

    @cached_property
    def _shingles(self) -> frozenset[tuple[bytes, ...]]:
        return frozenset(zip(self.tokens, self.tokens[1:], self.tokens[2:], strict=False))

    def text_of(self, node: Node) -> bytes:
        return self.file.source[node.start_byte : node.end_byte]

    def likeness(self, other: "Function") -> float:
        shared = len(self._shingles & other._shingles)
        return shared / (len(self._shingles) + len(other._shingles) - shared or 1)


def functions_of(tree: Tree) -> list[Function]:
    functions = []
    for path, source in tree.items():
        file = parsed(path, source)
        starts = line_starts(source)
        for definition in file.definitions if not file.damage else ():
            symbol = definition.symbol
            if _stands_alone(definition, file):
                functions.append(Function(path, file, definition, starts[symbol.doc_line - 1], starts[symbol.end_line]))
    return [function for function in functions if function.statements]


def line_starts(source: bytes) -> list[int]:
    return [0, *(match.end() for match in re.finditer(b"\n", source)), len(source)]


def _stands_alone(definition: Definition, file: ParsedFile) -> bool:
    symbol = definition.symbol
    return (
        definition.node.type in _DECLARATIONS
        and definition.node.child_by_field_name("body") is not None
        and definition.parts[0].parent.type != "object"
        and "#" not in symbol.suffix
        and (symbol.parent < 0 or file.definitions[symbol.parent].kind in ("class", "module"))
        and _fills_lines(definition.parts[-1], file)
    )


def _fills_lines(node: Node, file: ParsedFile) -> bool:
    before = file.source[node.start_byte - node.start_point[1] : node.start_byte]
    return not before.strip() and file.source.startswith(b"\n", node.end_byte)


def _is_prose(node: Node) -> bool:
    return is_comment(node.type) or (node.type == "expression_statement" and node.children[0].type == "string")


def _leaves(node: Node) -> Iterator[Node]:
    if _is_prose(node):
        return
    if not node.child_count or "string" in node.type:
        yield node
    else:
        for child in node.children:
            yield from _leaves(child)
