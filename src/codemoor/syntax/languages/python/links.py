"""Reads Python."""

import re
from dataclasses import replace

from tree_sitter import Node

from codemoor.core import limits
from codemoor.syntax.links import (
    EXTENDS,
    FILE,
    LITERAL,
    NOTHING,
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
)
from codemoor.syntax.nodes import first, last, of_type, outermost, parts
from codemoor.syntax.reader import Place, Reader, visits
from codemoor.syntax.symbols import ParsedFile

_LISTS = re.compile(
    r"[Ll]ist|[Ss]et|[Ff]rozen[Ss]et|[Dd]eque|(Mutable)?Sequence|Collection|(Async)?(Iterable|Iterator|Generator)"
)
_MAPS = re.compile(r"[Dd]ict|[Dd]efault[Dd]ict|OrderedDict|(Mutable)?Mapping")
_TRANSPARENT = ("Annotated", "Awaitable", "ClassVar", "Final", "Optional")
_EMPTY_BASES = ("ABC", "Generic", "Protocol", "object")
_LITERALS = ("string", "concatenated_string", "integer", "float", "list", "dictionary", "set", "tuple")
_COMPREHENSIONS = ("list_comprehension", "set_comprehension", "dictionary_comprehension", "generator_expression")
_QUOTED_TYPE = re.compile(r"""["'](?:Optional\[)?([A-Za-z_][\w.]*)(?:\[.*|\]| \| None)?["']""")


class PythonReader(Reader):
    dialect = "python"

    def __init__(self, parsed: ParsedFile) -> None:
        super().__init__(parsed)
        self._receivers: dict[tuple[str | None, str], str] = {}
        """The class of each method's first parameter."""
        self._outer_names: set[tuple[str, str]] = set()

    @visits("import_statement")
    def _import(self, node: Node, place: Place) -> None:
        for name, alias in self._imported(node):
            self.note_import(Module(name), node)
            top = name.partition(".")[0]
            self.bind(place.scope, alias or top, Module(name if alias else top))

    @visits("import_from_statement")
    def _import_from(self, node: Node, place: Place) -> None:
        module = Module("".join(self.field_text(node, "module_name").split()))
        if of_type(node, "wildcard_import"):
            self.note_import(module, node)
            self.add(place.scope, WILDCARDS, module)
        for name, alias in self._imported(node):
            self.note_import(Member(module, name), node)
            self.bind(place.scope, alias or name, Member(module, name))

    def _imported(self, node: Node) -> list[tuple[str, str]]:
        return [
            (self.field_text(one, "name") or self.text(one), self.field_text(one, "alias"))
            for one in node.children_by_field_name("name")
        ]

    @visits("class_definition")
    def _class(self, node: Node, place: Place) -> Place:
        name = node.child_by_field_name("name")
        inside = self.open(node, self._outside_class(place), "class", name)
        self.bind(place.scope, self.text(name), Defined(inside.scope))
        for base in parts(node.child_by_field_name("superclasses")):
            base = base.child_by_field_name("value") or base if base.type == "subscript" else base
            if base.type != "keyword_argument" and self.text(base).rpartition(".")[2] not in _EMPTY_BASES:
                self.add(inside.scope, EXTENDS, self.value(base, place))
        return inside

    @visits("function_definition", "lambda")
    def _function(self, node: Node, place: Place) -> Place:
        name = node.child_by_field_name("name")
        decorators = {self.text(first(one)).rpartition(".")[2] for one in of_type(node.parent, "decorator")}
        is_property = any(decorator.endswith("property") for decorator in decorators)
        inside = self.open(node, self._outside_class(place), "property" if is_property else "function", name)
        if name and not decorators & {"overload", "setter", "deleter"}:
            self.bind(place.scope, self.text(name), Defined(inside.scope))
        if annotation := node.child_by_field_name("return_type"):
            self.bind(inside.scope, RETURNS, self.typed(annotation, place), declared=True)
        parameters = parts(node.child_by_field_name("parameters"))
        for parameter in parameters:
            self._parameter(parameter, inside, place)
        if name and parameters and place.scope == place.owner and "staticmethod" not in decorators:
            receiver = parameters[0] if parameters[0].type == "identifier" else first(parameters[0])
            if receiver and receiver.type == "identifier" and parameters[0].type != "list_splat_pattern":
                is_class = "classmethod" in decorators or self.text(name) in ("__new__", "__init_subclass__")
                owner = Defined(place.scope)
                self.bind(inside.scope, self.text(receiver), owner if is_class else Typed(owner), declared=True)
                if annotation and self.text(annotation) == self.field_text(parameters[0], "type"):
                    self.bind(inside.scope, RETURNS, Typed(owner), declared=True)
                self._receivers[inside.scope, self.text(receiver)] = place.scope
        return inside

    def _parameter(self, node: Node, inside: Place, outside: Place) -> None:
        annotation = node.child_by_field_name("type")
        target = node.child_by_field_name("name") or (first(node) if annotation else node)
        value = self.typed(annotation, outside)
        if target and target.type.endswith("splat_pattern"):
            value = Holding(value, is_map=target.type.startswith("dictionary"))
        for name in outermost(target, ("identifier",)):
            self.bind(inside.scope, self.text(name), value, declared=annotation is not None)

    def _outside_class(self, place: Place) -> Place:
        """What is defined in a class's body does not see the names of that body."""
        return (
            replace(place, scope=self.facts.scopes[place.scope].parent or FILE) if place.scope == place.owner else place
        )

    @visits(*_COMPREHENSIONS)
    def _comprehension(self, node: Node, place: Place) -> Place:
        return self.open(node, place, "block")

    @visits("global_statement", "nonlocal_statement")
    def _outer(self, node: Node, place: Place) -> None:
        self._outer_names.update((place.scope, self.text(name)) for name in parts(node))

    @visits("assignment")
    def _assignment(self, node: Node, place: Place) -> None:
        annotation, right = node.child_by_field_name("type"), node.child_by_field_name("right")
        if annotation and self.text(annotation).endswith(("TypeAlias", "Final")):
            annotation = None
        value = self.typed(annotation, place) if annotation else self.value(right, place)
        self._assign(node.child_by_field_name("left"), value, place, annotation is not None)

    @visits("named_expression")
    def _walrus(self, node: Node, place: Place) -> None:
        self._assign(node.child_by_field_name("name"), self.value(node.child_by_field_name("value"), place), place)

    @visits("for_statement", "for_in_clause")
    def _loop(self, node: Node, place: Place) -> None:
        items = Item(self.value(node.child_by_field_name("right"), place))
        self._assign(node.child_by_field_name("left"), items, place)

    @visits("as_pattern")
    def _as(self, node: Node, place: Place) -> None:
        value, context = self.value(first(node), place), node.parent.type if node.parent else ""
        if context == "with_item":
            value = Result(Member(value, "__enter__"))
        else:
            value = Typed(value) if context == "except_clause" else None
        self._assign(first(node.child_by_field_name("alias")) or last(node), value, place)

    @visits("case_pattern", "keyword_pattern", "splat_pattern")
    def _capture(self, node: Node, place: Place) -> None:
        if (name := last(node)) and name.type in ("dotted_name", "identifier") and name.named_child_count <= 1:
            self.bind(place.scope, self.text(name), None)

    def _assign(self, target: Node | None, value: Expression, place: Place, declared: bool = False) -> None:
        for one in outermost(target, ("identifier", "attribute"), closed=("subscript",)):
            held = value if one == target else None
            if one.type == "attribute":
                if owner := self._receivers.get((place.function, self.field_text(one, "object"))):
                    self.bind(owner, self.field_text(one, "attribute"), held, declared)
            elif (place.scope, self.text(one)) in self._outer_names:
                self.reassign(place, self.text(one), held)
            else:
                self.bind_variable(place.scope, one, held, declared)

    @visits("return_statement", "yield")
    def _return(self, node: Node, place: Place) -> None:
        if node.type == "yield":
            self.note_return(None, place)
        elif returned := first(node):
            self.note_return(self.value(returned, place), place)

    @visits("call", "decorator")
    def _call(self, node: Node, place: Place) -> None:
        callee = first(node)
        if callee and (node.type == "call" or callee.type != "call"):
            self.note_call(self.value(callee, place), callee.child_by_field_name("attribute") or callee, place)

    def _value(self, node: Node, place: Place) -> Expression:
        field = node.child_by_field_name
        match node.type:
            case "identifier":
                return self.name(node, place)
            case "attribute":
                return Member(self.value(field("object"), place), self.field_text(node, "attribute"))
            case "call":
                return self._result(node, place)
            case "await" | "parenthesized_expression" | "named_expression" | "assignment":
                return self.value(last(node), place)
            case "subscript":
                holder = self.value(field("value"), place)
                return holder if of_type(node, "slice") else Item(holder, by_key=True)
            case "boolean_operator" | "conditional_expression":
                return Either((self.value(first(node), place), self.value(last(node), place)))
            case "none":
                return NOTHING
        return LITERAL if node.type in _LITERALS or node.type in _COMPREHENSIONS else None

    def _result(self, node: Node, place: Place) -> Expression:
        callee, argument = node.child_by_field_name("function"), first(node.child_by_field_name("arguments"))
        match self.text(callee) if callee and callee.end_byte - callee.start_byte < 12 else "":
            case "super":
                return Super(place.owner) if place.owner else None
            case "cast" | "typing.cast" | "t.cast":
                return self.typed(argument, place)
            case "list" | "sorted" | "reversed" | "tuple":
                return Holding(Item(self.value(argument, place)))
        return Result(self.value(callee, place))

    def _typed(self, node: Node, place: Place) -> Expression:
        match node.type:
            case "type" | "parenthesized_expression":
                return self.typed(first(node), place)
            case "none":
                return NOTHING
            case "binary_operator" | "union_type":
                return Either(tuple(self.typed(side, place) for side in parts(node)))
            case "subscript":
                return self._generic(parts(node)[0], parts(node)[1:], place)
            case "generic_type":
                return self._generic(parts(node)[0], parts(last(node)), place)
            case "string":
                # A forward reference: the name of a type, in quotes.
                quoted = _QUOTED_TYPE.fullmatch(self.text(node))
                head, *rest = quoted[1].split(".")[: limits.EXPRESSION_DEPTH] if quoted else [""]
                return Typed(members(Name(place.scope, head), rest)) if quoted else None
        if place.owner and self.text(node).rpartition(".")[2] == "Self":
            return Typed(Defined(place.owner))
        return None if self.text(node).rpartition(".")[2] in ("Any", "object") else Typed(self.value(node, place))

    def _generic(self, base: Node, arguments: list[Node], place: Place) -> Expression:
        name = self.text(base).rpartition(".")[2]
        types = [self.typed(argument, place) for argument in arguments] or [None]
        if name == "Union":
            return Either(tuple(types))
        if name in _TRANSPARENT:
            return types[0]
        if name in ("type", "Type"):
            return types[0].type if isinstance(types[0], Typed) else None
        if _MAPS.fullmatch(name):
            return Holding(types[-1], is_map=True)
        return Holding(types[0]) if _LISTS.fullmatch(name) else Typed(self.value(base, place))
