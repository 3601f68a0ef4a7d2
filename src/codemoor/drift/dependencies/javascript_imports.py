"""What one script imports, and the module names that it sets up for others."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from codemoor.drift.dependencies.common import Import, words
from codemoor.drift.trees import ancestry, arguments_of, children, field, string_of, text_of, tree_of
from codemoor.syntax.nodes import ancestors, descendants, first, line_of, of_type

_STATEMENTS = words("import_statement export_statement import_require_clause")
_SETTINGS = {
    "pair": ("key", "value"),
    "assignment_expression": ("left", "right"),
    "variable_declarator": ("name", "value"),
}
_NODES = _STATEMENTS | {"call_expression", "module", *_SETTINGS}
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


class ScriptFacts(NamedTuple):
    imports: tuple[Import, ...] = ()
    ambient: tuple[str, ...] = ()
    """Of `declare module`, of mocks that are marked as virtual, and of a bundler's plugins."""
    aliases: tuple[str, ...] = ()
    has_unknown_aliases: bool = False


def read_script_imports(path: str, text: str) -> ScriptFacts:
    if not (root := tree_of(path, text)):
        return ScriptFacts()
    imports: list[Import] = []
    ambient: list[str | None] = []
    aliases: list[str | None] = []
    # In a module, `declare module` adds to a package that must exist.
    is_module = any(node.type in _STATEMENTS for node in root.named_children)
    configures = bool(_CONFIGURES.search(text))
    for node in descendants(root, _NODES):
        if node.type in _STATEMENTS:
            if written := string_of(source := field(node, "source")):
                for_types = bool(of_type(node, "type", "typeof"))
                imports.append(Import(written, line_of(source or node), is_for_types=for_types))
        elif node.type == "module":
            if not is_module:
                ambient.append(string_of(field(node, "name")))
        elif node.type == "call_expression":
            callee, arguments = text_of(field(node, "function")), arguments_of(node)
            if not arguments:
                continue
            if callee in ("require", "import") and (written := string_of(arguments[0])):
                if callee == "import" or not _has_own_require(node):
                    imports.append(Import(written, line_of(node), _is_guarded(node)))
            elif callee in ("jest.mock", "jest.doMock") and len(arguments) == 3:
                ambient.append(string_of(arguments[0]))
            elif callee.endswith(_ALIAS_CALLS) and configures:
                aliases += _alias_names(arguments[0])
        else:
            aliases += _set_aliases(node, configures)
    if _PLUGIN.search(text):
        ambient += _virtual_modules(root)
    return ScriptFacts(tuple(imports), tuple(filter(None, ambient)), tuple(filter(None, aliases)), None in aliases)


def literal_start(pattern: str) -> str | None:
    """An alias for a key that may be a regular expression."""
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
            yield literal_start(text_of(node)) if text_of(node).startswith("/^") else None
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
    """None stands for names that cannot be known."""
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
        yield literal_start(text_of(found)) if found and found.type == "regex" else string_of(found)
    for entry in [] if pairs else children(value):
        key = field(entry, "key") or entry
        if key.type in ("string", "property_identifier", "shorthand_property_identifier"):
            yield literal_start(text_of(key).strip("'\"").replace("\\\\", "\\"))
        else:
            yield None


def _has_own_require(call: Node) -> bool:
    """Bundles and AMD modules pass one in, with names of their own."""
    return any(
        text_of(parameter) == "require"
        for ancestor in ancestors(call)
        for parameter in children(ancestor.child_by_field_name("parameters"))
    )


def _is_guarded(call: Node) -> bool:
    for ancestor, child in ancestry(call):
        if ancestor.type == "try_statement" and field(ancestor, "handler") and child.type != "finally_clause":
            return True
        if ancestor.type == "member_expression" and child == ancestor.child_by_field_name("object"):
            method = text_of(field(ancestor, "property"))
            if method == "catch" or (method == "then" and len(arguments_of(ancestor.parent)) > 1):
                return True
    return bool(_LEFT_TO_RUNTIME.search(text_of(call)))
