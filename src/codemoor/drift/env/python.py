"""Reads and writes of the environment in Python, and the variables that pydantic's settings classes list."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from tree_sitter import Node

from codemoor.drift.env.launchers import set_by_script
from codemoor.drift.env.records import UNRESOLVED, EnvFacts, Listing
from codemoor.drift.trees import arguments_of, children, field, tree_of
from codemoor.syntax.languages.python.scopes import PythonScopes
from codemoor.syntax.nodes import descendants, line_of, of_type
from codemoor.syntax.scopes import Scopes, text_of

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

_SETTINGS_MARKER = re.compile(r"^[ \t]*class ", re.MULTILINE)
_ROOT = re.compile(r"pydantic(?:_settings|\.v1)?(?:\.\w+)?\.BaseSettings")
_EMPTY_BASES = frozenset({"object", "abc.ABC", "pydantic.BaseModel"})
_ALIAS_KEYWORDS = ("alias", "validation_alias", "env")
_OPTIONS = ("env_prefix", "env_nested_delimiter", "case_sensitive")
_RENAMING = frozenset({None, "alias_generator", "fields"})


class _EnvScopes(PythonScopes):
    def dotted(self, node: Node | None) -> str:
        """Also knows the names that `from os import *` brings."""
        path = super().dotted(node)
        is_from_os = "os" in self.star_imports and path.partition(".")[0] in ("environ", "getenv")
        return f"os.{path}" if is_from_os else path


def python_facts(path: str, text: str) -> EnvFacts | None:
    if not _MARKER.search(text) or not (root := tree_of(path, text)):
        return None
    scopes, facts = _EnvScopes(root), EnvFacts(has_settings_class="BaseSettings" in text)
    has_prefix = bool(_LIBRARY_PREFIX.search(text))
    for node in scopes.nodes("subscript", "call", "comparison_operator", "dictionary", *_UNIONS):
        if node.type == "subscript":
            _subscript(node, scopes, facts)
        elif node.type == "call":
            _call(node, scopes, facts, has_prefix)
        elif node.type != "comparison_operator":
            _extension(node, scopes, facts)
        elif text_of(field(node, "operators")).endswith("in") and scopes.dotted(children(node)[-1]) == _ENVIRONMENT:
            facts.read(scopes.string(children(node)[0]), node)
    return facts


def _subscript(node: Node, scopes: Scopes, facts: EnvFacts) -> None:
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


def _call(node: Node, scopes: Scopes, facts: EnvFacts, has_prefix: bool) -> None:
    function, arguments = field(node, "function"), field(node, "arguments")
    callee, given, named = scopes.dotted(function), _positional(arguments), _keywords(arguments)
    first = given[0] if given else named.get("key") or named.get("var") or named.get("name")
    if callee in _GETTERS:
        facts.read(scopes.string(first), node)
    elif first and _LIBRARY_GETTER.fullmatch(callee):
        facts.read(None if has_prefix else scopes.string(first), node)
    elif callee in _SETTERS or text_of(field(function, "attribute")) == "setenv":
        facts.write(scopes.string(first))
    elif _updates(node, scopes) or _patches(function, first, scopes):
        facts.write(*named, *(key for one in given for key in _entries(one, scopes)), *map(scopes.string, given[1:2]))
    elif callee == "os.system" or callee.startswith("subprocess."):
        facts.write(*set_by_script("", scopes.string(first) or ""))
    for holder in named.keys() & _HOLDERS:
        facts.write(*_entries(named[holder], scopes))


def _extension(node: Node, scopes: Scopes, facts: EnvFacts) -> None:
    """`{**os.environ, "A": "1"}` and `os.environ | {"A": "1"}`, as a child process is given."""
    if _is_environment_or_copy(node, scopes):
        facts.write(*_entries(node if node.type == "dictionary" else field(node, "right"), scopes))


def _is_environment_or_copy(node: Node | None, scopes: Scopes) -> bool:
    if node is None:
        return False
    value = scopes.value(node)
    sources = [value]
    if value.type == "dictionary":
        sources = [inner for one in children(value) if one.type == "dictionary_splat" for inner in children(one)]
    elif value.type in _UNIONS:
        sources = children(value)[:1]
    elif text_of(field(value, "function")) == "dict":
        sources = _positional(field(value, "arguments"))
    return any(scopes.dotted(source) in _WHOLE for source in sources)


def _updates(call: Node, scopes: Scopes) -> bool:
    function = field(call, "function")
    is_update = text_of(field(function, "attribute")) == "update"
    return _is_environment_or_copy(field(function, "object") if is_update else call, scopes)


def _patches(function: Node | None, target: Node | None, scopes: Scopes) -> bool:
    """`patch.dict(os.environ, ...)` and `monkeypatch.setitem(os.environ, ...)`."""
    is_patch = text_of(field(function, "attribute")) in ("dict", "setitem")
    return is_patch and _ENVIRONMENT in (scopes.dotted(target), scopes.string(target))


def _entries(mapping: Node | None, scopes: Scopes) -> dict[str | None, Node | None]:
    """Of a dictionary, or of a call such as `dict(a=1)`. The key None stands for all that cannot be read."""
    mapping = mapping and scopes.value(mapping)
    if mapping and mapping.type == "dictionary":
        return {scopes.string(field(pair, "key")): field(pair, "value") for pair in children(mapping)}
    arguments = field(mapping, "arguments")
    found: dict[str | None, Node | None] = {} if arguments and not _positional(arguments) else {None: None}
    found.update(_keywords(arguments).items())
    return found


def _positional(arguments: Node | None) -> list[Node]:
    return [one for one in children(arguments) if one.type != "keyword_argument"]


def _keywords(arguments: Node | None) -> dict[str, Node | None]:
    return {text_of(field(one, "name")): field(one, "value") for one in of_type(arguments, "keyword_argument")}


class SettingsClass(NamedTuple):
    name: str
    line: int
    bases: list[str]
    fields: dict[str, list[str]]
    """Each with its aliases."""
    options: dict[str, str]
    is_resolved: bool


def settings_classes(path: str, text: str) -> list[SettingsClass]:
    if not _SETTINGS_MARKER.search(text) or not (root := tree_of(path, text)):
        return []
    scopes = PythonScopes(root)
    return [_read_class(node, scopes) for node in scopes.nodes("class_definition")]


def settings_listings(classes: Mapping[str, list[SettingsClass]]) -> Iterator[tuple[str, Listing]]:
    by_name: dict[str, list[tuple[str, SettingsClass]]] = {}
    for path, found in classes.items():
        for one in found:
            by_name.setdefault(one.name, []).append((path, one))
    for path, found in classes.items():
        for one in found:
            if listing := _listing(path, one, by_name):
                yield path, listing


def _listing(path: str, last: SettingsClass, by_name: Mapping[str, list[tuple[str, SettingsClass]]]) -> Listing | None:
    lineage, is_settings, is_resolved = [(path, last)], False, True
    for home, one in lineage:
        is_resolved &= one.is_resolved
        for base in one.bases:
            if _ROOT.fullmatch(base):
                is_settings = True
            elif base not in _EMPTY_BASES:
                named = [other for other in by_name.get(base.rpartition(".")[2], ()) if other[1] is not one]
                module = base.rpartition(".")[0].strip(".")
                named = [other for other in named if _is_module(other[0], module, home)] or named
                is_resolved &= len(named) == 1
                lineage += [other for other in named[:1] if other not in lineage]
    if not is_settings:
        return None
    options = {key: value for _, one in reversed(lineage) for key, value in one.options.items()}
    fields = {name: aliases for _, one in reversed(lineage) for name, aliases in one.fields.items()}
    names = {options.get("env_prefix", "") + name for name in fields}.union(*fields.values())
    ignores_case = options.get("case_sensitive") != "True"
    names = set(map(str.upper, names)) if ignores_case else names
    delimiter = options.get("env_nested_delimiter")
    prefixes = {name + delimiter for name in names} if delimiter else set()
    doubt = None if is_resolved else UNRESOLVED
    return Listing(last.line, names, prefixes, ignores_case, is_baseline=bool(names), doubt=doubt)


def _is_module(path: str, dotted: str, importer: str) -> bool:
    if not dotted:
        return path == importer
    return f"/{path}".removesuffix(".py").removesuffix("/__init__").endswith(f"/{dotted.replace('.', '/')}")


def _read_class(node: Node, scopes: Scopes) -> SettingsClass:
    heading = field(node, "superclasses")
    settings: dict[str | None, Node | None] = {}
    settings.update(_keywords(heading).items())
    aliases: dict[str, list[str | None]] = {}
    for name, assignment in _assignments(node):
        if name == "model_config":
            settings |= _entries(field(assignment, "right"), scopes)
        elif not name.startswith("_") and "ClassVar" not in text_of(field(assignment, "type")):
            aliases[name] = list(_aliases(assignment, scopes))
    for inner in children(field(node, "body")):
        if inner.type == "class_definition" and text_of(field(inner, "name")) == "Config":
            settings.update((name, field(assignment, "right")) for name, assignment in _assignments(inner))
    options = {key: _option(settings[key], scopes) for key in _OPTIONS if key in settings}
    is_computed = any(None in one for one in (options.values(), *aliases.values()))
    has_branches = of_type(field(node, "body"), "if_statement", "try_statement")
    return SettingsClass(
        name=text_of(field(node, "name")),
        line=line_of(node),
        bases=[scopes.dotted(base) or text_of(base) for base in _positional(heading)],
        fields={name: list(filter(None, found)) for name, found in aliases.items()},
        options={key: value or "" for key, value in options.items()},
        is_resolved=_RENAMING.isdisjoint(settings) and not is_computed and not has_branches,
    )


def _assignments(definition: Node) -> Iterator[tuple[str, Node]]:
    for statement in children(field(definition, "body")):
        for node in children(statement) if statement.type == "expression_statement" else [statement]:
            if node.type == "assignment":
                yield text_of(field(node, "left")), node


def _option(node: Node | None, scopes: Scopes) -> str | None:
    if node and node.type in ("true", "false", "none"):
        return "True" if node.type == "true" else ""
    return scopes.string(node)


def _aliases(assignment: Node, scopes: Scopes) -> Iterator[str | None]:
    """None stands for one that cannot be read."""
    for keyword in descendants(assignment, ("keyword_argument",)):
        if text_of(field(keyword, "name")) in _ALIAS_KEYWORDS and (value := field(keyword, "value")):
            if value.type in ("list", "tuple", "set"):
                yield from map(scopes.string, children(value))
            elif "Alias" in text_of(field(value, "function")):
                yield from map(scopes.string, arguments_of(value))
            else:
                yield scopes.string(value)
