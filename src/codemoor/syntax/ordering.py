"""One order for what may stand in any order. Stored fingerprints depend on this."""

import re
from collections.abc import Iterable, Mapping

from tree_sitter import Node

from codemoor.syntax.definitions import Definition
from codemoor.syntax.nodes import text_of
from codemoor.syntax.records import CONTAINER_KINDS

Ranks = Mapping[int, tuple[str, str]]
INDENT, DEDENT = "\x02", "\x03"

# Not properties and macros: those are set up or expanded in the order that they are written.
_MOVABLE_KINDS = CONTAINER_KINDS | {"constructor", "function", "method", "prototype", "test"}
_RUBY_SECTIONS = ("private", "protected", "public", "module_function")
_IMPORT_TOKEN = re.compile(r"//.*|/\*(?s:.*?)\*/|(\w+|\S)")


def member_ranks(container: Definition, members: Iterable[Definition]) -> Ranks:
    """What to sort by, for each node of a member that can move. Renaming the container leaves the order alone."""
    if container.kind not in CONTAINER_KINDS:
        return {}
    own_name = re.compile(rf"\b{re.escape(container.symbol.name)}\b")
    return {
        part.id: (own_name.sub("", member.symbol.name), own_name.sub("", member.symbol.suffix.partition("#")[0]))
        for member in members
        if member.kind in _MOVABLE_KINDS
        for part in member.parts
    }


def with_sorted_members(parts: list[Node | str], ranks: Ranks, source: bytes) -> list[Node | str]:
    """Within each section, such as `private:`, the members that can move come last."""
    ordered: list[Node | str] = []
    members: list[Node] = []
    for part in parts:
        if isinstance(part, Node) and part.id in ranks:
            members.append(part)
            continue
        if members and _ends_section(part, source):
            ordered += sorted(members, key=lambda member: ranks[member.id])
            members = []
        ordered.append(part)
    return [*ordered, *sorted(members, key=lambda member: ranks[member.id])]


def _ends_section(node: Node | str, source: bytes) -> bool:
    if isinstance(node, str):
        return node == DEDENT
    if node.type == "identifier":
        return text_of(node, source) in _RUBY_SECTIONS
    return node.type in ("}", "end", "#endif", "preproc_else", "preproc_elif", "access_specifier")


def is_import(node: Node) -> bool:
    if node.type == "mod_item":
        return node.child_by_field_name("body") is None
    return node.type in ("use_declaration", "extern_crate_declaration")


def with_sorted_imports(children: list[Node], source: bytes) -> list[Node | str]:
    """A Rust block with its imports first, one for each path, as they hold for all of the block."""
    imports: list[list[str]] = []
    rest: list[Node] = []
    for child in children:
        if is_import(child):
            attributes: list[str] = []
            while rest and rest[-1].type == "attribute_item":
                attributes += _words(rest.pop(), source)
            imports += [[*attributes, *path, ";"] for path in _paths(_words(child, source))]
        elif not child.is_extra:
            rest.append(child)
    return [*rest[:1], *(word for path in sorted(imports) for word in path), *rest[1:]]


def _words(node: Node, source: bytes) -> list[str]:
    return [word for word in _IMPORT_TOKEN.findall(text_of(node, source)) if word]


def _paths(words: list[str]) -> Iterable[list[str]]:
    path: list[str] = []
    stems = [0]
    for word in words:
        if word == "{":
            stems.append(len(path))
        elif word in ",};":
            if path and path[-1] != ":" and len(path) > stems[-1]:
                yield path[:-3] if path[-3:] == [":", ":", "self"] else path[:]
            del path[stems.pop() if word == "}" and len(stems) > 1 else stems[-1] :]
        else:
            path.append(word)


def with_merged_derives(tokens: list[str]) -> list[str]:
    merged: list[str] = []
    derive_end, is_inside = -1, False
    for token in tokens:
        merged.append(token)
        if token == "(" and merged[-4:] == ["#", "[", "derive", "("]:
            if derive_end == len(merged) - 4:
                merged[-6:] = [] if merged[-7] == "," else [","]
            is_inside = True
        elif token == "]" and is_inside:
            derive_end, is_inside = len(merged), False
    return merged
