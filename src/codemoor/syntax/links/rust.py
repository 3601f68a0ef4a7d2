"""Reads Rust's items, patterns and calls."""

from tree_sitter import Node

from codemoor import limits
from codemoor.syntax.links.reader import Place, visits
from codemoor.syntax.links.records import (
    EXTENDS,
    IMPLEMENTS,
    RETURNS,
    SHARED,
    VALUE,
    Defined,
    Expression,
    Item,
    Member,
    Name,
    Result,
    Typed,
    extensions_of,
)
from codemoor.syntax.links.rust_expressions import field, local
from codemoor.syntax.links.rust_imports import RustImports
from codemoor.syntax.nodes import first, last, of_type, parts

_WORDS = ("identifier", "self", "super", "crate")


class RustReader(RustImports):
    dialect = "rust"
    item_callbacks = frozenset({"all", "and_then", "any", "filter", "filter_map", "find", "for_each", "map"})

    @visits("struct_item", "union_item", "enum_item", "trait_item")
    def _type(self, node: Node, place: Place) -> Place:
        name, body = node.child_by_field_name("name"), node.child_by_field_name("body")
        key = self.open(node, place, "interface" if node.type == "trait_item" else "class", name).scope
        self.bind(place.block, self.text(name), Defined(key))
        inside = self._with_self(place, key, Defined(key))
        self._fields(body, key, inside)
        for variant in of_type(body, "enum_variant"):
            value: Expression = Typed(Defined(key))
            if fields := variant.child_by_field_name("body"):
                builder = self.nested(inside, "function").scope
                self.bind(builder, RETURNS, value)
                self._fields(fields, builder, inside)
                value = Defined(builder)
            self.bind(key, self.field_text(variant, "name"), value)
        for bound in parts(node.child_by_field_name("bounds")):
            self.add(key, EXTENDS, self.path(bound, place))
        return inside

    def _fields(self, body: Node | None, owner: str, place: Place) -> None:
        for position, written in enumerate(body.children_by_field_name("type") if body else ()):
            self.bind(owner, field(str(position)), self.typed(written, place))
        for one in of_type(body, "field_declaration"):
            self.bind(owner, field(self.field_text(one, "name")), self.typed(one.child_by_field_name("type"), place))

    def _with_self(self, place: Place, owner: str, self_type: Expression) -> Place:
        inside = self.nested(Place(place.scope, place.block, None, owner))
        self.bind(inside.scope, "Self", self_type)
        return inside

    @visits("impl_item")
    def _impl(self, node: Node, place: Place) -> Place:
        written = node.child_by_field_name("type")
        while written and written.type in ("reference_type", "dynamic_type"):
            written = last(written)
        key, generics = self.open(node, place, "extension").scope, self.nested(place)
        for parameter in parts(node.child_by_field_name("type_parameters")):
            self._type_parameter(parameter, generics)
        extended = self.path(written, generics)
        self.bind(key, VALUE, extended)
        if isinstance(extended, Name | Member):
            self.add(SHARED, extensions_of(extended.name), Defined(key))
        if trait := node.child_by_field_name("trait"):
            self.bind(key, IMPLEMENTS, self.path(trait, place))
        return self._with_self(generics, key, extended)

    @visits("type_parameter", "where_predicate")
    def _type_parameter(self, node: Node, place: Place) -> None:
        if (name := first(node)) and name.type == "type_identifier":
            self.bind(place.scope, self.text(name), self.bounds(parts(node.child_by_field_name("bounds")), place))

    @visits("type_item")
    def _alias(self, node: Node, place: Place) -> Place:
        name = node.child_by_field_name("name")
        inside = self.open(node, place, "alias", name)
        self.bind(self._holder(node, place), self.text(name), Defined(inside.scope))
        self.bind(inside.scope, VALUE, self.typed(node.child_by_field_name("type"), inside))
        return inside

    @visits("const_item", "static_item")
    def _constant(self, node: Node, place: Place) -> None:
        if name := node.child_by_field_name("name"):
            self.bind_variable(self._holder(node, place), name, self.typed(node.child_by_field_name("type"), place))

    @visits("function_item", "function_signature_item", "macro_definition")
    def _function(self, node: Node, place: Place) -> Place:
        name = node.child_by_field_name("name")
        inside = self.open(node, place, "function", name)
        mark = "!" if node.type == "macro_definition" else ""
        self.bind(self._holder(node, place), self.text(name) + mark, Defined(inside.scope))
        self.bind(inside.scope, RETURNS, self.typed(node.child_by_field_name("return_type"), inside))
        self._parameters(node, inside)
        return inside

    @visits("closure_expression")
    def _closure(self, node: Node, place: Place) -> Place:
        inside = self.open(node, place, "function")
        self._parameters(node, inside)
        self.note_return(self.value(node.child_by_field_name("body"), inside), inside)
        return inside

    def _parameters(self, function: Node, place: Place) -> None:
        for position, one in enumerate(parts(function.child_by_field_name("parameters"))):
            if one.type == "self_parameter":
                self.bind(place.scope, local("self"), Typed(Name(place.scope, "Self")))
            elif one.type == "parameter":
                self._match(one.child_by_field_name("pattern"), self.typed(last(one), place), place)
            else:
                self._match(one, None if position else self.passed_item(function), place)

    def _holder(self, item: Node, place: Place) -> str:
        is_member = item.parent and item.parent.type == "declaration_list"
        return place.owner if is_member and place.owner else place.block

    @visits("block", "if_expression", "while_expression")
    def _block(self, node: Node, place: Place) -> Place:
        return self.open(node, place, "block")

    @visits("let_declaration", "let_condition")
    def _let(self, node: Node, place: Place) -> Place:
        written = self.typed(node.child_by_field_name("type"), place)
        value = written or self.value(node.child_by_field_name("value"), place)
        before = self.step(place)
        self._match(node.child_by_field_name("pattern"), value, place)
        return before

    @visits("match_arm")
    def _arm(self, node: Node, place: Place) -> Place:
        matched = node.parent.parent.child_by_field_name("value") if node.parent and node.parent.parent else None
        inside = self.open(node, place, "block")
        self._match(first(node.child_by_field_name("pattern")), self.value(matched, place), inside)
        return inside

    @visits("for_expression")
    def _loop(self, node: Node, place: Place) -> Place:
        inside, items = self.open(node, place, "block"), Item(self.value(node.child_by_field_name("value"), place))
        self._match(node.child_by_field_name("pattern"), items, inside)
        return inside

    def _match(self, pattern: Node | None, value: Expression, place: Place) -> None:
        waiting = [(pattern, value, 0)] if pattern else []
        while waiting:
            node, value, depth = waiting.pop()
            value, inner = value if depth < limits.EXPRESSION_DEPTH else None, parts(node)
            if node.type in ("identifier", "shorthand_field_identifier", "self"):
                if not self.text(node)[:1].isupper():
                    self.bind(place.scope, local(self.text(node)), value)
            elif node.type.startswith("tuple_") and of_type(node, "remaining_field_pattern"):
                waiting += [(one, None, depth + 1) for one in inner]
            elif node.type == "tuple_struct_pattern":
                is_held, built = self.text(inner[0]) in ("Some", "Ok"), self.path(inner[0], place)
                for position, one in enumerate(_positional(node)[1:]):
                    waiting.append((one, Item(value) if is_held else Member(built, field(str(position))), depth + 1))
            elif node.type == "tuple_pattern":
                listed = _positional(node)
                waiting += [(one, Member(value, field(str(at))), depth + 1) for at, one in enumerate(listed)]
            elif node.type == "struct_pattern":
                built = self.path(inner[0], place)
                for one in of_type(node, "field_pattern"):
                    waiting.append((parts(one)[-1], Member(built, field(self.field_text(one, "name"))), depth + 1))
            elif node.type.endswith("_pattern"):
                is_same = node.type in ("mut_pattern", "ref_pattern", "reference_pattern", "or_pattern")
                waiting += [(one, value if is_same else None, depth + 1) for one in inner]

    @visits("call_expression")
    def _call(self, node: Node, place: Place) -> None:
        callee = first(node)
        if callee := first(callee) if callee and callee.type == "generic_function" else callee:
            self.note_call(self.callee(callee, place), last(callee) or callee, place, last(node))

    @visits("macro_invocation")
    def _macro(self, node: Node, place: Place) -> None:
        """A macro's arguments are bare tokens, in which chains like `a::b(…).c(…)` are still plain to see."""
        if (name := first(node)) and name.type == "identifier":
            self.note_call(Name(place.scope, f"{self.text(name)}!"), name, place)
        waiting = of_type(node, "token_tree")
        while waiting:
            tokens = waiting.pop().children
            waiting += [token for token in tokens if token.type == "token_tree"]
            self._chains(tokens, place)

    def _chains(self, tokens: list[Node], place: Place) -> None:
        chain: Expression = None
        length = 0
        for before, token, after in zip(tokens, tokens[1:], tokens[2:], strict=False):
            if token.type not in _WORDS or before.type == "fn":
                is_link = token.type in (".", "::") or (token.type == "token_tree" and before.type in _WORDS)
                chain = chain if is_link else None
                continue
            name = self.text(token)
            is_called = after.type == "token_tree" and after.children[0].type == "("
            length = length + 1 if before.type in (".", "::") else 0
            if not length:
                chain = self.joined([name], place) if after.type == "::" else self.variable(name, place)
            elif length < limits.EXPRESSION_DEPTH and chain:
                chain = Member(chain, name if is_called or before.type == "::" else field(name))
            else:
                chain = None
            if is_called:
                self.note_call(chain, token, place)
                chain = Result(chain)


def _positional(pattern: Node) -> list[Node]:
    return [one for one in pattern.children if one.type == "_" or (one.is_named and not one.is_extra)]
