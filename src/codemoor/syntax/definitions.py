"""A definition that a query found: its names and its signature."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

from tree_sitter import Node

from codemoor.core import limits
from codemoor.core.masking import mask
from codemoor.core.text import shorten
from codemoor.syntax.languages import Language
from codemoor.syntax.nodes import is_comment, source_of
from codemoor.syntax.records import VALUE_KINDS, Symbol

_TYPE_ARGUMENTS = re.compile(r"<.*>", re.DOTALL)
_RUNNER = re.compile(rb"[\w$.]{1,60}")

# Any other value stays out of a signature: it is the constant's body, and may be a secret.
_PLAIN_VALUE = re.compile(r"[-\d_.*/+< ()]{1,24}|0[xob][\da-f_]{1,16}|true|false|none|null|nil", re.IGNORECASE)
_MAY_HOLD_A_SECRET = re.compile(r"""["'`]|=(?! ?(?:None|True|False|null|nil|true|false)[,)])""")
_MAY_HOLD_A_FUNCTION = re.compile(rb"=|\bfunction\b|\{|\blambda\b")


@dataclass
class Definition:
    """A symbol with its place in the tree."""

    node: Node
    name_node: Node
    kind: str
    captures: dict[str, list[Node]]
    parts: list[Node] = field(default_factory=list)
    """The node with its attributes before it, or the wrapper that holds both; then any later clauses."""
    clauses: list["Definition"] = field(default_factory=list)
    """The later clauses of a function that is written as several."""
    repeats: list["Definition"] = field(default_factory=list)
    """The later assignments to a constant or a variable, which are no symbols."""
    symbol: Symbol = field(init=False)

    @property
    def is_inline(self) -> bool:
        """Code that is handed to a call, such as a test or a store's action. No other id or hash depends on it."""
        return "inline" in self.captures

    def captured(self, name: str) -> Node | None:
        """The capture of that name, else the node's field of that name."""
        nodes = self.captures.get(name)
        return nodes[0] if nodes else self.node.child_by_field_name(name)


def written_names(
    definition: Definition, source: bytes, language: Language, length: int = limits.NAME_CHARACTERS
) -> tuple[str, ...]:
    """The owners that the definition itself names, and then its name."""
    nodes = (*definition.captures.get("owner", ()), definition.name_node)
    names = [shorten(name, length) for node in nodes for name in _names(node, source, language)]
    return (f"#{names[-1]}",) if definition.kind == "element" else tuple(names)


def _names(node: Node, source: bytes, language: Language) -> list[str]:
    text, kind = source_of(node, source), node.type
    if kind == "operator_cast":
        text = text.partition("(")[0]
    is_path = kind in language.paths or kind in language.qualified
    names = re.split(r"::|\.", _TYPE_ARGUMENTS.sub("", text).lstrip(":")) if is_path else [text]
    return [_unquoted(name.strip()) for name in names]


def _unquoted(name: str) -> str:
    name = name.removeprefix("@") if name.startswith('@"') else name
    return name[1:-1] if name[:1] in "\"'`" and name[-1:] == name[:1] else name


def parameter_type(parameter: Node, source: bytes) -> str:
    """The type; in untyped code, the name."""
    if parameter.type != "array_type" and (annotation := parameter.child_by_field_name("type")):
        brackets = parameter.child_by_field_name("dimensions")
        return source_of(annotation, source).lstrip(": ") + (source_of(brackets, source) if brackets else "")
    before, dots, _ = source_of(parameter, source).partition("=")[0].partition("...")
    return before.removeprefix("final ") + dots


def signature_of(definition: Definition, source: bytes, language: Language, show: Callable[[str], str]) -> str:
    """`show` gives what the signature has of a value that is not a plain one."""
    name, whole = definition.name_node, definition.parts[-1]
    if definition.kind == "element":
        tag = source_of(definition.captures["header"][0], source)
        return shorten(f'<{tag} id="{source_of(name, source)}">', limits.SIGNATURE_CHARACTERS)
    runner = _RUNNER.match(source, definition.node.start_byte) if definition.is_inline else None
    if runner and definition.kind == "test":
        return f"{runner[0].decode()}(…)"  # The title is in its id.
    body = definition.captured("body") or definition.captured("value")
    start, end = whole.start_byte, _header_end(definition, body, source)
    gaps = _not_in_signature(whole, name.start_byte, end)
    if body and body.end_byte <= name.start_byte:
        gaps.append(body.byte_range)  # typedef struct { … } name
    inner = _inner_bodies(whole, end, language) if _MAY_HOLD_A_FUNCTION.search(source, name.end_byte, end) else set()
    pieces = []
    for gap_start, gap_end in sorted({*gaps, *inner}):
        is_shown = gap_start >= start and (gap_start, gap_end) in inner
        pieces.append(source[start:gap_start] + ("…".encode() if is_shown else b""))
        start = max(start, gap_end)
    pieces.append(source[start:end])
    header = " ".join(b" ".join(pieces)[: 8 * limits.SIGNATURE_CHARACTERS].decode(errors="replace").split())
    header = header.replace("( ", "(").replace(", )", ")").replace(" )", ")").replace("… ,", "…,")
    header = header.rstrip(" {:;=,\\")
    if body and body.type == "arguments" and definition.is_inline:
        header = header.replace(" .", ".") + "(…)"
    elif body and definition.kind in VALUE_KINDS:
        written = source_of(body, source).strip()
        if value := written if _PLAIN_VALUE.fullmatch(written) else show(written):
            header += f" {value}" if header.startswith(("#", "@", "export default")) else f" = {value}"
    return shorten(mask(header) if _MAY_HOLD_A_SECRET.search(header) else header, limits.SIGNATURE_CHARACTERS)


def _header_end(definition: Definition, body: Node | None, source: bytes) -> int:
    node, name_end = definition.node, definition.name_node.end_byte
    if last := definition.captures.get("header"):
        return last[0].end_byte
    if body and body.start_byte >= name_end:
        return body.start_byte
    end = node.end_byte
    if definition.kind in VALUE_KINDS or definition.kind == "type":
        found = source.find(b"{" if definition.kind == "type" else b"=", name_end, end)
        return found if found >= 0 else end
    closer = node.child(node.child_count - 1) if node.child_count else None
    return closer.start_byte if closer and closer.type == "end" else end


def _not_in_signature(whole: Node, name_start: int, end: int) -> list[tuple[int, int]]:
    """The comments in a header, and the decorators before its name."""
    gaps, waiting = [], [(whole, 0)]
    while waiting:
        node, depth = waiting.pop()
        for child in node.named_children:
            if child.start_byte >= end:
                break
            kind = child.type
            is_decoration = "decorator" in kind or "annotation" in kind or "attribute" in kind
            if is_comment(kind) or (is_decoration and child.end_byte <= name_start):
                gaps.append(child.byte_range)
            elif depth < 3 and child.named_child_count:
                waiting.append((child, depth + 1))
    return gaps


def _inner_bodies(whole: Node, end: int, language: Language) -> set[tuple[int, int]]:
    """Of the functions that a header holds, as a parameter's default or a base's argument."""
    bodies, waiting = set(), [whole]
    while waiting:
        for child in waiting.pop().named_children:
            if child.start_byte >= end:
                break
            if child.type in language.lambdas and child.end_byte <= end:
                bodies.add((child.child_by_field_name("body") or child).byte_range)
            else:
                waiting.append(child)
    return bodies
