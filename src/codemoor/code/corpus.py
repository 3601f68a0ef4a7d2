"""The outlines of all files, joined into arrays for scoring. Chunks are numbered file after file, by path."""

from collections.abc import Collection, Mapping
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from codemoor.code.outline import Chunk, Outline, Role
from codemoor.code.paths import PathInfo, path_info
from codemoor.retrieval.keywords import Positions, Postings, Scores, WordMatch
from codemoor.syntax.languages import modes_of
from codemoor.syntax.records import Symbol

_SUBSTANTIAL = 500
_DOCUMENT_PENALTY = 0.6


class Corpus:
    def __init__(self, outlines: Mapping[str, Outline]) -> None:
        self.paths = sorted(path for path, outline in outlines.items() if outline.chunk_keys)
        self.outlines = [outlines[path] for path in self.paths]
        self.sizes = np.array([len(outline.chunk_keys) // 8 for outline in self.outlines], np.intp)
        self.starts: Positions = self.sizes.cumsum() - self.sizes
        self.file_of: Positions = np.repeat(np.arange(len(self.paths)), self.sizes)

    def __len__(self) -> int:
        return len(self.file_of)

    def locate(self, position: int) -> tuple[str, Outline, Chunk]:
        file = self.file_of[position]
        return self.paths[file], self.outlines[file], self.outlines[file].chunks[position - self.starts[file]]

    def symbol_at(self, position: int) -> Symbol | None:
        _, outline, chunk = self.locate(position)
        return outline.symbol_of(chunk)

    def allowed(self, mode: str, files: Collection[str] | None) -> Scores:
        """For each file 1 when the mode covers it and it is among `files`, else 0."""
        if mode == "all" and files is None:
            return np.ones(len(self.paths), np.float32)
        passes = ((mode == "all" or mode in modes_of(path)) and (files is None or path in files) for path in self.paths)
        return np.fromiter(passes, np.float32, len(self.paths))

    @cached_property
    def bodies(self) -> Postings:
        return Postings([outline.bodies for outline in self.outlines])

    @cached_property
    def names(self) -> Postings:
        return Postings([outline.names for outline in self.outlines])

    @cached_property
    def defined(self) -> Postings:
        return Postings([outline.defined for outline in self.outlines])

    @cached_property
    def own_names(self) -> Postings:
        return Postings([outline.own_names for outline in self.outlines])

    @cached_property
    def path_infos(self) -> list[PathInfo]:
        return list(map(path_info, self.paths))

    @cached_property
    def stems(self) -> Postings:
        return Postings([info.stem for info in self.path_infos])

    def by_file(self, in_bodies: WordMatch) -> WordMatch:
        """The same match, with each file as one document."""
        matches = []
        for chunks, counts in in_bodies.matches:
            totals = np.bincount(self.file_of[chunks], counts)
            files = np.flatnonzero(totals)
            matches.append((files, totals[files].astype(np.float32)))
        return WordMatch(matches, self._file_lengths)

    @cached_property
    def is_function(self) -> Scores:
        return np.asarray(self._roles == Role.FUNCTION, np.float32)

    @cached_property
    def substance(self) -> Scores:
        """Grows slowly with a chunk's size: an accessor is seldom what somebody is looking for."""
        substance: Scores = np.log1p(np.minimum(self.bodies.lengths, _SUBSTANTIAL))
        return substance

    def sideline(self, wanted: bool) -> Scores:
        """Each chunk's penalty for not being the main code. If `wanted`, tests, examples and old versions get none."""
        return self._not_code_penalties if wanted else self._all_penalties

    @cached_property
    def card_keys(self) -> NDArray[np.int64]:
        """The keys of the vectors: one for each chunk, then one for each file's path."""
        of_chunks = np.frombuffer(b"".join([outline.chunk_keys for outline in self.outlines]), np.int64)
        return np.append(of_chunks, np.array([info.card_key for info in self.path_infos], np.int64))

    @cached_property
    def _file_lengths(self) -> Scores:
        return np.add.reduceat(self.bodies.lengths, self.starts)

    @cached_property
    def _roles(self) -> NDArray[np.uint8]:
        return np.frombuffer(b"".join([outline.roles for outline in self.outlines]), np.uint8)

    @cached_property
    def _not_code_penalties(self) -> Scores:
        of_files = np.array([0 if info.is_code else _DOCUMENT_PENALTY for info in self.path_infos], np.float32)
        weights: Scores = of_files[self.file_of] + (self._roles == Role.BETWEEN_SYMBOLS)
        return weights

    @cached_property
    def _all_penalties(self) -> Scores:
        newest = dict(sorted(info.version for info in self.path_infos if info.version))
        of_files = [
            info.is_sideline or bool(info.version and info.version[1] < newest[info.version[0]])
            for info in self.path_infos
        ]
        weights: Scores = self._not_code_penalties + (np.array(of_files)[self.file_of] | (self._roles == Role.TEST))
        return weights
