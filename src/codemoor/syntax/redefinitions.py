"""Finds the later definitions that take a symbol's name from it, in the languages that allow that."""

from codemoor.syntax.definitions import Definition
from codemoor.syntax.symbols import ParsedFile

# Nameless scopes, in each of which a name means something else.
_CLOSED = ("statement_block", "object", "table_constructor", "do_block", "block_body", "do_statement")
_MERGED_KINDS = ("interface", "module", "enum", "type")


def redefinitions(parsed: ParsedFile, position: int) -> list[Definition]:
    own = parsed.definitions[position]
    if not parsed.language.redefines or not _is_replaceable(own):
        return []
    after = parsed.definitions[position + 1 :]
    namesakes = [one for one in after if (one.symbol.name, one.symbol.owners) == (own.symbol.name, own.symbol.owners)]
    return [one for one in (*own.repeats, *namesakes) if _is_replaceable(one) and _scope(one) == _scope(own)]


def _is_replaceable(definition: Definition) -> bool:
    """Not a setter, an overload's signature, or what a second definition adds to, such as a class in Ruby."""
    if definition.is_inline:
        return False
    is_merged = definition.kind in _MERGED_KINDS or definition.node.type == "class"
    return not is_merged and "companion" not in definition.captures and definition.name_node.text != b"_"


def _scope(definition: Definition) -> tuple[object, ...]:
    around = definition.node.parent
    while around and around.type not in _CLOSED:
        around = around.parent
    is_static = any(child.type == "static" for child in definition.node.children)
    receivers = [node.text for name in ("trait", "_exports") for node in definition.captures.get(name, ())]
    return around, is_static, receivers
