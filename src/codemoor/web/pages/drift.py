"""The drift alerts, each with both its sides."""

from starlette.responses import Response

from codemoor.replies.drift import verdict
from codemoor.web.visit import Visit, page
from codemoor.workflows.tending.drift_sides import PAGE, drift_findings


def _drift(visit: Visit) -> Response:
    found = visit.desk.run(drift_findings, visit.values.get("axis", ""), visit.number("offset"))
    return visit.render(
        "drift.html", found=found, verdict=verdict(found.result), page_size=PAGE, warnings=found.result.warnings
    )


ROUTES = [page("/drift", _drift)]
