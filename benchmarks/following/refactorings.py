"""Plans many refactorings of one package at once, and knows what becomes of each symbol."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import PurePosixPath
from random import Random
from typing import NamedTuple

from codemoor.syntax.definitions import Definition
from following import edits
from following.cases import Fate
from following.changes import WORD, Change, cut, mark
from following.edits import Edit, applied
from following.functions import Function, functions_of, line_starts
from following.names import new_name, words_of
from following.trees import Tree, parsed

_SHORT_TOKENS = 25
_FEWEST_TOKENS = 8
_TWIN_LIKENESS = 0.5
_UNRELATED_LIKENESS = 0.25
_PASSENGERS = 8
_FILES_OF_A_KIND = 3

Editor = Callable[[Function, Random], list[Edit]]


class Subject(NamedTuple):
    kind: str
    fate: Fate


class Plan:
    def __init__(self, tree: Tree, rng: Random) -> None:
        self.subjects: list[Subject] = []
        self.marks: list[Edit] = []
        self.withheld: list[Edit] = []
        """Real functions that the old version lacks, so that they are new."""
        self.changes: list[Change] = []
        self._tree, self._rng = tree, rng
        self._functions = functions_of(tree)
        self._first_in_home = {function.home: function for function in reversed(self._functions)}
        rng.shuffle(self._functions)
        self._used: set[Function] = set()
        self._claimed_paths: set[str] = set()
        self._words = {word for source in tree.values() for word in WORD.findall(source)}
        self._names = Counter(symbol.name for path in tree for symbol in parsed(path, tree[path]).symbols)
        self._bodies = Counter(function.tokens for function in self._functions)

    def everything(self, count: int) -> None:
        """The kinds with the fewest candidates choose first."""
        self.rename_files()
        self.split_files()
        self.rename_classes()
        self.change_overloads(count // 2)
        self.delete_beside_twins(count)
        self.move(count, "move with an edit, short", edits.small_edit, short=True)
        self.rename(count, "rename")
        self.rename(count, "rename with an edit", edits.larger_edit)
        self.move(count, "rename and move", renamed=True)
        self.move(count, "move")
        self.move(count, "move with an edit", edits.larger_edit)
        self.delete_among_new(count)
        self.delete(count)
        self.change_signatures(count)
        self.edit_in_place(count * 2, "edit in place", Fate.EDITED, edits.small_edit)
        self.edit_in_place(count, "reformat", Fate.UNTOUCHED, edits.new_layout)
        self.edit_in_place(count, "comment edits", Fate.UNTOUCHED, edits.new_comments)
        self.leave_untouched(count * 4)

    def rename_files(self) -> None:
        for path in self._claim_paths(lambda path: True):
            old = PurePosixPath(path)
            if old.suffix == ".java" or self._rng.random() < 0.5:
                new_path = str(old.parent / "support" / old.name)
            else:
                new_path = self._new_path(path)
            self.changes.append(Change(new_paths={path: new_path}))
            for function in self._take(_PASSENGERS, lambda one, path=path: one.path == path):
                self._watch(function, "file rename", Fate.TRAVELLED)

    def split_files(self) -> None:
        for path in self._claim_paths(lambda path: len(self._top_level(path)) >= 6):
            source, top_level = self._tree[path], self._top_level(path)
            offset = line_starts(source)[top_level[len(top_level) // 2].symbol.doc_line - 1]
            header = b"".join(re.findall(rb"(?m)^package \w+\n", source))
            self.changes.append(Change([cut(path, offset, self._new_path(path), header)]))
            for function in self._take(_PASSENGERS, lambda one, p=path, at=offset: one.path == p and one.start >= at):
                with_owner = function.definition.parts[0].start_point[1] > 0
                kind = "file split, with its class" if with_owner else "file split, top level"
                self._watch(function, kind, Fate.TRAVELLED if with_owner else Fate.MOVED_ALONE)

    def rename_classes(self) -> None:
        for path in self._claim_paths(lambda path: bool(self._renamable_classes(path))):
            definition = self._rng.choice(self._renamable_classes(path))
            name = definition.symbol.name
            renamed = new_name(name, self._words, self._rng)
            new_paths = {path: path.replace(f"{name}.java", f"{renamed}.java")}
            self.changes.append(Change(new_names={name.encode(): renamed.encode()}, new_paths=new_paths))
            self._mark(path, definition, "class rename, the class", Fate.MOVED_ALONE)
            for function in self._take(_PASSENGERS, lambda one, home=(path, name): one.home == home):
                self._watch(function, "class rename, its methods", Fate.TRAVELLED)

    def change_overloads(self, count: int) -> None:
        groups = defaultdict(list)
        for function in self._functions:
            free = function.path.endswith(".java") and function.path not in self._claimed_paths
            if free and self._is_removable(function, overloaded=True):
                groups[function.home, function.name].append(function)
        overloads = [group for group in groups.values() if len(group) > 1]
        for number, (function, *siblings) in enumerate(overloads[: count * 3]):
            self._used.update((function, *siblings))
            if number % 3 == 0:
                self._delete(function, "overload deleted")
            elif number % 3 == 1 and edits.takes_another_parameter(function):
                self._watch(function, "overload changed", Fate.EDITED)
                self.changes.append(Change(edits.added_parameter(function)))
            else:
                self.withheld.append(_removal(function))
            self._watch(siblings[0], "beside an overload that came, went or changed", Fate.STAYED)

    def delete_beside_twins(self, count: int) -> None:
        for function in self._take(count, lambda one: self._is_removable(one) and self._free_twin(one) is not None):
            twin = self._free_twin(function)
            self._used.add(twin)
            if self._is_removable(twin) and self._is_renamable(twin.name):
                self._delete(function, "delete, and its near twin is renamed")
                self._watch(twin, "rename, and its near twin is deleted", Fate.MOVED_ALONE)
                self.changes.append(Change(new_names=self._renaming(twin)))
            else:
                self._delete(function, "delete beside a near twin")

    def rename(self, count: int, kind: str, editor: Editor | None = None) -> None:
        def suits(function: Function) -> bool:
            recognisable = editor is None or self._survives_editing(function)
            return self._is_removable(function) and self._is_renamable(function.name) and recognisable

        for function in self._take(count, suits):
            self._watch(function, kind, Fate.MOVED_ALONE)
            self.changes.append(Change(editor(function, self._rng) if editor else [], self._renaming(function)))

    def move(
        self, count: int, kind: str, editor: Editor | None = None, renamed: bool = False, short: bool = False
    ) -> None:
        def suits(function: Function) -> bool:
            if not self._is_removable(function) or (renamed and not self._is_renamable(function.name)):
                return False
            if short:  # Once it is edited, little but its name identifies it.
                recognisable = len(function.tokens) < _SHORT_TOKENS and self._names[function.name] == 1
            else:
                recognisable = editor is None or self._survives_editing(function)
            return recognisable and any(self._hosts(function))

        for function in self._take(count, suits):
            host = self._rng.choice(list(self._hosts(function)))
            inside = [self._watch(function, kind, Fate.MOVED_ALONE), *(editor(function, self._rng) if editor else [])]
            text = applied(function.file.source, inside, function.start, function.end)
            arrival = Edit(host.path, host.end, host.end, b"\n" + text)
            self.changes.append(Change([_removal(function), arrival], self._renaming(function) if renamed else {}))

    def delete(self, count: int) -> None:
        for function in self._take(count, self._is_deletable):
            self._delete(function, "delete")

    def delete_among_new(self, count: int) -> None:
        """The new function takes the very place of the deleted one."""
        for function in self._take(count, self._is_deletable):
            for newcomer in self._take(1, lambda one, gone=function: self._can_replace(one, gone)):
                self._watch(function, "delete, with an unrelated function in its place", Fate.REMOVED)
                self.withheld.append(_removal(newcomer))
                text = newcomer.file.source[newcomer.start : newcomer.end]
                self.changes.append(Change([_removal(newcomer), _removal(function)._replace(text=text)]))

    def change_signatures(self, count: int) -> None:
        for function in self._take(count, lambda one: self._stays(one) and edits.takes_another_parameter(one)):
            self._watch(function, "changed signature", Fate.EDITED)
            self.changes.append(Change(edits.added_parameter(function)))

    def edit_in_place(self, count: int, kind: str, fate: Fate, editor: Editor) -> None:
        for function in self._take(count, self._stays):
            self._watch(function, kind, fate)
            self.changes.append(Change(editor(function, self._rng)))

    def leave_untouched(self, count: int) -> None:
        for function in self._take(count, self._stays):
            self._watch(function, "untouched", Fate.UNTOUCHED)

    def _take(self, count: int, suits: Callable[[Function], bool]) -> Iterator[Function]:
        for function in islice((one for one in self._functions if one not in self._used and suits(one)), count):
            self._used.add(function)
            yield function

    def _claim_paths(self, suits: Callable[[str], bool]) -> list[str]:
        sizes = Counter(function.path for function in self._functions)
        paths = [path for path in sorted(sizes) if 4 <= sizes[path] <= 30 and path not in self._claimed_paths]
        paths = list(filter(suits, paths))
        chosen = self._rng.sample(paths, min(len(paths), _FILES_OF_A_KIND))
        self._claimed_paths.update(chosen)
        return chosen

    def _watch(self, function: Function, kind: str, fate: Fate) -> Edit:
        return self._mark(function.path, function.definition, kind, fate)

    def _mark(self, path: str, definition: Definition, kind: str, fate: Fate) -> Edit:
        self.marks.append(mark(path, definition.name_node.start_byte, len(self.subjects)))
        self.subjects.append(Subject(kind, fate))
        return self.marks[-1]

    def _delete(self, function: Function, kind: str) -> None:
        self._watch(function, kind, Fate.REMOVED)
        self.changes.append(Change([_removal(function)]))

    def _renaming(self, function: Function) -> dict[bytes, bytes]:
        return {function.name.encode(): new_name(function.name, self._words, self._rng).encode()}

    def _new_path(self, path: str) -> str:
        return str(PurePosixPath(path).with_stem(new_name("module", self._words, self._rng)))

    def _top_level(self, path: str) -> list[Definition]:
        definitions = parsed(path, self._tree[path]).definitions
        return [one for one in definitions if one.parts[0].parent.parent is None]

    def _renamable_classes(self, path: str) -> list[Definition]:
        members = Counter(function.home for function in self._functions)
        return [
            one
            for one in self._top_level(path)
            if one.kind in ("class", "struct")
            and members[path, one.symbol.name] >= 3
            and self._is_renamable(one.symbol.name)
        ]

    def _is_renamable(self, name: str) -> bool:
        """A single word may also be a keyword, or a name of another package."""
        return self._names[name] == 1 and len(words_of(name)) > 1

    def _stays(self, function: Function) -> bool:
        return not function.definition.symbol.suffix and function.path not in self._claimed_paths

    def _is_removable(self, function: Function, overloaded: bool = False) -> bool:
        """Its body must be its own, or nobody could tell where it went. The first stays, so no class is emptied."""
        return (
            bool(function.definition.symbol.suffix) == overloaded
            and len(function.tokens) >= _FEWEST_TOKENS
            and self._bodies[function.tokens] == 1
            and self._first_in_home[function.home] is not function
            and function.name not in ("__init__", "constructor")
        )

    def _is_deletable(self, function: Function) -> bool:
        return self._is_removable(function) and not any(self._twins(function))

    def _survives_editing(self, function: Function) -> bool:
        return len(function.tokens) >= _SHORT_TOKENS and not any(self._twins(function))

    def _twins(self, function: Function) -> Iterator[Function]:
        return (one for one in self._functions if one is not function and one.likeness(function) >= _TWIN_LIKENESS)

    def _free_twin(self, function: Function) -> Function | None:
        neighbours = (one for one in self._twins(function) if one.path == function.path)
        return next((one for one in neighbours if one not in self._used), None)

    def _hosts(self, function: Function) -> Iterator[Function]:
        """It can go after any of these. A Go method keeps its receiver, so it needs another file."""
        crowded = {one.path for one in self._functions if one.name == function.name}
        alone = self._names[function.name] == 1 and not function.path.endswith(".go")
        for host in self._functions:
            if host.habitat == function.habitat and host.home != function.home and (alone or host.path not in crowded):
                yield host

    def _can_replace(self, newcomer: Function, gone: Function) -> bool:
        return (
            newcomer.habitat == gone.habitat
            and self._names[newcomer.name] == 1
            and newcomer.likeness(gone) < _UNRELATED_LIKENESS
            and self._is_deletable(newcomer)
        )


def _removal(function: Function) -> Edit:
    return Edit(function.path, function.start, function.end, b"")
