"""C and C++: the preprocessor, which the grammars cannot follow, and declarators."""

import re
from dataclasses import dataclass, field

from tree_sitter import Node

from codemoor.syntax.definitions import Definition
from codemoor.syntax.languages import Language, declared
from codemoor.syntax.nodes import parts, source_of
from codemoor.syntax.parsing import blanked
from codemoor.syntax.quirks import Pieces, Quirks

_CPP = re.compile(
    rb"^[ \t]*(?:(?:class|namespace) [\w: ]+\s*[{;]|template ?<|(?:public|private|protected):|using namespace "
    rb"|#include <[a-z_]+>)",
    re.MULTILINE,
)
_CONDITIONAL = re.compile(rb"^[ \t]*#[ \t]*(if|el|endif)((?:\\\n|/(?![/*])|[^\n/])*)", re.MULTILINE)
_MACRO = rb"(?:_*[A-Z][A-Z0-9]*_[A-Z0-9_]+|INLINE|EXPORT|_[A-Z][a-z]\w*_)"
_ATTRIBUTE_MACROS = re.compile(
    # Between `class` and its name; before a declaration's type; on a line of their own; after its parameters;
    # between its type and its name.
    rb"\b(?:class|struct) (%s)(?= \w+\s*(?:final\b|[:{]))"
    rb"|^[ \t]*(?:(?:static|extern|inline|virtual) )*((?:%s[ \t]+)+)(?=[A-Za-z_][\w:]*(?:[ \t*&<]+[A-Za-z_]|[ *&]*\n))"
    rb"|(?<=[;{}/\n]\n)[ \t]*(%s)[ \t]*$(?!\n\s*[},)]|\n\w+ ?\()"
    rb"|\)(?: const)? ((?:%s ?)+)(?=\s*[;{])"
    rb"|^(?:static )?(?!static|extern|inline|const|unsigned|struct)\w+\*? ([A-Z]*(?:API|CALL|CALLBACK))(?= \w+\()"
    % ((_MACRO,) * 4),
    re.MULTILINE,
)
_MACRO_TOKEN = re.compile(r"""//.*|/\*(?s:.*?)\*/|\\\n|("(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|\w+|\S)""")


class CQuirks(Quirks):
    def readable(self, source: bytes) -> tuple[bytes, Language]:
        source = _ATTRIBUTE_MACROS.sub(_without_macro, without_conditionals(source))
        return source, declared("cpp") if _CPP.search(source) else self.language

    def within_name(self, definition: Definition) -> Node | None:
        """A declarator holds the name, and may hold the value or the parameters too."""
        node, captures = definition.name_node, definition.captures
        if not node.type.endswith("_declarator"):
            return super().within_name(definition)
        inner, parameters = _inner_declarator(node), node.child_by_field_name("parameters")
        if value := node.child_by_field_name("value"):
            captures.setdefault("body", [value])
        # Brackets around the name make a pointer to a function.
        if parameters and inner and inner.type != "parenthesized_declarator":
            captures["parameters"] = [parameters]
            if definition.kind in ("variable", "constant"):
                definition.kind = "prototype"
        return inner

    def parts_after(self, last_part: Node) -> list[Node]:
        """The body of `TEST_CASE("…") { … }`."""
        after = last_part.next_named_sibling if last_part.type == "expression_statement" else None
        return [after] if after and after.type == "compound_statement" else []

    def listed_types(self, parameter_list: Node, source: bytes) -> list[str]:
        qualifiers = parameter_list.parent.children if parameter_list.parent else []
        types = [_parameter_type(node, source) for node in parts(parameter_list)]
        types += [source_of(node, source) for node in qualifiers if node.type in ("type_qualifier", "ref_qualifier")]
        return [name for name in types if name != "void"]

    def pieces(self, node: Node, parent: Node, source: bytes) -> Pieces | None:
        if node.type == "preproc_arg":
            return [token for token in _MACRO_TOKEN.findall(source_of(node, source)) if token]
        return None


@dataclass
class _Conditional:
    """An `#if` whose `#endif` is still to come."""

    disabled: bool
    branches: list[tuple[int, int]] = field(default_factory=list)
    start: int = 0
    """Of the branch that is being read."""


def without_conditionals(source: bytes) -> bytes:
    """Blanks `#if` lines. All branches stay, unless they open or close a bracket: then only the first can."""
    kept, waiting = bytearray(source), list[_Conditional]()

    def blank(start: int, end: int) -> None:
        kept[start:end] = blanked(source[start:end])

    for directive in _CONDITIONAL.finditer(source):
        blank(*directive.span())
        if directive[1] == b"if":
            waiting.append(_Conditional(directive[2].strip() == b"0"))
        elif waiting:
            waiting[-1].branches.append((waiting[-1].start, directive.start()))
        if waiting and directive[1] != b"endif":
            waiting[-1].start = directive.end()
        elif waiting:
            closed = waiting.pop()
            if closed.disabled:
                blank(*closed.branches.pop(0))
            if len(closed.branches) > 1 and not _stands_alone(kept[slice(*closed.branches[0])]):
                blank(closed.branches[1][0], closed.branches[-1][1])
    return bytes(kept)


def _stands_alone(code: bytearray) -> bool:
    """True for whole statements with balanced brackets."""
    lines = (line.strip() for line in reversed(code.splitlines()))
    last = next((line for line in lines if line), b";")
    is_whole = last.endswith((b";", b"}", b",", b"*/")) or b"#" in code or b"//" in last
    return is_whole and code.count(b"{") == code.count(b"}") and code.count(b"(") == code.count(b")")


def _without_macro(found: re.Match[bytes]) -> bytes:
    start, end = (offset - found.start() for offset in found.span(found.lastindex or 0))
    return found[0][:start] + b" " * (end - start) + found[0][end:]


def _parameter_type(parameter: Node, source: bytes) -> str:
    text = source_of(parameter, source)
    declarator = parameter.child_by_field_name("declarator")
    if declarator and (name := _declared_name(declarator)).type == "identifier":
        around = source[parameter.start_byte : name.start_byte] + source[name.end_byte : parameter.end_byte]
        text = around.decode(errors="replace")
    return re.sub(r"\b(?:const|struct|typename)\b|/\*.*?\*/", "", text.partition("=")[0]).strip()


def _declared_name(declarator: Node) -> Node:
    while declarator.type.endswith("_declarator") and (inner := _inner_declarator(declarator)):
        declarator = inner
    return declarator


def _inner_declarator(node: Node) -> Node | None:
    inner = node.child_by_field_name("declarator")
    if inner is None and node.type in ("parenthesized_declarator", "reference_declarator", "variadic_declarator"):
        return node.named_children[-1] if node.named_child_count else None
    return inner or (node.named_child(0) if node.type == "attributed_declarator" else None)


QUIRKS = CQuirks
