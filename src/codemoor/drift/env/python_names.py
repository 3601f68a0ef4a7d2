"""The names that a Python file binds, and the entries of its dictionaries."""

from tree_sitter import Node

from codemoor.drift.env.scopes import Meaning, Scopes, scoped_nodes
from codemoor.drift.python_trees import COMPREHENSIONS, IMPORTS, keywords, positional, read_import
from codemoor.drift.trees import children, field, text_of

_SCOPES = frozenset({"function_definition", "lambda", "class_definition", *COMPREHENSIONS})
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
        elif node.type in IMPORTS:
            _bind_imports(scopes, scope, node)
    return scopes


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
    source, names, is_star = read_import(statement)
    if source == "os" and is_star:
        names = [("environ", ""), ("getenv", "")]
    for written, alias in names:
        name = written if alias else written.partition(".")[0]
        scopes.bind(scope, alias or name, Meaning(path=f"{source}.{name}" if source else name))
