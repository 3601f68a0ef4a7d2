"""Reads and writes of the environment in JavaScript and TypeScript."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from codemoor.drift.env.launchers import set_by_script
from codemoor.drift.env.records import UNKNOWN, UNRESOLVED, Facts, Listing, Meaning, Scopes, scoped_nodes
from codemoor.drift.trees import arguments_of, children, field, string_of, text_of, tree_of
from codemoor.syntax.nodes import descendants, first, line_of, unwrapped

_FUNCTIONS = ("function_declaration", "function_expression", "arrow_function", "method_definition")
_SCOPES = frozenset({*_FUNCTIONS, "statement_block", "catch_clause", "for_statement", "for_in_statement"})
_SHORTHAND = "shorthand_property_identifier_pattern"
_BOUND_PART = {
    "pair_pattern": "value",
    "assignment_pattern": "left",
    "object_assignment_pattern": "left",
    "required_parameter": "pattern",
    "optional_parameter": "pattern",
}
_BINDING_FIELD = {"arrow_function": "parameter", "catch_clause": "parameter", "for_in_statement": "left"}

ENVIRONMENT = re.compile(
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
_OBJECT_MEMBERS = frozenset({"hasOwnProperty", "toString", "valueOf", "constructor", "__proto__"})
# Vite and Astro put these on `import.meta.env`. On `process.env` they are the application's own.
_BUNDLER_NAMES = frozenset({"MODE", "DEV", "PROD", "SSR", "BASE_URL", "SITE", "ASSETS_PREFIX", "LEGACY", "TEST"})


def script_scopes(root: Node) -> Scopes:
    scopes, assigned = Scopes(), []
    for node, scope in scoped_nodes(root, _SCOPES):
        if node.type == "variable_declarator":
            is_ambient = not field(node, "value") and _is_ambient(node)
            if not is_ambient:
                _bind(scopes, scope, field(node, "name"), Meaning(field(node, "value")))
        elif node.type == "formal_parameters":
            _bind(scopes, scope if scope.type in _FUNCTIONS else node.parent or node, node, UNKNOWN)
        elif node.type in _BINDING_FIELD:
            _bind(scopes, node, field(node, _BINDING_FIELD[node.type]), UNKNOWN)
        elif node.type in ("function_declaration", "class_declaration"):
            scopes.bind(scope, text_of(field(node, "name")))
        elif node.type == "import_statement":
            _bind_imports(scopes, scope, node)
        elif node.type in ("assignment_expression", "augmented_assignment_expression"):
            assigned.append(field(node, "left"))
    for target in assigned:
        if target and target.type == "identifier":
            scopes.forget(target)
    return scopes


def key_of(entry: Node, scopes: Scopes) -> str | None:
    """Of an entry in an object or a pattern. None for a spread, and for a key that is computed."""
    if entry.type in ("shorthand_property_identifier", _SHORTHAND):
        return text_of(entry)
    key = field(entry, "key") or field(entry, "left") or field(entry, "name")
    if key and key.type == "computed_property_name":
        return scopes.string(children(key)[0]) if children(key) else None
    return string_of(key) or text_of(key) or None


def _is_ambient(declarator: Node) -> bool:
    """`declare const process: ...` describes the global, and does not hide it."""
    statement = declarator.parent and declarator.parent.parent
    return statement is not None and statement.type == "ambient_declaration"


def _bind(scopes: Scopes, scope: Node, pattern: Node | None, meaning: Meaning) -> None:
    waiting = [(pattern, meaning)]
    while waiting:
        node, meaning = waiting.pop()
        if not node:
            continue
        if node.type in ("identifier", _SHORTHAND):
            scopes.bind(scope, text_of(node), meaning)
        elif node.type in _BOUND_PART:
            waiting.append((field(node, _BOUND_PART[node.type]), meaning))
        else:
            for entry in children(node):
                key = node.type == "object_pattern" and meaning.value and key_of(entry, scopes)
                waiting.append((entry, Meaning(meaning.value, f"{meaning.path}.{key}".lstrip(".")) if key else UNKNOWN))


def _bind_imports(scopes: Scopes, scope: Node, statement: Node) -> None:
    module = string_of(field(statement, "source")) or ""
    for node in descendants(statement, ("import_clause", "namespace_import", "import_specifier")):
        if node.type == "import_specifier":
            name = text_of(field(node, "name"))
            scopes.bind(scope, text_of(field(node, "alias")) or name, Meaning(path=f"{module}.{name}"))
        elif (inner := children(node)) and inner[0].type == "identifier":
            scopes.bind(scope, text_of(inner[0]), Meaning(path=module))


def script_schemas(root: Node, scopes: Scopes) -> Iterator[Listing]:
    for node in descendants(root, ("call_expression", "interface_declaration")):
        if node.type == "call_expression":
            if listing := _schema(node, scopes):
                yield listing
        elif text_of(field(node, "name")) in ("ProcessEnv", "ImportMetaEnv"):
            # Types are written for the few variables that need one.
            names = {key_of(entry, scopes) or "" for entry in children(field(node, "body"))}
            yield Listing(line_of(node), names, is_baseline=False)


def _schema(call: Node, scopes: Scopes) -> Listing | None:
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


def _t3(call: Node, options: Node, scopes: Scopes) -> Listing:
    found = scopes.value(options)
    if not found or found.type != "object":
        return Listing(line_of(call), doubt=UNRESOLVED)
    parts = {key_of(entry, scopes): field(entry, "value") or entry for entry in children(found)}
    listing = _listing(call, [parts[key] for key in _T3_PARTS if key in parts], scopes)
    # A preset of t3-env's own lists what a host sets.
    extended = [scopes.dotted(one) for one in children(parts.get("extends"))]
    is_presets = bool(extended) and all(one.startswith("@t3-oss/") for one in extended)
    if None in parts or ("extends" in parts and not is_presets and text_of(parts["extends"]) != "[]"):
        listing.doubt = UNRESOLVED
    return listing


def _parsed(call: Node, schema: Node | None, argument: Node, scopes: Scopes) -> Listing | None:
    given = scopes.value(argument)
    entries = children(given) if given and given.type == "object" else []
    spread = [inner for entry in entries if entry.type == "spread_element" for inner in children(entry)]
    is_whole = any(ENVIRONMENT.fullmatch(scopes.dotted(one)) for one in (argument, *spread))
    picked = {}
    for entry in entries:
        source, _, name = scopes.dotted(field(entry, "value")).rpartition(".")
        if ENVIRONMENT.fullmatch(source):
            picked[key_of(entry, scopes)] = name
    if not is_whole and len(picked) * 2 <= len(entries):
        return None
    listing = _listing(scopes.value(schema) or call, [schema], scopes)
    listing.names |= {name for key, name in picked.items() if key in listing.names}
    return listing


def _listing(place: Node, parts: list[Node | None], scopes: Scopes) -> Listing:
    """The keys of object literals and zod objects."""
    listing, seen = Listing(line_of(place)), set()
    while parts:
        node = scopes.value(parts.pop())
        if node in seen:
            continue
        seen.add(node)
        function = field(node, "function")
        method, arguments = text_of(field(function, "property")), arguments_of(node)
        if node and node.type == "object":
            for entry in children(node):
                if key := key_of(entry, scopes):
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
