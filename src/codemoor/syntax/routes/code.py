"""Reads calls, variables and constant strings, in the same way in each language."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from codemoor.syntax.definitions import Definition
from codemoor.syntax.nodes import ancestors, parts, text_of, unwrapped
from codemoor.syntax.symbols import ParsedFile

_CALLS = ("call", "call_expression", "new_expression")
_MEMBERS = ("attribute", "member_expression", "selector_expression")
_LISTS = ("list", "tuple", "set", "array", "element_value_array_initializer", "literal_value")
_PAIRS = ("keyword_argument", "pair", "element_value_pair")
_SCOPE = re.compile(r"function|method_de|func_literal|lambda|^class(?:_de|$)")
_STEPS = 8


class Call(NamedTuple):
    node: Node
    receiver: Node | None
    name: str
    arguments: list[Node]
    """The positional ones."""
    keywords: dict[str, Node]
    own_parts: list[Node]
    """The name and the arguments, without the calls before it in a chain."""

    def argument(self, position: int, keyword: str) -> Node | None:
        return self.arguments[position] if position < len(self.arguments) else self.keywords.get(keyword)


class Binding(NamedTuple):
    name: Node
    scope: Node
    value: Node | None
    type: str


def _holds(outer: Node, inner: Node) -> bool:
    return outer.start_byte <= inner.start_byte and inner.end_byte <= outer.end_byte


class Code:
    def __init__(self, parsed: ParsedFile, root: Node, path: str) -> None:
        self.parsed = parsed
        self.root = root
        self.path = path
        self._bindings: dict[str, list[Binding]] = {}

    def text(self, node: Node) -> str:
        return text_of(node, self.parsed.source)

    def names(self, pattern: str) -> Iterator[Node]:
        """The names that match. What merely looks like one, in a comment or a string, is no node of its own."""
        for match in re.finditer(rf"(?<![\w$])(?:{pattern})(?![\w$])".encode(), self.parsed.source):
            node = self.root.descendant_for_byte_range(*match.span())
            if node and node.byte_range == match.span() and (node.type.endswith("identifier") or node.type in _MEMBERS):
                yield node

    def calls(self, pattern: str) -> Iterator[Call]:
        """The calls of the functions and methods whose name matches."""
        for name in self.names(rf"(?:{pattern})(?=\s*[(<])"):
            callee = name.parent if name.parent and name.parent.type in _MEMBERS else name
            if (call := self.call(callee.parent)) and call.own_parts[0] == name:
                yield call

    def call(self, node: Node | None) -> Call | None:
        if node is None or (node := unwrapped(node)).type not in _CALLS:
            return None
        if not (listed := node.child_by_field_name("arguments")):
            return None
        callee = parts(node)[0]
        receiver, name = (parts(callee)[0], parts(callee)[-1]) if callee.type in _MEMBERS else (None, callee)
        arguments = [child for child in parts(listed) if child.type not in _PAIRS]
        return Call(node, receiver, self.text(name), arguments, self.keywords(listed), [name, listed])

    def keywords(self, node: Node) -> dict[str, Node]:
        """Keyword arguments, an object's properties, or an annotation's elements."""
        pairs = [parts(child) for child in parts(node) if child.type in _PAIRS]
        return {self.text(pair[0]): pair[-1] for pair in pairs}

    def enclosing(self, node: Node) -> Definition | None:
        """The innermost definition around a node, decorators included."""
        start = node.start_byte
        definitions = reversed(self.parsed.definitions)
        return next((one for one in definitions if one.parts[0].start_byte <= start < one.parts[-1].end_byte), None)

    def binding(self, use: Node) -> Binding | None:
        """The assignment or parameter that a variable stands for: the last before it, in the innermost scope."""
        if use.type != "identifier" and use.type not in _MEMBERS:
            return None
        name = self.text(use)
        if name not in self._bindings:
            self._bindings[name] = [bound for node in self.names(re.escape(name)) if (bound := self._bound_at(node))]
        visible = [
            one for one in self._bindings[name] if _holds(one.scope, use) and not (one.value and _holds(one.value, use))
        ]
        return max(
            visible,
            key=lambda one: (
                one.scope.start_byte,
                one.name.start_byte if one.name.start_byte <= use.start_byte else -1,
            ),
            default=None,
        )

    def value(self, node: Node) -> Node:
        """What a variable was given. Any other expression is its own value."""
        for _ in range(_STEPS):
            node = unwrapped(node)
            if not (binding := self.binding(node)) or not binding.value:
                break
            node = binding.value
        return node

    def items(self, node: Node) -> list[Node]:
        """The members of a list. Anything else is a list of one."""
        value = self.value(node)
        value = parts(value)[-1] if value.type == "composite_literal" else value
        return parts(value) if value.type in _LISTS else [node]

    def strings(self, node: Node | None) -> list[str]:
        return [text for item in (self.items(node) if node else ()) if (text := self.string(item)) is not None]

    def string(self, node: Node | None, steps: int = _STEPS) -> str | None:
        """None unless the whole text is evident in this file."""
        if node is None or not steps:
            return None
        node = self.value(node)
        kind, inside = node.type, parts(node)
        if kind in ("string_start", "string_end"):
            return ""
        if kind in ("string_fragment", "escape_sequence") or kind.endswith("_content"):
            return self.text(node)
        operator = node.child_by_field_name("operator")
        if not (
            "string" in kind
            or kind in ("interpolation", "template_substitution")
            or (operator and operator.type == "+")
        ):
            return None
        pieces = []
        for child in inside:
            if (piece := self.string(child, steps - 1)) is None:
                return None
            pieces.append(piece)
        return "".join(pieces)

    def _bound_at(self, name: Node) -> Binding | None:
        target = name.parent if name.parent and name.parent.type == "expression_list" else name
        if not (site := target.parent):
            return None
        value = site.child_by_field_name("right") or site.child_by_field_name("value")
        if value and _holds(value, name):
            return None
        if "parameter" in site.type:
            value = None
        elif not re.search("^assignment|declarator|var_declaration|(?:var|const)_spec", site.type):
            return None
        if value and value.type == "expression_list":
            value = parts(value)[0] if len(parts(value)) == 1 else None
        # `self.router` is shared by the methods of its class.
        scopes = (
            one
            for one in ancestors(site)
            if _SCOPE.search(one.type) and (name.type == "identifier" or one.type.startswith("class"))
        )
        declared = site.child_by_field_name("type")
        return Binding(name, next(scopes, self.root), value, self.text(declared) if declared else "")
