"""Turns a Python file into its facts."""

import re
from collections.abc import Callable, Iterator

from tree_sitter import Node

from codemoor.core import limits
from codemoor.drift.schema.python_facts import (
    ELEMENT,
    Attribute,
    Call,
    ClassFacts,
    Constant,
    Defined,
    Display,
    Either,
    Expression,
    FileFacts,
    Free,
    Function,
    Imported,
    Key,
    Patch,
    Typed,
)
from codemoor.drift.schema.python_scopes import ANNOTATED, Binding, Place, Scope, Walk, reaching
from codemoor.drift.trees import arguments_of, children, field, string_of, text_of, tree_of
from codemoor.syntax.nodes import line_of, unwrapped

_BY_ARGUMENT = ("setattr", "contribute_to_class")
_PATCHERS = (*_BY_ARGUMENT, "add_to_class", "append_column", "add_property", "add_properties")
_DECLARES = re.compile(r"(?:Column|column|relationship|property)\(")

_Read = Callable[[Node | None, Place], Expression]

_DEPTH = 2 * limits.EXPRESSION_DEPTH  # A link of a chain is an attribute and a call.
_DISPLAYS = ("dictionary", "list", "tuple", "set", "list_comprehension")
_NAMES_KEYS = frozenset({"keyword_argument", "dictionary_splat", *_DISPLAYS})
_WRITE = re.compile(r"create|update|insert|values$|save|exec|scalar|relation")
_COMPUTED_BODY = re.compile(r"\b(?:locals|vars)\(\)|\bexec\(")
_NARROWS = re.compile(r"(\w+)\.(?:filter|filter_by|exclude|where|values|order_by|using|returning)\(")
_RETURNS_MATTER = re.compile(r"Manager|Query|get_queryset|declared_attr|_args__|__table__")


def patches(walk: Walk, read: _Read) -> Iterator[Patch]:
    """Also marks the functions that set attributes."""
    for patch in (*_assigned(walk, read), *_called(walk, read)):
        target = patch.target
        if isinstance(target, Attribute) and target.name == ELEMENT and isinstance(target.of, Display):
            yield from (patch._replace(target=key.value) for key in target.of.keys)
        else:
            yield patch


def _assigned(walk: Walk, read: _Read) -> Iterator[Patch]:
    for node, place in walk.assigned_attributes:
        left = field(node, "left")
        if text_of(owner := field(left, "object")) != "self":
            place.scope.sets_attributes = True
            target = read(owner, place)
            is_global = place.scope is walk.module
            if is_global or _is_named(target) or _DECLARES.search(text_of(field(node, "right"))):
                yield Patch(target, text_of(field(left, "attribute")))


def _called(walk: Walk, read: _Read) -> Iterator[Patch]:
    for node, place in walk.calls:
        function = field(node, "function")
        verb = text_of(field(function, "attribute") or (function if function and not function.child_count else None))
        if verb in _PATCHERS and isinstance(call := read(node, place), Call):
            target, name = call.argument(0), call.argument(1, "name")
            if verb not in _BY_ARGUMENT and isinstance(call.of, Attribute):
                target, name = call.of.of, call.argument(0)
            if not (isinstance(target, Typed) and target.is_instance):
                place.scope.sets_attributes = True
                name = name.argument(0) if isinstance(name, Call) and verb == "append_column" else name
                yield Patch(target, name if isinstance(name, str) else "")
        elif _runs_at_start(node, place, walk) and isinstance(call := read(node, place), Call) and call.of:
            yield from (Patch(one, "", call.of) for one in call.given if not isinstance(one, str | None))


def _runs_at_start(call: Node, place: Place, walk: Walk) -> bool:
    is_early = place.scope is walk.module or text_of(field(place.scope.node, "name")) == "ready"
    return is_early and call.parent is not None and call.parent.type == "expression_statement"


def _is_named(target: Expression) -> bool:
    while isinstance(target, Attribute) and target.name != ELEMENT:
        target = target.of
    return isinstance(target, Imported | Defined | Free) or (isinstance(target, Typed) and not target.is_instance)


def python_schema_facts(path: str, text: str) -> FileFacts:
    root = tree_of(path, text)
    return _Reader(Walk(root)).facts() if root else FileFacts({}, (), frozenset(), {}, (), ())


class _Reader:
    def __init__(self, walk: Walk) -> None:
        self._walk = walk
        self._read: dict[int, tuple[Expression, int]] = {}
        self._heights = [0]
        self._attributes: dict[tuple[int, str], Attribute] = {}
        self._free: dict[str, Free] = {}
        self._functions: dict[Function, Function] = {}

    def facts(self) -> FileFacts:
        walk = self._walk
        added = tuple(patches(walk, self._expression))
        calls = (self._expression(node, place) for node, place in walk.calls if _names_keys(node))
        return FileFacts(
            calls=tuple(call for call in calls if isinstance(call, Call) and _may_write(call)),
            names=self._members(walk.module),
            stars=tuple(walk.stars),
            libraries=frozenset(walk.libraries),
            classes={node.start_byte: self._class(node, place) for node, place in walk.classes},
            patches=added,
        )

    def _members(self, scope: Scope) -> dict[str, Expression]:
        return {name: self._bound(name, reaching(name, scope.node.end_byte, scope)) for name in scope.bindings}

    def _class(self, node: Node, place: Place) -> ClassFacts:
        scope = self._walk.scopes[node.id]
        bases, keywords = self._arguments(field(node, "superclasses"), place)
        statements = [one for one in children(field(node, "body")) if not one.type.endswith("_definition")]
        is_computed = scope.has_loop or node.has_error or any(_COMPUTED_BODY.search(text_of(one)) for one in statements)
        return ClassFacts(
            name=text_of(field(node, "name")),
            line=line_of(node),
            bases=bases,
            keywords=keywords,
            decorators=tuple(self._expression(one, place) for one in self._walk.decorators.get(node.id, ())),
            members=self._members(scope),
            is_computed=is_computed,
        )

    def _expression(self, node: Node | None, place: Place) -> Expression:
        """Names are replaced by their values, so the height of a result is limited as well as the depth of the walk."""
        if not node or len(self._heights) > _DEPTH:
            return None
        node = unwrapped(node)
        if node.id not in self._read:
            self._read[node.id] = None, 0
            self._heights.append(0)
            value = self._convert(node, place)
            height = self._heights.pop() + 1
            self._read[node.id] = (value, height) if height <= _DEPTH else (None, 0)
        value, height = self._read[node.id]
        self._heights[-1] = max(self._heights[-1], height)
        return value

    def _convert(self, node: Node, place: Place) -> Expression:
        match node.type:
            case "identifier":
                return self._bound(text_of(node), reaching(text_of(node), node.start_byte, place.scope))
            case "attribute":
                return self._attribute(
                    self._expression(field(node, "object"), place), text_of(field(node, "attribute"))
                )
            case "call":
                return self._call(node, place)
            case "subscript" | "generic_type":
                return self._attribute(self._expression(children(node)[0], place), ELEMENT)
            case "await":
                return self._expression(children(node)[0], place)
            case "none" | "true" | "false":
                return Constant(text_of(node))
            case "function_definition":
                return self._function(node, place)
            case "list_comprehension":
                inner = Place(self._walk.scopes.get(node.id, place.scope), node)
                return Display((Key("", line_of(node), self._expression(field(node, "body"), inner)),), False)
            case kind if kind in _DISPLAYS:
                return Display(tuple(self._key(one, place) for one in children(node)), kind == "dictionary")
        return string_of(node)

    def _attribute(self, of: Expression, name: str) -> Attribute:
        """Equal expressions are one object, which is stored once and resolved once."""
        return self._attributes.setdefault((id(of), name), Attribute(of, name))

    def _call(self, node: Node, place: Place) -> Expression:
        function = self._expression(field(node, "function"), place)
        arguments, keywords = self._arguments(field(node, "arguments"), place)
        if isinstance(function, Free) and function.name == "dict" and not arguments:
            return Display(keywords, True)
        return Call(function, arguments, keywords, line_of(node), place.may_raise)

    def _arguments(self, node: Node | None, place: Place) -> tuple[tuple[Expression, ...], tuple[Key, ...]]:
        arguments, keywords = [], []
        for one in children(node) if node and node.type == "argument_list" else ():
            if one.type in ("keyword_argument", "dictionary_splat"):
                value = self._expression(field(one, "value"), place)
                keywords.append(Key(text_of(field(one, "name")), line_of(one), value))
            else:
                arguments.append(self._expression(one, place))
        return tuple(arguments), tuple(keywords)

    def _key(self, node: Node, place: Place) -> Key:
        value = self._expression(field(node, "key") or node, place)
        if isinstance(value, str):
            return Key(value, line_of(node))
        if node.type == "pair" and isinstance(value, Attribute) and value.name != ELEMENT:
            return Key(value.name, line_of(node), None, value.of or Constant("None"))
        return Key("", line_of(node), value)

    def _bound(self, name: str, bindings: list[Binding]) -> Expression:
        if not bindings:
            return self._free.setdefault(name, Free(name))
        if len(bindings) > 1:
            bindings = [one for one in bindings[:-1] if not _narrows(name, one)] + bindings[-1:]
        options = tuple(self._value(one) for one in bindings[: limits.EXPRESSION_DEPTH])
        if len(options) < len(bindings):
            return None
        return options[0] if len(options) == 1 else Either(options)

    def _value(self, binding: Binding) -> Expression:
        if not isinstance(binding.value, Node):
            return binding.value
        value = self._expression(binding.value, binding.place)
        if binding.part == ANNOTATED:
            return Typed(value, True)
        if binding.part:
            return self._attribute(value, binding.part)
        # A dictionary or list that has a name may have been changed since.
        return None if isinstance(value, Display) and binding.place.scope.node.type != "class_definition" else value

    def _function(self, node: Node, place: Place) -> Function:
        scope = self._walk.scopes[node.id]
        is_method = place.scope.node.type == "class_definition"
        marks = self._walk.decorators.get(node.id, [])
        heads = (*marks, field(node, "name"), field(place.scope.node, "name"), field(place.scope.node, "superclasses"))
        function = Function(bool(marks), _takes(node) if is_method else None, (), scope.sets_attributes)
        if is_method and scope.returns and _RETURNS_MATTER.search(" ".join(map(text_of, heads))):
            return function._replace(returns=tuple(self._expression(*one) for one in scope.returns))
        return self._functions.setdefault(function, function)


def _names_keys(call: Node) -> bool:
    verb = text_of(field(field(call, "function"), "attribute"))
    arguments = arguments_of(call)
    if verb.startswith("assert") or not arguments:
        return False
    if any(one.type in _NAMES_KEYS for one in arguments):
        return True
    return bool(_WRITE.search(verb)) and arguments[-1].type != "string"


def _may_write(call: Call) -> bool:
    """Most calls are to methods, and most methods write nothing. Leaving them out keeps the facts quick to load."""
    callee = call.of
    if isinstance(callee, Attribute) and (_WRITE.search(callee.name) or callee.name == "Table"):
        return True
    while isinstance(callee, Attribute):
        callee = callee.of
    is_method = callee is not call.of and not isinstance(callee, Imported | Free)
    return bool(call.keywords or _WRITE.search(getattr(callee, "name", ""))) and not is_method


def _narrows(name: str, binding: Binding) -> bool:
    """`rows = rows.filter(...)` leaves `rows` what it was."""
    found = _NARROWS.match(text_of(binding.value)) if isinstance(binding.value, Node) and not binding.part else None
    return bool(found and found[1] == name)


def _takes(function: Node) -> frozenset[str] | None:
    parameters = [text_of(one) for one in children(field(function, "parameters"))[1:]]
    names = {found[0] for one in parameters if (found := re.match(r"\w+", one))}
    if not (rest := next((found[1] for one in parameters if (found := re.match(r"\*\*(\w+)", one))), None)):
        return frozenset(names)
    body, method = text_of(field(function, "body")), re.escape(text_of(field(function, "name")))
    named = rf"""\b{rest}(?:\.(?:pop|get|setdefault)\(\s*|\[)["'](\w+)["']|["'](\w+)["'] (?:not )?in {rest}\b"""
    names.update(first or second for first, second in re.findall(named, body))
    handed_on = rf"\bsuper\([\w, ]*\)\.{method}\([^()]*?\*\*{rest}\b"
    remainder, times_handed_on = re.subn(handed_on, "", re.sub(named, "", body))
    return frozenset(names) if times_handed_on and not re.search(rf"\b{rest}\b", remainder) else None
