"""A definition that a query found, and the name that it declares."""

import re
from dataclasses import dataclass, field

from tree_sitter import Node

from codemoor import limits
from codemoor.syntax.nodes import text_of
from codemoor.syntax.records import Symbol
from codemoor.text import shorten

_QUALIFIED = {
    "qualified_identifier": ("scope", "name"),
    "scope_resolution": ("scope", "name"),
    "dot_index_expression": ("table", "field"),
    "method_index_expression": ("table", "method"),
    "object_reference": ("schema", "name"),
}
# These name a type or a module by its path: `Pool<T>::Slot`, `Shop.Cart`.
_PATHS = {"alias", "user_type", "template_type", "template_function", *_QUALIFIED}
_TYPE_ARGUMENTS = re.compile(r"<.*>", re.DOTALL)


@dataclass
class Definition:
    """A symbol with its place in the tree."""

    node: Node
    name_node: Node
    kind: str
    captures: dict[str, list[Node]]
    parts: list[Node] = field(default_factory=list)
    """The node with its attributes before it, or the wrapper that holds both; then any later clauses."""
    clauses: list["Definition"] = field(default_factory=list)
    """The later clauses of a function that is written as several."""
    symbol: Symbol = field(init=False)

    def captured(self, name: str) -> Node | None:
        """The capture of that name, else the node's field of that name."""
        nodes = self.captures.get(name)
        return nodes[0] if nodes else self.node.child_by_field_name(name)


def definition_of(captures: dict[str, list[Node]]) -> Definition:
    label = next(name for name in captures if name.startswith("definition."))
    definition = Definition(captures[label][0], captures["name"][0], label.partition(".")[2], captures)
    while inner := _within_name(definition):
        definition.name_node = inner
    return definition


def written_names(definition: Definition, source: bytes) -> tuple[str, ...]:
    """The owners that the definition itself names, and then its name."""
    names = [name for owner in definition.captures.get("owner", ()) for name in _names(owner, source)]
    names += _names(definition.name_node, source)
    return (f"#{names[-1]}",) if definition.kind == "element" else tuple(names)


def declared_name(declarator: Node) -> Node:
    """The name within a C declarator."""
    while declarator.type.endswith("_declarator") and (inner := _inner_declarator(declarator)):
        declarator = inner
    return declarator


def _within_name(definition: Definition) -> Node | None:
    """One step from a qualified name or a C declarator towards the name itself, noting what it passes."""
    node, captures = definition.name_node, definition.captures
    kind = node.type
    if fields := _QUALIFIED.get(kind):
        if owner := node.child_by_field_name(fields[0]):
            captures.setdefault("owner", []).append(owner)
        return node.child_by_field_name(fields[1])
    if not kind.endswith("_declarator"):
        return None
    inner = _inner_declarator(node)
    if value := node.child_by_field_name("value"):
        captures.setdefault("body", [value])
    # Brackets around the name make a pointer to a function.
    if inner and inner.type != "parenthesized_declarator" and (parameters := node.child_by_field_name("parameters")):
        captures["parameters"] = [parameters]
        if definition.kind in ("variable", "constant"):
            definition.kind = "prototype"
    return inner


def _inner_declarator(node: Node) -> Node | None:
    inner = node.child_by_field_name("declarator")
    if inner is None and node.type in ("parenthesized_declarator", "reference_declarator", "variadic_declarator"):
        return node.named_children[-1] if node.named_child_count else None
    return inner or (node.named_child(0) if node.type == "attributed_declarator" else None)


def _names(node: Node, source: bytes) -> list[str]:
    text, kind = text_of(node, source), node.type
    if kind == "operator_cast":
        text = text.partition("(")[0]
    names = re.split(r"::|\.", _TYPE_ARGUMENTS.sub("", text).lstrip(":")) if kind in _PATHS else [text]
    return [shorten(_unquoted(name.strip()), limits.NAME_CHARACTERS) for name in names]


def _unquoted(name: str) -> str:
    name = name.removeprefix("@") if name.startswith('@"') else name
    return name[1:-1] if name[:1] in "\"'`" and name[-1:] == name[:1] else name
