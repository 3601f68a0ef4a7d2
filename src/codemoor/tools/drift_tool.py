"""The tool that finds drift."""

from codemoor.drift.records import AXES
from codemoor.replies.drift import drift_page
from codemoor.tools.parameters import Parameter
from codemoor.tools.tool import OFFSET, Tool

DRIFT = Tool(
    name="drift",
    command="drift",
    method="drift",
    summary="Find columns, environment variables and packages that the code uses and nothing declares.",
    guidance="Run it after such an edit. What cannot be proved is skipped and counted.",
    parameters=(
        Parameter("axes", "names", f"{', '.join(AXES)}. Default all."),
        Parameter("paths", "names", "Only uses in these paths or globs."),
        OFFSET,
    ),
    page=drift_page,
    pages_itself=False,
)
