"""The list of memories, and the page of each."""

from starlette.responses import Response

from codemoor import limits
from codemoor.web.visit import Visit, page
from codemoor.workflows.tending.browsing import PAGE, Selection, list_memories
from codemoor.workflows.tending.note_details import note_details


def _memories(visit: Visit) -> Response:
    selection = Selection(*(visit.values.get(name, "") for name in Selection._fields))
    listing = visit.desk.run(list_memories, selection, visit.number("offset"))
    template = "memory_list.html" if "fragment" in visit.values else "memories.html"
    return visit.render(
        template, listing=listing, chosen=selection._asdict(), page_size=PAGE, query_limit=limits.QUERY_CHARACTERS
    )


def _memory(visit: Visit) -> Response:
    if not (details := visit.desk.run(note_details, visit.values["memory_id"])):
        return visit.failure("No memory has this id. It may have been forgotten; search for it under Memories.", 404)
    return visit.render("memory.html", details=details, warnings=details.warnings)


ROUTES = [page("/memories", _memories), page("/memories/{memory_id}", _memory)]
