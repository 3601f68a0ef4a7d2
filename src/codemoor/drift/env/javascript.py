"""Reads and writes of the environment in JavaScript and TypeScript, and the schemas that list its variables."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from codemoor.drift.env.launchers import set_by_script
from codemoor.drift.env.records import UNRESOLVED, EnvFacts, Listing
from codemoor.drift.trees import arguments_of, children, field, tree_of
from codemoor.syntax.languages.javascript.scopes import ScriptScopes
from codemoor.syntax.nodes import descendants, first, line_of, of_type, unwrapped
from codemoor.syntax.scopes import Visitor, string_of, text_of, visits

_ENVIRONMENT = re.compile(
    r"(?:(?:globalThis|global)\.)?(?:(?:node:)?process|Bun|bun|import\.meta)\.env"
    r"|\$env/static/(?:private|public)|\$env/dynamic/(?:private|public)\.env|Deno\.env\.toObject\(\)|vite\.loadEnv\(\)"
)
_PARSERS = frozenset({"parse", "safeParse", "parseAsync", "safeParseAsync"})
_OBJECTS = frozenset({"object", "strictObject", "looseObject"})
_ADDING = frozenset({"extend", "safeExtend", "merge", "and", "or"})
_KEEPING = frozenset(
    {"refine", "superRefine", "check", "transform", "strict", "strip", "passthrough", "partial", "required", "readonly"}
)
_T3_PARTS = ("server", "client", "shared")
_VARIABLE = re.compile(r"[A-Z][A-Z0-9_]*")

_MARKER = re.compile(r"env\b|Env|env_|envalid|envSchema|environment|child_process|command:")
_STATIC_MODULES = ("$env/static/private", "$env/static/public")
_DEFINED = re.compile(r"(?:process|import\.meta)\.env\.(\w+)")
_HOLDERS = re.compile(r"env(?:_\w+|ironment)?|(?:process|import\.meta)\.env")
_SHELL_CALL = re.compile(r"\b(?:exec|spawn|execa|execaCommand)(?:Sync)?$")
_SETTERS = ("Object.assign", "Object.defineProperty", "Reflect.set")
_OBJECT_MEMBERS = frozenset({"hasOwnProperty", "toString", "valueOf", "constructor", "__proto__"})
# Vite and Astro put these on `import.meta.env`. On `process.env` they are the application's own.
_BUNDLER_NAMES = frozenset({"MODE", "DEV", "PROD", "SSR", "BASE_URL", "SITE", "ASSETS_PREFIX", "LEGACY", "TEST"})


def script_facts(path: str, text: str) -> EnvFacts | None:
    if not _MARKER.search(text) or not (root := tree_of(path, text)):
        return None
    return _UseReader(ScriptScopes(root)).read()


class _UseReader(Visitor):
    def __init__(self, scopes: ScriptScopes) -> None:
        self._scopes = scopes
        self._facts = EnvFacts(listings=list(_schemas(scopes)))

    def read(self) -> EnvFacts:
        for node in self._scopes.nodes(*self.visitors):
            self.visitors[node.type](self, node)
        return self._facts

    @visits("member_expression", "subscript_expression")
    def _member(self, node: Node) -> None:
        source = field(node, "object")
        if not self._is_environment(source):
            return
        name, user = self._member_name(node), node.parent
        while user and unwrapped(user) == node:
            user = user.parent
        if user and _assigns(user, node):
            self._facts.write(name)
        elif not of_type(user, "delete") and field(user, "function") != node:
            self._read(name, node, source)

    @visits("variable_declarator", "assignment_pattern", "required_parameter")
    def _destructuring(self, node: Node) -> None:
        pattern = field(node, "name") or field(node, "left") or field(node, "pattern")
        if not pattern or pattern.type != "object_pattern":
            return
        source, entries = field(node, "value") or field(node, "right"), children(pattern)
        if self._is_environment(source):
            for entry in entries:
                self._read(_key_of(entry, self._scopes), entry, source)
        elif _ENVIRONMENT.fullmatch(f"{self._scopes.dotted(source)}.env"):
            for entry in entries:
                inner = field(entry, "value")
                if inner and inner.type == "object_pattern" and _key_of(entry, self._scopes) == "env":
                    for one in children(inner):
                        self._read(_key_of(one, self._scopes), one, None)

    @visits("assignment_expression")
    def _assignment(self, node: Node) -> None:
        self._destructuring(node)
        target = field(node, "left")
        if self._is_environment(target):
            self._write_keys(field(node, "right"))
        elif defined := _DEFINED.fullmatch(string_of(field(target, "index")) or ""):
            self._facts.write(defined[1])
        elif _HOLDERS.fullmatch(text_of(field(target, "object")).rpartition(".")[2]):
            self._facts.write(self._member_name(target))

    @visits("binary_expression")
    def _membership(self, node: Node) -> None:
        source = field(node, "right")
        if of_type(node, "in") and self._is_environment(source):
            self._read(self._scopes.string(field(node, "left")), node, source)

    @visits("call_expression")
    def _call(self, node: Node) -> None:
        if not (arguments := arguments_of(node)):
            return
        callee = self._scopes.dotted(field(node, "function"))
        if callee in ("Deno.env.get", "Deno.env.has"):
            self._facts.read(self._scopes.string(arguments[0]), node)
        elif callee == "Deno.env.set" or callee.endswith((".stubEnv", ".exportVariable")):
            self._facts.write(self._scopes.string(arguments[0]))
        elif callee in _SETTERS and self._is_environment(arguments[0]):
            for argument in arguments[1:]:
                self._facts.write(self._scopes.string(argument))
                self._write_keys(argument)
        elif _SHELL_CALL.search(callee):
            self._facts.write(*set_by_script("", text_of(arguments[0])))

    @visits("pair")
    def _setting(self, node: Node) -> None:
        """A bundler's `define`, and the `env` or `command` of a configuration or a child process."""
        key = _key_of(node, self._scopes) or ""
        if defined := _DEFINED.fullmatch(key):
            self._facts.write(defined[1])
        elif _HOLDERS.fullmatch(key):
            self._write_keys(field(node, "value"))
        elif key in ("command", "cmd", "script"):
            self._facts.write(*set_by_script("", text_of(field(node, "value"))))

    @visits("object")
    def _object(self, node: Node) -> None:
        """`{...process.env, A: "1"}`, as a child process is given, and `{env}`."""
        for entry in children(node):
            if entry.type == "spread_element" and self._is_environment(first(entry)):
                self._write_keys(node)
            elif entry.type == "shorthand_property_identifier" and _HOLDERS.fullmatch(text_of(entry)):
                self._write_keys(entry)

    @visits("new_expression")
    def _plugin(self, node: Node) -> None:
        """An object gives webpack's plugin a value for each name. A list only hands names on."""
        if text_of(field(node, "constructor")).endswith("EnvironmentPlugin"):
            self._write_keys(first(field(node, "arguments")))

    @visits("import_statement", "export_statement")
    def _import(self, node: Node) -> None:
        if string_of(field(node, "source")) in _STATIC_MODULES:
            for specifier in descendants(node, ("import_specifier", "export_specifier")):
                self._facts.read(text_of(field(specifier, "name")), specifier)

    def _is_environment(self, node: Node | None) -> bool:
        return bool(_ENVIRONMENT.fullmatch(self._scopes.dotted(node)))

    def _member_name(self, access: Node | None) -> str | None:
        return text_of(field(access, "property")) or self._scopes.string(field(access, "index"))

    def _read(self, name: str | None, node: Node, source: Node | None) -> None:
        is_built_in = name in _BUNDLER_NAMES and self._scopes.dotted(source) == "import.meta.env"
        if not is_built_in and name not in _OBJECT_MEMBERS:
            self._facts.read(name, node)

    def _write_keys(self, node: Node | None) -> None:
        if node is None:
            return
        node = self._scopes.value(node)
        if self._scopes.dotted(field(node, "function")) == "JSON.stringify" and arguments_of(node):
            node = self._scopes.value(arguments_of(node)[0])
        if node.type == "object":
            self._facts.write(*(_key_of(entry, self._scopes) for entry in children(node)))


def _assigns(user: Node, target: Node) -> bool:
    if "assignment" in user.type:
        return field(user, "left") == target
    return user.type in ("array_pattern", "pair_pattern")


def _key_of(entry: Node, scopes: ScriptScopes) -> str | None:
    """Of an entry in an object or a pattern. None for a spread, and for a key that is not constant."""
    if entry.type.startswith("shorthand_property_identifier"):
        return text_of(entry)
    key = field(entry, "key") or field(entry, "left") or field(entry, "name")
    if key and key.type == "computed_property_name":
        return scopes.string(first(key))
    return string_of(key) or text_of(key) or None


def _schemas(scopes: ScriptScopes) -> Iterator[Listing]:
    for node in scopes.nodes("call_expression", "interface_declaration"):
        if node.type == "call_expression":
            if listing := _schema(node, scopes):
                yield listing
        elif text_of(field(node, "name")) in ("ProcessEnv", "ImportMetaEnv"):
            # Types are written for the few variables that need one.
            names = {_key_of(entry, scopes) or "" for entry in children(field(node, "body"))}
            yield Listing(line_of(node), names, is_baseline=False)


def _schema(call: Node, scopes: ScriptScopes) -> Listing | None:
    function, arguments = field(call, "function"), arguments_of(call)
    if not arguments:
        return None
    callee, method = scopes.dotted(function), text_of(field(function, "property"))
    if callee.startswith("@t3-oss/") and callee.endswith(".createEnv"):
        return _t3(call, arguments[0], scopes)
    if callee == "envalid.cleanEnv":
        return _listing(call, [*arguments[1:2]], scopes)
    if method in _PARSERS and not callee.startswith("JSON."):
        return _parsed(call, field(function, "object"), arguments[0], scopes)
    if method in _OBJECTS:
        # It may be given the environment in another file.
        listing = _listing(call, [arguments[0]], scopes)
        if listing.names and all(map(_VARIABLE.fullmatch, listing.names)):
            return Listing(listing.line, listing.names, is_baseline=False)
    return None


def _t3(call: Node, options: Node, scopes: ScriptScopes) -> Listing:
    found = scopes.value(options)
    if found.type != "object":
        return Listing(line_of(call), doubt=UNRESOLVED)
    parts = {_key_of(entry, scopes): field(entry, "value") or entry for entry in children(found)}
    listing = _listing(call, [parts[key] for key in _T3_PARTS if key in parts], scopes)
    # A preset of t3-env's own lists what a host sets.
    extended = [scopes.dotted(one) for one in children(parts.get("extends"))]
    is_presets = bool(extended) and all(one.startswith("@t3-oss/") for one in extended)
    if None in parts or ("extends" in parts and not is_presets and text_of(parts["extends"]) != "[]"):
        listing.doubt = UNRESOLVED
    return listing


def _parsed(call: Node, schema: Node | None, argument: Node, scopes: ScriptScopes) -> Listing | None:
    given = scopes.value(argument)
    entries = children(given) if given.type == "object" else []
    spread = [inner for entry in entries if entry.type == "spread_element" for inner in children(entry)]
    is_whole = any(_ENVIRONMENT.fullmatch(scopes.dotted(one)) for one in (argument, *spread))
    picked = {}
    for entry in entries:
        source, _, name = scopes.dotted(field(entry, "value")).rpartition(".")
        if _ENVIRONMENT.fullmatch(source):
            picked[_key_of(entry, scopes)] = name
    if not is_whole and len(picked) * 2 <= len(entries):
        return None
    listing = _listing(scopes.value(schema) if schema else call, [schema], scopes)
    listing.names |= {name for key, name in picked.items() if key in listing.names}
    return listing


def _listing(place: Node, parts: list[Node | None], scopes: ScriptScopes) -> Listing:
    """The keys of object literals and zod objects."""
    listing, seen = Listing(line_of(place)), set()
    while parts:
        part = parts.pop()
        node = scopes.value(part) if part else None
        if node in seen:
            continue
        seen.add(node)
        function = field(node, "function")
        method, arguments = text_of(field(function, "property")), arguments_of(node)
        if node and node.type == "object":
            for entry in children(node):
                if key := _key_of(entry, scopes):
                    listing.names.add(key)
                else:
                    parts.append(children(entry)[0] if entry.type == "spread_element" else None)
        elif text_of(field(node, "property")) == "shape":
            parts.append(field(node, "object"))
        elif method in _OBJECTS:
            parts += arguments[:1]
        elif method in _ADDING or method in _KEEPING:
            parts += [field(function, "object"), *(arguments if method in _ADDING else ())]
        else:
            listing.doubt = UNRESOLVED
    return listing
