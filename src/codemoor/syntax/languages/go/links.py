"""Reads Go. What a file declares at its top belongs to its package, and is found through that."""

from tree_sitter import Node

from codemoor.syntax.languages.go.scopes import GoScopes, declarations, receiver_types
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
    MemberOf,
    Module,
    Name,
    Result,
    Typed,
    extensions_of,
    interfaces_with,
    returns,
)
from codemoor.syntax.nodes import first, last, of_type, outermost, parts
from codemoor.syntax.reader import Place, Reader
from codemoor.syntax.scopes import Binding, visits
from codemoor.syntax.symbols import ParsedFile

_OWN_PACKAGE = Module(".")
_PACKAGE_NAME = "<package>"


class GoReader(Reader):
    binder = GoScopes
    uses = "go/references.scm"

    def __init__(self, parsed: ParsedFile) -> None:
        super().__init__(parsed)
        self._extensions: dict[str, str] = {}

    def _binding(self, name: str, binding: Binding, place: Place) -> None:
        scope, site = EXPORTS if place.scope == FILE else place.scope, binding.site
        if binding.kind == "import":
            self._import(name, binding)
        elif binding.kind in ("class", "function"):
            self.bind(scope, name, Defined(self.inside(site).scope))
        elif site.type != "assignment_statement":  # A variable keeps the type that it was declared with.
            self.bind_variable(scope, binding.node, self._declared_value(binding))

    def _import(self, name: str, binding: Binding) -> None:
        module = Module(binding.module)
        self.note_import(module, binding.site)
        self.add(FILE, WILDCARDS if name == "." else name, module)
        if not binding.site.child_by_field_name("name"):
            self.add(FILE, WILDCARDS, MemberOf(module, _PACKAGE_NAME))

    def _declared_value(self, binding: Binding) -> Expression:
        if binding.type:
            typed = self.typed(binding.type, self.place_of(binding.type))
            return Holding(typed) if binding.site.type.startswith("variadic") else typed
        value = self.value(binding.value, self.place_of(binding.site))
        position = binding.keys[0] if binding.keys else 0
        if binding.kind == "item":
            return Item(value, by_key=True) if position == 1 else None
        if isinstance(value, Result) and isinstance(position, int):
            return Result(value.callee, position)
        return None if position else value

    @visits("package_clause")
    def _package(self, node: Node, place: Place) -> None:
        self.facts.package = self.text(first(node))
        self.add(FILE, WILDCARDS, _OWN_PACKAGE)
        # A package's name need not be its folder's, so an importer has to ask for it.
        naming = self.nested(place, "object").scope
        self.bind(naming, self.facts.package, _OWN_PACKAGE)
        self.bind(EXPORTS, _PACKAGE_NAME, Defined(naming))

    @visits("type_spec", "type_alias")
    def _type(self, node: Node, place: Place) -> None:
        key, body = self.inside(node).scope, node.child_by_field_name("type")
        if body is None:
            return
        inside = self.place_of(body)
        if node.type == "type_alias":
            self.bind(key, VALUE, self.typed(body, inside))
        if body.type in ("interface_type", "struct_type"):
            for member in parts(body if body.type == "interface_type" else first(body)):
                self._member(member, key, inside)

    def _member(self, node: Node, owner: str, place: Place) -> None:
        names, written = node.children_by_field_name("name"), node.child_by_field_name("type") or first(node)
        if node.type == "method_elem":
            self._method(owner, node)
            if len(self.facts.bindings[owner][METHODS]) == 1:
                self.add(SHARED, interfaces_with(self.text(names[0])), Defined(owner))
            return
        value = self.typed(written, place)
        for name in names:
            self.bind(owner, self.text(name), value)
        if not names and isinstance(value, Typed) and isinstance(value.type, Name | MemberOf):
            self.add(owner, EXTENDS, value.type)
            self.bind(owner, value.type.name, value)

    def _method(self, owner: str, node: Node) -> None:
        name, key = self.field_text(node, "name"), self.inside(node).scope
        self.bind(owner, name, Defined(key))
        self.add(owner, METHODS, Name(FILE, name))
        sides = (declarations(node.child_by_field_name(side)) for side in ("parameters", "result"))
        shape = (tuple(Name(FILE, self._type_names(written)) for _, written in side) for side in sides)
        self.bind(key, SHAPE, Either(tuple(map(Either, shape))))

    def _type_names(self, written: Node | None) -> str:
        names = map(self.text, outermost(written, ("type_identifier",)))
        return " ".join(name for name in names if name != "any")

    @visits("function_declaration", "method_declaration", "method_elem", "func_literal")
    def _function(self, node: Node, place: Place) -> None:
        inside = self.inside(node)
        if receiver := receiver_types(node):
            self._method(self._extension(self.text(receiver[0]), place), node)
        for position, (_, written) in enumerate(declarations(node.child_by_field_name("result"))):
            self.bind(inside.scope, returns(position), self.typed(written, inside))

    def _extension(self, type_name: str, place: Place) -> str:
        """The scope of the methods that this file gives the type."""
        if type_name not in self._extensions:
            key = self._extensions[type_name] = self.nested(Place(FILE, owner=type_name), "extension").scope
            self.bind(key, VALUE, Name(place.scope, type_name))
            self.add(SHARED, extensions_of(type_name), Defined(key))
        return self._extensions[type_name]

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
                return MemberOf(self.value(first(node), place), self.text(last(node)))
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
                return Defined(self.inside(node).scope)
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
