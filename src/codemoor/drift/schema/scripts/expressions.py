"""Turns a script's expressions and types into values."""

import re
from collections.abc import Collection, Iterator

from tree_sitter import Node

from codemoor import limits
from codemoor.drift.schema.scripts import values as v
from codemoor.drift.schema.scripts.scopes import ACCESSES, CLASSES, FUNCTIONS, Binding, Scopes, key_of, parameters_of
from codemoor.drift.trees import arguments_of, children, field, string_of, text_of
from codemoor.syntax.nodes import descendants, first, line_of, unwrapped

_NAMES = ("identifier", "shorthand_property_identifier", "this")
_SAME_MEMBERS = ("Omit", "Pick", "Readonly", "Partial", "Required", "NonNullable", "Promise", "Awaited", "InstanceType")
_TYPE_LISTS = ("type_annotation", "parenthesized_type", "union_type", "intersection_type")
_HOLDS_STATEMENTS = re.compile(r"^switch|(?:statement|block|clause)$")
_NOTHING = v.Either(())


class Expressions:
    def __init__(self, scopes: Scopes, harmless: Collection[str]) -> None:
        """`harmless` are the methods that do not change their arguments."""
        self._scopes = scopes
        self._harmless = harmless
        self._numbers: dict[Binding, int] = {}
        self._bindings: list[Binding] = []

    def variables(self) -> list[v.Value]:
        """Of every variable met so far. The list of bindings grows while it is read."""
        return [self._bound(binding) for binding in self._bindings]

    def value(self, node: Node | None, depth: int = 0) -> v.Value:
        if not node or (depth := depth + 1) > limits.DRIFT_DEPTH:
            return v.UNKNOWN
        node = unwrapped(node)
        kind = node.type
        if kind in _NAMES:
            return self.variable(node)
        if kind in ACCESSES:
            name = key_of(field(node, "property")) or string_of(field(node, "index"))
            return v.Member(self.value(field(node, "object"), depth), name) if name else v.UNKNOWN
        if kind == "call_expression":
            return self._call(node, depth)
        if kind == "object" and not node.has_error:
            return v.Object(tuple(self._entry(child, depth) for child in children(node)))
        if kind == "array":
            return v.Array(tuple(self.value(child, depth) for child in children(node)))
        if kind in FUNCTIONS:
            results = [self.value(result, depth) for result in _results(node)]
            return v.Function(v.Either(tuple(results)) if results else v.UNKNOWN)
        if kind in CLASSES:
            return self._shape(node, depth)
        if kind in ("null", "undefined"):
            return _NOTHING
        if options := _options(node):
            return v.Either(tuple(self.value(option, depth) for option in options))
        return v.UNKNOWN if (text := string_of(node)) is None else v.Text(text)

    def variable(self, name: Node, as_type: bool = False) -> v.Variable:
        if not (binding := self._scopes.binding(name, as_type) or self._scopes.binding(name, True)):
            return v.Variable(text_of(name), None)
        if binding not in self._numbers:
            self._numbers[binding] = len(self._bindings)
            self._bindings.append(binding)
        return v.Variable(text_of(name), self._numbers[binding])

    def _call(self, node: Node, depth: int) -> v.Value:
        callee, arguments = field(node, "function"), arguments_of(node)
        is_loader = callee and callee.type in ("identifier", "import") and text_of(callee) in ("require", "import")
        if is_loader and arguments:
            return v.Imported(module, "") if (module := string_of(arguments[0])) else v.UNKNOWN
        line = line_of(field(callee, "property") or node)
        return v.Call(self.value(callee, depth), tuple(self.value(one, depth) for one in arguments), line)

    def _entry(self, node: Node, depth: int) -> v.Entry:
        if node.type == "spread_element":
            return v.Entry(None, self.value(children(node)[0], depth), line_of(node))
        name = key_of(field(node, "key") or field(node, "name") or node)
        value = v.UNKNOWN if name is None else self.value(field(node, "value") or node, depth)
        return v.Entry(name, value, line_of(node))

    def _bound(self, binding: Binding) -> v.Value:
        value = self._declared(binding.site)
        for key in binding.keys:
            if isinstance(value, v.Imported) and key and not value.name:
                value = v.Imported(value.module, key)
            else:
                value = v.Member(value, key) if key else v.UNKNOWN
        value = v.Either((value, *map(self.value, binding.assigned)))
        return v.Touched(value) if binding.is_changed or not binding.handed_to.issubset(self._harmless) else value

    def _declared(self, site: Node) -> v.Value:
        kind = site.type
        if kind == "import_statement":
            return v.Imported(string_of(field(site, "source")) or "", "")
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

    def _initial(self, site: Node, depth: int) -> v.Value:
        given, annotation = field(site, "value"), field(site, "type")
        if given and given.type not in ("null", "undefined"):
            return self.value(given, depth)
        return self._type(annotation, depth) if annotation else _NOTHING

    def _callback_parameter(self, site: Node) -> v.Value:
        function = site.parent.parent if site.parent and site.parent.type == "formal_parameters" else site.parent
        if function and function.type in FUNCTIONS and parameters_of(function)[:1] == [site]:
            call = function.parent.parent if function.parent and function.parent.type == "arguments" else None
            if isinstance(method := self.value(field(call, "function")), v.Member):
                return v.CallbackParameter(method)
        return v.UNKNOWN

    def _shape(self, node: Node, depth: int) -> v.Shape:
        members: dict[str, v.Value] = {}
        for member in children(field(node, "body") or node):
            name = key_of(field(member, "name") or field(member, "property")) or ""
            if name == "constructor":
                members |= self._constructed(member, depth)
            elif member.type == "method_definition":
                method = self.value(member, depth)
                is_getter = any(child.type == "get" for child in member.children)
                members[name] = v.Call(method, (), line_of(member)) if is_getter else method
            elif field(member, "value") or field(member, "type"):
                members[name] = self._initial(member, depth)
        bases = []
        for clause in children(node):
            if clause.type == "extends_type_clause":
                bases += [self._type(base, depth) for base in children(clause)]
            elif clause.type == "class_heritage":
                bases += [self.value(field(base, "value") or base, depth) for base in children(clause)[:1]]
        # Any method may change a field.
        return v.Shape({name: v.Touched(one) for name, one in members.items()}, tuple(bases))

    def _constructed(self, constructor: Node, depth: int) -> dict[str, v.Value]:
        members = {
            text_of(field(parameter, "pattern")): self._type(field(parameter, "type"), depth)
            for parameter in parameters_of(constructor)
            if any(child.type in ("accessibility_modifier", "readonly") for child in parameter.children)
        }
        for assignment in descendants(constructor, ("assignment_expression",)):
            if text_of(field(target := field(assignment, "left"), "object")) == "this":
                members[text_of(field(target, "property"))] = self.value(field(assignment, "right"), depth)
        return members

    def _type(self, node: Node | None, depth: int) -> v.Value:
        if not node or (depth := depth + 1) > limits.DRIFT_DEPTH:
            return v.UNKNOWN
        kind, inside = node.type, children(node)
        if kind in ("type_identifier", "identifier"):
            return self.variable(node, as_type=True)
        if kind in _TYPE_LISTS:
            return v.Either(tuple(self._type(one, depth) for one in inside if one.type != "literal_type"))
        if kind == "nested_type_identifier":
            return v.Member(self.value(inside[0], depth), text_of(inside[-1]))
        if kind == "type_query":
            return v.Like(self.value(inside[0], depth))
        if kind == "object_type":
            return self._shape(node, depth)
        if kind != "generic_type":
            return v.UNKNOWN
        argument = self._type(first(inside[-1]), depth)
        if text_of(inside[0]) == "ReturnType" and isinstance(argument, v.Like):
            return v.Like(v.Call(argument.model, (), line_of(node)))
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
