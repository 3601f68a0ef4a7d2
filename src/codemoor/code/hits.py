"""Makes hits of the ranked chunks, and shares out a reply's characters among them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache

from codemoor.code.corpus import Corpus
from codemoor.code.excerpts import WeighedLines
from codemoor.code.index import CodeIndex
from codemoor.code.outline import CHUNK_LINES
from codemoor.code.requests import SearchRequest
from codemoor.code.results import WEAK, Hit
from codemoor.core import limits
from codemoor.core.masking import masked_lines
from codemoor.retrieval.keywords import rarity_of
from codemoor.retrieval.words import query_terms
from codemoor.syntax.records import symbol_id

SNIPPET_LINES = {"signatures": 0, "partial": 10, "full": None}

_HIT_CHARACTERS, _LONGEST_EXCERPT = 255, 600
_LEAST_PER_EXCERPT, _FEWEST_HITS = 130, 3
_HEADING_CHARACTERS = 28
"""What a hit's first line takes beside its id."""


def hits_of(index: CodeIndex, request: SearchRequest, ranked: Sequence[tuple[int, float]]) -> list[Hit]:
    if not ranked:
        return []
    corpus, read, length = index.corpus, cache(index.lines), SNIPPET_LINES[request.detail_level]
    hits = [_place(corpus, position, score, is_whole=not length) for position, score in ranked]
    if length is None:
        return [
            replace(hit, snippet=_joined(masked_lines(read(hit.path), hit.start_line - 1, hit.end_line)))
            for hit in hits
        ]
    if not length:
        return hits
    rarities, room = _rarities(corpus, request.query), _room(hits)
    # With several queries, each one's best hit is a first hit.
    shares = [(max(hit.score, 0.01) / (rank // len(request.query) + 1)) ** 0.5 for rank, hit in enumerate(hits)]
    for rank, hit in enumerate(hits):
        own_room = min(int(room * shares[rank] / sum(shares[rank:])), _LONGEST_EXCERPT)
        symbol = corpus.symbol_at(ranked[rank][0])
        declaration = symbol.start_line - hit.start_line if symbol else None
        hits[rank] = _with_lines(hit, read(hit.path), rarities, declaration, length, own_room)
        room -= len(hits[rank].excerpt)
    return hits


def _place(corpus: Corpus, position: int, score: float, is_whole: bool) -> Hit:
    path, outline, chunk = corpus.locate(position)
    start, end, symbol = chunk.start_line, chunk.end_line, outline.symbol_of(chunk)
    if not symbol:
        return Hit(
            path, start, end, None, "section" if chunk.heading else None, chunk.heading or None, "", start, score
        )
    if is_whole:
        start, end = symbol.doc_line, symbol.end_line
    elif start <= symbol.start_line:
        end = min(symbol.end_line, start + CHUNK_LINES - 1)  # A class's own chunk ends at its first member.
    return Hit(path, start, end, symbol_id(path, symbol), symbol.kind, symbol.signature, "", start, score)


def _rarities(corpus: Corpus, queries: Sequence[str]) -> dict[int, float]:
    wanted = {term for query in queries for term in query_terms(query)[: limits.QUERY_TERMS]}
    highest = rarity_of(1, len(corpus))
    return {term: rarity_of(len(corpus.bodies.find(term)[0]), len(corpus)) / highest for term in wanted}


def _room(hits: Sequence[Hit]) -> int:
    """How many characters all the excerpts may take."""
    count = max(len(hits), _FEWEST_HITS)
    headings = sum(len(hit.symbol or f"{hit.path}  {hit.signature or ''}") + _HEADING_CHARACTERS for hit in hits)
    room = max(count * _HIT_CHARACTERS - headings, count * _LEAST_PER_EXCERPT)
    return room if any(hit.score >= WEAK for hit in hits) else room * 2 // 3


def _with_lines(
    hit: Hit, lines: list[str], rarities: Mapping[int, float], declaration: int | None, length: int, room: int
) -> Hit:
    own = masked_lines(lines, hit.start_line - 1, hit.end_line)
    weighed = WeighedLines(own, rarities, hit.symbol or hit.signature or "", declaration)
    first = weighed.best_run(length)
    return replace(
        hit,
        snippet=_joined(own[first : first + length]),
        snippet_line=hit.start_line + first,
        excerpt=weighed.excerpt(room, range(hit.start_line, hit.end_line + 1)),
    )


def _joined(lines: Sequence[str]) -> str:
    return "\n".join(lines).rstrip()
