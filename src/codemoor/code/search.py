"""Search by meaning and by words. `ranking.py` scores the chunks, and `hits.py` makes hits of the best."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING

from codemoor.code import ranking
from codemoor.code.cards import CardVectors, card_stores
from codemoor.code.cells import searched_text
from codemoor.code.hits import SNIPPET_LINES, hits_of
from codemoor.code.index import CodeIndex, narrowed
from codemoor.code.query import Query, read_query
from codemoor.code.requests import SearchRequest
from codemoor.code.results import SearchResult
from codemoor.code.texts import TextVectors
from codemoor.core import limits
from codemoor.retrieval.embedder import Embedder, Encoder
from codemoor.retrieval.keywords import Scores, best
from codemoor.retrieval.vectors import VectorStores
from codemoor.retrieval.words import words

if TYPE_CHECKING:
    from codemoor.code.commits import CommitSearch

_EMBEDDED_AT_ONCE = 200

_Ranking = list[tuple[int, float]]
"""Positions with their scores, best first."""


class CodeSearch:
    def __init__(self, index: CodeIndex, embedder: Embedder, texts: TextVectors) -> None:
        self._index = index
        self._embedder = embedder
        self._texts = texts

    def search(self, request: SearchRequest) -> SearchResult:
        end = request.offset + request.max_results
        self._embedder.start()
        if request.mode == "commits":
            rankings, pending = self._rank_commits(request, end + 1), 0
        else:
            rankings, pending = self._rank_code(request, end + 1)
        good = ((position, score) for position, score in _interleaved(rankings) if score >= request.threshold)
        ranked = [(position, round(score, 3)) for position, score in islice(good, end + 1)]
        page = ranked[request.offset : end]
        if request.mode == "commits":
            hits = [self._commits.hit(*one, lines=SNIPPET_LINES[request.detail_level]) for one in page]
        else:
            hits = hits_of(self._index, request, page)
        return SearchResult(hits, pending, None, end if len(ranked) > end else None, self._index.notices.take())

    def vectors(self, encoder: Encoder) -> CardVectors:
        return CardVectors(self._index, self._stores.of(encoder))

    @cached_property
    def _stores(self) -> VectorStores:
        return card_stores(self._index)

    def _rank_code(self, request: SearchRequest, count: int) -> tuple[list[_Ranking], int]:
        self._texts.start()
        self._index.refresh()
        corpus = self._index.corpus
        allowed = corpus.allowed(request.mode, narrowed(self._index, request.paths, request.language))
        if not allowed.any():
            return [], 0

        def rank(encoder: Encoder | None) -> tuple[list[_Ranking], int]:
            """A ranking for each query, and how many chunks have no vector."""
            vectors = self.vectors(encoder) if encoder else None
            if vectors:
                missing = vectors.rows.missing()
                if len(missing) <= _EMBEDDED_AT_ONCE:
                    vectors.embed(missing)
            rankings = [
                self._ranked(read_query(query), allowed, count, vectors)
                if words(query)
                else self._literal(query, allowed, count)
                for query in request.query
            ]
            return rankings, vectors.pending() if vectors else len(corpus)

        return self._embedder.attempt(rank)

    def _ranked(self, query: Query, allowed: Scores, count: int, vectors: CardVectors | None) -> _Ranking:
        corpus = self._index.corpus
        found = ranking.candidates(query, corpus, allowed, count, vectors, self._texts)
        picked = ranking.pick(found, query, corpus, count)
        return list(zip(found.positions[picked].tolist(), ranking.chances(found, picked), strict=True))

    def _literal(self, query: str, allowed: Scores, count: int) -> _Ranking:
        """A query without words, such as `?.` or a long hash, has no terms. It is looked for in the files' text."""
        corpus, found = self._index.corpus, []
        files = (file for file in allowed.nonzero()[0] if query in self._index.listing.read(corpus.paths[file]).text)
        for file in islice(files, limits.RESULTS):
            lines = searched_text(self._index.listing, corpus.paths[file]).lines
            chunks = enumerate(corpus.outlines[file].chunks, corpus.starts[file])
            holding = (at for at, chunk in chunks if query in "\n".join(lines[chunk.start_line - 1 : chunk.end_line]))
            found.append([(position, 1.0) for position in holding])
        return list(islice(_interleaved(found), count))

    @cached_property
    def _commits(self) -> CommitSearch:
        from codemoor.code.commits import CommitSearch

        return CommitSearch(self._index)

    def _rank_commits(self, request: SearchRequest, count: int) -> list[_Ranking]:
        self._commits.refresh()
        scores = self._embedder.attempt(
            lambda encoder: [self._commits.scores(query, list(request.paths), encoder) for query in request.query]
        )
        return [[(position, float(one[position])) for position in best(one, count).tolist()] for one in scores]


def _interleaved(rankings: list[_Ranking]) -> Iterator[tuple[int, float]]:
    """Every query's best hit comes before any query's second, so that none crowds the others out."""
    turns = sorted((turn, -score, position) for one in rankings for turn, (position, score) in enumerate(one))
    seen = set()
    for _, negative_score, position in turns:
        if position not in seen:
            seen.add(position)
            yield position, -negative_score
