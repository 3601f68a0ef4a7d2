"""Reads and writes of the environment in Go.

There are three styles: `env` for most libraries, `envconfig`, and `viper` for `mapstructure` tags.
"""

import dataclasses
import posixpath
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from tree_sitter import Node

from codemoor.core import limits
from codemoor.drift.env.records import EnvFacts, EnvRead
from codemoor.drift.trees import arguments_of, children, field, tree_of
from codemoor.syntax.languages.go.scopes import GoScopes, package_name
from codemoor.syntax.nodes import first, line_of, of_type
from codemoor.syntax.scopes import Scopes, text_of

_TAG = re.compile(r'([\w-]+):\\?"([^"\\]*)')
_VARIABLE = re.compile(r"[A-Z][A-Z0-9_]*")
_PREFIX_TAGS = ("envPrefix", "env-prefix", "envprefix")
_WORDS = re.compile(r"[A-Z]+(?=[A-Z][^A-Z])|[A-Z]+[^A-Z]*|[^A-Z]+")
# Each takes a prefix first, and puts an underscore after it.
_JOINING = {
    "envconfig": re.compile(r"/envconfig\.(?:Process|MustProcess|InitWithPrefix)$"),
    "viper": re.compile(r"\.SetEnvPrefix$"),
    "env": re.compile(r"\bconf\.Parse$"),
}
_SETTINGS_TYPE = re.compile(r"conf|setting|spec|env|option|^struct at", re.IGNORECASE)

_MARKER = re.compile(r"[eE]nv|\bstruct\b")
_SETTING = re.compile(r"""["`]([A-Za-z_]\w*)=""")
_GETTERS = frozenset({"os.Getenv", "os.LookupEnv", "syscall.Getenv"})


class Struct(NamedTuple):
    folder: str
    """The last part of its package's path. Empty for the package of the file that names it."""
    name: str


class StructField(NamedTuple):
    owner: str
    line: int
    is_exported: bool
    style: str
    names: tuple[str, ...]
    holds: Struct
    prefixes: dict[str, str]
    """In each style, what it puts before the names of the struct that it holds."""


@dataclass
class GoFacts(EnvFacts):
    struct_fields: list[StructField] = dataclasses.field(default_factory=list)
    prefixes: set[tuple[str, str | None]] = dataclasses.field(default_factory=set)
    """The style of a Go library, and the prefix that it is given: None when that is computed."""
    uses_viper: bool = False


def go_facts(path: str, text: str) -> EnvFacts | None:
    if not _MARKER.search(text) or not (root := tree_of(path, text)):
        return None
    scopes, facts = GoScopes(root), GoFacts()
    for call in scopes.nodes("call_expression"):
        function = field(call, "function")
        name = scopes.string(first(field(call, "arguments")))
        if scopes.dotted(function) in _GETTERS:
            facts.read(name, call)
        elif text_of(field(function, "field")) == "Setenv":
            facts.write(name)
        elif text_of(field(function, "field")) == "BindEnv" and len(arguments_of(call)) == 2:
            facts.read(scopes.string(arguments_of(call)[1]), call)
    for assignment in scopes.nodes("assignment_statement", "short_var_declaration", "keyed_element"):
        # What a child process is given: `cmd.Env = append(os.Environ(), "A=1")`.
        if text_of(first(assignment)).lower().endswith("env"):
            facts.write(*_SETTING.findall(text_of(assignment)))
    _read_structs(scopes, facts)
    return facts


def _read_structs(scopes: Scopes, facts: GoFacts) -> None:
    for node in scopes.nodes("struct_type", "call_expression", "keyed_element"):
        if node.type == "struct_type":
            declared = (one for listed in children(node) for one in of_type(listed, "field_declaration"))
            facts.struct_fields += [_field(_name_of(node), one, scopes) for one in declared]
        elif node.type == "call_expression":
            _call(node, scopes, facts)
        elif text_of(first(node)) == "Prefix" and "env" in text_of(field(node.parent and node.parent.parent, "type")):
            facts.prefixes.add(("env", scopes.string(first(children(node)[-1]))))


def _call(call: Node, scopes: Scopes, facts: GoFacts) -> None:
    function, arguments = field(call, "function"), arguments_of(call)
    callee = scopes.dotted(function) or text_of(function)
    if callee.endswith(".AutomaticEnv"):
        facts.uses_viper = True
    if not arguments:
        return
    if callee.endswith(".PrefixLookuper"):
        facts.prefixes.add(("env", scopes.string(arguments[0])))
    for style in (style for style, pattern in _JOINING.items() if pattern.search(callee)):
        prefix = scopes.string(arguments[0])
        facts.prefixes.add((style, prefix and f"{prefix.upper()}_"))


def _field(owner: str, node: Node, scopes: Scopes) -> StructField:
    tags = dict(_TAG.findall(text_of(field(node, "tag"))))
    own_name = text_of(field(node, "name"))
    # envconfig names a field by its tag or by itself, and starts the names of a nested struct with that.
    spelled = "_".join(_WORDS.findall(own_name)) if tags.get("split_words") == "true" else own_name
    key = (tags.get("envconfig", "").partition(",")[0] or spelled).upper()

    options = [one.strip() for one in tags.get("env", "").split(",")]
    options += re.findall(r"\benv:(\w+)", f"{tags.get('arg')},{tags.get('conf')}")
    prefix = "".join(tags.get(tag, "") for tag in _PREFIX_TAGS)
    prefix += "".join(one.removeprefix("prefix=") for one in options if one.startswith("prefix="))
    if "env-namespace" in tags:
        prefix = f"{tags['env-namespace']}_"

    style, names = "env", options
    if tags.keys() & {"envconfig", "split_words"} and tags.get("ignored") != "true":
        style, names = "envconfig", [key]
    elif "mapstructure" in tags and not any(options):
        style, names = "viper", tags["mapstructure"].split(",")[:1]
    prefixes = {"env": prefix, "envconfig": f"{key}_" if own_name else ""}
    holds = _held(field(node, "type"), scopes)
    variables = tuple(filter(_VARIABLE.fullmatch, names))
    return StructField(owner, line_of(node), not own_name[:1].islower(), style, variables, holds, prefixes)


def _name_of(struct: Node) -> str:
    is_named = struct.parent and struct.parent.type == "type_spec"
    return text_of(field(struct.parent, "name")) if is_named else f"struct at {struct.start_byte}"


def _held(written: Node | None, scopes: Scopes) -> Struct:
    while written and written.type in ("pointer_type", "slice_type") and children(written):
        written = children(written)[-1]
    if written and written.type == "struct_type":
        return Struct("", _name_of(written))
    package = field(written, "package")
    imported = scopes.constant(package) if package else None
    folder = package_name(imported.module) if imported and imported.module else text_of(package)
    return Struct(folder, text_of(field(written, "name") or written))


class Structs:
    """A struct's variables start with the prefix given to the library, then with those of the fields that hold it."""

    def __init__(self, facts: Mapping[str, EnvFacts]) -> None:
        self._facts = {path: found for path, found in facts.items() if isinstance(found, GoFacts)}
        self._given = {prefix for found in self._facts.values() for prefix in found.prefixes}
        self._uses_viper = any(found.uses_viper for found in self._facts.values())
        self._holders: dict[Struct, list[tuple[Struct, StructField]]] = {}
        self._tagged: set[Struct] = set()
        for path, found in self._facts.items():
            for one in found.struct_fields:
                if one.is_exported and not path.endswith("_test.go"):
                    self._holders.setdefault(_target(path, one), []).append((_owner(path, one), one))
                if one.names:
                    self._tagged.add(_owner(path, one))

    def reads(self, path: str) -> Iterator[EnvRead]:
        for one in self._facts[path].struct_fields if path in self._facts else ():
            is_read = one.names and (one.style != "viper" or self._uses_viper)
            # The tag of a nested struct is a prefix.
            is_nested = one.style != "env" and _SETTINGS_TYPE.search(one.holds.name)
            if is_read and not is_nested and _target(path, one) not in self._tagged:
                yield from self._reads(_owner(path, one), one)

    def _reads(self, owner: Struct, one: StructField) -> Iterator[EnvRead]:
        given = {prefix for style, prefix in self._given if style == one.style}
        # With several prefixes, which struct gets which is not known.
        start = (given.pop() or "") if len(given) == 1 and None not in given else ""
        nested = self._prefixes(owner, one.style)
        if one.style == "envconfig":
            # It takes the bare name too. Any field is a prefix to it, so those of holders are a guess.
            name, *others = (start + prefix + one.names[0] for prefix in nested)
            yield EnvRead(name, one.line, (*others, *one.names), has_unknown_start=bool(given) or nested != [""])
            return
        for prefix in nested:
            names = tuple(prefix + name for name in one.names)
            yield EnvRead(start + names[0], one.line, (*(start + name for name in names[1:]), *names), bool(given))

    def _prefixes(self, struct: Struct, style: str) -> list[str]:
        found, waiting = set(), [(struct, "")]
        seen = set(waiting)
        while waiting and len(seen) < limits.DRIFT_DEPTH**2:
            inner, tail = waiting.pop()
            holders = {
                (outer, one.prefixes.get(style, "") + tail)
                for outer, one in self._holders.get(inner, ())
                if outer != inner and (style == "env" or _SETTINGS_TYPE.search(outer.name))
            }
            if not holders:
                found.add(tail)
            waiting += holders - seen
            seen |= holders
        # A holder that gives no prefix, beside one that does, is most likely a service that keeps its settings.
        return sorted(found - {""}) or [""]


def _owner(path: str, one: StructField) -> Struct:
    return Struct(posixpath.basename(posixpath.dirname(path)), one.owner)


def _target(path: str, one: StructField) -> Struct:
    return Struct(one.holds.folder or _owner(path, one).folder, one.holds.name)
