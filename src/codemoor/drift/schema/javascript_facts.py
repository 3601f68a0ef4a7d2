"""Reads one script's exports, and its calls of the methods that an ORM writes with."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from tree_sitter import Node

from codemoor.core import limits
from codemoor.drift.schema.javascript_scopes import (
    ACCESSES,
    CLASSES,
    FUNCTIONS,
    Binding,
    Scopes,
    key_of,
    names_in,
    parameters_of,
)
from codemoor.drift.trees import arguments_of, children, field, string_of, text_of, tree_of
from codemoor.syntax.nodes import descendants, first, line_of, unwrapped

_NAMES = ("identifier", "shorthand_property_identifier", "this")
_SAME_MEMBERS = ("Omit", "Pick", "Readonly", "Partial", "Required", "NonNullable", "Promise", "Awaited", "InstanceType")
_TYPE_LISTS = ("type_annotation", "parenthesized_type", "union_type", "intersection_type")
_HOLDS_STATEMENTS = re.compile(r"^switch|(?:statement|block|clause)$")

_EXCUSE = re.compile(r"@ts-(?:expect-error|ignore)")
_COMMON_EXPORT = re.compile(r"module\.exports|(?:module\.)?exports\.([\w$]+)")


@dataclass(eq=False)
class Value:
    """By itself, one about which nothing is known."""


@dataclass(eq=False)
class Text(Value):
    text: str


@dataclass(eq=False)
class Variable(Value):
    name: str
    number: int | None
    """Its place in `Script.variables`. None for a global."""


@dataclass(eq=False)
class Imported(Value):
    module: str
    name: str
    """Empty for the whole module."""


@dataclass(eq=False)
class Member(Value):
    owner: Value
    name: str


@dataclass(eq=False)
class Call(Value):
    callee: Value
    arguments: tuple[Value, ...]
    line: int


@dataclass(eq=False)
class Function(Value):
    result: Value


@dataclass(eq=False)
class CallbackParameter(Value):
    """The first parameter of a function that is handed to a method."""

    method: Member


@dataclass(eq=False)
class Entry:
    name: str | None
    """None for a spread, and for a computed key, whose value is then unknown."""
    value: Value
    line: int


@dataclass(eq=False)
class Object(Value):
    entries: tuple[Entry, ...]


@dataclass(eq=False)
class Array(Value):
    items: tuple[Value, ...]


@dataclass(eq=False)
class Either(Value):
    options: tuple[Value, ...]


@dataclass(eq=False)
class Shape(Value):
    """A class, an interface, or an instance of one."""

    members: dict[str, Value]
    bases: tuple[Value, ...]


@dataclass(eq=False)
class Like(Value):
    """Another value of the same type."""

    model: Value


@dataclass(eq=False)
class Touched(Value):
    """It may have been changed since it was made, so what an object or an array held then says nothing."""

    original: Value


@dataclass(eq=False)
class Script:
    variables: list[Value]
    exports: dict[str, Value]
    """Under the empty name, what `module.exports` was given."""
    reexported: list[str]
    calls: list[Call]
    excused_lines: frozenset[int]
    """Where the author has told the compiler to expect an error."""


UNKNOWN = Value()


_NOTHING = Either(())


class Expressions:
    def __init__(self, scopes: Scopes, harmless: Collection[str]) -> None:
        """`harmless` are the methods that do not change their arguments."""
        self._scopes = scopes
        self._harmless = harmless
        self._numbers: dict[Binding, int] = {}
        self._bindings: list[Binding] = []

    def variables(self) -> list[Value]:
        """Of every variable met so far. The list of bindings grows while it is read."""
        return [self._bound(binding) for binding in self._bindings]

    def value(self, node: Node | None, depth: int = 0) -> Value:
        if not node or (depth := depth + 1) > limits.DRIFT_DEPTH:
            return UNKNOWN
        node = unwrapped(node)
        kind = node.type
        if kind in _NAMES:
            return self.variable(node)
        if kind in ACCESSES:
            name = key_of(field(node, "property")) or string_of(field(node, "index"))
            return Member(self.value(field(node, "object"), depth), name) if name else UNKNOWN
        if kind == "call_expression":
            return self._call(node, depth)
        if kind == "object" and not node.has_error:
            return Object(tuple(self._entry(child, depth) for child in children(node)))
        if kind == "array":
            return Array(tuple(self.value(child, depth) for child in children(node)))
        if kind in FUNCTIONS:
            results = [self.value(result, depth) for result in _results(node)]
            return Function(Either(tuple(results)) if results else UNKNOWN)
        if kind in CLASSES:
            return self._shape(node, depth)
        if kind in ("null", "undefined"):
            return _NOTHING
        if options := _options(node):
            return Either(tuple(self.value(option, depth) for option in options))
        return UNKNOWN if (text := string_of(node)) is None else Text(text)

    def variable(self, name: Node, as_type: bool = False) -> Variable:
        if not (binding := self._scopes.binding(name, as_type) or self._scopes.binding(name, True)):
            return Variable(text_of(name), None)
        if binding not in self._numbers:
            self._numbers[binding] = len(self._bindings)
            self._bindings.append(binding)
        return Variable(text_of(name), self._numbers[binding])

    def _call(self, node: Node, depth: int) -> Value:
        callee, arguments = field(node, "function"), arguments_of(node)
        is_loader = callee and callee.type in ("identifier", "import") and text_of(callee) in ("require", "import")
        if is_loader and arguments:
            return Imported(module, "") if (module := string_of(arguments[0])) else UNKNOWN
        line = line_of(field(callee, "property") or node)
        return Call(self.value(callee, depth), tuple(self.value(one, depth) for one in arguments), line)

    def _entry(self, node: Node, depth: int) -> Entry:
        if node.type == "spread_element":
            return Entry(None, self.value(children(node)[0], depth), line_of(node))
        name = key_of(field(node, "key") or field(node, "name") or node)
        value = UNKNOWN if name is None else self.value(field(node, "value") or node, depth)
        return Entry(name, value, line_of(node))

    def _bound(self, binding: Binding) -> Value:
        value = self._declared(binding.site)
        for key in binding.keys:
            if isinstance(value, Imported) and key and not value.name:
                value = Imported(value.module, key)
            else:
                value = Member(value, key) if key else UNKNOWN
        value = Either((value, *map(self.value, binding.assigned)))
        return Touched(value) if binding.is_changed or not binding.handed_to.issubset(self._harmless) else value

    def _declared(self, site: Node) -> Value:
        kind = site.type
        if kind == "import_statement":
            return Imported(string_of(field(site, "source")) or "", "")
        if kind in FUNCTIONS or kind in CLASSES:
            return self.value(site)
        if kind == "interface_declaration":
            return self._shape(site, 0)
        if kind == "type_alias_declaration":
            return self._type(field(site, "value"), 0)
        if kind == "variable_declarator":
            return self._initial(site, 0)
        if annotation := field(site, "type"):
            return self._type(annotation, 0)
        return self._callback_parameter(site)

    def _initial(self, site: Node, depth: int) -> Value:
        given, annotation = field(site, "value"), field(site, "type")
        if given and given.type not in ("null", "undefined"):
            return self.value(given, depth)
        return self._type(annotation, depth) if annotation else _NOTHING

    def _callback_parameter(self, site: Node) -> Value:
        function = site.parent.parent if site.parent and site.parent.type == "formal_parameters" else site.parent
        if function and function.type in FUNCTIONS and parameters_of(function)[:1] == [site]:
            call = function.parent.parent if function.parent and function.parent.type == "arguments" else None
            if isinstance(method := self.value(field(call, "function")), Member):
                return CallbackParameter(method)
        return UNKNOWN

    def _shape(self, node: Node, depth: int) -> Shape:
        members: dict[str, Value] = {}
        for member in children(field(node, "body") or node):
            name = key_of(field(member, "name") or field(member, "property")) or ""
            if name == "constructor":
                members |= self._constructed(member, depth)
            elif member.type == "method_definition":
                method = self.value(member, depth)
                is_getter = any(child.type == "get" for child in member.children)
                members[name] = Call(method, (), line_of(member)) if is_getter else method
            elif field(member, "value") or field(member, "type"):
                members[name] = self._initial(member, depth)
        bases = []
        for clause in children(node):
            if clause.type == "extends_type_clause":
                bases += [self._type(base, depth) for base in children(clause)]
            elif clause.type == "class_heritage":
                bases += [self.value(field(base, "value") or base, depth) for base in children(clause)[:1]]
        # Any method may change a field.
        return Shape({name: Touched(one) for name, one in members.items()}, tuple(bases))

    def _constructed(self, constructor: Node, depth: int) -> dict[str, Value]:
        members = {
            text_of(field(parameter, "pattern")): self._type(field(parameter, "type"), depth)
            for parameter in parameters_of(constructor)
            if any(child.type in ("accessibility_modifier", "readonly") for child in parameter.children)
        }
        for assignment in descendants(constructor, ("assignment_expression",)):
            if text_of(field(target := field(assignment, "left"), "object")) == "this":
                members[text_of(field(target, "property"))] = self.value(field(assignment, "right"), depth)
        return members

    def _type(self, node: Node | None, depth: int) -> Value:
        if not node or (depth := depth + 1) > limits.DRIFT_DEPTH:
            return UNKNOWN
        kind, inside = node.type, children(node)
        if kind in ("type_identifier", "identifier"):
            return self.variable(node, as_type=True)
        if kind in _TYPE_LISTS:
            return Either(tuple(self._type(one, depth) for one in inside if one.type != "literal_type"))
        if kind == "nested_type_identifier":
            return Member(self.value(inside[0], depth), text_of(inside[-1]))
        if kind == "type_query":
            return Like(self.value(inside[0], depth))
        if kind == "object_type":
            return self._shape(node, depth)
        if kind != "generic_type":
            return UNKNOWN
        argument = self._type(first(inside[-1]), depth)
        if text_of(inside[0]) == "ReturnType" and isinstance(argument, Like):
            return Like(Call(argument.model, (), line_of(node)))
        return argument if text_of(inside[0]) in _SAME_MEMBERS else self._type(inside[0], depth)


def _options(node: Node) -> list[Node | None]:
    """The parts of an expression whose value it may take. An instance stands for its class."""
    if node.type in ("await_expression", "sequence_expression", "type_assertion"):
        return [*children(node)[-1:]]
    if node.type == "new_expression":
        return [field(node, "constructor")]
    if node.type == "ternary_expression":
        return [field(node, "consequence"), field(node, "alternative")]
    if node.type in ("assignment_expression", "augmented_assignment_expression"):
        return [field(node, "right")]
    if node.type == "binary_expression" and text_of(field(node, "operator")) in ("??", "||"):
        return [field(node, "left"), field(node, "right")]
    return []


def _results(function: Node) -> Iterator[Node]:
    body = field(function, "body")
    if body and body.type != "statement_block":
        yield body
        return
    waiting = children(body)
    while waiting:
        node = waiting.pop()
        if node.type == "return_statement":
            yield from children(node)
        elif node.type != "expression_statement" and _HOLDS_STATEMENTS.search(node.type):
            waiting += children(node)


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
