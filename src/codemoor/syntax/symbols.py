"""Finds the definitions in a syntax tree. `queries/README.md` lists the captures that it reads."""

import re
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from tree_sitter import Node

from codemoor import limits
from codemoor.masking import mask
from codemoor.syntax.languages import Language
from codemoor.syntax.parsing import faults, last_line, matches, parse, text_of
from codemoor.syntax.records import FUNCTION_KINDS, VALUE_KINDS, Symbol
from codemoor.text import shorten

_SIGNATURE_CHARACTERS = 300
_NAME_CHARACTERS = 200
# Any other value stays out of a signature: it is the constant's body, and may be a secret.
_PLAIN_VALUE = re.compile(r"[-\d_.*/+< ()]{1,24}|0[xob][\da-f_]{1,16}|true|false|none|null|nil", re.IGNORECASE)
_MERGE_MARKER = re.compile(r"^<{7} .*?^={7}$.*?^>{7} ", re.MULTILINE | re.DOTALL)


@dataclass
class Definition:
    """A symbol with its place in the tree."""

    node: Node
    name_node: Node
    kind: str
    captures: dict[str, list[Node]]
    parts: list[Node] = field(default_factory=list)
    """The node with its attributes before it, or the wrapper that holds both."""
    symbol: Symbol = field(init=False)

    def captured(self, name: str) -> Node | None:
        """The capture of that name, else the node's field of that name."""
        nodes = self.captures.get(name)
        return nodes[0] if nodes else self.node.child_by_field_name(name)


class ParsedFile(NamedTuple):
    source: bytes
    language: Language
    root: Node | None
    definitions: list[Definition]
    damage: tuple[tuple[int, int], ...]
    """The ranges of lines that the parser could not read."""

    @property
    def symbols(self) -> tuple[Symbol, ...]:
        return tuple(definition.symbol for definition in self.definitions)


def parse_file(text: str, language: Language) -> ParsedFile:
    source = text.encode(errors="replace")
    root = parse(source, language)
    if root is None:
        return ParsedFile(source, language, None, [], ((1, text.count("\n") + 1),))
    definitions = _nest(_find(root, language), source, language)
    _tell_apart(definitions, source)
    damage = list({(node.start_point[0] + 1, last_line(node)) for node in faults(root)})
    # Some grammars read conflict markers as shift operators.
    if "\n>>>>>>> " in text and (conflict := _MERGE_MARKER.search(text)):
        damage.append((text.count("\n", 0, conflict.start()) + 1, text.count("\n", 0, text.rfind("\n>>>>>>> ")) + 2))
    return ParsedFile(source, language, root, definitions, tuple(sorted(damage)))


def _find(root: Node, language: Language) -> list[Definition]:
    found: dict[tuple[int, int], Definition] = {}
    # Where several patterns match one name, the earliest in the query file wins.
    for _, captures in sorted(
        matches(root, language, language.queries or (language.name,)), key=lambda match: match[0]
    ):
        label = next(name for name in captures if name.startswith("definition."))
        name = captures["name"][0]
        if name.end_byte > name.start_byte:
            found.setdefault(name.byte_range, Definition(captures[label][0], name, label.partition(".")[2], captures))
    return sorted(found.values(), key=lambda one: (one.node.start_byte, -one.node.end_byte, one.name_node.start_byte))


def _nest(found: list[Definition], source: bytes, language: Language) -> list[Definition]:
    definitions: list[Definition] = []
    enclosing: list[tuple[Definition, tuple[str, ...], int]] = []
    assigned: set[tuple[str, ...]] = set()
    for definition in found:
        node = definition.node
        while enclosing and (node.start_byte >= enclosing[-1][0].node.end_byte or node == enclosing[-1][0].node):
            enclosing.pop()
        outer, owners, parent = enclosing[-1] if enclosing else (None, (), -1)
        owners += tuple(_name(owner, source) for owner in definition.captures.get("owner", ()))
        name, kind = _name(definition.name_node, source), definition.kind
        if kind == "scope":
            enclosing.append((definition, (*owners, name), parent))
            continue
        is_local = outer is not None and outer.kind in FUNCTION_KINDS
        if not name or len(owners) > limits.SYMBOL_DEPTH:
            continue
        if kind in VALUE_KINDS:
            if is_local or name == "_" or (*owners, name) in assigned:
                continue
            assigned.add((*owners, name))
        if kind == "function" and (
            ("owner" in definition.captures) or (outer and not is_local and outer.kind != "module")
        ):
            kind = "method"
        if outer and "trait" in outer.captures:
            definition.captures.setdefault("trait", outer.captures["trait"])
        definition.parts = _parts(node, language)
        first, last = definition.parts[0], definition.parts[-1]
        signature = _signature(definition, source)
        lines = first.start_point[0] + 1, last_line(last), _doc_line(first)
        definition.symbol = Symbol(name, owners, "", kind, signature, *lines, parent)
        enclosing.append((definition, (*owners, name), len(definitions)))
        definitions.append(definition)
    return definitions


def _name(node: Node, source: bytes) -> str:
    return shorten(text_of(node, source).strip("\"'`"), _NAME_CHARACTERS)


def _parts(node: Node, language: Language) -> list[Node]:
    while language.wrappers and (parent := node.parent) and parent.type in language.wrappers:
        if parent.named_child_count > 1 and sum(child.type == node.type for child in parent.named_children) > 1:
            break
        node = parent
    parts, before = [node], node.prev_named_sibling if language.attributes else None
    while before and (before.type in language.attributes or before.is_extra):
        if not before.is_extra:
            parts.insert(0, before)
        before = before.prev_named_sibling
    return parts


def _doc_line(first: Node) -> int:
    line, before = first.start_point[0] + 1, first.prev_sibling
    while before and "comment" in before.type and last_line(before) >= line - 1:
        earlier = before.prev_sibling
        if earlier and last_line(earlier) == before.start_point[0] + 1:
            break  # It trails the code before it.
        line, before = before.start_point[0] + 1, earlier
    return line


def _signature(definition: Definition, source: bytes) -> str:
    node, name, whole = definition.node, definition.name_node, definition.parts[-1]
    body = definition.captured("body") or definition.captured("value")
    start, end = whole.start_byte, body.start_byte if body and body.start_byte >= name.end_byte else node.end_byte
    if body is None and definition.kind in VALUE_KINDS:
        end = equals if (equals := source.find(b"=", name.end_byte, end)) >= 0 else end
    pieces = []
    for gap_start, gap_end in _not_in_signature(whole, name.start_byte, end):
        pieces.append(source[start:gap_start])
        start = gap_end
    pieces.append(source[start:end])
    header = " ".join(b" ".join(pieces)[: 8 * _SIGNATURE_CHARACTERS].decode(errors="replace").split())
    header = header.replace("( ", "(").replace(", )", ")").replace(" )", ")").rstrip(" {:;=")
    if body and definition.kind in VALUE_KINDS and _PLAIN_VALUE.fullmatch(value := text_of(body, source)):
        header += f" = {value}"
    return shorten(mask(header) if '"' in header or "'" in header else header, _SIGNATURE_CHARACTERS)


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
            if "comment" in kind or (is_decoration and child.end_byte <= name_start):
                gaps.append(child.byte_range)
            elif depth < 3 and child.named_child_count:
                waiting.append((child, depth + 1))
    return sorted(gaps)


def _tell_apart(definitions: list[Definition], source: bytes) -> None:
    groups: dict[str, list[Definition]] = {}
    for definition in definitions:
        groups.setdefault(definition.symbol.qualified, []).append(definition)
    for group in (group for group in groups.values() if len(group) > 1):
        suffixes = [_suffix(definition, source) for definition in group]
        if len(set(suffixes)) == 1:
            suffixes = [""] * len(group)
        uses, seen = Counter(suffixes), Counter[str]()
        for definition, suffix in zip(group, suffixes, strict=True):
            seen[suffix] += 1
            ordinal = f"#{seen[suffix]}" if uses[suffix] > 1 else ""
            definition.symbol = definition.symbol._replace(suffix=suffix + ordinal)


def _suffix(definition: Definition, source: bytes) -> str:
    if traits := definition.captures.get("trait"):
        types = [text_of(traits[0], source)]
    elif parameters := definition.captured("parameters"):
        types = [_parameter_type(node, source) for node in parameters.named_children if not node.is_extra]
    else:
        return f"({definition.kind})"
    written = re.sub(r"\b(?:\w+::)+", "", "".join(",".join(types).split()))
    return f"({mask(written.replace('::', '.'))[:_NAME_CHARACTERS]})"


def _parameter_type(parameter: Node, source: bytes) -> str:
    """The type; in untyped code, the name."""
    if annotation := parameter.child_by_field_name("type"):
        brackets = parameter.child_by_field_name("dimensions")
        return text_of(annotation, source).lstrip(": ") + (text_of(brackets, source) if brackets else "")
    before, dots, _ = text_of(parameter, source).partition("=")[0].partition("...")
    return before.removeprefix("final ") + dots
