"""The map section: a folder's modules as a picture, a file or a symbol, each with its notes and what it uses."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from difflib import get_close_matches
from typing import Literal, NamedTuple
from weakref import WeakKeyDictionary

from codemoor.anchors.names import symbols_called
from codemoor.anchors.resolve import resolve
from codemoor.code.graph.linking import Edge, LooseCall
from codemoor.code.graph.store import GraphStore, GraphView
from codemoor.code.index import CodeIndex
from codemoor.code.paths import is_secondary, path_info
from codemoor.core import inputs, limits
from codemoor.core.masking import mask
from codemoor.notes.bindings import Bindings, BoundCode
from codemoor.notes.context import Context
from codemoor.notes.model import Note
from codemoor.syntax.languages import is_linked, is_parsed
from codemoor.syntax.modules import folders_above
from codemoor.syntax.records import Symbol, symbol_id
from codemoor.web.evidence import SourceLines, source_lines
from codemoor.web.map_layout import BOX_HEIGHT, label_of, lay_out
from codemoor.web.request import LongList, Params, View, get_route

_PICTURED_MODULES = 24
_EXCERPT_LINES = 120
_MISSPELLINGS = 10

# A picture is never scaled, so that its labels stay readable. The style sheet shows the one that fits.
_PICTURE_WIDTHS = {"broad": 920, "slim": 630, "narrow": 334}


class MapModule(NamedTuple):
    id: str
    name: str
    kind: Literal["folder", "file", "gone", "rest"]
    files: int
    recedes: bool
    """It holds nothing but tests, docs, examples or data, and so is played down in the picture."""
    notes: set[str]
    doubtful: int


class Neighbour(NamedTuple):
    id: str
    path: str
    notes: int
    doubtful: int
    relation: str = ""
    is_likely: bool = False


class SymbolRow(NamedTuple):
    id: str
    symbol: Symbol
    notes: list[Note]


class Excerpt(NamedTuple):
    source: SourceLines
    earlier: int | None
    later: int | None
    """The line at which the next part starts."""


class FolderPlace(NamedTuple):
    path: str
    modules: list[MapModule]
    """The largest first."""
    pictured: list[MapModule]
    weights: dict[tuple[int, int], int]
    """By positions in `pictured`: how many pairs of files make one module depend on another."""
    notes: Sequence[Note]
    above: str | None
    """The nearest folder above that shows something else."""


class FilePlace(NamedTuple):
    path: str
    skipped: str | None
    is_linked: bool
    members: list[SymbolRow]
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
    members: list[SymbolRow]
    notes: list[Note]
    users: list[Neighbour]
    uses: list[Neighbour]
    possible_callers: list[LooseCall]
    unresolved: list[LooseCall]


class PlaceChoice(NamedTuple):
    """What was written means several places, or none."""

    written: str
    is_ambiguous: bool
    candidates: list[Neighbour]
    notes: list[Note]
    """Those on code that was there."""
    path: str
    """The nearest file or folder that is there."""
    is_guess: bool = False
    """The candidates' names are only like what was written."""


class SimilarPlaces(NamedTuple):
    nodes: list[str]
    is_same: bool
    """Their names differ from the typed one in case and punctuation alone."""


_Place = FolderPlace | FilePlace | SymbolPlace | PlaceChoice


class NotePlaces:
    """Which notes are on which files and symbols. A note whose code is gone stays where that was last seen."""

    def __init__(self, context: Context) -> None:
        bound = context.refreshed().service(Bindings)
        bound.refresh()
        self._store = context.store
        doubtful = bound.doubtful
        self.alarms = {note_id: one.status for note_id, one in doubtful.items()}
        self.by_path = {path: dict(notes) for path, notes in bound.by_path.items()}
        for note_id, assessment in doubtful.items():
            for verdict in assessment.alarms:
                if not verdict.state.path and (stamp := verdict.last_seen or verdict.stamp):
                    notes = self.by_path.setdefault(stamp.path, {})
                    notes[note_id] = [*notes.get(note_id, ()), BoundCode(stamp.path, stamp.id if stamp.name else None)]

    def on(self, path: str, symbol: str | None) -> set[str]:
        """Without a symbol, on the file itself."""
        wanted = BoundCode(path, symbol)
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


def _map_page(context: Context, params: Params) -> View:
    context.graph.refresh()
    written = params["node"]
    if not context.index.listing.has(written):
        written = inputs.text("node", written, limits.QUERY_CHARACTERS)
    places = NotePlaces(context)
    place = _place(GraphView(context.graph), places, written, params.number("line"))
    values = {"place": place, "alarms": places.alarms}
    if isinstance(place, FolderPlace):
        return View("map_folder.html", values | _pictures(place))
    if isinstance(place, FilePlace):
        return View("map_file.html", values)
    if isinstance(place, SymbolPlace):
        return View("map_symbol.html", values)
    return View("map_choice.html", values, 200 if place.candidates or place.notes else 404)


def _place(view: GraphView, places: NotePlaces, written: str, line: int) -> _Place:
    listing, path = view.index.listing, written
    # A folder comes before a symbol of its name, or a click on it would lead elsewhere.
    if written and not listing.has(written):
        found = resolve(view.index, written)
        if len(found.symbols) == 1:
            return _symbol_place(view, places, *found.symbols[0], line)
        if found.symbols or found.path is None or not listing.has(found.path):
            choice = _choice(view, places, written, found.ref, [one.id for one in found.symbols])
            return choice if choice.candidates or choice.notes else _guess(view, places, choice, line)
        path = found.path
    return _known_place(view, places, path, line)


def _guess(view: GraphView, places: NotePlaces, choice: PlaceChoice, line: int) -> _Place:
    alike = _similar_places(view.index, choice.written)
    if alike.is_same and len(alike.nodes) == 1:
        return _known_place(view, places, alike.nodes[0], line)
    candidates = [_neighbour(view, places, node) for node in alike.nodes]
    return choice._replace(candidates=candidates, is_guess=bool(candidates))


def _known_place(view: GraphView, places: NotePlaces, node: str, line: int) -> _Place:
    if node in view.index.listing.files:
        return _file_place(view, places, node, line)
    if "::" in node and (symbol := view.symbol(node)):
        return _symbol_place(view, places, view.path_of(node), symbol, line)
    return _folder_place(view.store, places, node)


def _choice(view: GraphView, places: NotePlaces, written: str, ref: str, symbols: list[str]) -> PlaceChoice:
    listing, (path, _, name) = view.index.listing, ref.partition("::")
    matches = symbols or sorted(one for one in listing.files if one.endswith(f"/{ref}"))
    namesakes = [one.id for one in symbols_called(view.index, name)] if name and not matches else []
    notes = places.listed(places.on(path, ref) if name else places.under(path))
    while path and not listing.has(path):
        path = path.rpartition("/")[0]
    return PlaceChoice(
        written, bool(matches), [_neighbour(view, places, one) for one in matches or namesakes], notes, path
    )


def _similar_places(index: CodeIndex, typed: str) -> SimilarPlaces:
    """Those with that name, or else those whose names hold it, or else those that it may misspell."""
    if not (wanted := _letters(typed)):
        return SimilarPlaces([], False)
    by_name: dict[str, set[str]] = {}
    for name, node in _names(index, with_paths=bool(re.search(r"[/\\.:]", typed))):
        by_name.setdefault(_letters(name), set()).add(node)
    if wanted in by_name:
        return SimilarPlaces(sorted(by_name[wanted]), True)
    holding = sorted((name for name in by_name if wanted in name), key=lambda name: (len(name), name))
    names = holding or get_close_matches(wanted, by_name, _MISSPELLINGS, 0.8)
    return SimilarPlaces(list(dict.fromkeys(node for name in names for node in sorted(by_name[name]))), False)


def _names(index: CodeIndex, with_paths: bool) -> Iterator[tuple[str, str]]:
    files = index.listing.files
    for path in {*files, *(folder for file in files for folder in folders_above(file) if folder)}:
        name = posixpath.basename(path)
        yield from ((name, path), (posixpath.splitext(name)[0], path))
        if with_paths:
            yield path, path
    for path, outline in index.all_outlines().items():
        for symbol in outline.symbols:
            node = symbol_id(path, symbol)
            yield from ((symbol.name, node), (symbol.qualified, node))
            if with_paths:
                yield node, node


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", text.casefold())


class _Level(NamedTuple):
    """What is directly in one folder. It is computed once for each generation of the index."""

    members: dict[str, list[str]]
    """The parsed files of each module."""
    receding: set[str]
    weights: Counter[tuple[str, str]]


_LEVELS: WeakKeyDictionary[GraphStore, tuple[int, dict[str, _Level]]] = WeakKeyDictionary()


def _folder_place(graph: GraphStore, places: NotePlaces, asked: str) -> FolderPlace:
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
        modules.append(MapModule(one, name, kind, len(files), one in level.receding, notes, places.doubtful(notes)))
    ties: Counter[str] = Counter()
    for pair, weight in level.weights.items():
        ties.update(dict.fromkeys(pair, weight))
    modules.sort(key=lambda one: (one.recedes, -max(one.files, 1), not one.doubtful, -ties[one.id], one.name))
    pictured = _with_rest_folded(modules, places)
    positions = {module.id: min(position, len(pictured) - 1) for position, module in enumerate(modules)}
    weights: Counter[tuple[int, int]] = Counter()
    for (source, target), weight in sorted(level.weights.items()):
        if positions[source] != positions[target]:
            weights[positions[source], positions[target]] += weight
    others = (one for one in folders_above(folder) if _shown_for(graph, places, one) != folder)
    listed = LongList(places.listed(places.under(asked)))
    return FolderPlace(folder, modules, pictured, weights, listed, next(others, None))


def _pictures(folder: FolderPlace) -> dict[str, object]:
    # A label shortens the name, after which a secret in it would not be recognised.
    labels = [label_of(mask(one.name), one.kind, one.files, len(one.notes)) for one in folder.pictured]
    receding = {position for position, module in enumerate(folder.pictured) if module.recedes}
    pictures = {
        name: lay_out([label.width for label in labels], folder.weights, receding, width)
        for name, width in _PICTURE_WIDTHS.items()
    }
    return {"labels": labels, "pictures": pictures, "box_height": BOX_HEIGHT}


def _shown_for(graph: GraphStore, places: NotePlaces, folder: str) -> str:
    """The folder to show in place of this one, skipping those that hold nothing but one other folder."""
    listing = graph.index.listing
    while True:
        ids = _level(graph, folder).members.keys() | _grouped(places.by_path, folder).keys()
        if len(ids) != 1 or (only := min(ids)) in listing.files or not listing.has(only):
            return folder
        folder = only


def _with_rest_folded(modules: list[MapModule], places: NotePlaces) -> list[MapModule]:
    if len(modules) <= _PICTURED_MODULES:
        return modules
    rest = modules[_PICTURED_MODULES - 1 :]
    files, notes = sum(module.files for module in rest), {note for module in rest for note in module.notes}
    return [
        *modules[: _PICTURED_MODULES - 1],
        MapModule("", f"{len(rest):,} more", "rest", files, True, notes, places.doubtful(notes)),
    ]


def _level(graph: GraphStore, folder: str) -> _Level:
    if graph not in _LEVELS or _LEVELS[graph][0] != graph.index.generation:
        _LEVELS[graph] = graph.index.generation, {}
    levels = _LEVELS[graph][1]
    if folder not in levels:
        files = graph.index.listing.files
        members = _grouped((path for path, file in files.items() if not file.skipped and is_parsed(path)), folder)
        module_of = {path: one for one, paths in members.items() for path in paths}
        weights = Counter(
            (module_of[source], module_of[target])
            for source, targets in graph.used_files().items()
            if source in module_of
            for target in targets
            if module_of.get(target) not in (None, module_of[source])
        )
        receding = {one for one, paths in members.items() if all(map(_is_secondary, paths))}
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


def _is_secondary(path: str) -> bool:
    return is_secondary(path) or not path_info(path).is_code


def _file_place(view: GraphView, places: NotePlaces, path: str, line: int) -> FilePlace:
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
        [_neighbour(view, places, one) for one in sorted(used.get(path, ()))],
        [_neighbour(view, places, one) for one in sorted(used) if path in used[one]],
        None if members or skipped else _excerpt(view, path, 1, view.node(path).end_line or 1, line),
    )


def _symbol_place(view: GraphView, places: NotePlaces, path: str, symbol: Symbol, line: int) -> SymbolPlace:
    node = symbol_id(path, symbol)
    parent = view.parent(node)
    return SymbolPlace(
        node,
        path,
        symbol,
        parent if parent != path else None,
        is_linked(path),
        _excerpt(view, path, symbol.doc_line, symbol.end_line, line),
        _members(view, places, view.children(node)),
        places.listed(places.on(path, node)),
        _linked(view, places, [(link.source, link) for link in view.incoming(node)]),
        _linked(view, places, [(link.target, link) for link in view.outgoing(node)]),
        view.possible_calls_of([node]),
        [call for call in view.loose_calls_in(node) if not call.is_outside],
    )


def _neighbour(view: GraphView, places: NotePlaces, node: str) -> Neighbour:
    path = view.path_of(node)
    if node != path:
        notes = places.on(path, node)
    elif path in view.index.listing.files:
        notes = places.in_paths([path])
    else:
        notes = places.under(path)
    return Neighbour(node, path, len(notes), places.doubtful(notes))


def _linked(view: GraphView, places: NotePlaces, ends: list[tuple[str, Edge]]) -> list[Neighbour]:
    found = {
        _neighbour(view, places, node)._replace(relation=link.type, is_likely=not link.is_certain)
        for node, link in ends
        if link.type != "contains"
    }
    return sorted(found, key=lambda one: (one.relation, one.is_likely, one.id))


def _members(view: GraphView, places: NotePlaces, nodes: list[str]) -> list[SymbolRow]:
    return [
        SymbolRow(node, symbol, places.listed(places.on(view.path_of(node), node)))
        for node in nodes
        if (symbol := view.symbol(node))
    ]


def _excerpt(view: GraphView, path: str, first: int, last: int, asked: int) -> Excerpt:
    start = asked if first <= asked <= last else first
    end = min(start + _EXCERPT_LINES - 1, last)
    earlier = max(start - _EXCERPT_LINES, first) if start > first else None
    return Excerpt(source_lines(view.index, path, start, end), earlier, end + 1 if end < last else None)


ROUTES = [get_route("/map", _map_page)]
