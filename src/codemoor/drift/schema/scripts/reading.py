"""Reads one script's exports, and its calls of the methods that an ORM writes with."""

import re
from collections.abc import Collection, Iterator

from tree_sitter import Node

from codemoor.drift.schema.scripts.expressions import Expressions
from codemoor.drift.schema.scripts.scopes import Scopes, key_of, names_in
from codemoor.drift.schema.scripts.values import Call, Imported, Script, Value
from codemoor.drift.trees import children, field, string_of, text_of, tree_of

_EXCUSE = re.compile(r"@ts-(?:expect-error|ignore)")
_COMMON_EXPORT = re.compile(r"module\.exports|(?:module\.)?exports\.([\w$]+)")


def read_script(path: str, text: str, methods: Collection[str] = ()) -> Script:
    if not (root := tree_of(path, text)):
        return Script([], {}, [], [], frozenset())
    scopes = Scopes(root)
    expressions = Expressions(scopes, methods)
    wanted = (node for node in scopes.calls if text_of(field(field(node, "function"), "property")) in methods)
    calls = [call for call in map(expressions.value, wanted) if isinstance(call, Call)]
    exports: dict[str, Value] = {}
    reexported = []
    for statement in children(root):
        if statement.type != "export_statement":
            exports.update(_common_exports(statement, expressions))
        elif children(statement) == [source := field(statement, "source")]:
            reexported.append(string_of(source) or "")
        else:
            exports.update(_exports(statement, expressions))
    return Script(expressions.variables(), exports, reexported, calls, _excused_lines(scopes.comments, text))


def _exports(statement: Node, expressions: Expressions) -> Iterator[tuple[str, Value]]:
    module = string_of(field(statement, "source"))
    declaration = field(statement, "declaration")
    if any(child.type == "default" for child in statement.children):
        yield "default", expressions.value(declaration or field(statement, "value"))
    elif declaration:
        declared = [declaration] if field(declaration, "name") else children(declaration)
        for name, _ in (found for one in declared for found in names_in(field(one, "name"))):
            yield text_of(name), expressions.variable(name)
    for clause in children(statement):
        if clause.type == "namespace_export" and module:
            yield key_of(children(clause)[0]) or "", Imported(module, "")
        for specifier in children(clause) if clause.type == "export_clause" else ():
            local = field(specifier, "name")
            value = Imported(module, key_of(local) or "") if module else expressions.value(local)
            yield key_of(field(specifier, "alias") or local) or "", value


def _common_exports(statement: Node, expressions: Expressions) -> Iterator[tuple[str, Value]]:
    for node in children(statement):
        if node.type == "assignment_expression" and (match := _COMMON_EXPORT.fullmatch(text_of(field(node, "left")))):
            yield match[1] or "", expressions.value(field(node, "right"))


def _excused_lines(comments: list[Node], text: str) -> frozenset[int]:
    excuses = [comment for comment in comments if _EXCUSE.search(text_of(comment))]
    lines = text.split("\n") if excuses else []
    found = set()
    for comment in excuses:
        row = comment.end_point[0] + 1
        while row < len(lines) and lines[row].strip()[:2] in ("", "//"):
            row += 1
        found.add(row + 1)
    return frozenset(found)
