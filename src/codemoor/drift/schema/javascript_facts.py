"""Reads one script into plain values: its exports, and its calls of the methods that an ORM writes with."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from tree_sitter import Node

from codemoor.core import limits
from codemoor.drift.trees import arguments_of, children, field, tree_of
from codemoor.syntax.languages.javascript.scopes import (
    CLASSES,
    FUNCTIONS,
    INTERFACES,
    NAMES,
    REST,
    WILDCARD,
    ScriptScopes,
    key_of,
    parameters_of,
)
from codemoor.syntax.nodes import descendants, first, line_of, of_type, unwrapped
from codemoor.syntax.scopes import Binding, string_of, text_of

_ACCESSES = ("member_expression", "subscript_expression")
_SAME_MEMBERS = ("Omit", "Pick", "Readonly", "Partial", "Required", "NonNullable", "Promise", "Awaited", "InstanceType")
_TYPE_LISTS = ("type_annotation", "parenthesized_type", "union_type", "intersection_type")
_HOLDS_STATEMENTS = re.compile(r"^switch|(?:statement|block|clause)$")
_MUTATORS = ("push", "unshift", "splice", "pop", "shift", "fill", "forEach")
_READER = re.compile(r"(?:console|JSON)\.\w+|Object\.(?:keys|entries|values|freeze)|expect")
_EXCUSE = re.compile(r"@ts-(?:expect-error|ignore)")


@dataclass(eq=False)
class ScriptValue:
    """What an expression gives. An instance of this class itself is a value about which nothing is known."""


@dataclass(eq=False)
class StringValue(ScriptValue):
    text: str


@dataclass(eq=False)
class Variable(ScriptValue):
    name: str
    number: int | None
    """Its place in `Script.variables`. None for a global."""


@dataclass(eq=False)
class Imported(ScriptValue):
    module: str
    name: str
    """Empty for the whole module."""


@dataclass(eq=False)
class Access(ScriptValue):
    """`owner.name`."""

    owner: ScriptValue
    name: str


@dataclass(eq=False)
class CallValue(ScriptValue):
    callee: ScriptValue
    arguments: tuple[ScriptValue, ...]
    line: int


@dataclass(eq=False)
class Function(ScriptValue):
    result: ScriptValue


@dataclass(eq=False)
class CallbackParameter(ScriptValue):
    """The first parameter of a function that is handed to a method."""

    method: Access


@dataclass(eq=False)
class Property:
    name: str | None
    """None for a spread, and for a computed key, whose value is then unknown."""
    value: ScriptValue
    line: int


@dataclass(eq=False)
class Object(ScriptValue):
    entries: tuple[Property, ...]


@dataclass(eq=False)
class Array(ScriptValue):
    items: tuple[ScriptValue, ...]


@dataclass(eq=False)
class OneOf(ScriptValue):
    options: tuple[ScriptValue, ...]


@dataclass(eq=False)
class Shape(ScriptValue):
    """A class, an interface, or an instance of one."""

    members: dict[str, ScriptValue]
    bases: tuple[ScriptValue, ...]


@dataclass(eq=False)
class SameType(ScriptValue):
    """A value whose type is `typeof model`."""

    model: ScriptValue


@dataclass(eq=False)
class Mutated(ScriptValue):
    """If the original is an object or an array, its contents may have been changed since it was made."""

    original: ScriptValue


@dataclass(eq=False)
class Script:
    variables: list[ScriptValue]
    exports: dict[str, ScriptValue]
    """Under the empty name, what `module.exports` was given."""
    reexported: list[str]
    calls: list[CallValue]
    excused_lines: frozenset[int]
    """Where the author has told the compiler to expect an error."""


UNKNOWN = ScriptValue()
_NOTHING = OneOf(())


def read_script(path: str, text: str, methods: Collection[str] = ()) -> Script:
    """`methods` are those whose calls are wanted. They are taken not to change their arguments."""
    if not (root := tree_of(path, text)):
        return Script([], {}, [], [], frozenset())
    scopes = ScriptScopes(root)
    reader = _ValueReader(scopes, _changed_variables(scopes, methods))
    wanted = [node for node in scopes.nodes("call_expression") if _method_of(node) in methods]
    calls = [call for call in map(reader.value, wanted) if isinstance(call, CallValue)]
    exported = [(name, one) for name, one in scopes.exports if scopes.around(one.site) is scopes.module]
    exports = {name: reader.bound(one) for name, one in exported if name != WILDCARD}
    reexported = [one.module for name, one in exported if name == WILDCARD]
    return Script(reader.variables(), exports, reexported, calls, _excused_lines(root, text))


class _ValueReader:
    def __init__(self, scopes: ScriptScopes, changed: set[Binding]) -> None:
        """A variable is known by its first binding, here and in `changed`."""
        self._scopes = scopes
        self._changed = changed
        self._numbers: dict[Binding, int] = {}
        self._variables: list[list[Binding]] = []

    def variables(self) -> list[ScriptValue]:
        """The value of every variable met so far, and of those that these values name."""
        values: list[ScriptValue] = []
        for bindings in self._variables:  # It grows meanwhile.
            value = OneOf(tuple(map(self.bound, bindings)))
            values.append(Mutated(value) if bindings[0] in self._changed else value)
        return values

    def value(self, node: Node | None, depth: int = 0) -> ScriptValue:
        if not node or depth >= limits.DRIFT_DEPTH:
            return UNKNOWN
        node, depth = unwrapped(node), depth + 1
        kind = node.type
        if kind in NAMES:
            return self._variable(node, self._scopes.reaching(node) or self._scopes.types(node))
        if kind in _ACCESSES:
            name = key_of(field(node, "property")) or string_of(field(node, "index"))
            return Access(self.value(field(node, "object"), depth), name) if name else UNKNOWN
        if kind == "call_expression":
            return self._call(node, depth)
        if kind == "object" and not node.has_error:
            return Object(tuple(self._entry(child, depth) for child in children(node)))
        if kind == "array":
            return Array(tuple(self.value(child, depth) for child in children(node)))
        if kind in FUNCTIONS:
            results = [self.value(result, depth) for result in _results(node)]
            return Function(OneOf(tuple(results)) if results else UNKNOWN)
        if kind in CLASSES:
            return self._shape(node, depth)
        if kind in ("null", "undefined"):
            return _NOTHING
        if options := _options(node):
            return OneOf(tuple(self.value(option, depth) for option in options))
        text = string_of(node)
        return UNKNOWN if text is None else StringValue(text)

    def bound(self, binding: Binding, depth: int = 0) -> ScriptValue:
        """What one binding gives its name."""
        value = self._whole(binding, depth)
        for key in binding.keys:
            if not isinstance(key, str) or key == REST:
                return UNKNOWN
            if isinstance(value, Imported) and not value.name:
                value = Imported(value.module, key)
            else:
                value = Access(value, key)
        return value

    def _whole(self, binding: Binding, depth: int) -> ScriptValue:
        """The value before a pattern takes it apart."""
        site = binding.site
        match binding.kind:
            case "import":
                return Imported(binding.module, "")
            case "function" if of_type(site, "get"):
                return CallValue(self.value(site, depth), (), line_of(site))
            case "function" | "class":
                return self.value(site, depth)
            case "type" if site.type in INTERFACES:
                return self._shape(site, depth)
            case "type":
                return self._type(field(site, "value"), depth)
            case "variable" if _has_value(binding):
                return self.value(binding.value, depth)
            case "variable" | "parameter" if binding.type:
                return self._type(binding.type, depth)
            case "variable":
                return _NOTHING
            case "parameter":
                return self._callback_parameter(site)
        return UNKNOWN

    def _variable(self, name: Node, bindings: list[Binding]) -> Variable:
        if not bindings:
            return Variable(text_of(name), None)
        if bindings[0] not in self._numbers:
            self._numbers[bindings[0]] = len(self._variables)
            self._variables.append(bindings)
        return Variable(text_of(name), self._numbers[bindings[0]])

    def _call(self, node: Node, depth: int) -> ScriptValue:
        if node.id in self._scopes.loaded:
            module = self._scopes.loaded[node.id]
            return Imported(module, "") if module else UNKNOWN
        callee = field(node, "function")
        arguments = tuple(self.value(one, depth) for one in arguments_of(node))
        return CallValue(self.value(callee, depth), arguments, line_of(field(callee, "property") or node))

    def _entry(self, node: Node, depth: int) -> Property:
        if node.type == "spread_element":
            return Property(None, self.value(children(node)[0], depth), line_of(node))
        name = key_of(field(node, "key") or field(node, "name") or node)
        value = UNKNOWN if name is None else self.value(field(node, "value") or node, depth)
        return Property(name, value, line_of(node))

    def _callback_parameter(self, parameter: Node) -> ScriptValue:
        function = self._scopes.around(parameter).node
        arguments = function.parent
        if parameters_of(function)[:1] != [parameter] or not arguments or arguments.type != "arguments":
            return UNKNOWN
        method = self.value(field(arguments.parent, "function"))
        return CallbackParameter(method) if isinstance(method, Access) else UNKNOWN

    def _shape(self, node: Node, depth: int) -> Shape:
        members: dict[str, ScriptValue] = {}
        scope = self._scopes.opened_by(node)
        for name, bindings in scope.bindings.items() if scope else ():
            # What a field is given says more than its type.
            telling = [one for one in bindings if _has_value(one)] or bindings
            # Any method may change a field.
            members[name] = Mutated(OneOf(tuple(self.bound(one, depth) for one in telling)))
        bases = []
        for clause in of_type(node, "extends_type_clause"):
            bases += [self._type(base, depth) for base in children(clause)]
        for clause in of_type(node, "class_heritage"):
            bases += [self.value(field(base, "value") or base, depth) for base in children(clause)[:1]]
        return Shape(members, tuple(bases))

    def _type(self, node: Node | None, depth: int) -> ScriptValue:
        if not node or depth >= limits.DRIFT_DEPTH:
            return UNKNOWN
        kind, inside, depth = node.type, children(node), depth + 1
        if kind in ("type_identifier", "identifier"):
            return self._variable(node, self._scopes.types(node))
        if kind in _TYPE_LISTS:
            return OneOf(tuple(self._type(one, depth) for one in inside if one.type != "literal_type"))
        if kind == "nested_type_identifier":
            return Access(self.value(inside[0], depth), text_of(inside[-1]))
        if kind == "type_query":
            return SameType(self.value(inside[0], depth))
        if kind == "object_type":
            return self._shape(node, depth)
        if kind != "generic_type":
            return UNKNOWN
        argument = self._type(first(inside[-1]), depth)
        if text_of(inside[0]) == "ReturnType" and isinstance(argument, SameType):
            return SameType(CallValue(argument.model, (), line_of(node)))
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


def _has_value(binding: Binding) -> bool:
    return binding.value is not None and unwrapped(binding.value).type not in ("null", "undefined")


def _method_of(call: Node) -> str:
    return text_of(field(field(call, "function"), "property"))


def _changed_variables(scopes: ScriptScopes, harmless: Collection[str]) -> set[Binding]:
    """The first binding of each variable whose object or array is altered, or is given to code that may alter it."""
    targets = [field(node, "argument") for node in scopes.nodes("unary_expression") if of_type(node, "delete")]
    for assignment in scopes.nodes("assignment_expression", "augmented_assignment_expression"):
        target = field(assignment, "left")
        if target and target.type in _ACCESSES:
            targets.append(target)
    for call in scopes.nodes("call_expression"):
        callee, method = field(call, "function"), _method_of(call)
        if method in _MUTATORS:
            targets.append(callee)
        names = [one for one in map(unwrapped, arguments_of(call)) if one.type in scopes.name_types]
        if names and method not in harmless and not _only_reads(callee, method):
            targets += names
    changed: set[Binding] = set()
    for target in targets:
        while target and target.type in _ACCESSES:
            target = field(target, "object")
        changed.update(scopes.reaching(target)[:1] if target else ())
    return changed


def _only_reads(callee: Node | None, method: str) -> bool:
    owner = field(callee, "object") or callee
    is_plain = owner is not None and owner.type == "identifier"
    return method in ("toEqual", "toMatchObject") or (is_plain and bool(_READER.fullmatch(text_of(callee))))


def _excused_lines(root: Node, text: str) -> frozenset[int]:
    if not _EXCUSE.search(text):
        return frozenset()
    lines, found = text.split("\n"), set()
    for comment in descendants(root, ("comment",)):
        if _EXCUSE.search(text_of(comment)):
            row = comment.end_point[0] + 1
            while row < len(lines) and lines[row].strip()[:2] in ("", "//"):
                row += 1
            found.add(row + 1)
    return frozenset(found)
