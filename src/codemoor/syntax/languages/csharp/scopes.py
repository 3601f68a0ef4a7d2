"""Binds C#'s variables. Types and methods are not among them: their names carry a number of parameters."""

from tree_sitter import Node

from codemoor.syntax.nodes import first, last, of_type, parts
from codemoor.syntax.scopes import Binding, Scope, Scopes, visits

NAMESPACES = ("namespace_declaration", "file_scoped_namespace_declaration")
TYPES = (
    "class_declaration",
    "delegate_declaration",
    "enum_declaration",
    "interface_declaration",
    "record_declaration",
    "struct_declaration",
)
METHODS = ("method_declaration", "constructor_declaration", "local_function_statement")
OPERATORS = ("operator_declaration", "conversion_operator_declaration")
PROPERTIES = ("property_declaration", "indexer_declaration")
LAMBDAS = ("lambda_expression", "anonymous_method_expression")

_BLOCKS = (
    "block",
    "catch_clause",
    "for_statement",
    "switch_body",
    "switch_expression_arm",
    "switch_section",
    "using_statement",
    "while_statement",
)


class CSharpScopes(Scopes):
    @visits(*NAMESPACES, *_BLOCKS)
    def _block(self, node: Node, scope: Scope) -> None:
        self.open("block", node, scope)

    @visits(*TYPES)
    def _type(self, node: Node, scope: Scope) -> None:
        is_interface = node.type == "interface_declaration"
        self.open("interface" if is_interface else "class", node, scope, node.child_by_field_name("name"))

    @visits(*METHODS, *OPERATORS, *LAMBDAS)
    def _function(self, node: Node, scope: Scope) -> None:
        inside = self.open("function", node, scope, node.child_by_field_name("name"))
        for name in of_type(node, "implicit_parameter"):
            self.bind(inside, Binding(name, "parameter", node, keys=(0,)))

    @visits(*PROPERTIES)
    def _property(self, node: Node, scope: Scope) -> None:
        name = node.child_by_field_name("name") or next(iter(of_type(node, "this")), None)
        inside = self.open("property", node, scope, name)
        self.bind(inside, Binding(node, "parameter", node, type=node.child_by_field_name("type")), "value")

    @visits("parameter_list", "bracketed_parameter_list")
    def _parameters(self, node: Node, scope: Scope) -> None:
        """A parameter has its position as its key, and the function as its site."""
        for position, one in enumerate(parameters_in(node)):
            if name := one.child_by_field_name("name"):
                written = one.child_by_field_name("type")
                self.bind(scope, Binding(name, "parameter", scope.node, keys=(position,), type=written))

    @visits("variable_declaration")
    def _variables(self, node: Node, scope: Scope) -> None:
        if scope.node.type == "switch_section" and scope.parent:
            scope = scope.parent
        for one in of_type(node, "variable_declarator"):
            if name := one.child_by_field_name("name"):
                value = last(one) if of_type(one, "=") else None
                self.bind(scope, Binding(name, "variable", one, value, type=node.child_by_field_name("type")))

    @visits("catch_declaration", "declaration_expression", "declaration_pattern", "recursive_pattern")
    def _variable(self, node: Node, scope: Scope) -> None:
        if name := node.child_by_field_name("name"):
            self.bind(scope, Binding(name, "variable", node, type=node.child_by_field_name("type")))

    @visits("join_into_clause", "parenthesized_variable_designation", "query_expression", "tuple_pattern")
    def _untyped(self, node: Node, scope: Scope) -> None:
        if node.type == "query_expression":
            scope = self.open("block", node, scope)
        for name in of_type(node, "identifier"):
            self.bind(scope, Binding(name, "variable", node))

    @visits("enum_member_declaration", "let_clause")
    def _named_value(self, node: Node, scope: Scope) -> None:
        if name := first(node) if node.type == "let_clause" else node.child_by_field_name("name"):
            self.bind(scope, Binding(name, "variable", node, last(node)))

    @visits("foreach_statement", "from_clause", "join_clause")
    def _loop(self, node: Node, scope: Scope) -> None:
        field = node.child_by_field_name
        if node.type == "foreach_statement":
            scope = self.open("block", node, scope)
        if (name := field("left") or field("name")) and name.type == "identifier":
            items = next((word.next_named_sibling for word in of_type(node, "in")), None)
            self.bind(scope, Binding(name, "item", node, items, type=field("type")))


def parameters_in(listed: Node | None) -> list[Node]:
    """Nodes with a `name` and a `type`. Those of `params` are fields of the list, which so stands for it."""
    parameters = [one for one in parts(listed) if one.type == "parameter"]
    return [*parameters, listed] if listed and listed.child_by_field_name("name") else parameters
