"""The map: a folder's modules as a picture, and below it files and symbols."""

import posixpath
import re
from collections.abc import Iterator
from difflib import get_close_matches
from typing import NamedTuple

from starlette.responses import Response

from codemoor.anchors.records import Status
from codemoor.anchors.resolve import resolve, symbols_called
from codemoor.code.graph.store import GraphView
from codemoor.code.index import CodeIndex
from codemoor.core import inputs, limits
from codemoor.notes.context import Context
from codemoor.notes.model import Note
from codemoor.syntax.modules import folders_above
from codemoor.syntax.records import symbol_id
from codemoor.web.map_layout import BOX_HEIGHT, label_of, lay_out
from codemoor.web.map_views import (
    FilePlace,
    FolderPlace,
    Neighbour,
    NotePlaces,
    SymbolPlace,
    file_place,
    folder_place,
    neighbour,
    symbol_place,
)
from codemoor.web.request import Visit, page

_MISSPELLINGS = 10

# A picture is never scaled, so that its labels stay readable. The style sheet shows the one that fits.
_PICTURE_WIDTHS = {"broad": 920, "slim": 630, "narrow": 334}


class Alike(NamedTuple):
    nodes: list[str]
    is_same: bool
    """Their names differ from the typed one in case and punctuation alone."""


def places_like(index: CodeIndex, typed: str) -> Alike:
    """Those with that name, or else those whose names hold it, or else those that it may misspell."""
    if not (wanted := _letters(typed)):
        return Alike([], False)
    by_name: dict[str, set[str]] = {}
    for name, node in _names(index, with_paths=bool(re.search(r"[/\\.:]", typed))):
        by_name.setdefault(_letters(name), set()).add(node)
    if wanted in by_name:
        return Alike(sorted(by_name[wanted]), True)
    holding = sorted((name for name in by_name if wanted in name), key=lambda name: (len(name), name))
    names = holding or get_close_matches(wanted, by_name, _MISSPELLINGS, 0.8)
    return Alike(list(dict.fromkeys(node for name in names for node in sorted(by_name[name]))), False)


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


def find_place(context: Context, written: str, line: int) -> tuple[Place, dict[str, Status], list[str]]:
    """With the status of each note that needs a look, and the warnings. Long code is shown from `line` on."""
    context.graph.refresh()
    if not context.index.listing.has(written):
        written = inputs.text("node", written, limits.QUERY_CHARACTERS)
    places = NotePlaces(context)
    return _place(GraphView(context.graph), places, written, line), places.alarms, context.notices.take()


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


def _map(visit: Visit) -> Response:
    place, alarms, warnings = visit.project.run(find_place, visit.values.get("node", ""), visit.number("line"))
    shown = {"place": place, "alarms": alarms, "warnings": warnings, "number": visit.number}
    if isinstance(place, FolderPlace):
        labels = [label_of(module) for module in place.pictured]
        receding = {position for position, module in enumerate(place.pictured) if module.recedes}
        pictures = {
            name: lay_out([label.width for label in labels], place.weights, receding, width)
            for name, width in _PICTURE_WIDTHS.items()
        }
        return visit.render("map_folder.html", 200, labels=labels, pictures=pictures, box_height=BOX_HEIGHT, **shown)
    if isinstance(place, FilePlace):
        return visit.render("map_file.html", 200, **shown)
    if isinstance(place, SymbolPlace):
        return visit.render("map_symbol.html", 200, **shown)
    return visit.render("map_choice.html", 200 if place.candidates or place.notes else 404, **shown)


ROUTES = [page("/map", _map)]
