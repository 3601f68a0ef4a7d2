"""The outlines of all files, joined into arrays for scoring. Chunks are numbered file after file, by path."""

from bisect import bisect_left
from collections.abc import Collection, Mapping
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from codemoor.code.outline import Chunk, Outline, Role
from codemoor.code.paths import KINDS, PathInfo, path_info
from codemoor.retrieval.keywords import InvertedIndex, Positions, Scores, WordMatch
from codemoor.retrieval.vectors import Rows, VectorStore
from codemoor.retrieval.words import text_key
from codemoor.syntax.languages import modes_of
from codemoor.syntax.records import Symbol

_SUBSTANTIAL = 500
_BEHAVIOUR = {Role.FUNCTION: 1, Role.TYPE: 0.6}
# The properties that loop over the files. `updated` carries them over, so each may depend on its own file alone.
# The others are computed again, and must be whole-array arithmetic on these.
_PER_CHUNK = ("bodies", "names", "own_names", "roles", "chunk_keys", "used_as", "behaviour", "substance")
_PER_FILE = ("defined", "stems", "path_keys", "_kinds", "_is_sideline", "depths", "_has_version", "_modes")
_MODES = ("code", "docs", "text")
# An update leaves the old entries in the inverted indexes. After this many chunks, they are built anew.
_MOST_UPDATED_CHUNKS = 50_000


class Corpus:
    """It never changes: `updated` makes a new one."""

    def __init__(self, outlines: Mapping[str, Outline]) -> None:
        self.paths = sorted(path for path, outline in outlines.items() if outline.chunk_keys)
        self.outlines = [outlines[path] for path in self.paths]
        self.sizes = np.array([len(outline.chunk_keys) // 8 for outline in self.outlines], np.intp)
        self._rows: dict[VectorStore, Rows] = {}
        self._updated_chunks = 0

    def updated(self, changed: Collection[str], outlines: Mapping[str, Outline]) -> "Corpus":
        """The corpus without the `changed` files, and with the `outlines` of those among them that are still there."""
        added, new = Corpus(outlines), Corpus({})
        gone = sorted(file for path in {*changed, *outlines} if (file := self.file_at(path)) is not None)
        new.paths, new.outlines = self.paths.copy(), self.outlines.copy()
        for file in reversed(gone):
            del new.paths[file], new.outlines[file]
        places = [bisect_left(new.paths, path) for path in added.paths]
        for file, place in reversed(list(enumerate(places))):
            new.paths.insert(place, added.paths[file])
            new.outlines.insert(place, added.outlines[file])
        kept = np.delete(np.arange(len(self.paths)), gone)
        sources = np.insert(kept, places, len(self.paths) + np.arange(len(places)))
        runs = _runs(sources)
        new.sizes = _spliced(runs, self.sizes, added.sizes)
        if self._updated_chunks + len(added) <= _MOST_UPDATED_CHUNKS:
            new._updated_chunks = self._updated_chunks + len(added)
            self._carry_over(new, added, runs)
        return new

    def __len__(self) -> int:
        return len(self.file_of)

    @cached_property
    def starts(self) -> Positions:
        """The position of each file's first chunk."""
        starts: Positions = self.sizes.cumsum() - self.sizes
        return starts

    @cached_property
    def file_of(self) -> Positions:
        return np.repeat(np.arange(len(self.paths)), self.sizes)

    def file_at(self, path: str) -> int | None:
        file = bisect_left(self.paths, path)
        return file if self.paths[file : file + 1] == [path] else None

    def locate(self, position: int) -> tuple[str, Outline, Chunk]:
        file = self.file_of[position]
        return self.paths[file], self.outlines[file], self.outlines[file].chunks[position - self.starts[file]]

    def symbol_at(self, position: int) -> Symbol | None:
        _, outline, chunk = self.locate(position)
        return outline.symbol_of(chunk)

    def allowed(self, mode: str, files: Collection[str] | None) -> Scores:
        """For each file 1 when the mode covers it and it is among `files`, else 0."""
        allowed = np.ones(len(self.paths), np.float32)
        if mode != "all":
            allowed *= self._modes[:, _MODES.index(mode)]
        if files is not None:
            allowed *= np.fromiter(map(files.__contains__, self.paths), np.bool_, len(self.paths))
        return allowed

    @cached_property
    def bodies(self) -> InvertedIndex:
        return InvertedIndex([outline.bodies for outline in self.outlines])

    @cached_property
    def names(self) -> InvertedIndex:
        return InvertedIndex([outline.names for outline in self.outlines])

    @cached_property
    def own_names(self) -> InvertedIndex:
        return InvertedIndex([outline.own_names for outline in self.outlines])

    @cached_property
    def defined(self) -> InvertedIndex:
        return InvertedIndex([outline.defined for outline in self.outlines])

    @cached_property
    def stems(self) -> InvertedIndex:
        return InvertedIndex([info.stem for info in self._path_infos])

    @cached_property
    def _path_infos(self) -> list[PathInfo]:
        return list(map(path_info, self.paths))

    def by_file(self, in_bodies: WordMatch) -> WordMatch:
        """The same match, with each file as one document."""
        matches = []
        for chunks, counts in in_bodies.matches:
            totals = np.bincount(self.file_of.take(chunks), counts)
            files = np.flatnonzero(totals > 0)
            matches.append((files, totals.take(files).astype(np.float32)))
        return WordMatch(matches, self._file_lengths)

    @cached_property
    def roles(self) -> NDArray[np.uint8]:
        return np.frombuffer(b"".join([outline.roles for outline in self.outlines]), np.uint8)

    @cached_property
    def behaviour(self) -> Scores:
        """How far each chunk says what the program does: a function fully, and a type in part."""
        return np.array([_BEHAVIOUR.get(role, 0) for role in Role], np.float32).take(self.roles)

    @cached_property
    def substance(self) -> Scores:
        """Grows slowly with a chunk's size: an accessor is seldom what somebody is looking for."""
        substance: Scores = np.log1p(np.minimum(self.bodies.lengths, _SUBSTANTIAL))
        return substance

    def is_of_kind(self, *kinds: str) -> NDArray[np.bool_]:
        """For each file."""
        return np.array([kind in kinds for kind in KINDS]).take(self._kinds)

    @cached_property
    def is_sideline(self) -> NDArray[np.bool_]:
        """For each file, whether it is a test, an example or an old version."""
        versioned = np.flatnonzero(self._has_version)
        versions = [version for file in versioned.tolist() if (version := path_info(self.paths[file]).version)]
        newest = dict(sorted(set(versions)))
        is_sideline = self._is_sideline | self.is_of_kind("test")
        is_sideline[versioned] |= np.array([number < newest[folder] for folder, number in versions], np.bool_)
        return is_sideline

    @cached_property
    def depths(self) -> Scores:
        """For each file, how many folders it is in."""
        return np.array([path.count("/") for path in self.paths], np.float32)

    @cached_property
    def used_as(self) -> NDArray[np.uint32]:
        return np.frombuffer(b"".join([outline.used_as for outline in self.outlines]), np.uint32)

    def terms_at(self, position: int) -> list[int]:
        """The distinct terms of a chunk's text."""
        file = self.file_of[position]
        bags, chunk = self.outlines[file].bodies, position - self.starts[file]
        sizes = memoryview(bags.sizes).cast("I")
        return memoryview(bags.terms).cast("I")[sum(sizes[:chunk]) :][: sizes[chunk]].tolist()

    @cached_property
    def chunk_keys(self) -> NDArray[np.int64]:
        return np.frombuffer(b"".join([outline.chunk_keys for outline in self.outlines]), np.int64)

    @cached_property
    def path_keys(self) -> NDArray[np.int64]:
        return np.array([info.card_key for info in self._path_infos], np.int64)

    @cached_property
    def card_keys(self) -> NDArray[np.int64]:
        """The keys of the vectors: one for each chunk, then one for each file's path."""
        return np.append(self.chunk_keys, self.path_keys)

    def text_keys(self, positions: Positions | slice) -> NDArray[np.int64]:
        """The keys of the vectors of these chunks' whole texts, which begin with the path."""
        files, of_chunks = np.unique(self.file_of[positions], return_inverse=True)
        of_files = np.array([text_key(self.paths[file]) for file in files.tolist()], np.int64)
        keys: NDArray[np.int64] = self.chunk_keys[positions] ^ of_files[of_chunks]
        return keys

    def rows(self, store: VectorStore) -> Rows:
        """The rows of `card_keys` in the store."""
        if store not in self._rows:
            self._rows[store] = Rows(store, self.card_keys)
        return self._rows[store]

    def _carry_over(self, new: "Corpus", added: "Corpus", runs: Positions) -> None:
        first_chunks = np.concatenate([[0], self.sizes, added.sizes]).cumsum()
        by_file, by_chunk = partial(_spliced, runs), partial(_spliced, first_chunks[runs])
        for names, splice in ((_PER_FILE, by_file), (_PER_CHUNK, by_chunk)):
            for name in vars(self).keys() & names:
                old, more = getattr(self, name), getattr(added, name)
                setattr(new, name, old.updated(more, splice) if isinstance(old, InvertedIndex) else splice(old, more))

        def by_card(old: NDArray[Any], more: NDArray[Any]) -> NDArray[Any]:
            of_chunks = by_chunk(old[: len(self)], more[: len(added)])
            return np.append(of_chunks, by_file(old[len(self) :], more[len(added) :]))

        new._rows = {store: rows.updated(added.card_keys, by_card) for store, rows in self._rows.items()}

    @cached_property
    def _file_lengths(self) -> Scores:
        return np.add.reduceat(self.bodies.lengths, self.starts)

    @cached_property
    def _modes(self) -> NDArray[np.bool_]:
        covered = [mode in modes for modes in map(modes_of, self.paths) for mode in _MODES]
        return np.array(covered, np.bool_).reshape(-1, len(_MODES))

    @cached_property
    def _kinds(self) -> NDArray[np.uint8]:
        return np.array([KINDS.index(info.kind) for info in self._path_infos], np.uint8)

    @cached_property
    def _is_sideline(self) -> NDArray[np.bool_]:
        # A workflow named tests.yml is no test.
        return np.array([info.is_sideline and not info.is_test for info in self._path_infos], np.bool_)

    @cached_property
    def _has_version(self) -> NDArray[np.bool_]:
        return np.array([info.version is not None for info in self._path_infos], np.bool_)


def _runs(sources: Positions) -> Positions:
    """A row with the start and the end of each run of consecutive numbers."""
    is_first, is_last = np.diff(sources, prepend=-2) != 1, np.diff(sources, append=-2) != 1
    return np.column_stack([sources[is_first], sources[is_last] + 1])


def _spliced(runs: Positions, old: NDArray[Any], added: NDArray[Any]) -> NDArray[Any]:
    """The runs count through the old array and then through the added one."""
    parts = [old[:0]]
    for start, end in runs.tolist():
        parts += old[start:end], added[max(start - len(old), 0) : max(end - len(old), 0)]
    return np.concatenate(parts)
