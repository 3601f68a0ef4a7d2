"""The tools that read the map."""

from codemoor import limits
from codemoor.replies.code import search_page, signatures_page
from codemoor.tools.graph_tool import GRAPHRAG
from codemoor.tools.parameters import Parameter
from codemoor.tools.tool import OFFSET, Tool

SEMANTIC_SEARCH = Tool(
    name="semantic_search",
    command="search",
    method="search",
    summary="Find code by what it does, or by its name.",
    guidance="Use it before grep or reading files. Send several phrasings in one call. Hits are up to date.",
    parameters=(
        Parameter("query", "texts", f"Up to {limits.SEARCH_QUERIES} descriptions or identifiers.", required=True),
        Parameter("max_results", "integer", f"Default 5, at most {limits.RESULTS}."),
        OFFSET,
    ),
    page=search_page,
)

VIEW_SIGNATURES = Tool(
    name="view_signatures",
    command="signatures",
    method="signatures",
    summary="List what files declare, with ids and line numbers, without the bodies.",
    guidance="Use it to learn a file or folder before reading it.",
    parameters=(Parameter("files", "names", "Paths, folders or globs, such as src/**/*.rs.", required=True), OFFSET),
    page=signatures_page,
)

MAP_TOOLS = (SEMANTIC_SEARCH, VIEW_SIGNATURES, GRAPHRAG)
