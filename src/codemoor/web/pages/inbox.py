"""What needs a person: doubtful notes, likely conflicts and proposals."""

from starlette.responses import Response

from codemoor.web.visit import Visit, page
from codemoor.workflows.tending.inbox import KINDS, inbox


def _inbox(visit: Visit) -> Response:
    kind = asked if (asked := visit.values.get("kind")) in KINDS else ""
    found = visit.desk.run(inbox, kind, visit.values.get("item", ""), visit.number("at"))
    return visit.render("inbox.html", inbox=found, kind=kind, warnings=found.warnings)


ROUTES = [page("/", _inbox)]
