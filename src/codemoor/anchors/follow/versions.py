"""The project's files as they are, and as they were: from the working tree, the cache, or git."""

import pickle
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property, lru_cache
from itertools import islice
from typing import TYPE_CHECKING, TypeVar

from codemoor.anchors.fingerprints import (
    FilePrints,
    Fingerprint,
    features,
    fingerprints_of,
    shared_path,
    similarity,
    sketch_of_text,
)
from codemoor.anchors.records import UNREAD, Stamp
from codemoor.code.file_cache import Derived
from codemoor.code.index import CodeIndex
from codemoor.core import limits
from codemoor.repo.history import History
from codemoor.retrieval.words import exact_term, text_key
from codemoor.syntax.languages import family_of, is_parsed

if TYPE_CHECKING:
    from codemoor.retrieval.keywords import Postings

Tree = Mapping[str, str]
"""Each file's blob."""

_NEAREST = 40
_POSSIBLE_SOURCES = 8
_SAME_FILE, _MOST_LINES = 0.5, 0.8
_MANY_FILES = 30

Placed = tuple[str, Fingerprint]
_Value = TypeVar("_Value")


class Versions:
    """Gives the text and the fingerprints of any version of a file."""

    def __init__(self, index: CodeIndex) -> None:
        self.index = index
        self.history = History(index.checkout)
        self._prints = index.derived("Comparing", fingerprints_of)
        self._sketches = index.derived("Comparing", _sketch_of_file)
        self._working: tuple[int, Tree] = (-1, {})
        self._recorded: tuple[tuple[int, str | None], str, Tree] | None = None
        self._last_past: dict[str, str] = {}
        self._edited: dict[tuple[str, str], set[str]] = {}
        self._old = lru_cache(maxsize=256)(self._read_old)

    @property
    def working_tree(self) -> Tree:
        generation, before = self._working
        if generation != self.index.generation:
            files, blobs = self.index.listing.files, dict(before)
            for path in sorted(self.index.changed_since(generation)) if before else files:
                if file := files.get(path):
                    blobs[path] = UNREAD if file.skipped else file.blob
                else:
                    blobs.pop(path, None)
            self._working, self._edited = (self.index.generation, blobs), {}
        return self._working[1]

    def current(self, path: str) -> FilePrints:
        return self._prints.get(path) or FilePrints()

    def of_tree(self, tree: Tree) -> dict[str, FilePrints]:
        """For those of the files that can be had."""
        return self._derive(self._prints, tree)

    def of_blob(self, path: str, blob: str) -> FilePrints | None:
        return self._prints.get(path) if self.working_tree.get(path) == blob else self._old(path, blob)

    def texts(self, tree: Tree) -> dict[str, str]:
        present = {
            path: self.index.listing.read(path).text
            for path, blob in tree.items()
            if self.working_tree.get(path) == blob != UNREAD
        }
        past = self.history.texts(blob for path, blob in tree.items() if path not in present)
        return present | {path: past[blob] for path, blob in tree.items() if blob in past}

    def text(self, path: str, blob: str) -> str | None:
        """The notes on a file ask for the same earlier version, so the last one is kept and git is started once."""
        if self.working_tree.get(path) == blob:
            return self.texts({path: blob}).get(path)
        if blob not in self._last_past:
            self._last_past = self.history.texts([blob])
        return self._last_past.get(blob)

    def sketches(self, tree: Tree) -> dict[str, str]:
        """Of whole files."""
        return self._derive(self._sketches, tree)

    def record_tree(self) -> tuple[str, Tree]:
        """Keeps how the working tree differs from HEAD, for a stamp. Gives the stamp's `tree`, and those files."""
        moment = self.index.generation, self.history.head.commit
        if self._recorded is None or self._recorded[0] != moment:
            before, after = differences(self.history.tree(moment[1]) or {}, self.working_tree)
            uncommitted = dict(sorted((dict.fromkeys(before, "") | after).items()))
            name = f"{text_key(repr(uncommitted)) % 2**64:016x}" if uncommitted else ""
            if name:
                self.index.cache.put("trees", {name: zlib.compress(pickle.dumps(uncommitted), 1)})
            self._recorded = moment, name, uncommitted
        return self._recorded[1:]

    def tree_at(self, stamp: Stamp) -> Tree | None:
        """The files when the stamp was made, or None when neither git nor the cache knows them."""
        committed = self.history.tree(stamp.commit) if stamp.commit else {}
        recorded = self.index.cache.get("trees", stamp.tree) if stamp.tree else None
        if committed is None or not (recorded or stamp.commit):
            return None
        uncommitted = pickle.loads(zlib.decompress(recorded)) if recorded else {}
        return {path: blob for path, blob in (committed | uncommitted).items() if blob}

    def edited_since(self, stamp: Stamp) -> set[str]:
        """The files that are not as the stamp or its commit had them. All of them, where that is not known in time."""
        working, moment = self.working_tree, (stamp.commit, stamp.tree)
        if moment not in self._edited:
            if not self.index.can_scan(working):
                return set(working)
            trees = (self.tree_at(stamp), *([self.history.tree(stamp.commit)] if stamp.tree else ()))
            self._edited[moment] = {path for tree in trees for path in differences(tree or {}, working)[1]}
        return self._edited[moment]

    def has_lost_tree(self, stamp: Stamp) -> bool:
        return bool(stamp.tree) and not self.index.cache.get("trees", stamp.tree)

    def _derive(self, values: Derived[_Value], tree: Tree) -> dict[str, _Value]:
        present = {path for path, blob in tree.items() if self.working_tree.get(path) == blob}
        past = {path: blob for path, blob in tree.items() if path not in present}
        return values.get_many(sorted(present)) | values.of_blobs(past, self.history.texts)

    def _read_old(self, path: str, blob: str) -> FilePrints | None:
        if prints := self._prints.of_blobs({path: blob}, self.history.texts).get(path):
            return prints
        # Without git, the index may still know which symbols the file had.
        outline = self.index.outlines.of_blobs({path: blob}, lambda _blobs: {}).get(path)
        return FilePrints(tuple(Fingerprint(symbol, "", "", False) for symbol in outline.symbols)) if outline else None


def differences(before: Tree, after: Tree) -> tuple[dict[str, str], dict[str, str]]:
    """Each side of the files that are not the same in both."""
    differing = {path for path, _ in before.items() ^ after.items()}
    paths = sorted(
        path for path in differing if not (path in before and path in after and UNREAD in (before[path], after[path]))
    )
    old, new = ({path: side[path] for path in paths if path in side} for side in (before, after))
    return old, new


class TreeChange:
    """The files that differ between two moments.

    `before` is None when nothing is known of the earlier one. Then `after` is all that is worth looking at.
    """

    def __init__(self, versions: Versions, before: Tree | None, after: Tree) -> None:
        self.versions = versions
        self.before = before
        self.after = after
        self._pool = lru_cache(maxsize=8)(lambda paths: _Pool(versions.of_tree({path: after[path] for path in paths})))
        self._moves: dict[str, str | None] = {}

    @cached_property
    def paths(self) -> set[str]:
        return {*(self.before or ()), *self.after}

    @cached_property
    def written(self) -> list[Fingerprint]:
        """The symbols that it added or edited."""
        found = []
        for path in self.after:
            old = {(one.symbol.qualified, one.hash) for one in self.then(path) or ()}
            found += [one for one in self.now(path) if (one.symbol.qualified, one.hash) not in old]
        return found

    def moved_to(self, path: str) -> str | None:
        """Where a removed file plainly went: it kept its name and most of its lines, or all of its content."""
        if path not in self._moves:
            self._moves[path] = self._moved_to(path)
        return self._moves[path]

    def near(self, stamp: Stamp) -> list[Placed]:
        """The symbols after the change that share the most with a stamp, its name included."""
        return self._pool(tuple(sorted(self._worth_reading(stamp)))).near(stamp)

    def now(self, path: str) -> tuple[Fingerprint, ...]:
        prints = self.versions.of_blob(path, self.after[path]) if path in self.after else None
        return prints.prints if prints else ()

    def then(self, path: str) -> tuple[Fingerprint, ...] | None:
        """None when that is not known."""
        if self.before is None:
            return None
        prints = self.versions.of_blob(path, self.before[path]) if path in self.before else FilePrints()
        return prints.prints if prints else None

    def is_new(self, path: str, candidate: Fingerprint) -> bool | None:
        earlier = self.then(path)
        return None if earlier is None else not survives(candidate, self.now(path), earlier)

    def sources_of(self, path: str, name: str) -> Iterator[str]:
        """The files from which a symbol may have come into this one: itself, and what it may be a rename of."""
        if path in (self.before or ()):
            yield path
            return
        file_name = path.rpartition("/")[2]
        removed = self._removed
        same = [old for old in removed if removed[old] == self.after[path]] or [
            old for old in removed if old.rpartition("/")[2] == file_name
        ]
        mentioning = (old for old, text in self._removed_texts.items() if name in text)
        yield from sorted(same or mentioning, key=lambda old: -shared_path(old, path))[:_POSSIBLE_SOURCES]

    def _moved_to(self, path: str) -> str | None:
        new = self._likely_new_path(path)
        if new is None:
            return None
        sketches = self.versions.sketches({path: self._gone[path], new: self.after[new]})
        return new if similarity(sketches.get(path, ""), sketches.get(new, "")) >= _SAME_FILE else None

    def _likely_new_path(self, path: str) -> str | None:
        """By blobs and names alone."""
        if path not in self._gone:
            return None
        removed, added = self._removed_and_added
        mark = self._gone[path] if self._gone[path] in added else path.rpartition("/")[2]
        new = _nearest(path, added[mark]) if mark in added else None
        return new if new and _nearest(new, removed[mark]) == path else None

    @cached_property
    def _merely_moved(self) -> set[str]:
        """When a package is renamed, its files keep their lines but for the imports. No code has come into those."""
        if len(self._gone) < _MANY_FILES:
            return set()
        moves = {old: new for old in self._removed if (new := self._likely_new_path(old))}
        moves = dict(islice(moves.items(), limits.COMPARED_FILES))
        before = self.versions.texts({old: self._gone[old] for old in moves})
        after = self.versions.texts({new: self.after[new] for new in moves.values()})
        return {new for old, new in moves.items() if _has_kept_lines(before.get(old, ""), after.get(new, ""))}

    @cached_property
    def _gone(self) -> Tree:
        return {path: blob for path, blob in (self.before or {}).items() if path not in self.after and blob != UNREAD}

    @cached_property
    def _removed_and_added(self) -> tuple[dict[str, list[str]], dict[str, list[str]]]:
        before = self.before or {}
        return _by_blob_and_name(before, self.after), _by_blob_and_name(self.after, before)

    @cached_property
    def _removed(self) -> Tree:
        return {path: blob for path, blob in self._gone.items() if is_parsed(path)}

    @cached_property
    def _removed_texts(self) -> dict[str, str]:
        return self.versions.texts(dict(list(self._removed.items())[: limits.COMPARED_FILES]))

    @cached_property
    def _by_family(self) -> dict[str, list[str]]:
        families: dict[str, list[str]] = {}
        for path, blob in self.after.items():
            if blob != UNREAD and path not in self._merely_moved:
                families.setdefault(family_of(path), []).append(path)
        return families

    def _worth_reading(self, stamp: Stamp) -> list[str]:
        """All of the same language, unless too many: the working tree is parsed on every core, the past on one."""
        paths, working = self._by_family.get(family_of(stamp.path), []), self.versions.working_tree
        if (home := self._likely_new_path(stamp.path)) and home in self._merely_moved:
            paths = [*paths, home]
        past = {path: self.after[path] for path in paths if working.get(path) != self.after[path]}
        if len(paths) <= limits.COMPARED_FILES and len(past) <= limits.COMPARED_OLD_FILES:
            return paths
        texts = self.versions.texts(past) if past else {}
        named = {one.path for one in self.versions.index.named(stamp.bare_name)} | {
            path for path in texts if stamp.bare_name in texts[path]
        }
        most = limits.COMPARED_OLD_FILES if len(past) > limits.COMPARED_OLD_FILES else limits.COMPARED_FILES
        return sorted(
            paths, key=lambda path: (path not in named and path != stamp.path, -shared_path(path, stamp.path))
        )[:most]


class _Pool:
    """Finds the look-alikes of a stamp among the symbols of many files."""

    def __init__(self, files: dict[str, FilePrints]) -> None:
        self._files = files
        self._placed = [(path, one) for path, file in files.items() for one in file.prints]

    def near(self, stamp: Stamp) -> list[Placed]:
        if len(self._placed) <= _NEAREST:
            return self._placed
        import numpy as np

        from codemoor.retrieval.keywords import best

        own = features(stamp.sketch)
        shared = np.zeros(len(self._placed), np.float32)
        for feature in own:
            shared[self._postings.find(feature)[0]] += 1
        closeness = shared / (self._postings.lengths + len(own) - shared)
        for exact in (stamp.bare_name, stamp.hash):
            closeness[self._postings.find(exact_term(exact))[0]] += 0.3
        closeness[[position for position in best(closeness, 10 * _NEAREST) if self._is_at_home(position, stamp)]] += 0.2
        return [self._placed[position] for position in best(closeness, _NEAREST)]

    def _is_at_home(self, position: int, stamp: Stamp) -> bool:
        path, one = self._placed[position]
        return path.rpartition("/")[2] == stamp.path.rpartition("/")[2] or bool(
            stamp.owners and one.symbol.owners == stamp.owners
        )

    @cached_property
    def _postings(self) -> "Postings":
        from codemoor.retrieval.keywords import Postings

        return Postings([file.bags for file in self._files.values() if file.bags])


def _by_blob_and_name(tree: Tree, without: Tree) -> dict[str, list[str]]:
    paths = defaultdict(list)
    for path in tree.keys() - without.keys():
        paths[tree[path]].append(path)
        paths[path.rpartition("/")[2]].append(path)
    return paths


def _nearest(path: str, others: Iterable[str]) -> str | None:
    """None when two are equally near."""
    (nearness, best), *rest = sorted(((shared_path(path, other), other) for other in others), reverse=True)
    return None if rest and rest[0][0] == nearness else best


def _has_kept_lines(before: str, after: str) -> bool:
    old, new = before.split("\n"), after.split("\n")
    return len(old) == len(new) and sum(map(str.__eq__, old, new)) >= _MOST_LINES * len(old)


def _sketch_of_file(_path: str, text: str) -> str:
    return sketch_of_text(text)


def survives(one: Fingerprint, own_side: tuple[Fingerprint, ...], other_side: tuple[Fingerprint, ...]) -> bool:
    """True when a symbol on one side of a change to a file is on the other side too."""
    name, owners = one.symbol.name, one.symbol.owners
    here, there = (
        [other for other in side if other.symbol.name == name and other.symbol.owners == owners]
        for side in (own_side, other_side)
    )
    return len(there) >= len(here) or any(other.symbol.signature == one.symbol.signature for other in there)
