"""Reads Go. What a file declares at its top belongs to its package, and is found through that."""

import re

from tree_sitter import Node

from codemoor.syntax.links import (
    EXPORTS,
    EXTENDS,
    FILE,
    LITERAL,
    METHODS,
    NOTHING,
    SHAPE,
    SHARED,
    VALUE,
    WILDCARDS,
    Defined,
    Either,
    Expression,
    Holding,
    Item,
    Member,
    Module,
    Name,
    Result,
    ScopeKind,
    Typed,
    extensions_of,
    interfaces_with,
    returns,
)
from codemoor.syntax.nodes import first, last, of_type, outermost, parts
from codemoor.syntax.reader import Place, Reader, visits
from codemoor.syntax.symbols import ParsedFile

_OWN_PACKAGE = Module(".")
_PACKAGE_NAME = "<package>"
_BLOCKS = (
    "block",
    "communication_case",
    "default_case",
    "expression_case",
    "expression_switch_statement",
    "for_statement",
    "if_statement",
    "type_switch_statement",
)
_VERSION = re.compile(r"[/.]v\d+$")


class GoReader(Reader):
    dialect = "go"

    def __init__(self, parsed: ParsedFile) -> None:
        super().__init__(parsed)
        self._receivers: dict[str, str] = {}

    @visits("package_clause")
    def _package(self, node: Node, place: Place) -> None:
        self.facts.package = self.text(first(node))
        self.add(FILE, WILDCARDS, _OWN_PACKAGE)
        # A package's name need not be its folder's, so an importer has to ask for it.
        naming = self.nested(place, "object").scope
        self.bind(naming, self.facts.package, _OWN_PACKAGE)
        self.bind(EXPORTS, _PACKAGE_NAME, Defined(naming))

    @visits("import_spec")
    def _import(self, node: Node, place: Place) -> None:
        module, alias = Module(self.field_text(node, "path")[1:-1]), self.field_text(node, "name")
        self.note_import(module, node)
        if alias:
            self.add(FILE, WILDCARDS if alias == "." else alias, module)
        else:
            self.add(FILE, _VERSION.sub("", module.path).rpartition("/")[2], module)
            self.add(FILE, WILDCARDS, Member(module, _PACKAGE_NAME))

    @visits(*_BLOCKS)
    def _block(self, node: Node, place: Place) -> Place:
        return self.open(node, place, "block")

    @visits("type_case")
    def _type_case(self, node: Node, place: Place) -> Place:
        inside, types = self.open(node, place, "block"), node.children_by_field_name("type")
        if alias := first(node.parent and node.parent.child_by_field_name("alias")):
            self.bind(inside.scope, self.text(alias), self.typed(types[0], place) if len(types) == 1 else None)
        return inside

    @visits("type_spec", "type_alias")
    def _type(self, node: Node, place: Place) -> Place:
        name, body = node.child_by_field_name("name"), node.child_by_field_name("type")
        is_interface = body is not None and body.type == "interface_type"
        kind: ScopeKind = "alias" if node.type == "type_alias" else "interface" if is_interface else "class"
        key = self.open(node, place, kind, name).scope
        self.bind(self._declaring(place), self.text(name), Defined(key))
        inside = self.nested(place)
        if kind == "alias":
            self.bind(key, VALUE, self.typed(body, inside))
        for member in parts(body if is_interface else first(body) if body and body.type == "struct_type" else None):
            self._member(member, key, inside)
        return inside

    def _member(self, node: Node, owner: str, place: Place) -> None:
        names, written = node.children_by_field_name("name"), node.child_by_field_name("type") or first(node)
        if node.type == "method_elem":
            self._method(owner, node, self.key(node, place, names[0]))
            if len(self.facts.bindings[owner][METHODS]) == 1:
                self.add(SHARED, interfaces_with(self.text(names[0])), Defined(owner))
            return
        value = self.typed(written, place)
        for name in names:
            self.bind(owner, self.text(name), value)
        if not names and isinstance(value, Typed) and isinstance(value.type, Name | Member):
            self.add(owner, EXTENDS, value.type)
            self.bind(owner, value.type.name, value)

    def _method(self, owner: str, node: Node, key: str) -> None:
        name = self.field_text(node, "name")
        self.bind(owner, name, Defined(key))
        self.add(owner, METHODS, Name(FILE, name))
        sides = (self._declarations(node.child_by_field_name(side)) for side in ("parameters", "result"))
        shape = (tuple(Name(FILE, self._type_names(written)) for _, written in side) for side in sides)
        self.bind(key, SHAPE, Either(tuple(map(Either, shape))))

    def _type_names(self, written: Node | None) -> str:
        names = map(self.text, outermost(written, ("type_identifier",)))
        return " ".join(name for name in names if name != "any")

    @visits("function_declaration", "method_declaration", "method_elem", "func_literal", "function_type")
    def _function(self, node: Node, place: Place) -> Place:
        name = node.child_by_field_name("name")
        inside = self.open(node, place, "function", name)
        receivers = self._declarations(node.child_by_field_name("receiver"))
        if receivers and (type_names := outermost(receivers[0][1], ("type_identifier",))):
            self._method(self._extension(self.text(type_names[0]), place), node, inside.scope)
            for parameter in type_names[1:]:
                self.bind(inside.scope, self.text(parameter), None)
        elif node.type == "function_declaration":
            self.bind(EXPORTS, self.text(name), Defined(inside.scope))
        # Types are looked up outside the parameters, which often take the names of packages.
        body = self.nested(inside)
        results = self._declarations(node.child_by_field_name("result"))
        for position, (_, written) in enumerate(results):
            self.bind(inside.scope, returns(position), self.typed(written, inside))
        for variable, written in (*receivers, *self._declarations(node.child_by_field_name("parameters")), *results):
            if variable:
                value = self.typed(written, inside)
                is_many = variable.parent and variable.parent.type.startswith("variadic")
                self.bind(body.scope, self.text(variable), Holding(value) if is_many else value)
        return body

    def _declarations(self, listed: Node | None) -> list[tuple[Node | None, Node | None]]:
        """The name and the type of each parameter or result."""
        if listed and listed.type != "parameter_list":
            return [(None, listed)]
        return [
            (name, one.child_by_field_name("type"))
            for one in parts(listed)
            for name in [*one.children_by_field_name("name")] or (None,)
        ]

    def _extension(self, type_name: str, place: Place) -> str:
        if type_name not in self._receivers:
            key = self._receivers[type_name] = self.nested(Place(FILE, FILE, owner=type_name), "extension").scope
            self.bind(key, VALUE, Name(place.scope, type_name))
            self.add(SHARED, extensions_of(type_name), Defined(key))
        return self._receivers[type_name]

    @visits("type_parameter_declaration")
    def _type_parameter(self, node: Node, place: Place) -> None:
        scope = place.function or place.scope
        for name in node.children_by_field_name("name"):
            self.bind(scope, self.text(name), self.typed(first(node.child_by_field_name("type")), place))

    @visits("var_spec", "const_spec", "short_var_declaration", "range_clause", "receive_statement")
    def _declaration(self, node: Node, place: Place) -> Place | None:
        if node.type in ("range_clause", "receive_statement") and not of_type(node, ":="):
            return None
        names = of_type(node.child_by_field_name("left") or node, "identifier")
        values = self._assigned(node, len(names), place)
        before = None if place.scope == FILE else self.step(place)
        for name, value in zip(names, values, strict=False):
            self.bind_variable(self._declaring(place), name, value)
        return before

    def _assigned(self, node: Node, count: int, place: Place) -> list[Expression]:
        if written := node.child_by_field_name("type"):
            return [self.typed(written, place)] * count
        right = node.child_by_field_name("right") or node.child_by_field_name("value")
        values = [
            self.value(one, place) for one in (parts(right) if right and right.type == "expression_list" else [right])
        ]
        if node.type == "range_clause":
            return [None, Item(values[0], by_key=True)]
        if len(values) == 1 and isinstance(values[0], Result):
            return [Result(values[0].callee, position) for position in range(count)]
        return values + [None] * count

    def _declaring(self, place: Place) -> str:
        return EXPORTS if place.scope == FILE else place.scope

    @visits("call_expression", "type_conversion_expression")
    def _call(self, node: Node, place: Place) -> None:
        if callee := self._callee(node):
            self.note_call(self.value(callee, place), last(callee) or callee, place)

    def _callee(self, node: Node) -> Node | None:
        """The grammar reads `f[T](x)` as a conversion."""
        callee = first(node)
        if callee and node.type == "type_conversion_expression":
            return first(callee) if callee.type == "generic_type" else None
        return callee

    def _value(self, node: Node, place: Place) -> Expression:
        match node.type:
            case "identifier" | "type_identifier" | "package_identifier":
                return self.name(node, place)
            case "selector_expression" | "qualified_type":
                return Member(self.value(first(node), place), self.text(last(node)))
            case "call_expression" | "type_conversion_expression":
                return self._result(node, place)
            case "composite_literal" | "type_assertion_expression":
                return self.typed(node.child_by_field_name("type"), place)
            case "unary_expression" if of_type(node, "<-"):
                return Item(self.value(first(node), place))
            case "unary_expression" | "parenthesized_expression" | "slice_expression":
                return self.value(first(node), place)
            case "index_expression":
                return Item(self.value(first(node), place), by_key=True)
            case "func_literal":
                return Defined(self.key(node, place))
            case "nil":
                return NOTHING
        return LITERAL if node.type.endswith("_literal") else None

    def _result(self, node: Node, place: Place) -> Expression:
        callee, argument = self.value(self._callee(node), place), first(node.child_by_field_name("arguments"))
        if isinstance(callee, Name) and callee.name in ("make", "new"):
            return self.typed(argument, place)
        return self.value(argument, place) if isinstance(callee, Name) and callee.name == "append" else Result(callee)

    def _typed(self, node: Node, place: Place) -> Expression:
        match node.type:
            case "pointer_type" | "parenthesized_type" | "generic_type":
                return self.typed(first(node), place)
            case "slice_type" | "array_type" | "implicit_length_array_type" | "channel_type" | "map_type":
                return Holding(self.typed(last(node), place), is_map=node.type == "map_type")
            case "type_identifier" | "qualified_type" | "identifier" | "selector_expression":
                return Typed(self.value(node, place))
        return None
