"""Finds the definitions in a syntax tree. `languages/README.md` lists the captures that it reads."""

import re
from collections import Counter
from typing import NamedTuple

from tree_sitter import Node

from codemoor.core import limits
from codemoor.core.masking import mask
from codemoor.core.text import shorten
from codemoor.syntax.definitions import Definition, signature_of, written_names
from codemoor.syntax.languages import Language
from codemoor.syntax.nodes import faults, is_comment, last_line, line_of, source_of
from codemoor.syntax.parsing import matches, parse, readable
from codemoor.syntax.quirks import Quirks, quirks_of
from codemoor.syntax.records import FUNCTION_KINDS, VALUE_KINDS, Symbol, without_suffix

_MERGE_MARKER = re.compile(r"^<{7} .*?^={7}$.*?^>{7} ", re.MULTILINE | re.DOTALL)
# Each step back through a run of comments costs the length of the run.
_DOC_LINES = 200
_LINES = re.compile(r"L?\d+([-:]L?\d+)?")
_ESCAPED_QUOTE = re.compile(r"""\\(["'`])""")
# Enough to hold the whole of a secret that starts within a name's length.
_TITLE_CHARACTERS = 8 * limits.NAME_CHARACTERS
_FIRST_ONLY_KINDS = VALUE_KINDS | {"rule"}
_TABLE_MEMBERS = ("method_definition", "pair", "field")


class _Enclosing(NamedTuple):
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
    quirks = quirks_of(language)
    matched = _find(root, quirks)
    found = [one for one in matched if not one.is_inline]
    definitions = _nest(found, source, quirks)
    if repeated := _repeated_prototypes(definitions, source, quirks):
        definitions = _nest([one for one in found if one.name_node.id not in repeated], source, quirks)
    _tell_apart(definitions, source, quirks)
    if inline := [one for one in matched if one.is_inline and quirks.is_inline_symbol(one, source)]:
        definitions = _with_inline(definitions, inline, source, quirks)
    damage = list({(line_of(node), last_line(node)) for node in faults(root)}) if language.strict else []
    # Some grammars read conflict markers as shift operators.
    if "\n>>>>>>> " in text and (conflict := _MERGE_MARKER.search(text)):
        damage.append((text.count("\n", 0, conflict.start()) + 1, text.count("\n", 0, text.rfind("\n>>>>>>> ")) + 2))
    return ParsedFile(source, language, root, definitions, tuple(sorted(damage)))


def _find(root: Node, quirks: Quirks) -> list[Definition]:
    found: dict[tuple[int, int], Definition] = {}
    # Where several patterns match one name, the earliest in the query file wins.
    for _, captures in sorted(matches(root, quirks.language, quirks.language.queries), key=lambda match: match[0]):
        definition = _definition(captures, quirks)
        found.setdefault(definition.name_node.byte_range, definition)
    return sorted((one for (start, end), one in found.items() if end > start and one.kind != "ignored"), key=_order)


def _order(definition: Definition) -> tuple[int, int, int]:
    return definition.node.start_byte, -definition.node.end_byte, definition.name_node.start_byte


def _definition(captures: dict[str, list[Node]], quirks: Quirks) -> Definition:
    label = next(name for name in captures if name.startswith("definition."))
    definition = Definition(captures[label][0], captures["name"][0], label.partition(".")[2], captures)
    while inner := quirks.within_name(definition):
        definition.name_node = inner
    return definition


def _nest(found: list[Definition], source: bytes, quirks: Quirks) -> list[Definition]:
    """The definitions that are symbols, each with its `symbol` set."""
    definitions: list[Definition] = []
    enclosing: list[_Enclosing] = []
    latest: dict[tuple[str, ...], int] = {}
    for definition in found:
        while enclosing and not _encloses(enclosing[-1].definition.node, definition.node):
            enclosing.pop()
        outer, owners, parent = enclosing[-1] if enclosing else (None, (), -1)
        names = _qualify(definition, owners, source, quirks.language)
        if definition.kind == "scope":
            enclosing.append(_Enclosing(definition, names, parent))
            continue
        if not names[-1] or len(enclosing) > limits.SYMBOL_DEPTH:
            continue
        namesake = definitions[latest[names]] if names in latest else None
        if definition.kind in _FIRST_ONLY_KINDS:
            is_local = outer is not None and outer.kind in FUNCTION_KINDS
            if is_local or names[-1] == "_":
                continue
            if namesake and namesake.kind in _FIRST_ONLY_KINDS:
                definition.parts = parts_of(definition.node, quirks.language)
                namesake.repeats.append(definition)
                continue
        if outer and "trait" in outer.captures:
            definition.captures.setdefault("trait", outer.captures["trait"])
        if quirks.language.clauses and namesake and _continues(namesake, definition, source, quirks):
            _add_clause(namesake, definition)
        else:
            _set_symbol(definition, names, _kind(definition, outer, names), parent, source, quirks)
            latest[names] = len(definitions)
            definitions.append(definition)
        enclosing.append(_Enclosing(definition, names, latest[names]))
    return definitions


def _with_inline(
    declared: list[Definition], inline: list[Definition], source: bytes, quirks: Quirks
) -> list[Definition]:
    """Notes store ids, so a helper inside a test keeps the one that it has without the test."""
    definitions: list[Definition] = []
    enclosing: list[_Enclosing] = []
    for definition in sorted([*declared, *inline], key=_order):
        while enclosing and not _encloses(enclosing[-1].definition.node, definition.node):
            enclosing.pop()
        _, owners, parent = enclosing[-1] if enclosing else (None, (), -1)
        if not definition.is_inline:
            definition.symbol = definition.symbol._replace(parent=parent)
        elif len(enclosing) <= limits.SYMBOL_DEPTH and not _is_test_data(definition, enclosing):
            names = (*owners, *_titles(definition, source, quirks.language))
            _set_symbol(definition, names, definition.kind, parent, source, quirks)
        else:
            continue
        enclosing.append(_Enclosing(definition, (*definition.symbol.owners, definition.symbol.name), len(definitions)))
        definitions.append(definition)
    _number([one for one in definitions if one.is_inline], {one.symbol.local_id for one in declared})
    return definitions


def _is_test_data(definition: Definition, enclosing: list[_Enclosing]) -> bool:
    return definition.kind != "test" and any(one.definition.kind == "test" for one in enclosing)


def _titles(definition: Definition, source: bytes, language: Language) -> list[str]:
    """A title may be any text. It is masked here, since an id that a reply masks could not be passed back."""
    titles = []
    for written in written_names(definition, source, language, _TITLE_CHARACTERS):
        printable = "".join(one if one.isprintable() else " " for one in _ESCAPED_QUOTE.sub(r"\1", written))
        title = shorten(mask(" ".join(printable.split())), limits.NAME_CHARACTERS)
        is_misread = without_suffix(f"_::{title}").endswith(":") or _LINES.fullmatch(title)
        titles.append(f'"{title}"' if is_misread else title)
    return titles


def _number(inline: list[Definition], taken: set[str]) -> None:
    """Numbers namesakes. A title may hold `::` or end like a suffix, so each id is split as a stored one is."""
    uses, ordinals = Counter(one.symbol.qualified for one in inline), Counter[str]()
    for definition in inline:
        written = local_id = definition.symbol.qualified
        ordinals[written] = ordinals[written] or int(written in taken)
        while local_id in taken or uses[local_id] > int(local_id == written):
            ordinals[written] += 1
            local_id = f"{written}#{ordinals[written]}"
        taken.add(local_id)
        qualified = without_suffix(local_id)
        *owners, name = qualified.rsplit("::")
        suffix = local_id.removeprefix(qualified)
        definition.symbol = definition.symbol._replace(name=name, owners=tuple(owners), suffix=suffix)


def _set_symbol(
    definition: Definition, names: tuple[str, ...], kind: str, parent: int, source: bytes, quirks: Quirks
) -> None:
    definition.parts = parts_of(definition.node, quirks.language)
    signature = signature_of(definition, source, quirks.language, quirks.shown_value)
    definition.parts += quirks.parts_after(definition.parts[-1])
    first, last = definition.parts[0], definition.parts[-1]
    lines = line_of(first), last_line(last), _doc_line(first, source, quirks)
    is_companion, is_title = "companion" in definition.captures, definition.is_inline and kind == "test"
    definition.symbol = Symbol(names[-1], names[:-1], "", kind, signature, *lines, parent, "", is_companion, is_title)


def _encloses(outer: Node, node: Node) -> bool:
    return node.start_byte < outer.end_byte and node != outer


def _qualify(definition: Definition, owners: tuple[str, ...], source: bytes, language: Language) -> tuple[str, ...]:
    written = written_names(definition, source, language)
    if definition.kind == "element":
        return written  # An id is unique in its page.
    # Inside `Cart`, the owner in `Cart.prototype.add` or `def Cart.parse` is that same one.
    return owners + (written[1:] if len(written) > 1 and owners[-1:] == written[:1] else written)


def _kind(definition: Definition, outer: Definition | None, names: tuple[str, ...]) -> str:
    if definition.kind != "function":
        return definition.kind
    is_named_as_owner = names[-2:-1] == names[-1:]
    if is_named_as_owner and "parameters" in definition.captures and definition.node.type == "function_definition":
        return "constructor"
    if "owner" in definition.captures:
        return "method"
    if outer is None or outer.kind in FUNCTION_KINDS or outer.kind == "module":
        return "function"
    return "method" if outer.kind not in VALUE_KINDS or definition.node.type in _TABLE_MEMBERS else "function"


def _continues(function: Definition, clause: Definition, source: bytes, quirks: Quirks) -> bool:
    """True when only comments and attributes lie between them, and nothing tells them apart."""
    if clause.kind not in FUNCTION_KINDS:
        return False
    if _suffix_of(function, source, quirks) != _suffix_of(clause, source, quirks):
        return False
    before = clause.node.prev_named_sibling
    while before and (before.is_extra or is_comment(before.type) or before.type == "unary_operator"):
        before = before.prev_named_sibling
    return before == function.parts[-1]


def _add_clause(function: Definition, clause: Definition) -> None:
    function.parts.append(clause.node)
    function.clauses.append(clause)
    function.symbol = function.symbol._replace(end_line=last_line(clause.node))


def _repeated_prototypes(definitions: list[Definition], source: bytes, quirks: Quirks) -> set[int]:
    """The name nodes of the prototypes whose function this file also defines."""
    prototypes = [one for one in definitions if one.kind == "prototype"]
    if not prototypes:
        return set()

    def key(one: Definition) -> str:
        return one.symbol.qualified + (_suffix_of(one, source, quirks) if quirks.language.overloads_prototypes else "")

    defined = {key(one) for one in definitions if one.kind == "function"}
    return {one.name_node.id for one in prototypes if key(one) in defined}


def _tell_apart(definitions: list[Definition], source: bytes, quirks: Quirks) -> None:
    """Gives a suffix to each symbol that shares its owners and its name with another."""
    groups: dict[str, list[Definition]] = {}
    for definition in definitions:
        groups.setdefault(definition.symbol.qualified, []).append(definition)
    for group in (group for group in groups.values() if len(group) > 1):
        suffixes = [_suffix_of(definition, source, quirks) for definition in group]
        if len(set(suffixes)) == 1:
            suffixes = [""] * len(group)
        uses, seen = Counter(suffixes), Counter[str]()
        for definition, suffix in zip(group, suffixes, strict=True):
            seen[suffix] += 1
            ordinal = f"#{seen[suffix]}" if uses[suffix] > 1 else ""
            definition.symbol = definition.symbol._replace(suffix=suffix + ordinal)


def _suffix_of(definition: Definition, source: bytes, quirks: Quirks) -> str:
    traits = definition.captures.get("trait")
    types = [source_of(traits[0], source)] if traits else quirks.parameter_types(definition, source)
    if types is None:
        return f"({definition.kind})"
    written = re.sub(r"\b(?:\w+::)+", "", "".join(",".join(types).split()))
    return f"({mask(written.replace('::', '.'))[: limits.NAME_CHARACTERS]})"


def parts_of(node: Node, language: Language) -> list[Node]:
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


def _doc_line(first: Node, source: bytes, quirks: Quirks) -> int:
    line, line_start = line_of(first), first.start_byte - first.start_point[1]
    if line == 1 or source[line_start - 2 : line_start] == b"\n\n":
        return line
    before, highest = first.prev_sibling, line - _DOC_LINES
    if before is None and (block := first.parent):
        before = block.prev_sibling  # A comment above a block's first statement lies outside the block.
    while before and quirks.documents(before, source) and last_line(before) >= line - 1 > highest:
        earlier = before.prev_sibling
        if earlier and last_line(earlier) == line_of(before):
            break  # It trails the code before it.
        line, before = line_of(before), earlier
    return line
