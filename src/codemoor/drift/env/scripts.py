"""Reads and writes of the environment in JavaScript and TypeScript."""

import re

from tree_sitter import Node

from codemoor.drift.env.launchers import set_by_script
from codemoor.drift.env.records import Facts
from codemoor.drift.env.scopes import Scopes
from codemoor.drift.env.script_names import key_of, script_scopes
from codemoor.drift.env.script_schemas import ENVIRONMENT, script_schemas
from codemoor.drift.trees import arguments_of, children, field, string_of, text_of, tree_of
from codemoor.syntax.nodes import descendants, first, unwrapped

_MARKER = re.compile(r"env\b|Env|env_|envalid|envSchema|environment|child_process|command:")
_STATIC_MODULES = ("$env/static/private", "$env/static/public")
_DEFINED = re.compile(r"(?:process|import\.meta)\.env\.(\w+)")
_HOLDERS = re.compile(r"env(?:_\w+|ironment)?|(?:process|import\.meta)\.env")
_SHELL_CALL = re.compile(r"\b(?:exec|spawn|execa|execaCommand)(?:Sync)?$")
_OBJECT_MEMBERS = frozenset({"hasOwnProperty", "toString", "valueOf", "constructor", "__proto__"})
# Vite and Astro put these on `import.meta.env`. On `process.env` they are the application's own.
_BUNDLER_NAMES = frozenset({"MODE", "DEV", "PROD", "SSR", "BASE_URL", "SITE", "ASSETS_PREFIX", "LEGACY", "TEST"})


def script_facts(path: str, text: str) -> Facts | None:
    if not _MARKER.search(text) or not (root := tree_of(path, text)):
        return None
    scopes = script_scopes(root)
    facts = Facts(listings=list(script_schemas(root, scopes)))
    for node in descendants(root, _READERS):
        _READERS[node.type](node, scopes, facts)
    return facts


def _is_environment(node: Node | None, scopes: Scopes) -> bool:
    return bool(ENVIRONMENT.fullmatch(scopes.dotted(node)))


def _read(name: str | None, node: Node, source: Node | None, scopes: Scopes, facts: Facts) -> None:
    is_built_in = name in _BUNDLER_NAMES and scopes.dotted(source) == "import.meta.env"
    if not is_built_in and name not in _OBJECT_MEMBERS:
        facts.read(name, node)


def _member(node: Node, scopes: Scopes, facts: Facts) -> None:
    source = field(node, "object")
    if not _is_environment(source, scopes):
        return
    name = text_of(field(node, "property")) or scopes.string(field(node, "index"))
    user = node.parent
    while user and unwrapped(user) == node:
        user = user.parent
    if user and _assigns(user, node):
        facts.write(name)
    elif text_of(field(user, "operator")) != "delete" and field(user, "function") != node:
        _read(name, node, source, scopes, facts)


def _assigns(user: Node, target: Node) -> bool:
    if "assignment" in user.type:
        return field(user, "left") == target
    return user.type in ("array_pattern", "pair_pattern")


def _destructuring(node: Node, scopes: Scopes, facts: Facts) -> None:
    pattern = field(node, "name") or field(node, "left") or field(node, "pattern")
    source = field(node, "value") or field(node, "right")
    if not pattern or pattern.type != "object_pattern":
        return
    entries = children(pattern)
    if not _is_environment(source, scopes):
        if not ENVIRONMENT.fullmatch(f"{scopes.dotted(source)}.env"):
            return
        nested = [field(entry, "value") for entry in entries if key_of(entry, scopes) == "env"]
        entries = [entry for inner in nested if inner and inner.type == "object_pattern" for entry in children(inner)]
    for entry in entries:
        _read(key_of(entry, scopes), entry, source if _is_environment(source, scopes) else None, scopes, facts)


def _assignment(node: Node, scopes: Scopes, facts: Facts) -> None:
    _destructuring(node, scopes, facts)
    target = field(node, "left")
    if _is_environment(target, scopes):
        _write_keys(field(node, "right"), scopes, facts)
    elif defined := _DEFINED.fullmatch(string_of(field(target, "index")) or ""):
        facts.write(defined[1])
    elif _HOLDERS.fullmatch(text_of(field(target, "object")).rpartition(".")[2]):
        facts.write(text_of(field(target, "property")) or scopes.string(field(target, "index")))


def _membership(node: Node, scopes: Scopes, facts: Facts) -> None:
    if text_of(field(node, "operator")) == "in" and _is_environment(source := field(node, "right"), scopes):
        _read(scopes.string(field(node, "left")), node, source, scopes, facts)


def _call(node: Node, scopes: Scopes, facts: Facts) -> None:
    if not (arguments := arguments_of(node)):
        return
    callee = scopes.dotted(field(node, "function"))
    if callee in ("Deno.env.get", "Deno.env.has"):
        facts.read(scopes.string(arguments[0]), node)
    elif callee == "Deno.env.set" or callee.endswith((".stubEnv", ".exportVariable")):
        facts.write(scopes.string(arguments[0]))
    elif callee in ("Object.assign", "Object.defineProperty", "Reflect.set") and _is_environment(arguments[0], scopes):
        for argument in arguments[1:]:
            facts.write(scopes.string(argument))
            _write_keys(argument, scopes, facts)
    elif _SHELL_CALL.search(callee):
        facts.write(*set_by_script("", text_of(arguments[0])))


def _setting(node: Node, scopes: Scopes, facts: Facts) -> None:
    """A bundler's `define`, and the `env` or `command` of a configuration or a child process."""
    key = key_of(node, scopes) or ""
    if defined := _DEFINED.fullmatch(key):
        facts.write(defined[1])
    elif _HOLDERS.fullmatch(key):
        _write_keys(field(node, "value"), scopes, facts)
    elif key in ("command", "cmd", "script"):
        facts.write(*set_by_script("", text_of(field(node, "value"))))


def _object(node: Node, scopes: Scopes, facts: Facts) -> None:
    """`{...process.env, A: "1"}`, as a child process is given, and `{env}`."""
    for entry in children(node):
        if entry.type == "spread_element" and _is_environment(first(entry), scopes):
            _write_keys(node, scopes, facts)
        elif entry.type == "shorthand_property_identifier" and _HOLDERS.fullmatch(text_of(entry)):
            _write_keys(entry, scopes, facts)


def _plugin(node: Node, scopes: Scopes, facts: Facts) -> None:
    """An object gives webpack's plugin a value for each name. A list only hands names on."""
    if text_of(field(node, "constructor")).endswith("EnvironmentPlugin"):
        _write_keys(first(field(node, "arguments")), scopes, facts)


def _write_keys(node: Node | None, scopes: Scopes, facts: Facts) -> None:
    node = scopes.value(node)
    if node and scopes.dotted(field(node, "function")) == "JSON.stringify":
        node = scopes.value(first(field(node, "arguments")))
    if node and node.type == "object":
        facts.write(*(key_of(entry, scopes) for entry in children(node)))


def _import(node: Node, _scopes: Scopes, facts: Facts) -> None:
    if string_of(field(node, "source")) in _STATIC_MODULES:
        for specifier in descendants(node, ("import_specifier", "export_specifier")):
            facts.read(text_of(field(specifier, "name")), specifier)


_READERS = {
    "member_expression": _member,
    "subscript_expression": _member,
    "variable_declarator": _destructuring,
    "assignment_pattern": _destructuring,
    "required_parameter": _destructuring,
    "assignment_expression": _assignment,
    "binary_expression": _membership,
    "call_expression": _call,
    "pair": _setting,
    "object": _object,
    "new_expression": _plugin,
    "import_statement": _import,
    "export_statement": _import,
}
