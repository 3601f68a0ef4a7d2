"""Finds the definitions in a syntax tree. `queries/README.md` lists the captures that it reads."""

import re
from typing import NamedTuple

from tree_sitter import Node

from codemoor.core import limits
from codemoor.syntax.definitions import Definition, definition_of, signature_of, suffix_of, tell_apart, written_names
from codemoor.syntax.languages import Language
from codemoor.syntax.nodes import faults, is_comment, last_line, line_of
from codemoor.syntax.parsing import matches, parse, readable
from codemoor.syntax.records import FUNCTION_KINDS, VALUE_KINDS, Symbol

_MERGE_MARKER = re.compile(r"^<{7} .*?^={7}$.*?^>{7} ", re.MULTILINE | re.DOTALL)
# Each step back through a run of comments costs the length of the run.
_DOC_LINES = 200
_FIRST_ONLY_KINDS = VALUE_KINDS | {"rule"}
_TABLE_MEMBERS = ("method_definition", "pair", "field")
_ELIXIR_PREAMBLE = (b"@doc", b"@spec", b"@impl", b"@typedoc", b"@deprecated")


class _Scope(NamedTuple):
    definition: Definition
    owners: tuple[str, ...]
    position: int
    """Of the innermost symbol, which a mere scope is not."""


class ParsedFile(NamedTuple):
    source: bytes
    language: Language
    """The one it was read as: a header may be C++, and a Vue file is JavaScript or TypeScript."""
    root: Node | None
    definitions: list[Definition]
    damage: tuple[tuple[int, int], ...]
    """The ranges of lines that the parser could not read."""

    @property
    def symbols(self) -> tuple[Symbol, ...]:
        return tuple(definition.symbol for definition in self.definitions)


def parse_file(text: str, language: Language) -> ParsedFile:
    source = text.encode(errors="replace")
    code, language = readable(source, language)
    root = parse(code, language)
    if root is None:
        return ParsedFile(source, language, None, [], ((1, text.count("\n") + 1),))
    found = _find(root, language)
    definitions = _nest(found, source, language)
    if repeated := _repeated_prototypes(definitions, source, language):
        definitions = _nest([one for one in found if one.name_node.id not in repeated], source, language)
    tell_apart(definitions, source, language)
    damage = list({(line_of(node), last_line(node)) for node in faults(root)}) if language.strict else []
    # Some grammars read conflict markers as shift operators.
    if "\n>>>>>>> " in text and (conflict := _MERGE_MARKER.search(text)):
        damage.append((text.count("\n", 0, conflict.start()) + 1, text.count("\n", 0, text.rfind("\n>>>>>>> ")) + 2))
    return ParsedFile(source, language, root, definitions, tuple(sorted(damage)))


def _find(root: Node, language: Language) -> list[Definition]:
    found: dict[tuple[int, int], Definition] = {}
    # Where several patterns match one name, the earliest in the query file wins.
    for _, captures in sorted(matches(root, language), key=lambda match: match[0]):
        definition = definition_of(captures)
        found.setdefault(definition.name_node.byte_range, definition)
    return sorted(
        (one for (start, end), one in found.items() if end > start and one.kind != "ignored"),
        key=lambda one: (one.node.start_byte, -one.node.end_byte, one.name_node.start_byte),
    )


def _nest(found: list[Definition], source: bytes, language: Language) -> list[Definition]:
    definitions: list[Definition] = []
    enclosing: list[_Scope] = []
    latest: dict[tuple[str, ...], int] = {}
    for definition in found:
        node = definition.node
        while enclosing and not _encloses(enclosing[-1].definition.node, node):
            enclosing.pop()
        outer, owners, parent = enclosing[-1] if enclosing else (None, (), -1)
        names = _qualify(definition, owners, source)
        if definition.kind == "scope":
            enclosing.append(_Scope(definition, names, parent))
            continue
        if not names[-1] or len(enclosing) > limits.SYMBOL_DEPTH:
            continue
        is_local = outer is not None and outer.kind in FUNCTION_KINDS
        if definition.kind in _FIRST_ONLY_KINDS and (
            is_local or names[-1] == "_" or _assigned(names, latest, definitions)
        ):
            continue
        if outer and "trait" in outer.captures:
            definition.captures.setdefault("trait", outer.captures["trait"])
        if (
            language.clauses
            and names in latest
            and _continues(definitions[latest[names]], definition, source, language)
        ):
            _add_clause(definitions[latest[names]], definition)
        else:
            definition.parts = _parts(node, language)
            first, last = definition.parts[0], definition.parts[-1]
            signature = signature_of(definition, source, language)
            if last.type == "assignment" and language.name == "ruby":
                definition.parts += _heredoc_after(last)
            lines = line_of(first), last_line(definition.parts[-1]), _doc_line(first, source)
            kind = _kind(definition, outer, names)
            definition.symbol = Symbol(
                names[-1],
                names[:-1],
                "",
                kind,
                signature,
                *lines,
                parent,
                is_companion="companion" in definition.captures,
            )
            latest[names] = len(definitions)
            definitions.append(definition)
        enclosing.append(_Scope(definition, names, latest[names]))
    return definitions


def _encloses(outer: Node, node: Node) -> bool:
    return node.start_byte < outer.end_byte and node != outer


def _qualify(definition: Definition, owners: tuple[str, ...], source: bytes) -> tuple[str, ...]:
    written = written_names(definition, source)
    if definition.kind == "element":
        return written  # An id is unique in its page.
    # Inside `Cart`, the owner in `Cart.prototype.add` or `def Cart.parse` is that same one.
    return owners + (written[1:] if len(written) > 1 and owners[-1:] == written[:1] else written)


def _assigned(names: tuple[str, ...], latest: dict[tuple[str, ...], int], definitions: list[Definition]) -> bool:
    return names in latest and definitions[latest[names]].kind in _FIRST_ONLY_KINDS


def _kind(definition: Definition, outer: Definition | None, names: tuple[str, ...]) -> str:
    if definition.kind != "function":
        return definition.kind
    if (
        "parameters" in definition.captures
        and definition.node.type == "function_definition"
        and names[-2:-1] == names[-1:]
    ):
        return "constructor"
    if "owner" in definition.captures:
        return "method"
    if outer is None or outer.kind in FUNCTION_KINDS or outer.kind == "module":
        return "function"
    return "method" if outer.kind not in VALUE_KINDS or definition.node.type in _TABLE_MEMBERS else "function"


def _continues(function: Definition, clause: Definition, source: bytes, language: Language) -> bool:
    """True when only comments and attributes lie between them, and nothing tells them apart."""
    if clause.kind not in FUNCTION_KINDS:
        return False
    if suffix_of(function, source, language) != suffix_of(clause, source, language):
        return False
    before = clause.node.prev_named_sibling
    while before and (before.is_extra or is_comment(before.type) or before.type == "unary_operator"):
        before = before.prev_named_sibling
    return before == function.parts[-1]


def _add_clause(function: Definition, clause: Definition) -> None:
    function.parts.append(clause.node)
    function.clauses.append(clause)
    function.symbol = function.symbol._replace(end_line=last_line(clause.node))


def _repeated_prototypes(definitions: list[Definition], source: bytes, language: Language) -> set[int]:
    """The name nodes of the prototypes whose function this file also defines."""
    prototypes = [one for one in definitions if one.kind == "prototype"]
    if not prototypes:
        return set()

    def key(one: Definition) -> str:
        return one.symbol.qualified + (suffix_of(one, source, language) if language.name == "cpp" else "")

    defined = {key(one) for one in definitions if one.kind == "function"}
    return {one.name_node.id for one in prototypes if key(one) in defined}


def _parts(node: Node, language: Language) -> list[Node]:
    while language.wrappers and (parent := node.parent) and parent.type in language.wrappers:
        if parent.named_child_count > 1 and _has_twin(node):
            break
        node = parent
    parts, before = [node], node.prev_named_sibling if language.attributes else None
    while before and (before.type in language.attributes or before.is_extra):
        if not before.is_extra:
            parts.insert(0, before)
        before = before.prev_named_sibling
    return parts


def _has_twin(node: Node) -> bool:
    """True when the node before or after it, comments aside, is of its own type."""
    before, after = node.prev_named_sibling, node.next_named_sibling
    while before and before.is_extra:
        before = before.prev_named_sibling
    while after and after.is_extra:
        after = after.next_named_sibling
    return any(sibling and sibling.type == node.type for sibling in (before, after))


def _heredoc_after(statement: Node) -> list[Node]:
    """Ruby's grammar puts the text of a heredoc after the statement that it belongs to, or after its block."""
    after = statement.next_sibling or (statement.parent.next_sibling if statement.parent else None)
    return [after] if after and after.type == "heredoc_body" else []


def _doc_line(first: Node, source: bytes) -> int:
    line, line_start = line_of(first), first.start_byte - first.start_point[1]
    if line == 1 or source[line_start - 2 : line_start] == b"\n\n":
        return line
    before, highest = first.prev_sibling, line - _DOC_LINES
    if before is None and (block := first.parent):
        before = block.prev_sibling  # A comment above a block's first statement lies outside the block.
    while before and _documents(before, source) and last_line(before) >= line - 1 > highest:
        earlier = before.prev_sibling
        if earlier and last_line(earlier) == line_of(before):
            break  # It trails the code before it.
        line, before = line_of(before), earlier
    return line


def _documents(node: Node, source: bytes) -> bool:
    kind = node.type
    return is_comment(kind) or (kind == "unary_operator" and source.startswith(_ELIXIR_PREAMBLE, node.start_byte))
