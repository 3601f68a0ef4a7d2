"""Which declaration each name in a script stands for, and what is done to it afterwards."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from dataclasses import field as default

from tree_sitter import Node

from codemoor.drift.trees import arguments_of, children, field, string_of, text_of
from codemoor.syntax.nodes import unwrapped

_DECLARED_FUNCTIONS = ("function_declaration", "generator_function_declaration")
_DECLARED_CLASSES = ("class_declaration", "abstract_class_declaration")
FUNCTIONS = (*_DECLARED_FUNCTIONS, "function_expression", "generator_function", "arrow_function", "method_definition")
CLASSES = (*_DECLARED_CLASSES, "class")
TYPES = ("type_alias_declaration", "interface_declaration")
ACCESSES = ("member_expression", "subscript_expression")
_BLOCKS = ("statement_block", "for_statement", "for_in_statement", "catch_clause", "switch_body")
_NAMES = ("identifier", "shorthand_property_identifier", "type_identifier", "this")
_EFFECTS = ("assignment_expression", "augmented_assignment_expression", "unary_expression", "call_expression")
_MUTATORS = ("push", "unshift", "splice", "pop", "shift", "fill", "forEach")
_READER = re.compile(
    rb"(?:console|JSON)\.\w+|Object\.(?:keys|entries|values|freeze)|expect|.*\.to(?:Equal|MatchObject)"
)
_CALLEE_BYTES = 100

Keys = tuple[str | None, ...]


@dataclass(eq=False)
class Binding:
    site: Node
    keys: Keys = ()
    """The way down a destructuring pattern. None is a step that cannot be followed."""
    assigned: list[Node | None] = default(default_factory=list)
    is_changed: bool = False
    handed_to: set[str] = default(default_factory=set)
    """The methods that get it as an argument. A plain function has the empty name."""


@dataclass
class _Scope:
    outer: "_Scope | None"
    is_function: bool
    names: dict[str, Binding] = default(default_factory=dict)


class Scopes:
    def __init__(self, root: Node) -> None:
        self.calls: list[Node] = []
        self.comments: list[Node] = []
        self._scope_of: dict[int, _Scope] = {}
        effects = []
        waiting = [(root, _Scope(None, True))]
        while waiting:
            node, scope = waiting.pop()
            if (kind := node.type) in _NAMES:
                self._scope_of[node.id] = scope
            elif kind == "comment":
                self.comments.append(node)
            elif inside := node.named_children:
                if kind in _EFFECTS:
                    effects.append(node)
                scope = _enter(node, scope)
                waiting += [(child, scope) for child in reversed(inside)]
        for node in effects:
            self._apply(node)

    def binding(self, name: Node | None, as_type: bool = False) -> Binding | None:
        scope = self._scope_of.get(name.id) if name else None
        text = text_of(name) if scope else ""
        while scope:
            if found := (as_type and scope.names.get(f"type {text}")) or scope.names.get(text):
                return found
            scope = scope.outer
        return None

    def _apply(self, node: Node) -> None:
        if node.type == "call_expression":
            self.calls.append(node)
            callee = field(node, "function")
            method = text_of(field(callee, "property"))
            if method in _MUTATORS:
                self._change(callee)
            for handed in filter(None, (self.binding(unwrapped(one)) for one in arguments_of(node))):
                if not _is_reader(callee):
                    handed.handed_to.add(method)
        elif node.type == "unary_expression":
            if text_of(field(node, "operator")) == "delete":
                self._change(field(node, "argument"))
        elif binding := self.binding(field(node, "left")):
            binding.assigned.append(field(node, "right"))
        else:
            self._change(field(node, "left"))

    def _change(self, target: Node | None) -> None:
        while target and target.type in ACCESSES:
            target = field(target, "object")
        if binding := self.binding(target):
            binding.is_changed = True


def _is_reader(callee: Node | None) -> bool:
    return bool(
        callee and callee.end_byte - callee.start_byte < _CALLEE_BYTES and _READER.fullmatch(callee.text or b"")
    )


def key_of(node: Node | None) -> str | None:
    """None when it is computed."""
    return text_of(node) if node and ("identifier" in node.type or node.type == "number") else string_of(node)


def names_in(pattern: Node | None) -> Iterator[tuple[Node, Keys]]:
    waiting: list[tuple[Node | None, Keys]] = [(pattern, ())]
    while waiting:
        node, keys = waiting.pop()
        if not node:
            continue
        if node.type in ("identifier", "type_identifier"):
            yield node, keys
        elif node.type == "shorthand_property_identifier_pattern":
            yield node, (*keys, text_of(node))
        elif node.type == "pair_pattern":
            waiting.append((field(node, "value"), (*keys, key_of(field(node, "key")))))
        elif node.type == "object_pattern":
            waiting += [(child, keys) for child in children(node)]
        elif node.type in ("array_pattern", "rest_pattern"):
            waiting += [(child, (None,)) for child in children(node)]
        else:
            waiting.append((field(node, "pattern") or field(node, "left"), keys))


def parameters_of(function: Node) -> list[Node]:
    return [single] if (single := field(function, "parameter")) else children(field(function, "parameters"))


def _enter(node: Node, scope: _Scope) -> _Scope:
    """Declares what the node declares, and returns the scope of its children."""
    kind = node.type
    if kind in _DECLARED_FUNCTIONS or kind in _DECLARED_CLASSES or kind == "enum_declaration":
        _declare(scope, field(node, "name"), node)
    if kind in FUNCTIONS:
        scope = _Scope(scope, True)
        for parameter in parameters_of(node):
            _declare(scope, parameter, parameter)
        if kind != "arrow_function" and not (node.parent and node.parent.type == "class_body"):
            scope.names["this"] = Binding(node, (None,))
    elif kind in CLASSES:
        scope = _Scope(scope, True, {"this": Binding(node)})
    elif kind in _BLOCKS:
        scope = _Scope(scope, False)
        _declare(scope, field(node, "parameter") or field(node, "left"), node)
    elif kind in ("lexical_declaration", "variable_declaration"):
        home = scope
        while kind == "variable_declaration" and not home.is_function and home.outer:
            home = home.outer
        for declarator in children(node):
            _declare(home, field(declarator, "name"), declarator)
    elif kind in TYPES:
        scope.names[f"type {text_of(field(node, 'name'))}"] = Binding(node)
    elif kind == "import_statement":
        scope.names.update((text_of(name), Binding(node, keys)) for name, keys in _imported(node))
    return scope


def _declare(scope: _Scope, pattern: Node | None, site: Node) -> None:
    for name, keys in names_in(pattern):
        is_repeated = text_of(name) in scope.names
        scope.names[text_of(name)] = Binding(site, (None,) if is_repeated else keys)


def _imported(statement: Node) -> Iterator[tuple[Node | None, Keys]]:
    for part in (part for clause in children(statement) if clause.type == "import_clause" for part in children(clause)):
        if part.type == "identifier":
            yield part, ("default",)
        for one in children(part):
            name = field(one, "name")
            yield (field(one, "alias") or name, (key_of(name),)) if name else (one, ())
