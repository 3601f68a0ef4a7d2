"""Applies refactorings to a tree. Marks in the text, removed at the end, say where each symbol went."""

import re
from collections import defaultdict
from dataclasses import dataclass, field

from codemoor.syntax.records import symbol_id
from following.edits import Edit, applied
from following.trees import Tree, parsed

_MARK = re.compile(rb"\x01(\d+)\x02")
_CUT = re.compile(rb"\x03(.*?)\x04")
WORD = re.compile(rb"[A-Za-z_]\w*")


@dataclass
class Change:
    edits: list[Edit] = field(default_factory=list)
    new_names: dict[bytes, bytes] = field(default_factory=dict)
    """Replaced wherever they are written, so callers are updated too."""
    new_paths: dict[str, str] = field(default_factory=dict)


def mark(path: str, name_offset: int, number: int) -> Edit:
    return Edit(path, name_offset, name_offset, b"\x01%d\x02" % number)


def cut(path: str, offset: int, new_path: str, header: bytes) -> Edit:
    """What follows goes to a new file."""
    return Edit(path, offset, offset, b"\x03" + new_path.encode() + b"\x04" + header)


def marked_tree(tree: Tree, changes: list[Change]) -> Tree:
    edits, new_names, new_paths = defaultdict(list), {}, {}
    for change in changes:
        new_names |= change.new_names
        new_paths |= change.new_paths
        for edit in change.edits:
            edits[edit.path].append(edit)
    marked = {}
    for path, source in tree.items():
        first, *rest = _CUT.split(applied(source, edits[path]))
        pieces = {new_paths.get(path, path): first} | dict(zip(map(bytes.decode, rest[::2]), rest[1::2], strict=True))
        for new_path, text in pieces.items():
            marked[new_path] = WORD.sub(lambda word: new_names.get(word[0], word[0]), text)
    return marked


def unmarked(marked: Tree) -> Tree:
    return {path: _MARK.sub(b"", source) for path, source in marked.items()}


def marked_ids(marked: Tree) -> dict[int, str]:
    ids = {}
    for path, source in unmarked(marked).items():
        symbols = {one.name_node.start_byte: one.symbol for one in parsed(path, source).definitions}
        removed = 0
        for match in _MARK.finditer(marked[path]):
            ids[int(match[1])] = symbol_id(path, symbols[match.start() - removed])
            removed += len(match[0])
    return ids
