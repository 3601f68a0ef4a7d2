"""One walk over a Python file: its scopes, what they bind, and where the statements of interest stand."""

import re
from dataclasses import dataclass
from dataclasses import field as default
from typing import NamedTuple

from tree_sitter import Node

from codemoor.core import limits
from codemoor.drift.schema.python_facts import ELEMENT, FIRST, Defined, Expression, Imported, Typed
from codemoor.drift.trees import COMPREHENSIONS, IMPORTS, caught, children, field, read_import, text_of
from codemoor.syntax.nodes import descendants

_PATTERNS = (
    "pattern_list",
    "tuple_pattern",
    "list_pattern",
    "list_splat_pattern",
    "as_pattern_target",
    "tuple",
    "list",
)
_EXPECTS_FAILURE = re.compile(rb"raises|Raises|suppress\(|expect_warn|\.throws")
_CATCHES_FAULT = re.compile(r"\b(?:TypeError|FieldError|FieldDoesNotExist|CompileError)\b")
_LEAVES = frozenset({"identifier", "string", "comment", "integer"})


@dataclass(eq=False)
class Scope:
    node: Node
    outer: "Scope | None"
    bindings: dict[str, list["Binding"]] = default(default_factory=dict)
    returns: list[tuple[Node, "Place"]] = default(default_factory=list)
    sets_attributes: bool = False
    has_loop: bool = False


class Place(NamedTuple):
    scope: Scope
    block: Node
    loop_start: int | None = None
    may_raise: bool = False


class Binding(NamedTuple):
    position: int
    place: Place
    value: "Node | Expression"
    part: str = ""
    """ELEMENT or FIRST of the value, or ANNOTATED by it."""


ANNOTATED = "annotated"


class Walk:
    def __init__(self, root: Node) -> None:
        self.module = Scope(root, None)
        self.scopes: dict[int, Scope] = {}
        """Of classes and functions, by node."""
        self.decorators: dict[int, list[Node]] = {}
        self.classes: list[tuple[Node, Place]] = []
        self.calls: list[tuple[Node, Place]] = []
        self.assigned_attributes: list[tuple[Node, Place]] = []
        self.stars: list[str] = []
        self.libraries: set[str] = set()
        waiting = [(root, Place(self.module, root))]
        while waiting:
            node, place = waiting.pop()
            visit = _VISITS.get(node.type)
            inner = (visit and visit(self, node, place)) or place
            body = node.child_by_field_name("body") if inner is not place and node.type in _HEADED else None
            for child in reversed(node.named_children):
                if child.type not in _LEAVES:
                    waiting.append((child, place if body and child != body else inner))

    def _block(self, node: Node, place: Place) -> Place:
        return Place(place.scope, node, place.loop_start, place.may_raise)

    def _call(self, node: Node, place: Place) -> None:
        self.calls.append((node, place))

    def _return(self, node: Node, place: Place) -> None:
        place.scope.returns += [(value, place) for value in children(node)]

    def _decorated(self, node: Node, place: Place) -> None:
        *decorators, definition = children(node)
        self.decorators[definition.id] = [value for one in decorators for value in children(one)[:1]]

    def _class(self, node: Node, place: Place) -> Place:
        self.classes.append((node, place))
        _bind(field(node, "name"), Binding(node.end_byte, place, Defined(node.start_byte)))
        return self._enter(node, place)

    def _function(self, node: Node, place: Place) -> Place:
        _bind(field(node, "name"), Binding(node.end_byte, place, node))
        inner, outer = self._enter(node, place), place.scope.node
        marks = {text_of(one) for one in self.decorators.get(node.id, ())}
        is_method = outer.type == "class_definition" and node.type != "lambda" and "staticmethod" not in marks
        for position, parameter in enumerate(children(field(node, "parameters"))):
            name = next(descendants(parameter, ("identifier",)), None)
            binding = Binding(node.start_byte, inner, None)
            if is_method and not position:
                binding = binding._replace(value=Typed(Defined(outer.start_byte), text_of(name) == "self"))
            elif (annotation := children(field(parameter, "type"))) and not text_of(parameter).startswith("*"):
                binding = Binding(node.start_byte, place, annotation[0], ANNOTATED)
            inner.scope.bindings[text_of(name)] = [binding]
        # A function within a test is often there to be handed to `assertRaises`.
        is_tried = outer.type == "function_definition" and bool(_EXPECTS_FAILURE.search(outer.text or b""))
        return inner._replace(may_raise=place.may_raise or is_tried)

    def _enter(self, node: Node, place: Place) -> Place:
        self.scopes[node.id] = Scope(node, place.scope)
        return Place(self.scopes[node.id], node, None, place.may_raise)

    def _assignment(self, node: Node, place: Place) -> Place | None:
        target, value = field(node, "left") or field(node, "name"), field(node, "right")
        if target and target.type == "attribute":
            self.assigned_attributes.append((node, place))
        _bind(target, Binding(node.end_byte, place, value if node.type == "assignment" else None))
        # A statement that is kept in a variable fails later, where it runs.
        outer = place.scope.node
        if outer.type == "function_definition" and value and value.type == "call" and ".values(" in text_of(value):
            is_tried = _EXPECTS_FAILURE.search(outer.text or b"", node.end_byte - outer.start_byte)
            return place._replace(may_raise=True) if is_tried else None
        return None

    def _loop(self, node: Node, place: Place) -> Place:
        place.scope.has_loop = True
        inner = place._replace(block=node, loop_start=node.start_byte if place.loop_start is None else place.loop_start)
        if source := node.child_by_field_name("right"):
            _bind(field(node, "left"), Binding(source.end_byte, inner, source, ELEMENT))
        return inner

    def _clause(self, node: Node, place: Place) -> None:
        _bind(field(node, "left"), Binding(place.block.start_byte, place, None))

    def _capture(self, node: Node, place: Place) -> None:
        for name in descendants(node, ("identifier",)):
            if (name.next_sibling.type if name.next_sibling else "") != "." and not text_of(name)[:1].isupper():
                _bind(name, Binding(node.end_byte, place, None))

    def _alias(self, node: Node, place: Place) -> None:
        _bind(node, Binding(node.end_byte, place, None))

    def _shared(self, node: Node, place: Place) -> None:
        """`global` and `nonlocal`: the name may change at any time."""
        scope = self.module if node.type == "global_statement" else place.scope.outer or self.module
        for name in children(node):
            _bind(name, Binding(scope.node.end_byte, Place(scope, node, 0), None))

    def _with(self, node: Node, place: Place) -> Place | None:
        return place._replace(may_raise=True) if _EXPECTS_FAILURE.search(children(node)[0].text or b"") else None

    def _try(self, node: Node, place: Place) -> Place | None:
        is_expected = any(map(_CATCHES_FAULT.search, caught(node)))
        return place._replace(may_raise=True) if is_expected else None

    def _import(self, node: Node, place: Place) -> None:
        source, names, is_star = read_import(node)
        if is_star:
            self.stars.append(source)
        modules = [source] if source else [written for written, _ in names]
        self.libraries.update(module.partition(".")[0] for module in modules)
        for written, alias in names:
            top = written.partition(".")[0]
            value = Imported(source, written) if source else Imported(written if alias else top)
            place.scope.bindings.setdefault(alias or top, []).append(Binding(node.end_byte, place, value))


def _bind(target: Node | None, binding: Binding) -> None:
    waiting = [(target, binding)] if target else []
    while waiting:
        node, one = waiting.pop()
        if node.type == "identifier":
            one.place.scope.bindings.setdefault(text_of(node), []).append(one)
        elif node.type in _PATTERNS:
            for position, part in enumerate(children(node)):
                waiting.append((part, one._replace(value=None if position or one.part else one.value, part=FIRST)))


def reaching(name: str, position: int, scope: Scope | None) -> list[Binding]:
    """The bindings that a use of the name may see."""
    start, is_deferred = scope, False
    for _ in range(limits.SCOPE_DEPTH):
        if not scope:
            break
        kind = scope.node.type
        if (bindings := scope.bindings.get(name)) and (scope is start or kind != "class_definition"):
            if is_deferred and kind != "module":
                return bindings
            if found := _live(bindings, scope.node.end_byte if is_deferred else position):
                return found
            if kind not in ("class_definition", "module"):
                return bindings
        is_deferred |= kind in ("function_definition", "lambda")
        scope = scope.outer
    return []


def _live(bindings: list[Binding], position: int) -> list[Binding]:
    found, later = [], []
    for one in reversed(bindings):
        if one.position > position:
            if one.place.loop_start is not None and one.place.loop_start <= position:
                later.append(one)
            continue
        found.append(one)
        if position <= one.place.block.end_byte:
            return found + [other for other in later if (other.place.loop_start or 0) >= one.position]
    return found + later


_HEADED = ("class_definition", "function_definition", "lambda", "try_statement", "for_statement")
_VISITS = {
    "block": Walk._block,
    "call": Walk._call,
    "return_statement": Walk._return,
    "decorated_definition": Walk._decorated,
    "class_definition": Walk._class,
    "for_in_clause": Walk._clause,
    "case_pattern": Walk._capture,
    "as_pattern_target": Walk._alias,
    "with_statement": Walk._with,
    "try_statement": Walk._try,
    **dict.fromkeys(("function_definition", "lambda"), Walk._function),
    **dict.fromkeys(COMPREHENSIONS, Walk._enter),
    **dict.fromkeys(("assignment", "augmented_assignment", "named_expression"), Walk._assignment),
    **dict.fromkeys(("for_statement", "while_statement"), Walk._loop),
    **dict.fromkeys(("global_statement", "nonlocal_statement"), Walk._shared),
    **dict.fromkeys(IMPORTS, Walk._import),
}
