"""Reads Java. A method is bound under its name and its number of parameters, which tells most overloads apart."""

import re

from tree_sitter import Node

from codemoor.core import limits
from codemoor.syntax.languages.java.scopes import CLASSES, INTERFACES, METHODS, WILDCARD, JavaScopes
from codemoor.syntax.links import (
    EXPORTS,
    EXTENDS,
    FILE,
    IMPLEMENTS,
    RETURNS,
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
    Super,
    Typed,
    members,
    takes,
)
from codemoor.syntax.nodes import first, last, of_type, outermost, parts
from codemoor.syntax.reader import Place, Reader
from codemoor.syntax.scopes import Binding, visits

_LISTS = re.compile(
    r"(Array|Linked)?List|(Hash|LinkedHash|Sorted|Tree)?Set|Collection|Iter(able|ator)|Optional|Stream|Queue|Deque"
)
_MAPS = re.compile(r"(Concurrent|Linked|Sorted|Tree)?(Hash)?Map")
_QUALIFIED = re.compile(r"((?:[a-z]\w*\.){2,})([A-Z][a-z]\w*)")
_LITERAL_TYPES = {"string_literal": "String", "character_literal": "char", "true": "boolean", "false": "boolean"}
_STRING = Name(FILE, "String")
_CONSTRUCTOR = "<constructor>"
_MOST_ARGUMENTS = 8


def _method(name: str, arguments: int | None) -> str:
    """With None, every overload: a method reference passes no arguments."""
    return f"<any>{name}" if arguments is None else f"{name}/{arguments}"


class JavaReader(Reader):
    binder = JavaScopes
    uses = "java/references.scm"
    has_overloads = True
    item_callbacks = frozenset({"allMatch", "anyMatch", "filter", "flatMap", "forEach", "ifPresent", "map"})

    def _binding(self, name: str, binding: Binding, place: Place) -> None:
        if binding.kind == "import":
            self._import(name, binding)
        elif binding.kind == "class":
            for scope in (FILE, EXPORTS) if place.scope == FILE else (place.scope,):
                self.bind(scope, name, Defined(self.inside(binding.site).scope))
        else:
            self.bind_variable(place.scope, binding.node, self._declared_value(binding, place))

    def _import(self, name: str, binding: Binding) -> None:
        module, inside = Module(binding.module), [str(key) for key in binding.keys]
        imported = members(module, inside)
        if name == WILDCARD:
            self.add(FILE, WILDCARDS, imported)
        else:
            self.bind(FILE, name, imported)
            if of_type(binding.site, "static"):
                imported = members(module, inside[:-1])
                for method in (_method(name, count) for count in range(_MOST_ARGUMENTS)):
                    self.bind(FILE, method, MemberOf(imported, method))
        self.note_import(imported, binding.site)

    def _declared_value(self, binding: Binding, place: Place) -> Expression:
        site = binding.site
        if site.type == "enum_constant":
            return Typed(Defined(place.scope))
        if site.type == "lambda_expression":
            return self.passed_item(site) if binding.keys == (0,) else None
        typed = self.typed(binding.type, self.place_of(binding.type or site))
        if binding.kind == "item":
            return typed or Item(self.value(binding.value, self.place_of(site)))
        value = typed or self.value(binding.value, place)
        return Holding(value) if site.type == "spread_parameter" or of_type(site, "dimensions") else value

    @visits("program")
    def _file(self, node: Node, place: Place) -> None:
        self.facts.package = "".join(self.text(last(one)) for one in of_type(node, "package_declaration"))
        self.add(FILE, WILDCARDS, Module("."))

    @visits(*CLASSES, *INTERFACES)
    def _class(self, node: Node, place: Place) -> None:
        inside = self.inside(node)
        for clause in of_type(node, "superclass", "super_interfaces", "extends_interfaces"):
            for base in parts(clause if clause.type == "superclass" else first(clause)):
                relation = IMPLEMENTS if clause.type == "super_interfaces" else EXTENDS
                self.add(inside.scope, relation, self.value(base, place))
        for component in parts(node.child_by_field_name("parameters")):
            accessor = self.nested(inside, "function").scope
            self.bind(accessor, RETURNS, self.typed(component.child_by_field_name("type"), inside))
            if not any(self.field_text(one, "name") == self.field_text(component, "name") for one in parts(last(node))):
                self.bind(inside.scope, _method(self.field_text(component, "name"), 0), Defined(accessor))

    @visits("class_body")
    def _anonymous_class(self, node: Node, place: Place) -> None:
        if node.parent and self.scopes.opened_by(node):
            written = node.parent.child_by_field_name("type")
            base = self.value(written, place) if written else Defined(place.owner or FILE)
            self.add(self.inside(node).scope, EXTENDS, base)

    @visits(*METHODS)
    def _declared_method(self, node: Node, place: Place) -> None:
        inside = self.inside(node)
        name = self.field_text(node, "name") if node.type == "method_declaration" else _CONSTRUCTOR
        self.bind(inside.scope, RETURNS, self.typed(node.child_by_field_name("type"), inside))
        parameters = of_type(node.child_by_field_name("parameters"), "formal_parameter", "spread_parameter")
        for position, parameter in enumerate(parameters):
            declared = None if of_type(parameter, "dimensions") else parameter.child_by_field_name("type")
            self.bind(inside.scope, takes(position), self.typed(declared, inside))
        count = len(parameters)
        is_open = bool(parameters) and parameters[-1].type == "spread_parameter"
        for arguments in (None, *(range(count - 1, count + _MOST_ARGUMENTS) if is_open else (count,))):
            self.add(place.scope, _method(name, arguments), Defined(inside.scope))

    @visits("method_invocation", "object_creation_expression", "explicit_constructor_invocation", "method_reference")
    def _call(self, node: Node, place: Place) -> None:
        field = node.child_by_field_name
        named = outermost(field("type"), ("type_identifier",), closed=("type_arguments",))[-1:]
        if name := field("name") or field("constructor") or next(iter(named), None) or last(node):
            self.note_call(self._callee(node, place), name, place, field("arguments"))

    def _callee(self, node: Node, place: Place) -> Expression:
        field = node.child_by_field_name
        count = len(parts(field("arguments")))
        match node.type:
            case "object_creation_expression":
                return self.value(field("type"), place)
            case "explicit_constructor_invocation":
                return MemberOf(self.value(field("constructor"), place), _method(_CONSTRUCTOR, count))
            case "method_reference":
                owner = self.value(first(node), place)
                return owner if of_type(node, "new") else MemberOf(owner, _method(self.text(last(node)), None))
        method = _method(self.field_text(node, "name"), count)
        return MemberOf(self.value(field("object"), place), method) if field("object") else Name(place.scope, method)

    def _value(self, node: Node, place: Place) -> Expression:
        field = node.child_by_field_name
        match node.type:
            case "identifier" | "type_identifier":
                return self.name(node, place)
            case "this" | "super" if place.owner:
                return Typed(Defined(place.owner)) if node.type == "this" else Super(place.owner)
            case "field_access" | "scoped_type_identifier":
                is_short = node.end_byte - node.start_byte <= limits.NAME_CHARACTERS
                if is_short and (qualified := _QUALIFIED.fullmatch(self.text(node))):
                    return MemberOf(Module(qualified[1][:-1]), qualified[2])
                owner, name = self.value(first(node), place), self.text(last(node))
                return Typed(owner) if name == "this" else MemberOf(owner, name)
            case "method_invocation":
                return Result(self._callee(node, place))
            case "object_creation_expression" | "cast_expression":
                return self.typed(field("type"), place)
            case "parenthesized_expression" | "generic_type":
                return self.value(first(node), place)
            case "array_access":
                return Item(self.value(field("array"), place))
            case "ternary_expression":
                return Either((self.value(field("consequence"), place), self.value(field("alternative"), place)))
            case "binary_expression" if of_type(node, "+"):
                sides = (self.value(side, place) for side in reversed(parts(node)))
                return _STRING if _STRING in sides else None
            case "decimal_integer_literal":
                return Name(FILE, "long" if self.text(node).endswith(("l", "L")) else "int")
        return Name(FILE, _LITERAL_TYPES[node.type]) if node.type in _LITERAL_TYPES else None

    def _typed(self, node: Node, place: Place) -> Expression:
        match node.type:
            case "array_type":
                return Holding(self.typed(first(node), place))
            case "integral_type" | "floating_point_type" | "boolean_type":
                return Name(FILE, self.text(node))
            case "wildcard" | "annotated_type":
                return self.typed(last(node), place)
            case "catch_type":
                return Either(tuple(self.typed(one, place) for one in parts(node)))
            case "generic_type" if _LISTS.fullmatch(name := self.text(first(node))) or _MAPS.fullmatch(name):
                return Holding(self.typed(last(last(node)), place), is_map=name.endswith("Map"))
            case "generic_type" | "scoped_type_identifier" | "type_identifier" if self.text(node) != "var":
                return Typed(self.value(node, place))
        return None
