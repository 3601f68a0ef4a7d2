"""One step in the project's life: the files that differ between two moments, and what is new in them."""

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from codemoor import limits
from codemoor.anchors.fingerprints import FilePrints, Fingerprint
from codemoor.anchors.following.versions import UNREAD, Tree, Versions
from codemoor.anchors.records import Stamp
from codemoor.anchors.sketches import features, sketch_of_text
from codemoor.retrieval.words import exact_term
from codemoor.syntax.languages import language_of

if TYPE_CHECKING:
    from codemoor.retrieval.keywords import Postings

_FAMILIES = {"cpp": "c", "svelte": "javascript", "tsx": "javascript", "typescript": "javascript", "vue": "javascript"}
_NEAREST = 40
_POSSIBLE_SOURCES = 8

Placed = tuple[str, Fingerprint]


class Change:
    """`before` is None when nothing is known of the earlier moment. Then `after` is all that is worth looking at."""

    def __init__(self, versions: Versions, before: Tree | None, after: Tree) -> None:
        self.versions = versions
        self.before = before
        self.after = after
        self._pools: dict[tuple[str, ...], _Pool] = {}
        self._sketches: dict[str, str] = {}

    def near(self, stamp: Stamp) -> list[Placed]:
        """The symbols after the change that share the most with a stamp, its name included."""
        paths = tuple(sorted(self._worth_reading(stamp)))
        if paths not in self._pools:
            self._pools[paths] = _Pool(self.versions.of_tree({path: self.after[path] for path in paths}))
        return self._pools[paths].near(stamp)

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

    def sketches(self, tree: Tree) -> dict[str, str]:
        """Of whole files."""
        unread = {path: blob for path, blob in tree.items() if path not in self._sketches}
        self._sketches |= {path: sketch_of_text(text) for path, text in self.versions.texts(unread).items()}
        return self._sketches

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

    @cached_property
    def _removed(self) -> Tree:
        return {
            path: blob for path, blob in (self.before or {}).items() if path not in self.after and language_of(path)
        }

    @cached_property
    def _removed_texts(self) -> dict[str, str]:
        return self.versions.texts(dict(list(self._removed.items())[: limits.COMPARED_FILES]))

    @cached_property
    def _by_family(self) -> dict[str, list[str]]:
        families: dict[str, list[str]] = {}
        for path, blob in self.after.items():
            if blob != UNREAD:
                families.setdefault(_family_of(path), []).append(path)
        return families

    def _worth_reading(self, stamp: Stamp) -> list[str]:
        """All of the same language, unless too many: the working tree is parsed on every core, the past on one."""
        paths, working = self._by_family.get(_family_of(stamp.path), []), self.versions.working_tree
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
    def __init__(self, files: dict[str, FilePrints]) -> None:
        self._files = files
        self._placed = [(path, one) for path, file in files.items() for one in file.prints]

    def near(self, stamp: Stamp) -> list[Placed]:
        if len(self._placed) <= _NEAREST:
            return self._placed
        import numpy as np

        from codemoor.retrieval.fusion import best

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

        return Postings([file.bags for file in self._files.values()])


def survives(one: Fingerprint, own_side: tuple[Fingerprint, ...], other_side: tuple[Fingerprint, ...]) -> bool:
    """True when a symbol on one side of a change to a file is on the other side too."""
    name, owners = one.symbol.name, one.symbol.owners
    here, there = (
        [other for other in side if other.symbol.name == name and other.symbol.owners == owners]
        for side in (own_side, other_side)
    )
    return len(there) >= len(here) or any(other.symbol.signature == one.symbol.signature for other in there)


def _family_of(path: str) -> str:
    language = language_of(path)
    return _FAMILIES.get(language.name, language.name) if language else ""


def shared_path(first: str, second: str) -> float:
    """The share of their folder and file names that two paths have in common."""
    one, other = set(first.split("/")), set(second.split("/"))
    return len(one & other) / len(one | other)
