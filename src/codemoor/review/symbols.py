"""Pairs the symbols on the two sides of a change, and says what became of each."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from codemoor.anchors.earlier import is_respelled
from codemoor.anchors.fingerprints import FilePrints, Fingerprint, as_stamp, in_place
from codemoor.anchors.follow.successors import successor
from codemoor.anchors.follow.versions import TreeChange
from codemoor.anchors.judge import Judge
from codemoor.anchors.kinds import kind_of
from codemoor.anchors.records import UNREAD, Stamp
from codemoor.code.index import Located, unread_files
from codemoor.code.paths import path_info
from codemoor.review.records import ChangedSymbol
from codemoor.syntax.languages import is_parsed, is_program
from codemoor.syntax.records import Symbol

_FOLLOWED = 300
"""Past that many, a symbol that left its file counts as removed, and as added where it is now."""
_COMMENT = re.compile(r'""".*?"""|/\*.*?\*/|(?<!\S)(?:#|//)(?!\w|\[)[^\n]*', re.DOTALL)
_LAYOUT = re.compile(r"""[\s,;'"()]""")


class Edit(NamedTuple):
    """A symbol before the change and after it. One side is None if it was added or removed."""

    old: Located | None
    new: Located | None
    has_same_code: bool = False

    @property
    def located(self) -> Located:
        located = self.new or self.old
        assert located is not None
        return located

    @property
    def is_moved(self) -> bool:
        old, new = self.old, self.new
        return bool(old and new and (old.path, old.symbol.qualified) != (new.path, new.symbol.qualified))

    def reported(self) -> ChangedSymbol:
        old, new, (path, symbol) = self.old, self.new, self.located
        place = symbol.kind, path, symbol.start_line, symbol.end_line
        if not (old and new):
            return ChangedSymbol(self.located.id, "added" if new else "removed", *place)
        before, after = old.symbol.signature, new.symbol.signature
        is_alike = _LAYOUT.sub("", before.replace(old.symbol.name, symbol.name, 1)) == _LAYOUT.sub("", after)
        signatures = (None, None) if is_alike else (before, after)
        if self.has_same_code:
            return ChangedSymbol(new.id, "moved", *place, old.id)
        return ChangedSymbol(new.id, "changed", *place, old.id if self.is_moved else None, *signatures)


class SymbolChanges:
    def __init__(self, files: TreeChange, judge: Judge) -> None:
        self._files, self._judge = files, judge
        before, after = (
            {path: blob for path, blob in side.items() if is_parsed(path)} for side in (files.before or {}, files.after)
        )
        old, new = (judge.versions.of_tree({p: b for p, b in side.items() if b != UNREAD}) for side in (before, after))
        unread = (before.keys() - old.keys()) | (after.keys() - new.keys())
        self._old, self._new = ({path: side[path] for path in side.keys() - unread} for side in (old, new))
        self.damaged = {path for path in self._new if self._has_new_damage(path)}
        """The files in which a new syntax error may hide symbols."""
        self._texts = judge.versions.texts({path: before[path] for path in self._old.keys() & self._new.keys()})
        self._unpaired = {(path, one.symbol): one for path in sorted(self._new) for one in self._new[path].prints}
        self.edits = sorted(self._edits(), key=lambda one: (one.located.path, one.located.symbol.start_line))

    def unchecked(self, paths: set[str]) -> list[str]:
        """Tests may hold broken code on purpose."""
        programs = [path for path in self.damaged & paths if is_program(path) and not path_info(path).is_test]
        return unread_files(self._judge.versions.index, (), programs)

    def edited_outside_symbols(self) -> set[str]:
        """Such as in an import, or in code that runs when the file is loaded."""
        return {path for path in self._texts if self._own_code(path, None, False) != self._own_code(path, None, True)}

    def _has_new_damage(self, path: str) -> bool:
        return len(self._new[path].damage) > len(self._old.get(path, FilePrints()).damage)

    def _edits(self) -> Iterator[Edit]:
        left = []
        for path in sorted(self._old):
            home = path if path in self._files.after else self._files.moved_to(path)
            for old, new in self._paired(path, home or path):
                if new and home:
                    yield from self._compared(path, old, home, new)
                elif path not in self.damaged:
                    left.append((path, old))
        for number, (path, old) in enumerate(left):
            found = successor(self._stamp(path, old), self._files).found if number < _FOLLOWED else None
            if found and self._unpaired.pop((found.path, found.fingerprint.symbol), None):
                yield from self._compared(path, old, found.path, found.fingerprint)
            else:
                yield Edit(Located(path, old.symbol), None)
        yield from (Edit(None, Located(*place)) for place in self._unpaired)

    def _paired(self, path: str, home: str) -> Iterator[tuple[Fingerprint, Fingerprint | None]]:
        """Each old symbol with its namesake. Those with the same code choose first, since overloads share a name."""
        namesakes: dict[str, list[Fingerprint]] = {}
        for one in self._new.get(home, FilePrints()).prints:
            namesakes.setdefault(one.symbol.qualified, []).append(one)

        def is_edited(old: Fingerprint) -> bool:
            return all(one.hash != old.hash for one in namesakes.get(old.symbol.qualified, ()))

        for old in sorted(self._old[path].prints, key=is_edited):
            free = [one for one in namesakes.get(old.symbol.qualified, ()) if (home, one.symbol) in self._unpaired]
            new = in_place(as_stamp(path, old), FilePrints(tuple(free))).found
            yield old, new and self._unpaired.pop((home, new.symbol))

    def _compared(self, path: str, old: Fingerprint, home: str, new: Fingerprint) -> Iterator[Edit]:
        edit = Edit(Located(path, old.symbol), Located(home, new.symbol))
        is_same = old.hash == new.hash or self._is_same_code(path, old, home, new)
        if edit.is_moved or not (is_same or _decorates_its_handler(new.symbol, self._new[home])):
            yield edit._replace(has_same_code=is_same)

    def _is_same_code(self, path: str, old: Fingerprint, home: str, new: Fingerprint) -> bool:
        """A change to a member is the member's, and not its class's too."""
        has_other_members = path == home and _members(self._old[path], old) != _members(self._new[home], new)
        if has_other_members and self._own_code(path, old.symbol, False) == self._own_code(path, new.symbol, True):
            return True
        stamp = self._stamp(path, old)
        is_renamed = kind_of(stamp).is_same_code(stamp, as_stamp(home, new), self._judge.versions)
        return is_renamed or is_respelled(stamp, home, new, self._judge.view)

    def _own_code(self, path: str, owner: Symbol | None, is_now: bool) -> str:
        """The code of a symbol or a file without the symbols in it, and roughly without comments and layout."""
        lines = self._judge.view.lines(path) if is_now else self._texts.get(path, "").split("\n")
        own = set(range(owner.start_line, owner.end_line + 1) if owner else range(1, len(lines) + 1))
        for symbol in (one.symbol for one in (self._new if is_now else self._old)[path].prints):
            if owner is None or owner.start_line < symbol.start_line <= symbol.end_line <= owner.end_line:
                own.difference_update(range(symbol.doc_line, symbol.end_line + 1))
        return _LAYOUT.sub("", _COMMENT.sub("", "\n".join(line for at, line in enumerate(lines, 1) if at in own)))

    def _stamp(self, path: str, old: Fingerprint) -> Stamp:
        return as_stamp(path, old)._replace(blob=(self._files.before or {})[path])


def _decorates_its_handler(route: Symbol, file: FilePrints) -> bool:
    """Such a route shares its handler's code. A change there is the handler's, and reaches the route."""
    name = route.handler.rpartition(".")[2]
    handlers = (one.symbol for one in file.prints if one.symbol.name == name) if name else ()
    return any(one.start_line <= route.start_line <= one.end_line for one in handlers)


def _members(file: FilePrints, owner: Fingerprint) -> set[tuple[str, str]]:
    owners = (*owner.symbol.owners, owner.symbol.name)
    return {(one.symbol.name, one.hash) for one in file.prints if one.symbol.owners == owners}
