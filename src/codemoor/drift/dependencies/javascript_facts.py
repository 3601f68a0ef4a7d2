"""Reads what scripts import, what each package.json lists, and the module names that scripts and settings define."""

import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from tree_sitter import Node

from codemoor.drift.dependencies.common import Manifest, PackageImport, words
from codemoor.drift.survey import Survey
from codemoor.drift.trees import ancestry, arguments_of, children, field, tree_of
from codemoor.syntax.languages.javascript.scopes import ScriptScopes
from codemoor.syntax.modules import join, lenient_json, strings, table
from codemoor.syntax.nodes import descendants, first, line_of, of_type
from codemoor.syntax.scopes import string_of, text_of

_SETTINGS = {
    "pair": ("key", "value"),
    "assignment_expression": ("left", "right"),
    "variable_declarator": ("name", "value"),
}
_ALIAS_KEYS = words(
    "alias aliases resolveAlias moduleNameMapper extraNodeModules externals remotes fallback moduleAliases paths"
)
_ALIAS_MEMBER = re.compile(r"\balias(?:\.(\w+)|\[['\"]([^'\"]+)['\"]\])$")
_ALIAS_CALLS = ("alias", "alias.set", "addAlias", "addAliases", "addWebpackAlias")
_ROOT_KEYS = words("modules modulePaths moduleDirectories root NODE_PATH")
_CONFIGURES = re.compile(r"\bresolve\b|module-resolver|modulePaths|moduleDirectories|NODE_PATH")
_LITERAL_START = re.compile(r"/?[\^(]*((?:[\w@~-]|\\?/(?=.)|\\\.)+)")
_PLUGIN = re.compile(r"\b(?:resolveId|onResolve|resolveRequest|VirtualModules?Plugin|virtual)\b[\"']?\s*[(:=]")
_LEFT_TO_RUNTIME = re.compile(r"webpackIgnore|@vite-ignore")

_KINDS = ("dependencies", "devDependencies", "peerDependencies", "optionalDependencies", "peerDependenciesMeta")
_BUNDLED = ("bundledDependencies", "bundleDependencies")
_SETTINGS_FILE = re.compile(
    r"(?:^|/)(?:package\.json|[tj]sconfig[^/]*\.json|deno\.jsonc?|import[-_]?map\.json|\.babelrc(?:\.json)?"
    r"|(?:babel|jest)\.config\.json|\.swcrc)$"
)
_JSON_ALIAS_KEYS = ("paths", "imports", "alias", "browser", "_moduleAliases", "moduleNameMapper")
_JSON_ROOT_KEYS = ("root", "modulePaths", "moduleDirectories")
_BASES_WITHOUT_PATHS = ("@tsconfig/", "@vue/tsconfig", "astro/", "expo/", "@react-native/", "@sindresorhus/")
_IMPORT_MAP = re.compile(r"type=[\"']?importmap[^>]{0,200}>([^<]*)")
_PIN = re.compile(r"^[ \t]*pin(?:_all_from .*under:)? +[\"']([^\"'\n]+)", re.MULTILINE)


class Aliases(NamedTuple):
    patterns: frozenset[str] = frozenset()
    has_unknown: bool = False
    """True when there are more, whose names cannot be read."""


class ScriptFacts(NamedTuple):
    imports: tuple[PackageImport, ...] = ()
    ambient: tuple[str, ...] = ()
    """The modules that exist without a file: by `declare module`, a virtual mock, or a bundler's plugin."""
    aliases: Aliases = Aliases()


def read_script_imports(path: str, text: str) -> ScriptFacts:
    if not (root := tree_of(path, text)):
        return ScriptFacts()
    scopes = ScriptScopes(root)
    ambient = list(_declared_modules(scopes))
    if "jest." in text:
        ambient += _virtual_mocks(scopes)
    if _PLUGIN.search(text):
        ambient += _virtual_modules(root)
    configures = bool(_CONFIGURES.search(text))
    may_have_aliases = configures or any(key in text for key in _ALIAS_KEYS)
    aliases = list(_aliases(scopes, configures)) if may_have_aliases else []
    imports = tuple(_imports(scopes))
    return ScriptFacts(
        imports, tuple(filter(None, ambient)), Aliases(frozenset(filter(None, aliases)), None in aliases)
    )


def _imports(scopes: ScriptScopes) -> Iterator[PackageImport]:
    for module, site, source in scopes.imports:
        if site.type != "call_expression":
            yield PackageImport(module, line_of(source), is_for_types=bool(of_type(site, "type", "typeof")))
        # Bundles and AMD modules pass in a `require` that has names of its own.
        elif not any(one.kind == "parameter" for one in scopes.reaching(first(site) or site)):
            yield PackageImport(module, line_of(site), _is_guarded(site))


def _declared_modules(scopes: ScriptScopes) -> Iterator[str | None]:
    # In a module, `declare module` adds to a package that must exist.
    if not of_type(scopes.module.node, "import_statement", "export_statement"):
        yield from (string_of(field(node, "name")) for node in scopes.nodes("module"))


def _virtual_mocks(scopes: ScriptScopes) -> Iterator[str | None]:
    for call in scopes.nodes("call_expression"):
        arguments = arguments_of(call)
        if len(arguments) == 3 and text_of(field(call, "function")) in ("jest.mock", "jest.doMock"):
            yield string_of(arguments[0])


def _aliases(scopes: ScriptScopes, configures: bool) -> Iterator[str | None]:
    """None stands for names that cannot be known."""
    for node in scopes.nodes(*_SETTINGS):
        yield from _set_aliases(node, configures)
    for call in scopes.nodes("call_expression") if configures else ():
        if text_of(field(call, "function")).endswith(_ALIAS_CALLS) and arguments_of(call):
            yield from _alias_names(arguments_of(call)[0])


def _literal_start(pattern: str) -> str | None:
    """The alias that a key spells. Of a regular expression, that is its plain start and a `*`."""
    if not pattern.startswith(("^", "/")) and "(" not in pattern:
        return pattern.removesuffix("$")
    if not (found := _LITERAL_START.match(pattern)):
        return None
    return found[1].replace("\\", "") + ("" if pattern[found.end() :] in ("$", "$/", "/") else "*")


def _virtual_modules(root: Node) -> Iterator[str | None]:
    """A plugin compares the id with a string or a constant, filters it by a pattern, or is given a table."""
    for node in descendants(root, ("string", "regex")):
        user = node.parent
        if node.type == "regex":
            yield _literal_start(text_of(node)) if text_of(node).startswith("/^") else None
        elif user and user.type in ("binary_expression", "variable_declarator", "switch_case"):
            yield string_of(node)
    for call in descendants(root, ("call_expression", "new_expression")):
        callee = text_of(field(call, "function") or field(call, "constructor"))
        for given in arguments_of(call)[:1]:
            if callee.endswith(".startsWith") and string_of(given):
                yield f"{string_of(given)}*"
            elif "virtual" in callee.lower():
                names = filter(None, _alias_names(given))
                yield from (re.sub(r"^node_modules/|\.js$", "", name) for name in names)


def _set_aliases(node: Node, configures: bool) -> Iterator[str | None]:
    key, value = (field(node, name) for name in _SETTINGS[node.type])
    written = string_of(key) or text_of(key)
    name = written.rpartition(".")[2]
    if not value:
        return
    if member := _ALIAS_MEMBER.search(written):
        yield member[1] or member[2]
    elif name in _ALIAS_KEYS and value.type == "object":
        yield from _alias_names(value)
    elif name in ("externals", "remotes") and value.type == "array":
        for entry in children(value):
            yield from _alias_names(first(entry) or entry) if entry.type == "array" else _alias_names(entry)
    elif configures and name in ("alias", "aliases"):
        yield from _alias_names(value) if value.type == "array" else [None]
    elif configures and name in _ROOT_KEYS and value.type in ("array", "call_expression"):
        yield None


def _alias_names(value: Node) -> Iterator[str | None]:
    if value.type not in ("object", "array"):
        yield string_of(value)
        return
    pairs = [pair for pair in descendants(value, ("pair",)) if text_of(field(pair, "key")) == "find"]
    for found in (field(pair, "value") for pair in pairs):
        yield _literal_start(text_of(found)) if found and found.type == "regex" else string_of(found)
    for entry in [] if pairs else children(value):
        key = field(entry, "key") or entry
        if key.type in ("string", "property_identifier", "shorthand_property_identifier"):
            yield _literal_start(text_of(key).strip("'\"").replace("\\\\", "\\"))
        else:
            yield None


def _is_guarded(call: Node) -> bool:
    for ancestor, child in ancestry(call):
        if ancestor.type == "try_statement" and field(ancestor, "handler") and child.type != "finally_clause":
            return True
        if ancestor.type == "member_expression" and child == ancestor.child_by_field_name("object"):
            method = text_of(field(ancestor, "property"))
            if method == "catch" or (method == "then" and len(arguments_of(ancestor.parent)) > 1):
                return True
    return bool(_LEFT_TO_RUNTIME.search(text_of(call)))


def read_package(survey: Survey, path: str) -> Manifest | None:
    """None for a file that is there to set `type` or `main` for a folder."""
    if skipped := survey.files[path].skipped:
        return Manifest(path, problem=f"it is skipped: {skipped}")
    try:
        settings = lenient_json(survey.text(path))
    except (ValueError, RecursionError) as error:
        return Manifest(path, problem=getattr(error, "msg", "it is too deep or too long"))
    if not isinstance(settings, dict):
        return Manifest(path, problem="it is not an object")
    if wrong := [kind for kind in _KINDS if settings.get(kind) and not isinstance(settings[kind], dict)]:
        return Manifest(path, problem=f"{wrong[0]} is not an object")
    if "/" in path and not settings.keys() & {"name", *_KINDS}:
        return None
    packages = {name for kind in _KINDS for name in table(settings.get(kind))}
    packages.update(name for kind in _BUNDLED for name in strings(settings.get(kind)))
    return Manifest(path, "".join(strings(settings.get("name"))), packages)


def settings_aliases(survey: Survey) -> Iterator[tuple[str, Aliases]]:
    """The aliases of each settings file that is not a script."""
    for path in survey.paths:
        if _SETTINGS_FILE.search(path):
            yield path, _json_aliases(survey, path)
        elif path.endswith(".html") and (found := _IMPORT_MAP.search(survey.text(path))):
            yield path, Aliases(frozenset(table(_settings(found[1]).get("imports"))))
        elif path.endswith("config/importmap.rb"):
            yield path, Aliases(frozenset(_PIN.findall(survey.text(path))))


def _json_aliases(survey: Survey, path: str) -> Aliases:
    settings = _settings(survey.text(path))
    has_unknown = not settings or "NODE_PATH" in str(settings.get("scripts"))
    for extended in strings(settings.get("extends")):
        target = join(posixpath.dirname(path), extended)
        if not extended.startswith(_BASES_WITHOUT_PATHS) and not {target, f"{target}.json"} & survey.paths:
            has_unknown = True
    patterns: set[str] = set()
    waiting: list[object] = [settings]
    while waiting:
        value = waiting.pop()
        entries = table(value)
        waiting += value if isinstance(value, list) else entries.values()
        for key in entries.keys() & _JSON_ALIAS_KEYS:
            patterns.update(filter(None, map(_literal_start, table(entries[key]))))
        has_unknown |= not entries.keys().isdisjoint(_JSON_ROOT_KEYS)
    return Aliases(frozenset(patterns), has_unknown)


def _settings(text: str) -> dict[str, Any]:
    with suppress(ValueError, RecursionError):
        return table(lenient_json(text))
    return {}
