"""One spelling for each string and number. Stored fingerprints depend on this."""

import re
import textwrap

from tree_sitter import Node

from codemoor.syntax.languages import Language

WORD_OR_SIGN = re.compile(r"\w+|\S")
_HOLE = "\x05"

_PLAIN = re.compile(r"""(["'])((?:(?!#[{@])[^"'\\$])*)\1""")
_OPENING = re.compile(r"""([A-Za-z]{0,3})("{3}|'{3}|["'`])""")
_ESCAPE = re.compile(r"\\(x[\da-fA-F]{2}|u[\da-fA-F]{4}|U[\da-fA-F]{8}|N\{[\w -]*\}|\r?\n[ \t]*|.)")
_DECIMAL = re.compile(r"([+-]?)([\d_]*)(?:(\.)([\d_]*))?(?:e\+?(-?)(\d+))?([a-z%]\w*)?")
_KEY = re.compile(r"[\w$]+|\d+\.\d+")


def verbatim(text: str, language: Language) -> str:
    if language.either_quote and (plain := _PLAIN.fullmatch(text)):
        text = f'"{plain[2]}"'
    return text if language.name == "bash" else _dedented(text)


def number(text: str, language: Language) -> str:
    text = text.lower()
    if text.startswith(("0x", "0b", "0o")) or not (decimal := _DECIMAL.fullmatch(text)):
        return text
    sign, whole, point, fraction, exponent_sign, exponent, suffix = decimal.groups("")
    fraction, power = fraction.rstrip("0"), exponent.lstrip("0")
    has_integers = not language.is_script and language.name != "css"
    point = "." if fraction or (has_integers and (point or exponent)) else ""
    return f"{sign}{whole or 0}{point}{fraction}{f'e{exponent_sign}{power}' if power else ''}{suffix}"


def string(node: Node, parent: Node, source: bytes, language: Language) -> list[Node | str] | None:
    """One token for its text, the same in any quotes or pieces, then the code that it holds. None for no string."""
    is_joined = node.type == "concatenated_string"
    marks, texts = "", []
    holes: list[Node] = []
    for piece in [child for child in node.children if not child.is_extra] if is_joined else [node]:
        inside = [child for child in piece.children if child.type in ("interpolation", "template_substitution")]
        text = _with_holes(piece, inside, source)
        if not (opening := _OPENING.match(text)) or not text.endswith(opening[2], opening.end()):
            return None
        prefix, quote = opening[1].lower(), opening[2]
        content = text[opening.end() : -len(quote)]
        if "f" in prefix:
            content = content.replace("{{", "{").replace("}}", "}")
        is_raw = "r" in prefix or (quote == "`" and language.name == "go")
        texts.append(content.replace("\\", "\\\\") if is_raw else _ESCAPE.sub(_escape, content))
        is_character = quote == "'" and language.name != "python" and not language.is_script
        marks = prefix.strip("fru") + ("'" if is_character else '"')
        holes += inside
    content = _dedented("".join(texts))
    if language.is_script and _KEY.fullmatch(content) and _is_key(node, parent):
        is_number = content[0].isdigit() and number(content, language) == content
        return [content] if is_number else list(WORD_OR_SIGN.findall(content))
    return [marks + content, *holes]


def _with_holes(node: Node, holes: list[Node], source: bytes) -> str:
    starts = [node.start_byte, *(hole.end_byte for hole in holes)]
    ends = [*(hole.start_byte for hole in holes), node.end_byte]
    return _HOLE.join(source[start:end].decode(errors="replace") for start, end in zip(starts, ends, strict=True))


def _escape(escape: re.Match[str]) -> str:
    code = escape[1]
    if code in ('"', "'"):
        return code
    return "" if code[0] in "\r\n" else f"\\{code[0]}{code[1:].lower()}"


def _dedented(text: str) -> str:
    """The lines of a text block move along with the code, but not against each other."""
    first, line_break, rest = text.replace("\r\n", "\n").partition("\n")
    return first + line_break + textwrap.dedent(rest) if line_break else first


def _is_key(node: Node, parent: Node) -> bool:
    if parent.type == "enum_body":
        return True
    return parent.type.startswith(("pair", "enum_", "method_", "property_", "field_", "public_field_")) and any(
        parent.child_by_field_name(field) == node for field in ("key", "name", "property")
    )
