"""Makes hits of the ranked chunks, and shares out a reply's characters among them."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial

from codemoor.code.cells import SearchedText, searched_text
from codemoor.code.corpus import Corpus
from codemoor.code.excerpts import Wanted, WeighedLines, best_run
from codemoor.code.index import CodeIndex
from codemoor.code.outline import CHUNK_LINES
from codemoor.code.requests import SearchRequest
from codemoor.code.results import WEAK, Hit
from codemoor.core import limits
from codemoor.core.masking import masked_lines
from codemoor.repo.notebooks import is_notebook
from codemoor.retrieval.keywords import rarity_of
from codemoor.retrieval.words import exact_term, query_terms, stems, words
from codemoor.syntax.records import Symbol, symbol_id

_PARTIAL_LINES = 10
SNIPPET_LINES = {"signatures": 0, "partial": _PARTIAL_LINES, "full": None}

_HIT_CHARACTERS = 255
_ONE_LINE, _SHORT_EXCERPT, _LONGEST_EXCERPT = 90, 150, 600
_LEAST_PER_EXCERPT, _FEWEST_HITS = 130, 3
_HEADING_CHARACTERS = 28
"""What a hit's first line takes beside its id."""


def hits_of(index: CodeIndex, request: SearchRequest, ranked: Sequence[tuple[int, float]]) -> list[Hit]:
    corpus, read = index.corpus, cache(partial(searched_text, index.listing))
    hits = [_place(corpus, *one, is_whole=request.detail_level != "partial") for one in ranked]
    if request.detail_level == "full":
        hits = [
            replace(hit, snippet=_joined(masked_lines(read(hit.path).lines, hit.start_line - 1, hit.end_line)))
            for hit in hits
        ]
    elif request.detail_level == "partial" and hits:
        wanted, room = _wanted(corpus, request.query), _room(hits)
        # With several queries, each one's best hit is a first hit.
        shares = [(max(hit.score, 0.01) / (rank // len(request.query) + 1)) ** 0.5 for rank, hit in enumerate(hits)]
        for rank, hit in enumerate(hits):
            own_room = int(min(room * shares[rank] / sum(shares[rank:]), _most_room(hit.score)))
            hits[rank] = _with_excerpt(hit, read(hit.path), corpus.symbol_at(ranked[rank][0]), wanted, own_room)
            room -= len(hits[rank].excerpt)
    return [_in_cell(hit, read(hit.path)) if is_notebook(hit.path) else hit for hit in hits]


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


def _wanted(corpus: Corpus, queries: Sequence[str]) -> Wanted:
    asked = {term for query in queries for term in query_terms(query)[: limits.QUERY_TERMS]}
    marks = {query: exact_term(query) for query in queries if not words(query)}
    asked.update(marks.values())
    highest = rarity_of(1, len(corpus))
    rarities = {term: rarity_of(len(corpus.bodies.find(term)[0]), len(corpus)) / highest for term in asked}
    return Wanted(rarities, list({stem for query in queries for stem in stems(query)[: limits.QUERY_TERMS]}), marks)


def _room(hits: Sequence[Hit]) -> int:
    """How many characters all the excerpts may take."""
    count = max(len(hits), _FEWEST_HITS)
    headings = sum(len(hit.symbol or f"{hit.path}  {hit.signature or ''}") + _HEADING_CHARACTERS for hit in hits)
    return max(count * _HIT_CHARACTERS - headings, count * _LEAST_PER_EXCERPT)


def _most_room(score: float) -> float:
    """A weak hit does not get what the better ones leave over."""
    return min(_ONE_LINE + _ONE_LINE * 2 * score / WEAK, _LONGEST_EXCERPT)


def _with_excerpt(hit: Hit, text: SearchedText, symbol: Symbol | None, wanted: Wanted, room: int) -> Hit:
    found = wanted.found_in(text.lines[hit.start_line - 1 : hit.end_line])
    first = best_run(found, _PARTIAL_LINES)
    # Masking and weighing take most of a search's time, so an excerpt of a line or two is taken from the snippet.
    low, high = (first, min(first + _PARTIAL_LINES, len(found))) if room < _SHORT_EXCERPT else (0, len(found))
    top = hit.start_line - 1 + low
    lines = masked_lines(text.lines, top, top + high - low)
    name, declaration = (symbol.qualified, symbol.start_line - 1 - top) if symbol else (hit.signature or "", None)
    return replace(
        hit,
        snippet=_joined(lines[first - low :][:_PARTIAL_LINES]),
        snippet_line=hit.start_line + first,
        excerpt=WeighedLines(lines, found[low:high], wanted, name, declaration).excerpt(room, text.numbers[top:]),
    )


def _in_cell(hit: Hit, text: SearchedText) -> Hit:
    """The hit with the lines of the notebook's file, and the number of its cell."""
    if hit.end_line > len(text.lines):  # The file was saved again a moment ago.
        return hit
    start, end, first = (text.numbers[line - 1] for line in (hit.start_line, hit.end_line, hit.snippet_line))
    signature = f"cell {text.cells[hit.start_line - 1]}" + (f": {hit.signature}" if hit.signature else "")
    return replace(hit, start_line=start, end_line=end, snippet_line=first, kind="cell", signature=signature)


def _joined(lines: Sequence[str]) -> str:
    return "\n".join(lines).rstrip()
