"""Names the code that a registration hands its requests to."""

import re

from tree_sitter import Node

from codemoor.syntax.nodes import ancestors, unwrapped
from codemoor.syntax.records import FUNCTION_KINDS
from codemoor.syntax.routes.code import Call, Code
from codemoor.syntax.routes.route import Route

_DOTTED = re.compile(r"[^\W\d][\w$]*(?:\.[\w$#]+)*")
_INLINE = ("arrow_function", "function_expression", "func_literal", "lambda")
_WRAPPER = re.compile(r"(?i:async|catch|wrap)|^with[A-Z_]|^require_|_required|_exempt|_protect|cache_|_cache|_view\b")


def registering(code: Code, call: Call, handler: Node | None, methods: list[str], paths: list[str]) -> Route:
    return Route(methods, paths, handler_name(code, handler), call.own_parts[0], call.own_parts)


def handler_name(code: Code, node: Node | None) -> str:
    """Looks through wrappers. Any other call makes the handler, so what it calls is the code that serves."""
    while call := code.call(node):
        first = call.arguments[0] if call.arguments else None
        if call.name in ("as_view", "bind"):
            node = call.receiver
        elif first and (_WRAPPER.search(call.name) or _is_function(code, first)):
            node = first
        else:
            node = call.node.named_children[0]
    if node is None or not _DOTTED.fullmatch(name := code.text(unwrapped(node))):
        return ""
    receiver, _, member = name.partition(".")
    if receiver in ("self", "this") and member:
        owners = (one.child_by_field_name("name") for one in ancestors(node) if one.type.startswith("class_de"))
        return f"{code.text(owner)}.{member}" if (owner := next(owners, None)) else name
    return name


def _is_function(code: Code, node: Node) -> bool:
    written = code.text(node)
    defined = (one.symbol.name for one in code.parsed.definitions if one.kind in FUNCTION_KINDS)
    return node.type in _INLINE or ".as_view(" in written or written in defined
