"""A file or a symbol on the map, with its notes and its neighbours."""

from typing import NamedTuple

from codemoor.codemap.graph.links import Link, LooseCall
from codemoor.codemap.graph.view import GraphView
from codemoor.memory.records import Note
from codemoor.syntax.links.facts import is_linked
from codemoor.syntax.records import Symbol, symbol_id
from codemoor.workflows.tending.map_notes import NotePlaces
from codemoor.workflows.tending.source_lines import SourceLines, source_lines

_LINES = 120


class Neighbour(NamedTuple):
    id: str
    path: str
    notes: int
    doubtful: int
    relation: str = ""
    is_likely: bool = False


class Member(NamedTuple):
    id: str
    symbol: Symbol
    notes: list[Note]


class Excerpt(NamedTuple):
    source: SourceLines
    earlier: int | None
    later: int | None
    """The line at which the next part starts."""


class FilePlace(NamedTuple):
    path: str
    skipped: str | None
    is_linked: bool
    members: list[Member]
    notes: list[Note]
    """Those that are on none of its symbols: on the file, or on a symbol that is gone."""
    uses: list[Neighbour]
    users: list[Neighbour]
    excerpt: Excerpt | None
    """Of a file without symbols."""


class SymbolPlace(NamedTuple):
    id: str
    path: str
    symbol: Symbol
    parent: str | None
    is_linked: bool
    excerpt: Excerpt
    members: list[Member]
    notes: list[Note]
    users: list[Neighbour]
    uses: list[Neighbour]
    possible_callers: list[LooseCall]
    unresolved: list[LooseCall]


def file_place(view: GraphView, places: NotePlaces, path: str, line: int) -> FilePlace:
    members = _members(view, places, [symbol_id(path, symbol) for symbol in view.index.symbols(path)])
    on_members = {note.id for member in members for note in member.notes}
    notes = (places.in_paths([path]) - on_members) | places.on(path, None)
    used, skipped = view.store.used_files(), view.index.listing.files[path].skipped
    return FilePlace(
        path,
        skipped,
        is_linked(path),
        members,
        places.listed(notes),
        [neighbour(view, places, one) for one in sorted(used.get(path, ()))],
        [neighbour(view, places, one) for one in sorted(used) if path in used[one]],
        None if members or skipped else _excerpt(view, path, 1, view.node(path).end_line or 1, line),
    )


def symbol_place(view: GraphView, places: NotePlaces, path: str, symbol: Symbol, line: int) -> SymbolPlace:
    node = symbol_id(path, symbol)
    return SymbolPlace(
        node,
        path,
        symbol,
        parent if (parent := view.parent(node)) != path else None,
        is_linked(path),
        _excerpt(view, path, symbol.doc_line, symbol.end_line, line),
        _members(view, places, view.children(node)),
        places.listed(places.on(path, node)),
        _linked(view, places, [(link.source, link) for link in view.incoming(node)]),
        _linked(view, places, [(link.target, link) for link in view.outgoing(node)]),
        view.possible_calls_of([node]),
        [call for call in view.loose_calls_in(node) if not call.is_outside],
    )


def neighbour(view: GraphView, places: NotePlaces, node: str) -> Neighbour:
    path = view.path_of(node)
    if node != path:
        notes = places.on(path, node)
    elif path in view.index.listing.files:
        notes = places.in_paths([path])
    else:
        notes = places.under(path)
    return Neighbour(node, path, len(notes), places.doubtful(notes))


def _linked(view: GraphView, places: NotePlaces, ends: list[tuple[str, Link]]) -> list[Neighbour]:
    found = {
        neighbour(view, places, node)._replace(relation=link.type, is_likely=not link.is_certain)
        for node, link in ends
        if link.type != "contains"
    }
    return sorted(found, key=lambda one: (one.relation, one.is_likely, one.id))


def _members(view: GraphView, places: NotePlaces, nodes: list[str]) -> list[Member]:
    return [
        Member(node, symbol, places.listed(places.on(view.path_of(node), node)))
        for node in nodes
        if (symbol := view.symbol(node))
    ]


def _excerpt(view: GraphView, path: str, first: int, last: int, asked: int) -> Excerpt:
    start = asked if first <= asked <= last else first
    end = min(start + _LINES - 1, last)
    earlier = max(start - _LINES, first) if start > first else None
    return Excerpt(source_lines(view.index, path, start, end), earlier, end + 1 if end < last else None)
