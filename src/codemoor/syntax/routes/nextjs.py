"""Next.js, where the file's place gives the path and its exports give the methods."""

from collections.abc import Iterator

from tree_sitter import Node

from codemoor.syntax.nodes import parts
from codemoor.syntax.routes.code import Code
from codemoor.syntax.routes.file_routing import routed_by_path
from codemoor.syntax.routes.handlers import handler_name
from codemoor.syntax.routes.route import METHODS, Route, known_methods


def routes(code: Code) -> Iterator[Route]:
    if not (place := routed_by_path(code.path)):
        return
    served = METHODS if place.exports_methods else ("default",)
    for statement in parts(code.root):
        if statement.type == "export_statement":
            for exported, handler in _exports(code, statement):
                if exported in served:
                    yield Route(known_methods([exported]), [place.address], handler, statement, [statement])


def _exports(code: Code, statement: Node) -> Iterator[tuple[str, str]]:
    """Each exported name, with the name of the code behind it."""
    declaration = statement.child_by_field_name("declaration")
    function = declaration.child_by_field_name("name") if declaration else None
    if any(child.type == "default" for child in statement.children):
        yield "default", handler_name(code, function or statement.child_by_field_name("value"))
    elif function:
        yield code.text(function), code.text(function)
    elif declaration:
        for declarator in parts(declaration):
            yield from _declared(code, declarator)
    else:
        for clause in (child for child in parts(statement) if child.type == "export_clause"):
            for specifier in parts(clause):
                local, _, alias = " ".join(code.text(specifier).split()).partition(" as ")
                yield alias or local, local


def _declared(code: Code, declarator: Node) -> Iterator[tuple[str, str]]:
    if target := declarator.child_by_field_name("name"):
        if target.type == "object_pattern":
            yield from ((code.text(member), "") for member in parts(target))
        else:
            yield code.text(target), handler_name(code, declarator.child_by_field_name("value")) or code.text(target)
