"""Search by meaning and by words."""

from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING

from codemoor import inputs, limits
from codemoor.codemap.chunks import CHUNK_LINES
from codemoor.codemap.index import CodeIndex
from codemoor.errors import InputError
from codemoor.retrieval.embedder import Embedder
from codemoor.syntax.records import symbol_id

if TYPE_CHECKING:
    from codemoor.codemap.cards import CardVectors
    from codemoor.retrieval.encoder import Encoder
    from codemoor.retrieval.keywords import Scores

_EMBEDDED_AT_ONCE = 200
_SNIPPET_LINES = 12


@dataclass(frozen=True)
class Hit:
    path: str
    start_line: int
    end_line: int
    symbol: str | None
    kind: str | None
    signature: str | None
    score: float
    snippet: str
    memories: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class SearchResult:
    hits: list[Hit]
    pending: int
    """How many pieces of code still have no vector."""
    next_offset: int | None
    warnings: list[str]


class CodeSearch:
    def __init__(self, index: CodeIndex, embedder: Embedder) -> None:
        self._index = index
        self._embedder = embedder
        self._vectors: CardVectors | None = None

    def vectors(self, encoder: "Encoder") -> "CardVectors":
        if self._vectors is None or self._vectors.store.encoder is not encoder:
            from codemoor.codemap.cards import CardVectors

            self._vectors = CardVectors(self._index, encoder)
        return self._vectors

    def search(self, query: inputs.Strings, max_results: int, offset: int) -> SearchResult:
        queries = inputs.texts("query", query, limits.SEARCH_QUERIES, limits.QUERY_CHARACTERS)
        if not queries:
            raise InputError("query is empty. Describe the code that you are looking for.")
        end = inputs.number("offset", offset, 0) + inputs.result_count("max_results", max_results)
        self._embedder.start()
        self._index.refresh()
        corpus = self._index.corpus
        if not len(corpus):
            return SearchResult([], 0, None, self._index.notices.take())
        from codemoor.retrieval.fusion import best

        scores, pending = self._embedder.attempt(lambda encoder: self._score(queries, encoder))
        ranked = best(scores, end + 1)
        lines, hits = cache(self._index.lines), []
        for position in ranked[offset:end]:
            path, outline, chunk = corpus.locate(position)
            symbol = outline.symbol_of(chunk)
            last = min(chunk.end_line, chunk.start_line + CHUNK_LINES - 1)
            snippet = "\n".join(lines(path)[chunk.start_line - 1 : last][:_SNIPPET_LINES])
            name, kind, signature = (symbol_id(path, symbol), symbol.kind, symbol.signature) if symbol else (None,) * 3
            hits.append(
                Hit(path, chunk.start_line, last, name, kind, signature, round(float(scores[position]), 3), snippet)
            )
        return SearchResult(hits, pending, end if len(ranked) > end else None, self._index.notices.take())

    def _score(self, queries: list[str], encoder: "Encoder | None") -> tuple["Scores", int]:
        import numpy as np

        from codemoor.codemap.ranking import score
        from codemoor.retrieval.fusion import normalised

        corpus, vectors = self._index.corpus, self.vectors(encoder) if encoder else None
        if vectors and len(missing := vectors.missing()) <= _EMBEDDED_AT_ONCE:
            vectors.embed(missing)
        scores = np.max([normalised(score(query, corpus, vectors)) for query in queries], axis=0)
        return scores, len(vectors.missing()) if vectors else len(corpus)
