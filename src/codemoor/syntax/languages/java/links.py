"""Reads Java. A method is bound under its name and its number of parameters, which tells most overloads apart."""

import re

from tree_sitter import Node

from codemoor.core import limits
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
    Member,
    Module,
    Name,
    Result,
    Super,
    Typed,
    members,
    takes,
)
from codemoor.syntax.nodes import first, last, of_type, outermost, parts
from codemoor.syntax.reader import Place, Reader, visits

_CLASSES = ("class_declaration", "enum_declaration", "record_declaration")
_INTERFACES = ("interface_declaration", "annotation_type_declaration")
_CONSTRUCTORS = ("constructor_declaration", "compact_constructor_declaration")
_BLOCKS = ("block", "catch_clause", "for_statement", "switch_block", "try_with_resources_statement")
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
    dialect = "java"
    has_overloads = True
    item_callbacks = frozenset({"allMatch", "anyMatch", "filter", "flatMap", "forEach", "ifPresent", "map"})

    @visits("program")
    def _file(self, node: Node, place: Place) -> None:
        self.facts.package = "".join(self.text(last(one)) for one in of_type(node, "package_declaration"))
        self.add(FILE, WILDCARDS, Module("."))

    @visits("import_declaration")
    def _import(self, node: Node, place: Place) -> None:
        names = self.text(first(node)).split(".")
        split = next((index for index, name in enumerate(names) if name[:1].isupper()), len(names))
        split = split if of_type(node, "asterisk") else min(split, len(names) - 1)
        module, inside = Module(".".join(names[:split])), names[split:][: limits.EXPRESSION_DEPTH]
        imported = members(module, inside)
        if of_type(node, "asterisk"):
            self.add(FILE, WILDCARDS, imported)
        else:
            self.bind(FILE, names[-1], imported)
        if of_type(node, "static") and not of_type(node, "asterisk"):
            imported = members(module, inside[:-1])
            for method in (_method(names[-1], count) for count in range(_MOST_ARGUMENTS)):
                self.bind(FILE, method, Member(imported, method))
        self.note_import(imported, node)

    @visits(*_CLASSES, *_INTERFACES)
    def _class(self, node: Node, place: Place) -> Place:
        name = node.child_by_field_name("name")
        inside = self.open(node, place, "class" if node.type in _CLASSES else "interface", name)
        for scope in (FILE, EXPORTS) if place.scope == FILE else (place.scope,):
            self.bind(scope, self.text(name), Defined(inside.scope))
        for clause in of_type(node, "superclass", "super_interfaces", "extends_interfaces"):
            for base in parts(clause if clause.type == "superclass" else first(clause)):
                relation = IMPLEMENTS if clause.type == "super_interfaces" else EXTENDS
                self.add(inside.scope, relation, self.value(base, place))
        for component in parts(node.child_by_field_name("parameters")):
            accessor = self.nested(inside, "function").scope
            self.bind(accessor, RETURNS, self.typed(component.child_by_field_name("type"), inside))
            if not any(self.field_text(one, "name") == self.field_text(component, "name") for one in parts(last(node))):
                self.bind(inside.scope, _method(self.field_text(component, "name"), 0), Defined(accessor))
        return inside

    @visits("class_body")
    def _anonymous_class(self, node: Node, place: Place) -> Place | None:
        if not node.parent or node.parent.type in _CLASSES:
            return None
        inside, written = self.open(node, place, "class"), node.parent.child_by_field_name("type")
        self.add(inside.scope, EXTENDS, self.value(written, place) if written else Defined(place.owner or FILE))
        return inside

    @visits("enum_constant")
    def _constant(self, node: Node, place: Place) -> None:
        self.bind(place.scope, self.field_text(node, "name"), Typed(Defined(place.scope)))

    @visits("type_parameter")
    def _type_parameter(self, node: Node, place: Place) -> None:
        bounds = [self.typed(first(bound), place) for bound in of_type(node, "type_bound")]
        for name in of_type(node, "type_identifier"):
            self.bind(place.scope, self.text(name), bounds[0] if bounds else None)

    @visits("method_declaration", *_CONSTRUCTORS)
    def _declared_method(self, node: Node, place: Place) -> Place:
        name = node.child_by_field_name("name")
        inside = self.open(node, place, "function", name)
        self.bind(inside.scope, RETURNS, self.typed(node.child_by_field_name("type"), inside))
        parameters = of_type(node.child_by_field_name("parameters"), "formal_parameter", "spread_parameter")
        for position, parameter in enumerate(parameters):
            declared = None if of_type(parameter, "dimensions") else parameter.child_by_field_name("type")
            self.bind(inside.scope, takes(position), self.typed(declared, inside))
        count = len(parameters)
        is_open = bool(parameters) and parameters[-1].type == "spread_parameter"
        for arguments in (None, *(range(count - 1, count + _MOST_ARGUMENTS) if is_open else (count,))):
            bound = _method(_CONSTRUCTOR if node.type in _CONSTRUCTORS else self.text(name), arguments)
            self.add(place.scope, bound, Defined(inside.scope))
        return inside

    @visits("lambda_expression")
    def _lambda(self, node: Node, place: Place) -> Place:
        inside, parameters = self.open(node, place, "function"), node.child_by_field_name("parameters")
        for position, name in enumerate(outermost(parameters, ("identifier",), closed=("formal_parameters",))):
            self.bind(inside.scope, self.text(name), None if position else self.passed_item(node))
        return inside

    @visits(*_BLOCKS)
    def _block(self, node: Node, place: Place) -> Place:
        return self.open(node, place, "block")

    @visits("enhanced_for_statement")
    def _loop(self, node: Node, place: Place) -> Place:
        inside, written = self.open(node, place, "block"), node.child_by_field_name("type")
        item = Item(self.value(node.child_by_field_name("value"), place))
        self.bind(inside.scope, self.field_text(node, "name"), self.typed(written, place) or item)
        return inside

    @visits("field_declaration", "constant_declaration", "local_variable_declaration", "formal_parameter", "resource")
    def _declaration(self, node: Node, place: Place) -> None:
        written = self.typed(node.child_by_field_name("type"), place)
        if node.type == "local_variable_declaration":
            self.step(place)
        for declarator in node.children_by_field_name("declarator") or [node]:
            if name := declarator.child_by_field_name("name"):
                value = written or self.value(declarator.child_by_field_name("value"), place)
                self.bind_variable(place.scope, name, Holding(value) if of_type(declarator, "dimensions") else value)

    @visits("spread_parameter", "catch_formal_parameter", "instanceof_expression", "type_pattern")
    def _other_variable(self, node: Node, place: Place) -> None:
        *_, written, name = [None, None, *parts(node)]  # Code that does not parse may lack either.
        if node.type == "spread_parameter":
            self.bind(place.scope, self.text(first(name)), Holding(self.typed(written, place)))
        elif name and name.type == "identifier":
            self.bind(place.scope, self.text(name), self.typed(written, place))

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
                return Member(self.value(field("constructor"), place), _method(_CONSTRUCTOR, count))
            case "method_reference":
                owner = self.value(first(node), place)
                return owner if of_type(node, "new") else Member(owner, _method(self.text(last(node)), None))
        method = _method(self.field_text(node, "name"), count)
        return Member(self.value(field("object"), place), method) if field("object") else Name(place.scope, method)

    def _value(self, node: Node, place: Place) -> Expression:
        field = node.child_by_field_name
        match node.type:
            case "identifier" | "type_identifier":
                return self.name(node, place)
            case "this" | "super" if place.owner:
                return Typed(Defined(place.owner)) if node.type == "this" else Super(place.owner)
            case "field_access" | "scoped_type_identifier":
                if qualified := _QUALIFIED.fullmatch(self.text(node)):
                    return Member(Module(qualified[1][:-1]), qualified[2])
                owner, name = self.value(first(node), place), self.text(last(node))
                return Typed(owner) if name == "this" else Member(owner, name)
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
