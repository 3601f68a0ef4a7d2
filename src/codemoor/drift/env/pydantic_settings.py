"""The variables that pydantic's settings classes list. Bases are followed by name, across files."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from tree_sitter import Node

from codemoor.drift.env.python_names import entries, python_scopes
from codemoor.drift.env.records import UNRESOLVED, Listing
from codemoor.drift.env.scopes import Scopes
from codemoor.drift.python_trees import keywords, positional
from codemoor.drift.trees import arguments_of, children, field, text_of, tree_of
from codemoor.syntax.nodes import descendants, line_of, of_type

_MARKER = re.compile(r"^[ \t]*class ", re.MULTILINE)
_ROOT = re.compile(r"pydantic(?:_settings|\.v1)?(?:\.\w+)?\.BaseSettings")
_EMPTY_BASES = frozenset({"object", "abc.ABC", "pydantic.BaseModel"})
_ALIAS_KEYWORDS = ("alias", "validation_alias", "env")
_OPTIONS = ("env_prefix", "env_nested_delimiter", "case_sensitive")
_RENAMING = frozenset({None, "alias_generator", "fields"})


class SettingsClass(NamedTuple):
    name: str
    line: int
    bases: list[str]
    fields: dict[str, list[str]]
    """Each with its aliases."""
    options: dict[str, str]
    is_resolved: bool


def settings_classes(path: str, text: str) -> list[SettingsClass]:
    if not _MARKER.search(text) or not (root := tree_of(path, text)):
        return []
    scopes = python_scopes(root)
    return [_read_class(node, scopes) for node in descendants(root, ("class_definition",))]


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
    settings.update(keywords(heading).items())
    aliases: dict[str, list[str | None]] = {}
    for name, assignment in _assignments(node):
        if name == "model_config":
            settings |= entries(field(assignment, "right"), scopes)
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
        bases=[scopes.dotted(base) or text_of(base) for base in positional(heading)],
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
