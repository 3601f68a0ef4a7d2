"""Finds the place on the map that a path, an id or a name means."""

from typing import NamedTuple

from codemoor import inputs, limits
from codemoor.anchors.records import Status
from codemoor.anchors.resolve import resolve, symbols_called
from codemoor.codemap.graph.view import GraphView
from codemoor.memory.records import Note
from codemoor.workflows.parts import Parts
from codemoor.workflows.tending.map_code import FilePlace, Neighbour, SymbolPlace, file_place, neighbour, symbol_place
from codemoor.workflows.tending.map_folders import FolderPlace, folder_place
from codemoor.workflows.tending.map_names import places_like
from codemoor.workflows.tending.map_notes import NotePlaces


class Choice(NamedTuple):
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


Place = FolderPlace | FilePlace | SymbolPlace | Choice


def find_place(parts: Parts, written: str, line: int) -> tuple[Place, dict[str, Status], list[str]]:
    """With the status of each note that needs a look, and the warnings. Long code is shown from `line` on."""
    parts.graph.refresh()
    if not parts.index.listing.has(written):
        written = inputs.text("node", written, limits.QUERY_CHARACTERS)
    places = NotePlaces(parts.shelf)
    return _place(GraphView(parts.graph), places, written, line), places.alarms, parts.notices.take()


def _place(view: GraphView, places: NotePlaces, written: str, line: int) -> Place:
    listing, path = view.index.listing, written
    # A folder comes before a symbol of its name, or a click on it would lead elsewhere.
    if written and not listing.has(written):
        found = resolve(view.index, written)
        if len(found.symbols) == 1:
            return symbol_place(view, places, *found.symbols[0], line)
        if found.symbols or found.path is None or not listing.has(found.path):
            choice = _choice(view, places, written, found.ref, [one.id for one in found.symbols])
            return choice if choice.candidates or choice.notes else _guess(view, places, choice, line)
        path = found.path
    return _known_place(view, places, path, line)


def _guess(view: GraphView, places: NotePlaces, choice: Choice, line: int) -> Place:
    alike = places_like(view.index, choice.written)
    if alike.is_same and len(alike.nodes) == 1:
        return _known_place(view, places, alike.nodes[0], line)
    candidates = [neighbour(view, places, node) for node in alike.nodes]
    return choice._replace(candidates=candidates, is_guess=bool(candidates))


def _known_place(view: GraphView, places: NotePlaces, node: str, line: int) -> Place:
    if node in view.index.listing.files:
        return file_place(view, places, node, line)
    if "::" in node and (symbol := view.symbol(node)):
        return symbol_place(view, places, view.path_of(node), symbol, line)
    return folder_place(view.store, places, node)


def _choice(view: GraphView, places: NotePlaces, written: str, ref: str, symbols: list[str]) -> Choice:
    listing, (path, _, name) = view.index.listing, ref.partition("::")
    matches = symbols or sorted(one for one in listing.files if one.endswith(f"/{ref}"))
    namesakes = [one.id for one in symbols_called(view.index, name)] if name and not matches else []
    notes = places.listed(places.on(path, ref) if name else places.under(path))
    while path and not listing.has(path):
        path = path.rpartition("/")[0]
    return Choice(written, bool(matches), [neighbour(view, places, one) for one in matches or namesakes], notes, path)
