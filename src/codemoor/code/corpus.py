"""All the outlines of one moment, joined into arrays. Chunks are numbered file after file, by path."""

from collections.abc import Collection, Mapping
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from codemoor.code.outline import Chunk, Outline, Role
from codemoor.code.paths import PathInfo, place_of
from codemoor.retrieval.keywords import Positions, Postings, Scores, WordMatch
from codemoor.syntax.languages import modes_of
from codemoor.syntax.records import Symbol

_SUBSTANTIAL = 500
_DOCUMENT = 0.6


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
    def places(self) -> list[PathInfo]:
        return list(map(place_of, self.paths))

    @cached_property
    def stems(self) -> Postings:
        return Postings([place.stem for place in self.places])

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
        """How far each chunk is from being the project's working code. `wanted` lets tests and the like count."""
        return self._not_code if wanted else self._sidelines

    @cached_property
    def card_keys(self) -> NDArray[np.int64]:
        """Those of the chunks, then those of the files' paths."""
        of_chunks = np.frombuffer(b"".join([outline.chunk_keys for outline in self.outlines]), np.int64)
        return np.append(of_chunks, np.array([place.card_key for place in self.places], np.int64))

    @cached_property
    def _file_lengths(self) -> Scores:
        return np.add.reduceat(self.bodies.lengths, self.starts)

    @cached_property
    def _roles(self) -> NDArray[np.uint8]:
        return np.frombuffer(b"".join([outline.roles for outline in self.outlines]), np.uint8)

    @cached_property
    def _not_code(self) -> Scores:
        of_files = np.array([0 if place.is_code else _DOCUMENT for place in self.places], np.float32)
        weights: Scores = of_files[self.file_of] + (self._roles == Role.BETWEEN_SYMBOLS)
        return weights

    @cached_property
    def _sidelines(self) -> Scores:
        newest = dict(sorted(place.version for place in self.places if place.version))
        of_files = [
            place.is_sideline or bool(place.version and place.version[1] < newest[place.version[0]])
            for place in self.places
        ]
        weights: Scores = self._not_code + (np.array(of_files)[self.file_of] | (self._roles == Role.TEST))
        return weights
