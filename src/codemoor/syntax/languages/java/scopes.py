"""Binds Java's types, variables and imports. Methods are not among them: they have names of their own."""

from tree_sitter import Node

from codemoor.core import limits
from codemoor.syntax.nodes import first, of_type, outermost, parts
from codemoor.syntax.scopes import Binding, BindingKind, Scope, Scopes, text_of, visits

CLASSES = ("class_declaration", "enum_declaration", "record_declaration")
INTERFACES = ("interface_declaration", "annotation_type_declaration")
METHODS = ("method_declaration", "constructor_declaration", "compact_constructor_declaration")
WILDCARD = "*"

_BLOCKS = ("block", "catch_clause", "for_statement", "switch_block", "try_with_resources_statement")


class JavaScopes(Scopes):
    @visits("import_declaration")
    def _import(self, node: Node, scope: Scope) -> None:
        """The package ends at the first name with a capital."""
        names, is_wildcard = text_of(first(node)).split("."), bool(of_type(node, "asterisk"))
        split = next((index for index, name in enumerate(names) if name[:1].isupper()), len(names))
        if not is_wildcard:
            split = min(split, len(names) - 1)
        keys = tuple(names[split:][: limits.EXPRESSION_DEPTH])
        binding = Binding(node, "import", node, keys=keys, module=".".join(names[:split]))
        self.bind(self.module, binding, WILDCARD if is_wildcard else names[-1])

    @visits(*CLASSES, *INTERFACES)
    def _class(self, node: Node, scope: Scope) -> None:
        name = node.child_by_field_name("name")
        self.open("class" if node.type in CLASSES else "interface", node, scope, name)
        if name:
            self.bind(scope, Binding(name, "class", node))

    @visits("class_body")
    def _anonymous_class(self, node: Node, scope: Scope) -> None:
        if node.parent and node.parent.type not in CLASSES:
            self.open("class", node, scope)

    @visits("enum_constant")
    def _constant(self, node: Node, scope: Scope) -> None:
        if name := node.child_by_field_name("name"):
            self.bind(scope, Binding(name, "variable", node))

    @visits("type_parameter")
    def _type_parameter(self, node: Node, scope: Scope) -> None:
        bound = next(map(first, of_type(node, "type_bound")), None)
        for name in of_type(node, "type_identifier"):
            self.bind(scope, Binding(name, "type", node, type=bound))

    @visits(*METHODS)
    def _method(self, node: Node, scope: Scope) -> None:
        self.open("function", node, scope, node.child_by_field_name("name"))

    @visits("lambda_expression")
    def _lambda(self, node: Node, scope: Scope) -> None:
        """An untyped parameter has its position as its key."""
        inside, parameters = self.open("function", node, scope), node.child_by_field_name("parameters")
        for position, name in enumerate(outermost(parameters, ("identifier",), closed=("formal_parameters",))):
            self.bind(inside, Binding(name, "parameter", node, keys=(position,)))

    @visits(*_BLOCKS)
    def _block(self, node: Node, scope: Scope) -> None:
        self.open("block", node, scope)

    @visits("enhanced_for_statement")
    def _loop(self, node: Node, scope: Scope) -> None:
        name, items, written, body = map(node.child_by_field_name, ("name", "value", "type", "body"))
        if name and body:
            inside = self.open("block", node, scope, span=body.byte_range)
            self.bind(inside, Binding(name, "item", node, items, type=written))

    @visits("field_declaration", "constant_declaration", "local_variable_declaration", "formal_parameter", "resource")
    def _declaration(self, node: Node, scope: Scope) -> None:
        kind: BindingKind = "parameter" if node.type == "formal_parameter" else "variable"
        written, declarators = node.child_by_field_name("type"), node.children_by_field_name("declarator") or [node]
        if node.type == "local_variable_declaration":
            scope = self.open("block", node, scope, span=(declarators[0].start_byte, scope.end))
        for one in declarators:
            if name := one.child_by_field_name("name"):
                self.bind(scope, Binding(name, kind, one, one.child_by_field_name("value"), type=written))

    @visits("spread_parameter", "catch_formal_parameter", "instanceof_expression", "type_pattern")
    def _other_variable(self, node: Node, scope: Scope) -> None:
        padded: list[Node | None] = [None, None, *parts(node)]  # Code that does not parse may lack either.
        written, name = padded[-2:]
        if node.type == "spread_parameter":
            name = first(name)
        if name and name.type == "identifier":
            self.bind(scope, Binding(name, "parameter" if "parameter" in node.type else "alias", node, type=written))
