"""Binds Go's names. A local variable is visible from the end of its declaration."""

import re
from bisect import bisect_right

from tree_sitter import Node

from codemoor.core import limits
from codemoor.syntax.nodes import first, of_type, outermost, parts, unwrapped
from codemoor.syntax.scopes import Binding, BindingKind, Scope, Scopes, string_of, text_of, visits

_BLOCKS = (
    "block",
    "communication_case",
    "default_case",
    "expression_case",
    "expression_switch_statement",
    "for_statement",
    "if_statement",
    "type_switch_statement",
)
_VERSION = re.compile(r"[/.]v\d+$")


class GoScopes(Scopes):
    """An assignment to a field, such as `s.router`, is bound in the file, under that text."""

    name_types = ("identifier", "package_identifier")
    member_fields = {"selector_expression": ("operand", "field")}  # noqa: RUF012

    def reaching(self, use: Node) -> list[Binding]:
        if use.type == "selector_expression":
            return self.module.bindings.get(text_of(use), [])
        return super().reaching(use)

    def constant(self, use: Node) -> Binding | None:
        """A variable counts as what it was last given before the use, or else as what it is first given after it."""
        bindings = self.reaching(use)
        before = bisect_right(bindings, use.start_byte, key=lambda one: one.site.end_byte)
        if before:
            return bindings[before - 1]
        return bindings[0] if bindings and bindings[0].site.start_byte > use.start_byte else None

    def string(self, node: Node | None) -> str | None:
        """Only of a `const`: another file, or the linker, may set a variable."""
        for _ in range(limits.EXPRESSION_DEPTH):
            binding = self.constant(unwrapped(node)) if node else None
            if not binding or binding.site.type != "const_spec":
                break
            node = binding.value
        return string_of(node)

    @visits("import_spec")
    def _import(self, node: Node, scope: Scope) -> None:
        path, alias = text_of(node.child_by_field_name("path"))[1:-1], node.child_by_field_name("name")
        self.bind(scope, Binding(alias or node, "import", node, module=path), text_of(alias) or package_name(path))

    @visits(*_BLOCKS)
    def _block(self, node: Node, scope: Scope) -> None:
        if not self.opened_by(node):
            self.open("block", node, scope)

    @visits("type_case")
    def _type_case(self, node: Node, scope: Scope) -> None:
        inside, types = self.open("block", node, scope), node.children_by_field_name("type")
        if alias := first(node.parent and node.parent.child_by_field_name("alias")):
            self.bind(inside, Binding(alias, "alias", node, type=types[0] if len(types) == 1 else None))

    @visits("type_spec", "type_alias")
    def _type(self, node: Node, scope: Scope) -> None:
        name, body = node.child_by_field_name("name"), node.child_by_field_name("type")
        # No code sees a type's members by their bare names, so their scope is empty. The block has type parameters.
        nowhere = node.start_byte, node.start_byte
        if node.type == "type_alias":
            self.open("alias", node, scope, name, nowhere)
        else:
            self.open("interface" if body and body.type == "interface_type" else "class", node, scope, name, nowhere)
        self.open("block", node, scope)
        if name:
            self.bind(scope, Binding(name, "class", node))

    @visits("type_parameter_declaration")
    def _type_parameter(self, node: Node, scope: Scope) -> None:
        for name in of_type(node, "identifier"):
            self.bind(scope, Binding(name, "type", node, type=first(node.child_by_field_name("type"))))

    @visits("function_declaration", "method_declaration", "method_elem", "func_literal")
    def _function(self, node: Node, scope: Scope) -> None:
        name, body = node.child_by_field_name("name"), node.child_by_field_name("body")
        function = self.open("function", node, scope, name)
        if name and node.type == "function_declaration":
            self.bind(scope, Binding(name, "function", node))
        for parameter in receiver_types(node)[1:]:
            self.bind(function, Binding(parameter, "type", node))
        if not body:
            return
        # The types of parameters are looked up outside them, as parameters often take the names of packages.
        inside = self.open("block", body, function)
        for field in ("receiver", "parameters", "result"):
            for variable, written in declarations(node.child_by_field_name(field)):
                if variable and variable.parent:
                    self.bind(inside, Binding(variable, "parameter", variable.parent, type=written))

    @visits("var_spec", "const_spec", "short_var_declaration", "range_clause", "receive_statement")
    def _declaration(self, node: Node, scope: Scope) -> None:
        if node.type in ("range_clause", "receive_statement") and not of_type(node, ":="):
            return
        if scope is not self.module:
            scope = self.open("block", node, scope, span=(node.end_byte, scope.end))
        for binding in _bindings(of_type(node.child_by_field_name("left") or node, "identifier"), node):
            self.bind(scope, binding)

    @visits("assignment_statement")
    def _assignment(self, node: Node, scope: Scope) -> None:
        for binding in _bindings(parts(node.child_by_field_name("left")), node):
            if binding.node.type in ("identifier", "selector_expression"):
                self.bind(self.declaring(text_of(binding.node), scope) or self.module, binding)


def package_name(path: str) -> str:
    """The usual one for an import's path."""
    return _VERSION.sub("", path).rpartition("/")[2]


def declarations(listed: Node | None) -> list[tuple[Node | None, Node | None]]:
    """The name and the type of each parameter or result."""
    if listed and listed.type != "parameter_list":
        return [(None, listed)]
    found: list[tuple[Node | None, Node | None]] = []
    for one in parts(listed):
        written = one.child_by_field_name("type")
        found += [(name, written) for name in one.children_by_field_name("name")] or [(None, written)]
    return found


def receiver_types(function: Node) -> list[Node]:
    """The name of a method's type, and then those of that type's parameters."""
    receiver = first(function.child_by_field_name("receiver"))
    return outermost(receiver and receiver.child_by_field_name("type"), ("type_identifier",))


def _bindings(names: list[Node], site: Node) -> list[Binding]:
    """Where the names share one value, as in `a, ok := f()`, each has its position as its key."""
    kind: BindingKind = "item" if site.type == "range_clause" else "variable"
    right = site.child_by_field_name("right") or site.child_by_field_name("value")
    values = parts(right) if right and right.type == "expression_list" else [right]
    written = site.child_by_field_name("type")
    if len(values) == len(names):
        return [Binding(name, kind, site, value, (), written) for name, value in zip(names, values, strict=True)]
    shared = values[0] if len(values) == 1 else None
    return [Binding(name, kind, site, shared, (position,), written) for position, name in enumerate(names)]
