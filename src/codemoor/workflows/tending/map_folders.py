"""One level of folders: its modules, their notes, and which uses which."""

import posixpath
from collections import Counter
from collections.abc import Iterable
from typing import Literal, NamedTuple
from weakref import WeakKeyDictionary

from codemoor.codemap.graph.modules.layout import folders_above
from codemoor.codemap.graph.store import GraphStore
from codemoor.codemap.places import place_of
from codemoor.memory.records import Note
from codemoor.syntax.languages import language_of
from codemoor.workflows.tending.map_notes import NotePlaces

_PICTURED = 24
_DOCS = frozenset({"doc", "docs", "docs_src", "documentation"})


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
