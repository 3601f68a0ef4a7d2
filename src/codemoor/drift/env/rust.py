"""Reads and writes of the environment in Rust."""

import re

from tree_sitter import Node

from codemoor.drift.env.records import EnvFacts
from codemoor.drift.trees import field, tree_of
from codemoor.syntax.languages.rust.scopes import RustScopes
from codemoor.syntax.nodes import first
from codemoor.syntax.scopes import Scopes, text_of

_MARKER = re.compile(r"env\b|dotenvy")
_GETTERS = frozenset({"std.env.var", "std.env.var_os", "dotenv.var", "dotenvy.var"})
_MACROS = frozenset({"env", "option_env", "dotenv"})
_BUILD_OUTPUT = re.compile(r"cargo::?rustc-env=(\w+)=")


def rust_facts(path: str, text: str) -> EnvFacts | None:
    if not _MARKER.search(text) or not (root := tree_of(path, text)):
        return None
    scopes, facts = RustScopes(root), EnvFacts()
    for node in scopes.nodes("call_expression", "macro_invocation", "token_tree", "string_literal"):
        if node.type == "call_expression":
            function = field(node, "function")
            name = scopes.string(first(field(node, "arguments")))
            if (callee := scopes.dotted(function)) in _GETTERS:
                facts.read(name, node)
            elif callee.endswith("set_var") or text_of(field(function, "field")) == "env":
                facts.write(name)
        elif node.type == "string_literal":
            facts.write(*_BUILD_OUTPUT.findall(text_of(node)))
        else:
            _in_macro(node, scopes, facts)
    return facts


def _in_macro(node: Node, scopes: Scopes, facts: EnvFacts) -> None:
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
