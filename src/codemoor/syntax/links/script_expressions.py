"""Reads the values and the types of JavaScript and TypeScript."""

from tree_sitter import Node

from codemoor.syntax.links.reader import Place, Reader
from codemoor.syntax.links.records import (
    LITERAL,
    NOTHING,
    Defined,
    Either,
    Expression,
    Holding,
    Item,
    Member,
    Module,
    Name,
    Result,
    Typed,
)
from codemoor.syntax.nodes import first, last, of_type, parts

FUNCTIONS = ("arrow_function", "function_expression", "generator_function")
_LISTS = ("Array", "ArrayLike", "Iterable", "IterableIterator", "ReadonlyArray", "ReadonlySet", "Set")
_MAPS = ("Map", "ReadonlyMap", "Record", "WeakMap")
_TRANSPARENT = ("Awaited", "NonNullable", "Omit", "Partial", "Pick", "Promise", "Readonly", "Required")
_WRAPPERS = ("forwardRef", "freeze", "memo", "observer")


class ScriptExpressions(Reader):
    def module(self, literal: Node | None) -> Module | None:
        return Module(self.text(literal)[1:-1]) if literal and literal.type == "string" else None

    def loaded(self, call: Node) -> Module | None:
        """What `require(…)` or `import(…)` names."""
        callee = call.child_by_field_name("function")
        is_loader = callee and callee.type in ("identifier", "import") and self.text(callee) in ("require", "import")
        return self.module(first(call.child_by_field_name("arguments"))) if is_loader else None

    def named_value(self, name: Node | None, value: Node | None, place: Place) -> Expression:
        """The value. When it is a function or a class without a name of its own, the name makes it a symbol."""
        if value and value.type in (*FUNCTIONS, "class"):
            return Defined(
                self.key(value, place, name if self.symbol_named(name) else value.child_by_field_name("name"))
            )
        return self.value(value, place)

    def _value(self, node: Node, place: Place) -> Expression:
        field = node.child_by_field_name
        match node.type:
            case "identifier" | "type_identifier" | "shorthand_property_identifier" | "this" | "super":
                return self.name(node, place)
            case "member_expression" | "nested_identifier" | "nested_type_identifier":
                return Member(self.value(first(node), place), self.text(last(node)))
            case "call_expression":
                return self.loaded(node) or self._result(node, place)
            case "new_expression":
                return self._generic(field("constructor"), field("type_arguments"), place)
            case "await_expression" | "parenthesized_expression" | "assignment_expression":
                return self.value(last(node), place)
            case "non_null_expression" | "satisfies_expression" | "instantiation_expression" | "generic_type":
                return self.value(first(node), place)
            case "as_expression":
                return self.value(first(node), place) if of_type(node, "const") else self.typed(last(node), place)
            case "type_assertion":
                return self.typed(first(first(node)), place)
            case "subscript_expression":
                return Item(self.value(field("object"), place), by_key=True)
            case "ternary_expression":
                return Either((self.value(field("consequence"), place), self.value(field("alternative"), place)))
            case "binary_expression" if self.field_text(node, "operator") in ("||", "??"):
                return Either((self.value(field("left"), place), self.value(field("right"), place)))
            case "object" | "class" | "arrow_function" | "function_expression" | "generator_function":
                return Defined(self.key(node, place))
            case "null" | "undefined":
                return NOTHING
            case "string" | "template_string" | "number" | "array" | "regex":
                return LITERAL
        return None

    def _result(self, node: Node, place: Place) -> Expression:
        callee = self.value(node.child_by_field_name("function"), place)
        argument = first(node.child_by_field_name("arguments"))
        if isinstance(callee, Name | Member) and callee.name in _WRAPPERS and argument:
            return self.value(argument, place)
        return Result(callee)

    def _typed(self, node: Node, place: Place) -> Expression:
        match node.type:
            case "type_annotation" | "parenthesized_type" | "readonly_type" | "constraint":
                return self.typed(first(node), place)
            case "type_identifier" | "nested_type_identifier":
                return Typed(self.value(node, place))
            case "generic_type":
                return self._generic(first(node), node.child_by_field_name("type_arguments"), place)
            case "array_type":
                return Holding(self.typed(first(node), place))
            case "union_type" | "intersection_type":
                return Either(tuple(self.typed(side, place) for side in parts(node)))
            case "object_type":
                return Typed(Defined(self.key(node, place)))
            case "function_type":
                return Defined(self.key(node, place))
            case "this_type":
                return Name(place.scope, "this")
            case "type_query":
                return self.value(first(node), place)
            case "literal_type" | "predefined_type":
                written = self.text(node)
                if written in ("null", "undefined", "void", "never", "false"):
                    return NOTHING
                return None if written in ("any", "unknown", "object") else LITERAL
        return None

    def _generic(self, base: Node | None, arguments: Node | None, place: Place) -> Expression:
        named = self.value(base, place)
        name = named.name if isinstance(named, Name) and arguments else ""
        if name in _TRANSPARENT:
            return self.typed(first(arguments), place)
        if name in _LISTS or name in _MAPS:
            return Holding(self.typed(last(arguments), place), is_map=name in _MAPS)
        if name == "ReturnType":
            return Result(self.typed(first(arguments), place))
        return Typed(named)
