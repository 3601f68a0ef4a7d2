"""What the map shows of a folder, a file or a symbol: its notes, and what it uses."""

import posixpath
from collections import Counter
from collections.abc import Iterable
from typing import Literal, NamedTuple
from weakref import WeakKeyDictionary

from codemoor.code.graph.edges import Link, LooseCall
from codemoor.code.graph.store import GraphStore, GraphView
from codemoor.code.paths import place_of
from codemoor.notes.context import Context
from codemoor.notes.model import Note
from codemoor.notes.status import Binding, Bindings
from codemoor.syntax.facts import is_linked
from codemoor.syntax.languages import language_of
from codemoor.syntax.modules import folders_above
from codemoor.syntax.records import Symbol, symbol_id
from codemoor.web.evidence import SourceLines, source_lines

_PICTURED = 24
_DOCS = frozenset({"doc", "docs", "docs_src", "documentation"})

_LINES = 120


class NotePlaces:
    def __init__(self, context: Context) -> None:
        context.refreshed().service(Bindings).refresh()
        self._store = context.store
        self.alarms = {note_id: status for note_id, (status, _) in context.service(Bindings).doubtful.items()}
        self.by_path = {path: dict(notes) for path, notes in context.service(Bindings).by_path.items()}
        for note_id, (_, verdicts) in context.service(Bindings).doubtful.items():
            for verdict in verdicts:
                if not verdict.state.path and (stamp := verdict.last_seen or verdict.stamp):
                    notes = self.by_path.setdefault(stamp.path, {})
                    notes[note_id] = [*notes.get(note_id, ()), Binding(stamp.path, stamp.id if stamp.name else None)]

    def on(self, path: str, symbol: str | None) -> set[str]:
        """Without a symbol, on the file itself."""
        wanted = Binding(path, symbol)
        return {note_id for note_id, bindings in self.by_path.get(path, {}).items() if wanted in bindings}

    def in_paths(self, paths: Iterable[str]) -> set[str]:
        return {note_id for path in paths for note_id in self.by_path.get(path, ())}

    def under(self, top: str) -> set[str]:
        return self.in_paths(path for path in self.by_path if not top or f"{path}/".startswith(f"{top}/"))

    def doubtful(self, ids: set[str]) -> int:
        return len(self.alarms.keys() & ids)

    def listed(self, ids: set[str]) -> list[Note]:
        """Those that need a look, then the newest."""
        entries = self._store.entries
        newest = sorted((entries[one].note for one in sorted(ids)), key=lambda note: note.created_at, reverse=True)
        return sorted(newest, key=lambda note: note.id not in self.alarms)


class Module(NamedTuple):
    id: str
    name: str
    kind: Literal["folder", "file", "gone", "rest"]
    files: int
    recedes: bool
    """It holds nothing but tests, docs, examples or data."""
    notes: set[str]
    doubtful: int


class FolderPlace(NamedTuple):
    path: str
    modules: list[Module]
    """The largest first."""
    pictured: list[Module]
    weights: dict[tuple[int, int], int]
    """By positions in `pictured`: how many pairs of files make one module depend on another."""
    notes: list[Note]
    above: str | None
    """The nearest folder above that shows something else."""


class _Level(NamedTuple):
    members: dict[str, list[str]]
    receding: set[str]
    weights: Counter[tuple[str, str]]


_LEVELS: WeakKeyDictionary[GraphStore, tuple[int, dict[str, _Level]]] = WeakKeyDictionary()


def folder_place(graph: GraphStore, places: NotePlaces, asked: str) -> FolderPlace:
    folder, listing = _shown_for(graph, places, asked), graph.index.listing
    level, noted = _level(graph, folder), _grouped(places.by_path, folder)
    modules = []
    for one in level.members.keys() | noted.keys():
        files, notes = level.members.get(one, []), places.in_paths(noted.get(one, ()))
        name = posixpath.basename(one)
        kind: Literal["folder", "file", "gone"] = "file" if one in listing.files else "gone"
        if kind == "gone" and listing.has(one):
            chain = posixpath.commonpath([posixpath.dirname(path) for path in files] or [one])
            kind, name = "folder", f"{name}{chain[len(one) :]}/"
        modules.append(Module(one, name, kind, len(files), one in level.receding, notes, places.doubtful(notes)))
    ties: Counter[str] = Counter()
    for pair, weight in level.weights.items():
        ties.update(dict.fromkeys(pair, weight))
    modules.sort(key=lambda one: (one.recedes, -max(one.files, 1), not one.doubtful, -ties[one.id], one.name))
    pictured = _folded(modules, places)
    positions = {module.id: min(position, len(pictured) - 1) for position, module in enumerate(modules)}
    weights: Counter[tuple[int, int]] = Counter()
    for (source, target), weight in sorted(level.weights.items()):
        if positions[source] != positions[target]:
            weights[positions[source], positions[target]] += weight
    others = (one for one in folders_above(folder) if _shown_for(graph, places, one) != folder)
    return FolderPlace(folder, modules, pictured, weights, places.listed(places.under(asked)), next(others, None))


def _shown_for(graph: GraphStore, places: NotePlaces, folder: str) -> str:
    """A folder that holds nothing but another folder is passed through."""
    listing = graph.index.listing
    while True:
        ids = _level(graph, folder).members.keys() | _grouped(places.by_path, folder).keys()
        if len(ids) != 1 or (only := min(ids)) in listing.files or not listing.has(only):
            return folder
        folder = only


def _folded(modules: list[Module], places: NotePlaces) -> list[Module]:
    if len(modules) <= _PICTURED:
        return modules
    rest = modules[_PICTURED - 1 :]
    files, notes = sum(module.files for module in rest), {note for module in rest for note in module.notes}
    return [
        *modules[: _PICTURED - 1],
        Module("", f"{len(rest):,} more", "rest", files, True, notes, places.doubtful(notes)),
    ]


def _level(graph: GraphStore, folder: str) -> _Level:
    if graph not in _LEVELS or _LEVELS[graph][0] != graph.index.generation:
        _LEVELS[graph] = graph.index.generation, {}
    levels = _LEVELS[graph][1]
    if folder not in levels:
        files = graph.index.listing.files
        members = _grouped((path for path, file in files.items() if not file.skipped and language_of(path)), folder)
        module_of = {path: one for one, paths in members.items() for path in paths}
        weights = Counter(
            (module_of[source], module_of[target])
            for source, targets in graph.used_files().items()
            if source in module_of
            for target in targets
            if module_of.get(target) not in (None, module_of[source])
        )
        receding = {one for one, paths in members.items() if all(map(_is_aside, paths))}
        levels[folder] = _Level(members, receding if len(receding) < len(members) else set(), weights)
    return levels[folder]


def _grouped(paths: Iterable[str], folder: str) -> dict[str, list[str]]:
    """The paths below a folder, by the file or folder directly in it that holds them."""
    prefix = f"{folder}/" if folder else ""
    groups: dict[str, list[str]] = {}
    for path in paths:
        if path.startswith(prefix):
            groups.setdefault(prefix + path[len(prefix) :].partition("/")[0], []).append(path)
    return groups


def _is_aside(path: str) -> bool:
    place = place_of(path)
    return place.is_sideline or not place.is_code or path.partition("/")[0] in _DOCS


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
