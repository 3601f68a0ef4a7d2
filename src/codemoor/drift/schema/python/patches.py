"""Finds the statements that add attributes to a class or a table from outside."""

import re
from collections.abc import Callable, Iterator

from tree_sitter import Node

from codemoor.drift.schema.python.facts import (
    ELEMENT,
    Attribute,
    Call,
    Defined,
    Display,
    Expression,
    Free,
    Imported,
    Patch,
    Typed,
)
from codemoor.drift.schema.python.scopes import Place, Walk
from codemoor.drift.trees import field, text_of

_BY_ARGUMENT = ("setattr", "contribute_to_class")
_PATCHERS = (*_BY_ARGUMENT, "add_to_class", "append_column", "add_property", "add_properties")
_DECLARES = re.compile(r"(?:Column|column|relationship|property)\(")

_Read = Callable[[Node | None, Place], Expression]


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
