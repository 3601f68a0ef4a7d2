"""Reads Rust's `mod` and `use` declarations."""

import re

from tree_sitter import Node

from codemoor import limits
from codemoor.syntax.links.reader import Place, visits
from codemoor.syntax.links.records import (
    FILE,
    WILDCARDS,
    Defined,
    Expression,
    Member,
    Module,
    Name,
    Scope,
)
from codemoor.syntax.links.rust_expressions import RustExpressions
from codemoor.syntax.nodes import first, last, of_type, parts

_PATH_ATTRIBUTE = re.compile(r'#\[\s*path\s*=\s*"([^"]+)"\s*\]')


class RustImports(RustExpressions):
    @visits("source_file")
    def _file(self, node: Node, place: Place) -> None:
        self.bind(FILE, "super", Module("super"))
        self._declare_modules(node, place)

    def _declare_modules(self, body: Node | None, place: Place) -> None:
        folders = [name for name in place.scope.split("::") if name]
        for item in of_type(body, "mod_item"):
            name, module = item.child_by_field_name("name"), None
            if not item.child_by_field_name("body"):
                before = item.prev_named_sibling
                moved = (
                    _PATH_ATTRIBUTE.fullmatch(self.text(before)) if before and before.type == "attribute_item" else None
                )
                module = Module("/".join((".", *folders, moved[1] if moved else self.text(name).removeprefix("r#"))))
                self.note_import(module, item)
            declared = module or Defined(self.key(item, place, name))
            self.declared_modules[place.scope, self.text(name)] = declared
            self.bind(place.scope, self.text(name), declared)

    @visits("mod_item")
    def _module(self, node: Node, place: Place) -> Place | None:
        if not (body := node.child_by_field_name("body")):
            return None
        key = self.open(node, place, "module", node.child_by_field_name("name")).scope
        self.outer_modules[key] = self.module_of(place)
        # A module sees none of the names around it.
        self.facts.scopes[key] = Scope("module", None, self.facts.scopes[key].is_symbol)
        self._declare_modules(body, Place(key, key))
        return Place(key, key)

    @visits("use_declaration")
    def _use(self, node: Node, place: Place) -> None:
        waiting: list[tuple[Node | None, Expression, int]] = [(node.child_by_field_name("argument"), None, 0)]
        while waiting:
            tree, start, depth = waiting.pop()
            if tree is None or depth > limits.EXPRESSION_DEPTH // 4:
                continue
            if tree.type == "use_list":
                waiting += [(one, start, depth + 1) for one in reversed(parts(tree))]
            elif tree.type == "scoped_use_list":
                prefix = self._owner(tree.child_by_field_name("path"), place, start)
                waiting.append((tree.child_by_field_name("list"), prefix, depth))
            elif tree.type == "use_wildcard":
                self.add(place.block, WILDCARDS, used := self._owner(first(tree), place, start))
                self.note_import(used, node)
            else:
                self._use_name(tree, start, place)

    def _owner(self, node: Node | None, place: Place, start: Expression) -> Expression:
        path = self.path(node, place, start)
        match path:
            case Name(_, name) | Member(Defined(), name):
                return self.declared_modules.get((self.module_of(place), name), path)
        return path

    def _use_name(self, tree: Node, start: Expression, place: Place) -> None:
        is_renamed = tree.type == "use_as_clause"
        used = self.path(first(tree) if is_renamed else tree, place, start)
        self.note_import(used, tree)
        name = self.text(last(tree)) if is_renamed else used.name if isinstance(used, Name | Member) else ""
        if name and not (isinstance(used, Name) and used.name == name):
            self.bind(place.block, name, used)
