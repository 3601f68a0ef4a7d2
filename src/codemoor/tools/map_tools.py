"""The tools that read the map."""

from codemoor import limits
from codemoor.codemap.graph.results import OPERATIONS
from codemoor.drift.records import AXES
from codemoor.replies.code import matches_page, search_page, signatures_page
from codemoor.replies.drift import drift_page
from codemoor.replies.graph import graph_page
from codemoor.tools.parameters import Parameter
from codemoor.tools.tool import OFFSET, Tool

_LANGUAGE = Parameter("language", "string", "Only this language.")
_PATHS = Parameter("paths", "names", "Only these files, folders or globs.")

SEMANTIC_SEARCH = Tool(
    name="semantic_search",
    command="search",
    method="search",
    summary="Find code by what it does, or by its name.",
    guidance="Use it before grep or reading files, with several phrasings a call. Hits carry their notes.",
    parameters=(
        Parameter("query", "texts", f"Up to {limits.SEARCH_QUERIES} descriptions or identifiers.", required=True),
        Parameter("max_results", "integer", f"Default 5, at most {limits.RESULTS}."),
        Parameter("detail_level", "string", "Default partial.", choices=("signatures", "partial", "full")),
        Parameter(
            "mode",
            "string",
            "Default all: all but commits.",
            choices=("code", "docs", "text", "commits", "all"),
        ),
        _LANGUAGE,
        _PATHS,
        Parameter("threshold", "number", "The lowest score, 0 to 1."),
        OFFSET,
    ),
    page=search_page,
)

STRUCTURAL_SEARCH = Tool(
    name="structural_search",
    command="grep",
    method="grep",
    summary="Find code by its syntax, a symbol by its exact name, or every use of a name.",
    guidance="Give one of pattern, symbol and references. Comments and strings never match.",
    parameters=(
        Parameter("pattern", "string", "ast-grep syntax ($X a node, $$$ a list), or a node kind."),
        Parameter("symbol", "string", "A name or Owner.name; * is a wildcard."),
        Parameter("references", "string", "A name; * is a wildcard."),
        _LANGUAGE,
        _PATHS,
        Parameter("inside", "string", "A pattern or kind around the match."),
        Parameter("has", "string", "A pattern or kind within the match."),
        Parameter("constraints", "texts", "Each as $X=regex."),
        Parameter("context", "integer", "Lines around each match."),
        Parameter("max_results", "integer", "Default 50."),
        Parameter("rewrite", "string", "A replacement, only previewed."),
        OFFSET,
    ),
    page=matches_page,
)

VIEW_SIGNATURES = Tool(
    name="view_signatures",
    command="signatures",
    method="signatures",
    summary="List what files declare, with ids and line numbers, without the bodies.",
    guidance="Use it to learn a file or folder before reading it.",
    parameters=(Parameter("files", "names", "Paths, folders or globs.", required=True), OFFSET),
    page=signatures_page,
)

GRAPHRAG = Tool(
    name="graphrag",
    command="graph",
    method="graph",
    summary="Follow calls, imports and inheritance between files and symbols.",
    guidance="Use impact before changing a symbol, and overview in a new repository. Unresolved calls are counted.",
    parameters=(
        Parameter(
            "operation",
            "string",
            "search: ids; get-node: its contents; get-relationships: callers and callees; "
            "find-path: how two connect; impact: dependents; overview: folders and routes.",
            required=True,
            choices=OPERATIONS,
        ),
        Parameter("query", "string", "For search."),
        Parameter("node_id", "string", "A path, symbol id, Owner.name or name. For overview, a folder."),
        Parameter("source_id", "string", "For find-path."),
        Parameter("target_id", "string", "For find-path."),
        Parameter("max_depth", "integer", "For find-path and impact. Default 3."),
        OFFSET,
    ),
    page=graph_page,
)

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

MAP_TOOLS = (SEMANTIC_SEARCH, STRUCTURAL_SEARCH, VIEW_SIGNATURES, GRAPHRAG, DRIFT)
