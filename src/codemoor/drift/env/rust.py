"""Reads and writes of the environment in Rust."""

import re

from tree_sitter import Node

from codemoor.drift.env.records import Facts, Meaning, Scopes, scoped_nodes
from codemoor.drift.trees import children, field, text_of, tree_of
from codemoor.syntax.nodes import descendants, first

_MARKER = re.compile(r"env\b|dotenvy")
_SCOPES = frozenset({"function_item", "closure_expression", "block", "declaration_list", "for_expression"})
_GETTERS = frozenset({"std.env.var", "std.env.var_os", "dotenv.var", "dotenvy.var"})
_MACROS = frozenset({"env", "option_env", "dotenv"})
_BUILD_OUTPUT = re.compile(r"cargo::?rustc-env=(\w+)=")


def rust_facts(path: str, text: str) -> Facts | None:
    if not _MARKER.search(text) or not (root := tree_of(path, text)):
        return None
    scopes, facts = _scopes(root), Facts()
    for node in descendants(root, ("call_expression", "macro_invocation", "token_tree", "string_literal")):
        if node.type == "call_expression":
            function = field(node, "function")
            name = scopes.string(first(field(node, "arguments")))
            if (callee := scopes.dotted(function).lstrip(".")) in _GETTERS:
                facts.read(name, node)
            elif callee.endswith("set_var") or text_of(field(function, "field")) == "env":
                facts.write(name)
        elif node.type == "string_literal":
            facts.write(*_BUILD_OUTPUT.findall(text_of(node)))
        else:
            _in_macro(node, scopes, facts)
    return facts


def _in_macro(node: Node, scopes: Scopes, facts: Facts) -> None:
    """A macro's arguments are loose tokens, so a call is known by those before its brackets."""
    tokens = node.children
    for end, brackets in enumerate(tokens):
        if brackets.type != "token_tree" or end == 0:
            continue
        if tokens[end - 1].type == "!":
            is_read = end > 1 and text_of(tokens[end - 2]).rpartition("::")[2] in _MACROS
        else:
            start = end - 1
            while start > 1 and tokens[start - 1].type == "::":
                start -= 2
            callee = [scopes.dotted(tokens[start]), *map(text_of, tokens[start + 2 : end : 2])]
            is_read = ".".join(callee) in _GETTERS and tokens[start - 1].type != "."
        if is_read:
            facts.read(scopes.string(first(brackets)), brackets)


def _scopes(root: Node) -> Scopes:
    scopes = Scopes()
    for node, scope in scoped_nodes(root, _SCOPES):
        if node.type == "use_declaration":
            _bind_imports(scopes, scope, node)
        elif node.type in ("const_item", "static_item"):
            scopes.bind(scope, text_of(field(node, "name")), Meaning(field(node, "value")))
    return scopes


def _bind_imports(scopes: Scopes, scope: Node, declaration: Node) -> None:
    waiting = [(field(declaration, "argument"), "")]
    while waiting:
        node, prefix = waiting.pop()
        if node and node.type == "scoped_use_list":
            waiting.append((field(node, "list"), f"{prefix}{text_of(field(node, 'path'))}::"))
        elif node and node.type == "use_list":
            waiting += [(item, prefix) for item in children(node)]
        else:
            alias = text_of(field(node, "alias"))
            written = prefix + text_of(field(node, "path") if alias else node)
            path = written.removesuffix("::self").replace("::", ".")
            scopes.bind(scope, alias or path.rpartition(".")[2], Meaning(path=path))
