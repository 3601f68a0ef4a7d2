"""A definition that a query found: its name, its signature, and what tells it from its overloads."""

import re
from collections import Counter
from dataclasses import dataclass, field

from tree_sitter import Node

from codemoor.core import limits
from codemoor.core.masking import mask
from codemoor.core.text import shorten
from codemoor.syntax.languages import Language
from codemoor.syntax.nodes import is_comment, parts, text_of
from codemoor.syntax.records import VALUE_KINDS, Symbol

_QUALIFIED = {
    "qualified_identifier": ("scope", "name"),
    "scope_resolution": ("scope", "name"),
    "dot_index_expression": ("table", "field"),
    "method_index_expression": ("table", "method"),
    "object_reference": ("schema", "name"),
}
# These name a type or a module by its path: `Pool<T>::Slot`, `Shop.Cart`.
_PATHS = {"alias", "user_type", "template_type", "template_function", *_QUALIFIED}
_TYPE_ARGUMENTS = re.compile(r"<.*>", re.DOTALL)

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
    symbol: Symbol = field(init=False)

    def captured(self, name: str) -> Node | None:
        """The capture of that name, else the node's field of that name."""
        nodes = self.captures.get(name)
        return nodes[0] if nodes else self.node.child_by_field_name(name)


def definition_of(captures: dict[str, list[Node]]) -> Definition:
    label = next(name for name in captures if name.startswith("definition."))
    definition = Definition(captures[label][0], captures["name"][0], label.partition(".")[2], captures)
    while inner := _within_name(definition):
        definition.name_node = inner
    return definition


def written_names(definition: Definition, source: bytes) -> tuple[str, ...]:
    """The owners that the definition itself names, and then its name."""
    names = [name for owner in definition.captures.get("owner", ()) for name in _names(owner, source)]
    names += _names(definition.name_node, source)
    return (f"#{names[-1]}",) if definition.kind == "element" else tuple(names)


def declared_name(declarator: Node) -> Node:
    """The name within a C declarator."""
    while declarator.type.endswith("_declarator") and (inner := _inner_declarator(declarator)):
        declarator = inner
    return declarator


def _within_name(definition: Definition) -> Node | None:
    """One step from a qualified name or a C declarator towards the name itself, noting what it passes."""
    node, captures = definition.name_node, definition.captures
    kind = node.type
    if fields := _QUALIFIED.get(kind):
        if owner := node.child_by_field_name(fields[0]):
            captures.setdefault("owner", []).append(owner)
        return node.child_by_field_name(fields[1])
    if not kind.endswith("_declarator"):
        return None
    inner = _inner_declarator(node)
    if value := node.child_by_field_name("value"):
        captures.setdefault("body", [value])
    # Brackets around the name make a pointer to a function.
    if inner and inner.type != "parenthesized_declarator" and (parameters := node.child_by_field_name("parameters")):
        captures["parameters"] = [parameters]
        if definition.kind in ("variable", "constant"):
            definition.kind = "prototype"
    return inner


def _inner_declarator(node: Node) -> Node | None:
    inner = node.child_by_field_name("declarator")
    if inner is None and node.type in ("parenthesized_declarator", "reference_declarator", "variadic_declarator"):
        return node.named_children[-1] if node.named_child_count else None
    return inner or (node.named_child(0) if node.type == "attributed_declarator" else None)


def _names(node: Node, source: bytes) -> list[str]:
    text, kind = text_of(node, source), node.type
    if kind == "operator_cast":
        text = text.partition("(")[0]
    names = re.split(r"::|\.", _TYPE_ARGUMENTS.sub("", text).lstrip(":")) if kind in _PATHS else [text]
    return [shorten(_unquoted(name.strip()), limits.NAME_CHARACTERS) for name in names]


def _unquoted(name: str) -> str:
    name = name.removeprefix("@") if name.startswith('@"') else name
    return name[1:-1] if name[:1] in "\"'`" and name[-1:] == name[:1] else name


def tell_apart(definitions: list[Definition], source: bytes, language: Language) -> None:
    groups: dict[str, list[Definition]] = {}
    for definition in definitions:
        groups.setdefault(definition.symbol.qualified, []).append(definition)
    for group in (group for group in groups.values() if len(group) > 1):
        suffixes = [suffix_of(definition, source, language) for definition in group]
        if len(set(suffixes)) == 1:
            suffixes = [""] * len(group)
        uses, seen = Counter(suffixes), Counter[str]()
        for definition, suffix in zip(group, suffixes, strict=True):
            seen[suffix] += 1
            ordinal = f"#{seen[suffix]}" if uses[suffix] > 1 else ""
            definition.symbol = definition.symbol._replace(suffix=suffix + ordinal)


def suffix_of(definition: Definition, source: bytes, language: Language) -> str:
    traits = definition.captures.get("trait")
    types = [text_of(traits[0], source)] if traits else _parameter_types(definition, source, language)
    if types is None:
        return f"({definition.kind})"
    written = re.sub(r"\b(?:\w+::)+", "", "".join(",".join(types).split()))
    return f"({mask(written.replace('::', '.'))[: limits.NAME_CHARACTERS]})"


def _parameter_types(definition: Definition, source: bytes, language: Language) -> list[str] | None:
    if language.name == "swift" and definition.kind in ("function", "constructor"):
        return [_labelled_type(node, source) for node in definition.node.named_children if node.type == "parameter"]
    if not (listed := definition.captured("parameters")):
        return None
    parameters = parts(listed)
    match language.name:
        case "c" | "cpp":
            qualifiers = listed.parent.children if listed.parent else []
            types = [_c_type(node, source) for node in parameters]
            types += [text_of(node, source) for node in qualifiers if node.type in ("type_qualifier", "ref_qualifier")]
            return [name for name in types if name != "void"]
        case "elixir":
            return [str(len(parameters))]
        case "kotlin":
            return [text_of(node, source).partition(":")[2] for node in parameters if node.type == "parameter"]
        case "csharp":  # The type and the name of `params` are not in a node of their own.
            parameters = [node for node in parameters if node.type != "identifier"]
    return [_parameter_type(node, source) for node in parameters]


def _parameter_type(parameter: Node, source: bytes) -> str:
    """The type; in untyped code, the name."""
    if parameter.type != "array_type" and (annotation := parameter.child_by_field_name("type")):
        brackets = parameter.child_by_field_name("dimensions")
        return text_of(annotation, source).lstrip(": ") + (text_of(brackets, source) if brackets else "")
    before, dots, _ = text_of(parameter, source).partition("=")[0].partition("...")
    return before.removeprefix("final ") + dots


def _labelled_type(parameter: Node, source: bytes) -> str:
    names, _, written = text_of(parameter, source).partition(":")
    return f"{names.partition(' ')[0]}:{written}"


def _c_type(parameter: Node, source: bytes) -> str:
    text = text_of(parameter, source)
    declarator = parameter.child_by_field_name("declarator")
    if declarator and (name := declared_name(declarator)).type == "identifier":
        around = source[parameter.start_byte : name.start_byte] + source[name.end_byte : parameter.end_byte]
        text = around.decode(errors="replace")
    return re.sub(r"\b(?:const|struct|typename)\b|/\*.*?\*/", "", text.partition("=")[0]).strip()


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
