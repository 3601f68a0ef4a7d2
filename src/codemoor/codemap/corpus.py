"""All the outlines of one moment, joined into arrays. Chunks are numbered file after file, by path."""

from collections.abc import Mapping
from functools import cache, cached_property

import numpy as np

from codemoor.codemap.chunks import Chunk
from codemoor.codemap.outline import Outline
from codemoor.retrieval.keywords import Positions, Postings
from codemoor.retrieval.words import Bags, pack, terms, text_key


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
    def path_words(self) -> Postings:
        return Postings([_path_bag(path) for path in self.paths])

    @cached_property
    def card_keys(self) -> list[int]:
        """A card is made of its chunk and its path, and so is its key."""
        of_chunks = np.frombuffer(b"".join([outline.chunk_keys for outline in self.outlines]), np.int64)
        of_paths = np.array([_path_key(path) for path in self.paths], np.int64)
        keys: list[int] = (of_chunks ^ of_paths[self.file_of]).tolist()
        return keys


_path_key = cache(text_key)


@cache
def _path_bag(path: str) -> Bags:
    return pack([terms(path.rpartition(".")[0] or path)])
