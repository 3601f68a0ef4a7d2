"""Env schemas in JavaScript and TypeScript: zod, t3-env, envalid and type declarations."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from codemoor.drift.env.records import UNRESOLVED, Listing
from codemoor.drift.env.scopes import Scopes
from codemoor.drift.env.script_names import key_of
from codemoor.drift.trees import arguments_of, children, field, text_of
from codemoor.syntax.nodes import descendants, line_of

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
