"""The map: a folder's modules as a picture, and below it files and symbols."""

from starlette.responses import Response

from codemoor.web.map_labels import label_of
from codemoor.web.map_layout import BOX_HEIGHT, lay_out
from codemoor.web.visit import Visit, page
from codemoor.workflows.tending.map_code import FilePlace, SymbolPlace
from codemoor.workflows.tending.map_folders import FolderPlace
from codemoor.workflows.tending.map_places import find_place

# A picture is never scaled, so that its labels stay readable. The style sheet shows the one that fits.
_PICTURE_WIDTHS = {"broad": 920, "slim": 630, "narrow": 334}


def _map(visit: Visit) -> Response:
    place, alarms, warnings = visit.desk.run(find_place, visit.values.get("node", ""), visit.number("line"))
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
