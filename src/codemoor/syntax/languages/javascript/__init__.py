"""JavaScript and the languages that extend it: TypeScript, TSX, and the components of Vue and Svelte."""

import re

from tree_sitter import Node

from codemoor.syntax.definitions import Definition
from codemoor.syntax.languages import Language, declared
from codemoor.syntax.languages.javascript import inline
from codemoor.syntax.nodes import source_of
from codemoor.syntax.parsing import blanked
from codemoor.syntax.quirks import Pieces, Quirks
from codemoor.syntax.tokens import (
    WORD_OR_SIGN,
    comes_first,
    is_operation,
    number,
    only_item,
    string,
    without_brackets,
)

_SCRIPT_OR_COMMENT = re.compile(
    rb"""<!--|^[ \t]*<script(?=[\s>])((?:"[^"<\n]*"|"[^"\n]*"|'[^'\n]*'|[^<>"'])*+)>""", re.MULTILINE
)
_LANG = re.compile(rb"""\blang\s*=\s*["']?(\w+)""")
# JavaScript's grammar refuses a reserved word as the name of a JSX attribute.
_RESERVED_ATTRIBUTE = re.compile(rb"""(class|for)=(?=["'{])""")
_JSX_TEXT = re.compile(rb"&[^{}<]*")
_WRAPPER = re.compile(r"((?:await |new )?(?!function\b|async\b)[A-Za-z_$][\w$]*(?:\s*\.[\w$]+)*)([(<`])")
_WRAPPER_BYTES = 100
_KEY = re.compile(r"[\w$]+|\d+\.\d+")
_KEYED = ("pair", "enum_", "method_", "property_", "field_", "public_field_")


class ScriptQuirks(Quirks):
    def readable(self, source: bytes) -> tuple[bytes, Language]:
        language = self.language
        if language.embeds:
            source, language = _scripts(source)
        if language.name == "javascript":
            source = _RESERVED_ATTRIBUTE.sub(lambda found: found[0].upper(), source)
        return source, language

    def is_harmless(self, error: Node) -> bool:
        """The grammar stumbles on an `&` in the text of JSX."""
        return bool(_JSX_TEXT.fullmatch(error.text or b"") and error.parent and "jsx" in error.parent.type)

    def is_inline_symbol(self, definition: Definition, source: bytes) -> bool:
        return inline.is_symbol(definition, source)

    def shown_value(self, written: str) -> str:
        """The call that makes the value, without its arguments: `createStore(…)`."""
        if not (wrapper := _WRAPPER.match(written, 0, _WRAPPER_BYTES)):
            return ""
        return re.sub(r"\s+\.", ".", wrapper[1]) + ("`…`" if wrapper[2] == "`" else "(…)")

    def pieces(self, node: Node, parent: Node, source: bytes) -> Pieces | None:
        match node.type:
            case "string" | "template_string" if _is_key(node, parent):
                return self._unquoted_key(node, source)
            case "formal_parameters" if parent.type == "arrow_function" and only_item(node):
                return without_brackets(node)
            case "new_expression" if not node.child_by_field_name("arguments"):
                return [*node.children, "(", ")"]
            case "regex_pattern":
                return [source_of(node, source)]
            case "regex_flags":
                return ["".join(sorted(source_of(node, source)))]
            case "jsx_expression" if _is_layout(node, source):
                return []
        return None

    def needs_brackets(self, brackets: Node, inner: Node, outer: Node, source: bytes) -> bool | None:
        if inner.type == "sequence_expression":
            if outer.type == "subscript_expression":
                return comes_first(brackets, outer)
            return not outer.type.endswith(("_statement", "sequence_expression", "substitution"))
        if outer.type == "new_expression":
            return inner.type == "call_expression" or is_operation(inner, source, self.language)
        return True if (inner.type, outer.type) == ("object", "arrow_function") else None

    def _unquoted_key(self, node: Node, source: bytes) -> Pieces | None:
        """`{"a": 1}` as `{a: 1}`."""
        literal = string(node, source, self.language)
        key = str(literal[0]).removeprefix('"') if literal else ""
        if not _KEY.fullmatch(key):
            return None
        is_number = key[0].isdigit() and number(key, self.language) == key
        return [key] if is_number else [*WORD_OR_SIGN.findall(key)]


def _scripts(source: bytes) -> tuple[bytes, Language]:
    """A component with all but its script blocks blanked, and their language."""
    kept, langs, position = bytearray(blanked(source)), set[bytes](), 0
    while opening := _SCRIPT_OR_COMMENT.search(source, position):
        start, attributes = opening.end(), opening[1]
        if attributes and attributes.endswith(b"/"):
            position = start
            continue
        position = source.find(b"-->" if attributes is None else b"</script", start)
        position = len(source) if position < 0 else position
        if attributes is not None and b"json" not in attributes:
            kept[start:position] = source[start:position]
            langs.update(_LANG.findall(attributes))
            if position < len(source) and b"\n" not in source[start:position]:
                kept[position] = ord(";")
    if b"tsx" in langs:
        return bytes(kept), declared("tsx")
    return bytes(kept), declared("typescript" if langs & {b"ts", b"typescript"} else "javascript")


def _is_key(node: Node, parent: Node) -> bool:
    if parent.type.startswith(_KEYED) and node in map(parent.child_by_field_name, ("key", "name", "property")):
        return True
    return parent.type == "enum_body"


def _is_layout(braces: Node, source: bytes) -> bool:
    """JSX braces with only a comment, or with the space that a formatter keeps where it breaks a line."""
    return all(
        child.is_extra or (child.type == "string" and source_of(child, source)[1:-1] == " ")
        for child in braces.named_children
    )


QUIRKS = ScriptQuirks
