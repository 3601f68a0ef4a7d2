"""Reads the `import` and `export` statements of JavaScript and TypeScript."""

from tree_sitter import Node

from codemoor.syntax.links.reader import Place, visits
from codemoor.syntax.links.records import (
    EXPORTS,
    FILE,
    VALUE,
    WILDCARDS,
    Expression,
    Member,
    Name,
)
from codemoor.syntax.links.script_expressions import ScriptExpressions
from codemoor.syntax.nodes import first, of_type, outermost

PATTERN_NAMES = ("identifier", "shorthand_property_identifier_pattern")


class ScriptImports(ScriptExpressions):
    @visits("import_statement")
    def _import(self, node: Node, place: Place) -> None:
        clause = first(node)
        module = self.module(node.child_by_field_name("source") or (clause and clause.child_by_field_name("source")))
        self.note_import(module, node)
        for one in outermost(clause, ("identifier", "namespace_import", "import_specifier")):
            imported: Expression = module
            if one.type == "import_specifier":
                imported = Member(module, self.field_text(one, "name"))
            elif one.type == "identifier" and clause and clause.type == "import_clause":
                imported = Member(module, "default")
            self.note_import(imported, node)
            self.bind(place.scope, self.text(one.child_by_field_name("alias") or first(one) or one), imported)

    @visits("export_statement")
    def _export(self, node: Node, place: Place) -> None:
        exports = EXPORTS if place.scope == FILE else place.scope
        if module := self.module(node.child_by_field_name("source")):
            self.note_import(module, node)
            if of_type(node, "*"):
                self.add(exports, WILDCARDS, module)
        is_list = of_type(node, "export_clause", "namespace_export")
        for one in outermost(node, ("export_specifier", "namespace_export")) if is_list else ():
            name = self.field_text(one, "name")
            value = (Member(module, name) if name else module) if module else Name(place.scope, name)
            if module:
                self.note_import(value, node)
            self.bind(exports, self.text(one.child_by_field_name("alias") or first(one) or one), value)
        if exports != EXPORTS:
            return
        default = next(iter(of_type(node, "default")), None)
        if declaration := node.child_by_field_name("declaration"):
            for name in self._declared_names(declaration):
                self.bind(exports, "default" if default else name, Name(FILE, name))
        elif default or of_type(node, "="):
            exported = node.child_by_field_name("value") or first(node)
            self.bind(exports, "default" if default else VALUE, self.named_value(default, exported, place))

    def _declared_names(self, declaration: Node) -> list[str]:
        if declaration.type == "ambient_declaration":
            declaration = first(declaration) or declaration
        names = [
            one.child_by_field_name("name") for one in of_type(declaration, "variable_declarator") or [declaration]
        ]
        return [self.text(one) for name in names for one in outermost(name, (*PATTERN_NAMES, "type_identifier"))]
