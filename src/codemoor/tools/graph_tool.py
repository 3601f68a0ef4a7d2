"""The tool that reads the graph."""

from codemoor.codemap.graph.results import OPERATIONS
from codemoor.replies.graph import graph_page
from codemoor.tools.parameters import Parameter
from codemoor.tools.tool import OFFSET, Tool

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
