"""Rust: what rustfmt may change besides the layout, and the crate that a file belongs to."""

import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import PurePosixPath

from tree_sitter import Node

from codemoor.syntax.nodes import source_of
from codemoor.syntax.quirks import Pieces, Quirks
from codemoor.syntax.tokens import only_item, verbatim, without_brackets

_IMPORT_TOKEN = re.compile(r"//.*|/\*(?s:.*?)\*/|(\w+|\S)")
_CRATE = r"""(?m)^\[(?:package|lib)\].*+\n(?:(?!\[|name\b).*+\n)*+name *= *["']([\w-]+)"""


class RustQuirks(Quirks):
    def is_in_namespace(self, path: str, qualifiers: Sequence[str], read: Callable[[str], str]) -> bool:
        crate, *modules = qualifiers
        # A crate exports its items from any module on the way to them.
        return set(modules) <= set(path.removesuffix(".rs").split("/")) and crate in _crate_names(path, read)

    def pieces(self, node: Node, parent: Node, source: bytes) -> Pieces | None:
        match node.type:
            case "extern_modifier" if node.child_count == 1:
                return ["extern", '"C']
            case "empty_statement":
                return []
            case "string_content":
                return [verbatim(source_of(node, source), self.language)]
            case "block" | "declaration_list" if any(map(_is_import, node.children)):
                return _with_sorted_imports(node.children, source)
            case "block" if parent.type in ("match_arm", "closure_expression") and only_item(node):
                return without_brackets(node)
        return None

    def needs_brackets(self, brackets: Node, inner: Node, outer: Node, source: bytes) -> bool | None:
        # `(a.b)()` calls a field, and `a.b()` a method.
        return True if (inner.type, outer.type) == ("field_expression", "call_expression") else None

    def finished(self, tokens: list[str]) -> list[str]:
        return _with_plain_macro_arguments(_with_merged_derives(tokens))


def _crate_names(path: str, read: Callable[[str], str]) -> list[str]:
    for folder in PurePosixPath(path).parents:
        if manifest := read(str(folder / "Cargo.toml")):
            return [name.replace("-", "_") for name in re.findall(_CRATE, manifest)]
    return []


def _is_import(node: Node) -> bool:
    if node.type == "mod_item":
        return node.child_by_field_name("body") is None
    return node.type in ("use_declaration", "extern_crate_declaration")


def _with_sorted_imports(children: list[Node], source: bytes) -> Pieces:
    """A block with its imports first, one for each path, as they hold for all of the block."""
    imports: list[list[str]] = []
    rest: list[Node] = []
    for child in children:
        if _is_import(child):
            attributes: list[str] = []
            while rest and rest[-1].type == "attribute_item":
                attributes += _words(rest.pop(), source)
            imports += [[*attributes, *path, ";"] for path in _paths(_words(child, source))]
        elif not child.is_extra:
            rest.append(child)
    return [*rest[:1], *(word for path in sorted(imports) for word in path), *rest[1:]]


def _words(node: Node, source: bytes) -> list[str]:
    return [word for word in _IMPORT_TOKEN.findall(source_of(node, source)) if word]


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


def _with_merged_derives(tokens: list[str]) -> list[str]:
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


def _with_plain_macro_arguments(tokens: list[str]) -> list[str]:
    """The grammar does not read a macro's arguments, but rustfmt adds braces to closures and arms there."""
    edited = list(tokens)
    opened: list[int] = []
    with_statements: set[int] = set()
    for index, token in enumerate(tokens):
        if token in ("(", "[", "{"):
            opened.append(index)
        elif token == ";" and opened:
            with_statements.add(opened[-1])
        elif token in (")", "]", "}") and opened:
            start = opened.pop()
            before = tokens[max(start - 2, 0) : start]
            is_arm = before == ["=", ">"]
            if before == ["vec", "!"]:
                edited[start], edited[index] = "[", "]"
            elif token == "}" and (is_arm or before[-1:] == ["|"]):
                if start not in with_statements and index > start + 1:
                    edited[start] = edited[index] = ""
                if is_arm and tokens[index + 1 : index + 2] != [","]:
                    edited[index] += ","
    return [piece for token in edited for piece in (token if token == "}," else [token]) if piece]


QUIRKS = RustQuirks
