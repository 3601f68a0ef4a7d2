"""The names that a JavaScript or TypeScript file binds, and the keys of its objects."""

from tree_sitter import Node

from codemoor.drift.env.scopes import UNKNOWN, Meaning, Scopes, scoped_nodes
from codemoor.drift.trees import children, field, string_of, text_of
from codemoor.syntax.nodes import descendants

_FUNCTIONS = ("function_declaration", "function_expression", "arrow_function", "method_definition")
_SCOPES = frozenset({*_FUNCTIONS, "statement_block", "catch_clause", "for_statement", "for_in_statement"})
_SHORTHAND = "shorthand_property_identifier_pattern"
_BOUND_PART = {
    "pair_pattern": "value",
    "assignment_pattern": "left",
    "object_assignment_pattern": "left",
    "required_parameter": "pattern",
    "optional_parameter": "pattern",
}
_BINDING_FIELD = {"arrow_function": "parameter", "catch_clause": "parameter", "for_in_statement": "left"}


def script_scopes(root: Node) -> Scopes:
    scopes, assigned = Scopes(), []
    for node, scope in scoped_nodes(root, _SCOPES):
        if node.type == "variable_declarator":
            is_ambient = not field(node, "value") and _is_ambient(node)
            if not is_ambient:
                _bind(scopes, scope, field(node, "name"), Meaning(field(node, "value")))
        elif node.type == "formal_parameters":
            _bind(scopes, scope if scope.type in _FUNCTIONS else node.parent or node, node, UNKNOWN)
        elif node.type in _BINDING_FIELD:
            _bind(scopes, node, field(node, _BINDING_FIELD[node.type]), UNKNOWN)
        elif node.type in ("function_declaration", "class_declaration"):
            scopes.bind(scope, text_of(field(node, "name")))
        elif node.type == "import_statement":
            _bind_imports(scopes, scope, node)
        elif node.type in ("assignment_expression", "augmented_assignment_expression"):
            assigned.append(field(node, "left"))
    for target in assigned:
        if target and target.type == "identifier":
            scopes.forget(target)
    return scopes


def key_of(entry: Node, scopes: Scopes) -> str | None:
    """Of an entry in an object or a pattern. None for a spread, and for a key that is computed."""
    if entry.type in ("shorthand_property_identifier", _SHORTHAND):
        return text_of(entry)
    key = field(entry, "key") or field(entry, "left") or field(entry, "name")
    if key and key.type == "computed_property_name":
        return scopes.string(children(key)[0]) if children(key) else None
    return string_of(key) or text_of(key) or None


def _is_ambient(declarator: Node) -> bool:
    """`declare const process: ...` describes the global, and does not hide it."""
    statement = declarator.parent and declarator.parent.parent
    return statement is not None and statement.type == "ambient_declaration"


def _bind(scopes: Scopes, scope: Node, pattern: Node | None, meaning: Meaning) -> None:
    waiting = [(pattern, meaning)]
    while waiting:
        node, meaning = waiting.pop()
        if not node:
            continue
        if node.type in ("identifier", _SHORTHAND):
            scopes.bind(scope, text_of(node), meaning)
        elif node.type in _BOUND_PART:
            waiting.append((field(node, _BOUND_PART[node.type]), meaning))
        else:
            for entry in children(node):
                key = node.type == "object_pattern" and meaning.value and key_of(entry, scopes)
                waiting.append((entry, Meaning(meaning.value, f"{meaning.path}.{key}".lstrip(".")) if key else UNKNOWN))


def _bind_imports(scopes: Scopes, scope: Node, statement: Node) -> None:
    module = string_of(field(statement, "source")) or ""
    for node in descendants(statement, ("import_clause", "namespace_import", "import_specifier")):
        if node.type == "import_specifier":
            name = text_of(field(node, "name"))
            scopes.bind(scope, text_of(field(node, "alias")) or name, Meaning(path=f"{module}.{name}"))
        elif (inner := children(node)) and inner[0].type == "identifier":
            scopes.bind(scope, text_of(inner[0]), Meaning(path=module))
