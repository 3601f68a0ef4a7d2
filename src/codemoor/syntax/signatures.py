"""A definition's header, on one line, without comments, bodies or values that could be secret."""

import re

from tree_sitter import Node

from codemoor import limits
from codemoor.masking import mask
from codemoor.syntax.definitions import Definition
from codemoor.syntax.languages import Language
from codemoor.syntax.nodes import is_comment, text_of
from codemoor.syntax.records import VALUE_KINDS
from codemoor.text import shorten

# Any other value stays out of a signature: it is the constant's body, and may be a secret.
_PLAIN_VALUE = re.compile(r"[-\d_.*/+< ()]{1,24}|0[xob][\da-f_]{1,16}|true|false|none|null|nil", re.IGNORECASE)
_WRAPPER = re.compile(r"((?:await |new )?(?!function\b|async\b)[A-Za-z_$][\w$]*(?:\s*\.[\w$]+)*)([(<`])")
_WRAPPER_BYTES = 100
_MAY_HOLD_A_FUNCTION = re.compile(rb"=|\bfunction\b|\{|\blambda\b")
_ANONYMOUS_FUNCTIONS = frozenset(
    {
        "anonymous_function",
        "arrow_function",
        "closure_expression",
        "function_expression",
        "generator_function",
        "lambda",
        "lambda_expression",
        "lambda_literal",
    }
)


def signature_of(definition: Definition, source: bytes, language: Language) -> str:
    name, whole = definition.name_node, definition.parts[-1]
    if definition.kind == "element":
        tag = text_of(definition.captures["header"][0], source)
        return shorten(f'<{tag} id="{text_of(name, source)}">', limits.SIGNATURE_CHARACTERS)
    body = definition.captured("body") or definition.captured("value")
    start, end = whole.start_byte, _header_end(definition, body, source)
    gaps = _not_in_signature(whole, name.start_byte, end)
    if body and body.end_byte <= name.start_byte:
        gaps.append(body.byte_range)  # typedef struct { … } name
    inner = _inner_bodies(whole, end) if _MAY_HOLD_A_FUNCTION.search(source, name.end_byte, end) else set()
    pieces = []
    for gap_start, gap_end in sorted({*gaps, *inner}):
        is_shown = gap_start >= start and (gap_start, gap_end) in inner
        pieces.append(source[start:gap_start] + ("…".encode() if is_shown else b""))
        start = max(start, gap_end)
    pieces.append(source[start:end])
    header = " ".join(b" ".join(pieces)[: 8 * limits.SIGNATURE_CHARACTERS].decode(errors="replace").split())
    header = header.replace("( ", "(").replace(", )", ")").replace(" )", ")").replace("… ,", "…,")
    header = header.rstrip(" {:;=,\\")
    if body and definition.kind in VALUE_KINDS and (value := _shown_value(body, source, language)):
        header += f" {value}" if header.startswith(("#", "@", "export default")) else f" = {value}"
    return shorten(mask(header) if set(header) & set("\"'`=") else header, limits.SIGNATURE_CHARACTERS)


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


def _shown_value(body: Node, source: bytes, language: Language) -> str:
    if _PLAIN_VALUE.fullmatch(value := text_of(body, source).strip()):
        return value
    if language.is_script and (wrapper := _WRAPPER.match(value, 0, _WRAPPER_BYTES)):
        return re.sub(r"\s+\.", ".", wrapper[1]) + ("`…`" if wrapper[2] == "`" else "(…)")
    return ""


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


def _inner_bodies(whole: Node, end: int) -> set[tuple[int, int]]:
    """Of the functions that a header holds, as a parameter's default or a base's argument."""
    bodies, waiting = set(), [whole]
    while waiting:
        for child in waiting.pop().named_children:
            if child.start_byte >= end:
                break
            if child.type in _ANONYMOUS_FUNCTIONS and child.end_byte <= end:
                bodies.add((child.child_by_field_name("body") or child).byte_range)
            else:
                waiting.append(child)
    return bodies
