"""Reads and writes of the environment in Python."""

import re

from tree_sitter import Node

from codemoor.drift.env.launchers import set_by_script
from codemoor.drift.env.python_names import entries, python_scopes
from codemoor.drift.env.records import Facts
from codemoor.drift.env.scopes import Scopes
from codemoor.drift.python_trees import keywords, positional
from codemoor.drift.trees import children, field, text_of, tree_of
from codemoor.syntax.nodes import descendants

_MARKER = re.compile(
    r"environs?\b|(?:get|set|put)env|decouple|BaseSettings|\benv ?=|env\[|environment=|env_vars=|subprocess|os\.system"
)
_NAMED_ENV = re.compile(r"(?:^|[._])env$")
_ENVIRONMENT = "os.environ"
_WHOLE = (_ENVIRONMENT, "os.environ.copy()")
_UNIONS = ("binary_operator", "augmented_assignment")
_GETTERS = frozenset({"os.getenv", "os.environ.get", "decouple.config"})
_HOLDERS = frozenset({"env", "environment", "env_vars"})
_SETTERS = frozenset({"os.putenv", "os.environ.setdefault"})
_LIBRARY_GETTER = re.compile(
    r"environs?\.(?:(?:FileAware)?Env\(\)|env)(?:\.(?:str|bool|int|float|decimal|json|list|tuple|dict|bytes|url|path"
    r"|uuid|enum|date|datetime|timedelta|log_level|get_value|(?:dj_)?(?:db|cache|email|search)(?:_url)?))?"
)
_LIBRARY_PREFIX = re.compile(r"\.prefixed\(|\.prefix\s*=|Env\(\s*prefix\s*=")


def python_facts(path: str, text: str) -> Facts | None:
    if not _MARKER.search(text) or not (root := tree_of(path, text)):
        return None
    scopes, facts = python_scopes(root), Facts(has_settings_class="BaseSettings" in text)
    has_prefix = bool(_LIBRARY_PREFIX.search(text))
    for node in descendants(root, ("subscript", "call", "comparison_operator", "dictionary", *_UNIONS)):
        if node.type == "subscript":
            _subscript(node, scopes, facts)
        elif node.type == "call":
            _call(node, scopes, facts, has_prefix)
        elif node.type != "comparison_operator":
            _extension(node, scopes, facts)
        elif text_of(field(node, "operators")).endswith("in") and scopes.dotted(children(node)[-1]) == _ENVIRONMENT:
            facts.read(scopes.string(children(node)[0]), node)
    return facts


def _subscript(node: Node, scopes: Scopes, facts: Facts) -> None:
    table = field(node, "value")
    if not (_NAMED_ENV.search(text_of(table)) or _is_environment_or_copy(table, scopes)):
        return
    name, user, target = scopes.string(field(node, "subscript")), node.parent, node
    if user and user.type in ("pattern_list", "tuple_pattern", "expression_list"):
        target = user
        user = target.parent
    if user and user.type.endswith("assignment") and field(user, "left") == target:
        facts.write(name)
    elif scopes.dotted(table) == _ENVIRONMENT and not (user and user.type == "delete_statement"):
        facts.read(name, node)


def _call(node: Node, scopes: Scopes, facts: Facts, has_prefix: bool) -> None:
    function, arguments = field(node, "function"), field(node, "arguments")
    callee, given, named = scopes.dotted(function), positional(arguments), keywords(arguments)
    first = given[0] if given else named.get("key") or named.get("var") or named.get("name")
    if callee in _GETTERS:
        facts.read(scopes.string(first), node)
    elif first and _LIBRARY_GETTER.fullmatch(callee):
        facts.read(None if has_prefix else scopes.string(first), node)
    elif callee in _SETTERS or text_of(field(function, "attribute")) == "setenv":
        facts.write(scopes.string(first))
    elif _updates(node, scopes) or _patches(function, first, scopes):
        facts.write(*named, *(key for one in given for key in entries(one, scopes)), *map(scopes.string, given[1:2]))
    elif callee == "os.system" or callee.startswith("subprocess."):
        facts.write(*set_by_script("", scopes.string(first) or ""))
    for holder in named.keys() & _HOLDERS:
        facts.write(*entries(named[holder], scopes))


def _extension(node: Node, scopes: Scopes, facts: Facts) -> None:
    """`{**os.environ, "A": "1"}` and `os.environ | {"A": "1"}`, as a child process is given."""
    if _is_environment_or_copy(node, scopes):
        facts.write(*entries(node if node.type == "dictionary" else field(node, "right"), scopes))


def _is_environment_or_copy(node: Node | None, scopes: Scopes) -> bool:
    if not (value := scopes.value(node)):
        return False
    sources = [value]
    if value.type == "dictionary":
        sources = [inner for one in children(value) if one.type == "dictionary_splat" for inner in children(one)]
    elif value.type in _UNIONS:
        sources = children(value)[:1]
    elif text_of(field(value, "function")) == "dict":
        sources = positional(field(value, "arguments"))
    return any(scopes.dotted(source) in _WHOLE for source in sources)


def _updates(call: Node, scopes: Scopes) -> bool:
    function = field(call, "function")
    is_update = text_of(field(function, "attribute")) == "update"
    return _is_environment_or_copy(field(function, "object") if is_update else call, scopes)


def _patches(function: Node | None, target: Node | None, scopes: Scopes) -> bool:
    """`patch.dict(os.environ, ...)` and `monkeypatch.setitem(os.environ, ...)`."""
    is_patch = text_of(field(function, "attribute")) in ("dict", "setitem")
    return is_patch and _ENVIRONMENT in (scopes.dotted(target), scopes.string(target))
