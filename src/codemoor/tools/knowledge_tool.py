"""The tool that searches documents."""

from codemoor.knowledge.results import COMMANDS
from codemoor.replies.knowledge import knowledge_page
from codemoor.tools.parameters import Parameter
from codemoor.tools.tool import OFFSET, Tool

KNOWLEDGE = Tool(
    name="knowledge",
    command="knowledge",
    method="knowledge",
    summary="Search documents: a file or URL (html, txt, md, pdf, docx), the team's boxes, and scratch text.",
    guidance=(
        "Use search first, match for exact text, and read last. One fact goes to memorize; a longer reference goes in "
        ".box/, one topic a file: edit it directly, then sync. store and delete keep scratch text for this session."
    ),
    parameters=(
        Parameter("command", "string", f"One of {', '.join(COMMANDS)}.", required=True, choices=COMMANDS),
        Parameter("query", "string", "For search."),
        Parameter(
            "source",
            "string",
            "One file, URL, box://ID/PATH or stored://KEY. Without it, search and match cover all that is indexed.",
        ),
        Parameter("key", "string", "For store and delete."),
        Parameter("content", "string", "For store."),
        Parameter("pattern", "string", "For match: a regex, tried on each line."),
        Parameter("max_results", "integer", "Default 5; for match, 50."),
        OFFSET,
    ),
    page=knowledge_page,
    read_only=False,
    switched_on=("confined",),
)
