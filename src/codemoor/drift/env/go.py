"""Reads and writes of the environment in Go."""

import re

from tree_sitter import Node

from codemoor.drift.env.go_tags import read_structs
from codemoor.drift.env.records import Facts
from codemoor.drift.env.scopes import UNKNOWN, Meaning, Scopes, scoped_nodes
from codemoor.drift.trees import arguments_of, children, field, string_of, text_of, tree_of
from codemoor.syntax.nodes import descendants, first

_MARKER = re.compile(r"[eE]nv|\bstruct\b")
_SETTING = re.compile(r"""["`]([A-Za-z_]\w*)=""")
_SCOPES = frozenset({"function_declaration", "method_declaration", "func_literal", "block", "for_statement"})
_GETTERS = frozenset({"os.Getenv", "os.LookupEnv", "syscall.Getenv"})


def go_facts(path: str, text: str) -> Facts | None:
    if not _MARKER.search(text) or not (root := tree_of(path, text)):
        return None
    scopes, facts = _scopes(root), Facts()
    for call in descendants(root, ("call_expression",)):
        function = field(call, "function")
        name = scopes.string(first(field(call, "arguments")))
        if scopes.dotted(function) in _GETTERS:
            facts.read(name, call)
        elif text_of(field(function, "field")) == "Setenv":
            facts.write(name)
        elif text_of(field(function, "field")) == "BindEnv" and len(arguments_of(call)) == 2:
            facts.read(scopes.string(arguments_of(call)[1]), call)
    for assignment in descendants(root, ("assignment_statement", "short_var_declaration", "keyed_element")):
        # What a child process is given: `cmd.Env = append(os.Environ(), "A=1")`.
        if text_of(first(assignment)).lower().endswith("env"):
            facts.write(*_SETTING.findall(text_of(assignment)))
    read_structs(root, scopes, facts)
    return facts


def _scopes(root: Node) -> Scopes:
    scopes = Scopes()
    for node, scope in scoped_nodes(root, _SCOPES):
        if node.type == "import_spec":
            package = string_of(field(node, "path")) or ""
            scopes.bind(scope, text_of(field(node, "name")) or package.rpartition("/")[2], Meaning(path=package))
        elif node.type in ("const_spec", "var_spec", "parameter_declaration"):
            values = iter(children(field(node, "value")) if node.type == "const_spec" else ())
            for name in node.children_by_field_name("name"):
                if name.is_named:
                    scopes.bind(scope, text_of(name), Meaning(next(values, None)))
        elif node.type in ("short_var_declaration", "range_clause"):
            for name in children(field(node, "left")):
                scopes.bind(scope, text_of(name), UNKNOWN)
    return scopes
