"""The names that a Python file binds, and the arguments of its calls."""

from tree_sitter import Node

from codemoor.drift.env.scopes import Meaning, Scopes, scoped_nodes
from codemoor.drift.trees import children, field, text_of

_COMPREHENSIONS = ("list_comprehension", "set_comprehension", "dictionary_comprehension", "generator_expression")
_SCOPES = frozenset({"function_definition", "lambda", "class_definition", *_COMPREHENSIONS})
_TARGETS = {
    "for_statement": "left",
    "for_in_clause": "left",
    "augmented_assignment": "left",
    "named_expression": "name",
}
_NO_NAMES = ("attribute", "subscript", "type")


def python_scopes(root: Node) -> Scopes:
    scopes = Scopes()
    for node, scope in scoped_nodes(root, _SCOPES):
        if node.type == "assignment":
            target = field(node, "left")
            if target and target.type == "identifier":
                # Methods do not see the names of their class.
                seen_in = node if scope.type == "class_definition" else scope
                scopes.bind(seen_in, text_of(target), Meaning(field(node, "right")))
            else:
                _hide(scopes, scope, target)
        elif node.type in _TARGETS:
            _hide(scopes, scope, field(node, _TARGETS[node.type]))
        elif node.type in ("parameters", "lambda_parameters", "as_pattern_target"):
            _hide(scopes, scope, node)
        elif node.type in ("function_definition", "class_definition") and scope.type != "class_definition":
            scopes.bind(scope, text_of(field(node, "name")))
        elif node.type in ("import_statement", "import_from_statement"):
            _bind_imports(scopes, scope, node)
    return scopes


def positional(arguments: Node | None) -> list[Node]:
    return [one for one in children(arguments) if one.type != "keyword_argument"]


def keywords(arguments: Node | None) -> dict[str, Node | None]:
    named = (one for one in children(arguments) if one.type == "keyword_argument")
    return {text_of(field(one, "name")): field(one, "value") for one in named}


def entries(mapping: Node | None, scopes: Scopes) -> dict[str | None, Node | None]:
    """Of a dictionary, or of a call such as `dict(a=1)`. The key None stands for all that cannot be read."""
    mapping = scopes.value(mapping)
    if mapping and mapping.type == "dictionary":
        return {scopes.string(field(pair, "key")): field(pair, "value") for pair in children(mapping)}
    arguments = field(mapping, "arguments")
    found: dict[str | None, Node | None] = {} if arguments and not positional(arguments) else {None: None}
    found.update(keywords(arguments).items())
    return found


def _hide(scopes: Scopes, scope: Node, target: Node | None) -> None:
    waiting = [target] if target else []
    while waiting:
        node = waiting.pop()
        if node.type == "identifier":
            scopes.bind(scope, text_of(node))
        elif node.type not in _NO_NAMES:
            waiting += children(node)[: 1 if node.type.endswith("parameter") else None]


def _bind_imports(scopes: Scopes, scope: Node, statement: Node) -> None:
    module = text_of(field(statement, "module_name"))
    if module == "os" and any(child.type == "wildcard_import" for child in statement.children):
        for name in ("environ", "getenv"):
            scopes.bind(scope, name, Meaning(path=f"os.{name}"))
    for imported in statement.children_by_field_name("name"):
        alias = text_of(field(imported, "alias"))
        name = text_of(field(imported, "name")) if alias else text_of(imported).partition(".")[0]
        scopes.bind(scope, alias or name, Meaning(path=f"{module}.{name}" if module else name))
