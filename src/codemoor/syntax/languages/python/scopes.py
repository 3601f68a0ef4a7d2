"""Binds Python's names, and follows the order of statements to say which bindings a use may see."""

import sys
from typing import Literal, NamedTuple

from tree_sitter import Node

from codemoor.syntax.nodes import first, of_type, parts, unwrapped
from codemoor.syntax.scopes import Binding, BindingKind, Keys, Scope, Scopes, string_of, text_of, visits

COMPREHENSIONS = ("list_comprehension", "set_comprehension", "dictionary_comprehension", "generator_expression")
IMPORTS = ("import_statement", "import_from_statement")
MOST_BINDINGS = 200
"""The order of statements is not followed for a name that one scope binds more often."""

_SEQUENCES = ("pattern_list", "tuple_pattern", "list_pattern", "expression_list", "tuple", "list")
_SPLATS = ("list_splat_pattern", "dictionary_splat_pattern", "list_splat")


class _Block(NamedTuple):
    """Statements that run one after another."""

    end: int
    loops: tuple[int, ...]
    """Where each loop around it starts to repeat."""


class _Effect(NamedTuple):
    """When a binding holds."""

    start: int
    certain_until: int
    """Up to here it has surely replaced the earlier ones."""
    loops: tuple[int, ...] = ()


_AT_ANY_TIME = _Effect(-1, -1)


class PythonScopes(Scopes):
    """An assignment to `self.name` in a method is bound in the class, as ".name"."""

    call_types = ("call",)
    member_fields = {"attribute": ("object", "attribute")}  # noqa: RUF012

    def __init__(self, root: Node) -> None:
        self.star_imports: list[str] = []
        self._last_star_import = -1
        self.receivers: dict[Binding, Scope] = {}
        """Each `self` or `cls`, with its method."""
        self._decorators: dict[int, list[Node]] = {}
        self._outer_names: dict[tuple[Scope, str], str] = {}
        """The type of the statement that declares a name `global` or `nonlocal`."""
        self._chained: set[int] = set()
        self._blocks = [_Block(sys.maxsize, ())]
        self._effects: dict[Binding, _Effect] = {}
        self._globals: list[Binding] = []
        """What functions assign to the module's names. They come after the module's own bindings."""
        super().__init__(root)
        for binding in self._globals:
            self.bind(self.module, binding)

    def reaching(self, use: Node) -> list[Binding]:
        """The nearest earlier binding comes first."""
        if use.type == "attribute":
            owner = self._class_of(use, self.around(use))
            return owner.bindings.get(f".{text_of(use.child_by_field_name('attribute'))}", []) if owner else []
        if use.type != "identifier":
            return []
        name, position, start = text_of(use), use.start_byte, self.around(use)
        if start.kind == "block" and start.parent and _is_in_first_iterable(use, start.node):
            start = start.parent
        found: list[Binding] = []
        scope = self.declaring(name, start)
        while scope:
            live, is_certain = self._live(scope.bindings[name], position, _runs_later(start, scope))
            if scope.kind != "class":
                # A function's own name hides the outer ones even before it is bound.
                return found + (live if live or scope is self.module else scope.bindings[name])
            found += live
            scope = None if is_certain else self._declaring_outside(name, scope)
        return found

    def final(self, name: str, scope: Scope) -> list[Binding]:
        """The bindings that may hold once a module or the body of a class has run."""
        return self._live(scope.bindings[name], scope.end, False)[0]

    def declaring(self, name: str, scope: Scope | None) -> Scope | None:
        if scope is None or name in scope.bindings:
            return scope
        return self._declaring_outside(name, scope)

    def value(self, node: Node) -> Node:
        """A later `from x import *` may replace a string that the module has set, as local settings do."""
        value = super().value(node)
        is_replaceable = value.type == "string" and value.end_byte < self._last_star_import and value != unwrapped(node)
        return node if is_replaceable else value

    def string(self, node: Node | None) -> str | None:
        """Code in other files may set an attribute, so its text is not evident."""
        value = self.value(node) if node else None
        target = value.parent.child_by_field_name("left") if value and value.parent and value != node else None
        return None if target and target.type == "attribute" else string_of(value)

    def decorators(self, definition: Node) -> list[Node]:
        return self._decorators.get(definition.id, [])

    def _declaring_outside(self, name: str, scope: Scope) -> Scope | None:
        """What is defined in the body of a class does not see the names of that body."""
        while scope.parent:
            is_global = self._outer_names.get((scope, name)) == "global_statement"
            scope = self.module if is_global else scope.parent
            if scope.kind != "class" and name in scope.bindings:
                return scope
        return None

    def _live(self, bindings: list[Binding], position: int, runs_later: bool) -> tuple[list[Binding], bool]:
        """Those that may hold at the position, and whether one of them surely does."""
        if len(bindings) > MOST_BINDINGS:
            return bindings, False
        earlier: list[Binding] = []
        others: list[Binding] = []
        settled_at = -1
        for binding in reversed(bindings):
            effect = self._effects[binding]
            if effect is _AT_ANY_TIME or effect.start > position:
                others.append(binding)
            elif settled_at < 0:
                earlier.append(binding)
                if position <= effect.certain_until:
                    settled_at = effect.start
        for binding in others:
            effect = self._effects[binding]
            comes_round = any(settled_at < loop <= position for loop in effect.loops)
            if runs_later or comes_round or effect is _AT_ANY_TIME:
                earlier.append(binding)
        return earlier, settled_at >= 0

    def _class_of(self, attribute: Node, scope: Scope) -> Scope | None:
        """The class whose `self` or `cls` an attribute is read from."""
        name = text_of(attribute.child_by_field_name("object"))
        method = self.declaring(name, scope)
        return method.parent if method and method.bindings[name][0] in self.receivers else None

    @visits("block")
    def _block(self, node: Node, _scope: Scope) -> None:
        self._blocks.append(_Block(node.end_byte, self._block_around(node).loops))

    @visits("for_statement", "while_statement")
    def _loop(self, node: Node, scope: Scope) -> None:
        items, body = node.child_by_field_name("right"), node.child_by_field_name("body") or node
        start = items.end_byte if items else node.start_byte
        self._blocks.append(_Block(node.end_byte, (*self._block_around(node).loops, start)))
        effect = _Effect(start, body.end_byte, self._blocks[-1].loops)
        self._unpack(scope, node.child_by_field_name("left"), "item", node, items, effect)

    @visits(*COMPREHENSIONS)
    def _comprehension(self, node: Node, scope: Scope) -> None:
        inside = self.open("block", node, scope)
        for clause in of_type(node, "for_in_clause"):
            target, items = clause.child_by_field_name("left"), clause.child_by_field_name("right")
            self._unpack(inside, target, "item", clause, items, _Effect(inside.start, -1))

    @visits("decorated_definition")
    def _decorated(self, node: Node, _scope: Scope) -> None:
        if definition := node.child_by_field_name("definition"):
            self._decorators[definition.id] = [value for one in of_type(node, "decorator") for value in parts(one)[:1]]

    @visits("class_definition")
    def _class(self, node: Node, scope: Scope) -> None:
        self._define("class", node, scope)

    @visits("function_definition", "lambda")
    def _function(self, node: Node, scope: Scope) -> None:
        inside = self._define("function", node, scope)
        is_static = any(text_of(one).rpartition(".")[2] == "staticmethod" for one in self.decorators(node))
        is_method = scope.kind == "class" and node.type != "lambda" and not is_static
        for position, parameter in enumerate(parts(node.child_by_field_name("parameters"))):
            target = parameter.child_by_field_name("name") or parameter
            if target.type == "typed_parameter":
                target = parts(target)[0]
            is_splat = target.type in _SPLATS
            if (name := first(target) if is_splat else target) and name.type == "identifier":
                keys = (None,) if is_splat else ()
                binding = Binding(name, "parameter", parameter, keys=keys, type=parameter.child_by_field_name("type"))
                self._record(inside, binding, _Effect(inside.start, inside.end))
                if is_method and not position and not is_splat:
                    self.receivers[binding] = inside

    def _define(self, kind: Literal["class", "function"], node: Node, scope: Scope) -> Scope:
        """Only the body is inside: defaults, annotations and bases are evaluated around it."""
        name, body = node.child_by_field_name("name"), node.child_by_field_name("body")
        if name:
            self._record(scope, Binding(name, kind, node, node), self._after(node))
        return self.open(kind, node, scope, name, (body.start_byte if body else node.end_byte, node.end_byte))

    @visits("global_statement", "nonlocal_statement")
    def _outer(self, node: Node, scope: Scope) -> None:
        if scope is not self.module:
            self._outer_names.update(((scope, text_of(name)), node.type) for name in parts(node))

    @visits(*IMPORTS)
    def _import(self, node: Node, scope: Scope) -> None:
        source = source_of(node)
        if of_type(node, "wildcard_import"):
            self.star_imports.append(source)
            self._last_star_import = node.start_byte
        for one in node.children_by_field_name("name"):
            path, alias = one.child_by_field_name("name") or one, one.child_by_field_name("alias")
            name = alias or first(path) or path
            if source:
                binding = Binding(name, "import", node, keys=(text_of(path),), module=source)
            else:
                binding = Binding(name, "import", node, module=text_of(path if alias else name))
            self._record(scope, binding, self._after(node))

    @visits("assignment")
    def _assignment(self, node: Node, scope: Scope) -> None:
        """In `a = b = 1`, the outermost assignment binds all the names."""
        if node.id in self._chained:
            return
        chain, value = [node], node.child_by_field_name("right")
        while value and value.type == "assignment":
            self._chained.add(value.id)
            chain.append(value)
            value = value.child_by_field_name("right")
        for site in chain:
            self._unpack(scope, site.child_by_field_name("left"), "variable", site, value, self._after(node))

    @visits("augmented_assignment")
    def _update(self, node: Node, scope: Scope) -> None:
        """It builds on the earlier bindings, and so does not replace them."""
        target, value = node.child_by_field_name("left"), node.child_by_field_name("right")
        self._unpack(scope, target, "unknown", node, value, self._perhaps_after(node))

    @visits("named_expression")
    def _walrus(self, node: Node, scope: Scope) -> None:
        effect = self._perhaps_after(node) if scope.kind != "block" else _AT_ANY_TIME
        while scope.kind == "block" and scope.parent:
            scope = scope.parent
        self._unpack(
            scope, node.child_by_field_name("name"), "variable", node, node.child_by_field_name("value"), effect
        )

    @visits("delete_statement")
    def _delete(self, node: Node, scope: Scope) -> None:
        self._unpack(scope, first(node), "unknown", node, None, self._after(node))

    @visits("type_alias_statement")
    def _type_alias(self, node: Node, scope: Scope) -> None:
        self._unpack(scope, first(first(node)), "type", node, None, self._after(node))

    @visits("as_pattern")
    def _as(self, node: Node, scope: Scope) -> None:
        """The site is the item of a `with`, the clause of an `except`, or a pattern."""
        site = node.parent or node
        target = first(node.child_by_field_name("alias")) or parts(node)[-1]
        effect = self._after(node)
        if site.type != "with_item":
            effect = effect._replace(certain_until=site.end_byte)
        self._unpack(scope, target, "alias", site, first(node), effect)

    @visits("case_pattern", "keyword_pattern", "splat_pattern")
    def _capture(self, node: Node, scope: Scope) -> None:
        name = node.children[-1]
        if name.type == "dotted_name" and name.child_count == 1:
            name = name.children[0]
        if name.type == "identifier":
            self._record(scope, Binding(name, "alias", node), self._perhaps_after(node))

    def _unpack(
        self, scope: Scope, target: Node | None, kind: BindingKind, site: Node, value: Node | None, effect: _Effect
    ) -> None:
        annotation = site.child_by_field_name("type")
        waiting: list[tuple[Node, Keys]] = [(target, ())] if target else []
        while waiting:
            node, keys = waiting.pop()
            if node.type == "identifier":
                self._record(scope, Binding(node, kind, site, value, keys, annotation), effect)
            elif node.type == "attribute" and (owner := self._class_of(node, scope)):
                name = f".{text_of(node.child_by_field_name('attribute'))}"
                self.bind(owner, Binding(node, kind, site, value, keys, annotation), name)
            elif node.type in _SEQUENCES:
                waiting += [(part, (*keys, position)) for position, part in enumerate(parts(node))]
            elif node.type in (*_SPLATS, "parenthesized_expression"):
                waiting += [(part, (*keys, None)) for part in parts(node)]

    def _record(self, scope: Scope, binding: Binding, effect: _Effect) -> None:
        name = text_of(binding.node)
        declared = self._outer_names.get((scope, name))
        self._effects[binding] = _AT_ANY_TIME if declared else effect
        if declared == "nonlocal_statement":
            self.assign(scope, binding)
        elif declared:
            self._globals.append(binding)
        else:
            self.bind(scope, binding, name)

    def _after(self, node: Node) -> _Effect:
        block = self._block_around(node)
        return _Effect(node.end_byte, block.end, block.loops)

    def _perhaps_after(self, node: Node) -> _Effect:
        return _Effect(node.end_byte, -1, self._block_around(node).loops)

    def _block_around(self, node: Node) -> _Block:
        while self._blocks[-1].end <= node.start_byte:
            self._blocks.pop()
        return self._blocks[-1]


def source_of(statement: Node) -> str:
    """What follows the `from` of an import. Empty in a plain `import`."""
    return "".join(text_of(statement.child_by_field_name("module_name")).split())


def imported_names(statement: Node) -> list[str]:
    """What follows `import`, without aliases."""
    return [text_of(one.child_by_field_name("name") or one) for one in statement.children_by_field_name("name")]


def caught(statement: Node) -> list[str]:
    """What each `except` of a `try` names."""
    return [" ".join(map(text_of, parts(clause)[:-1])) for clause in of_type(statement, "except_clause")]


def _is_in_first_iterable(use: Node, comprehension: Node) -> bool:
    """That part of a comprehension is evaluated outside it."""
    items = next((one.child_by_field_name("right") for one in of_type(comprehension, "for_in_clause")), None)
    return items is not None and items.start_byte <= use.start_byte < items.end_byte


def _runs_later(scope: Scope, outer: Scope) -> bool:
    """True when a function lies between the two, so that `outer` may have gone on before the code runs."""
    while scope is not outer and scope.parent:
        if scope.kind == "function" or scope.node.type == "generator_expression":
            return True
        scope = scope.parent
    return False
