"""What the command line and the MCP server offer."""

from codemoor.api.parameters import OFFSET, Parameter, Tool
from codemoor.api.render.code import drift_page, graph_page, matches_page, search_page, signatures_page
from codemoor.api.render.notes import (
    edited_page,
    forgotten_page,
    recall_page,
    saved_page,
    summary_page,
    verification_page,
)
from codemoor.api.render.other import knowledge_page
from codemoor.code.graph.results import OPERATIONS
from codemoor.core import limits
from codemoor.core.config import RECALL_MODES
from codemoor.drift.records import AXES
from codemoor.knowledge.passages import COMMANDS
from codemoor.notes.model import LINK_TYPES, MEMORY_TYPES, SOURCES, Relation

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

_TYPES = Parameter("memory_types", "names", "Only these types.")
_TAGS = Parameter("tags", "names", "Only with one of these.")

MEMORIZE = Tool(
    name="memorize",
    command="memorize",
    method="memorize",
    summary="Save a conclusion for later sessions, bound to the code it is about.",
    guidance=(
        "Call remember first, with several phrasings; name outdated notes in supersedes. Store conclusions "
        "and their reasons, one to a note: not locations, passing state, or what one search finds. Identifiers in the "
        "text (snake_case, Owner.method, `backticks`) bind to their symbols, so the note is flagged when "
        "that code changes or goes. Save your own mistakes too, with cause and fix. For a goal: save "
        "it as type goal, link findings to it with achieves, then sum up in a note that closes it."
    ),
    parameters=(
        Parameter("content", "string", "The conclusion, and why it holds.", required=True),
        Parameter("title", "string", "Derived if left out."),
        Parameter("memory_type", "string", "Default insight.", choices=MEMORY_TYPES),
        Parameter("importance", "number", "0 to 1. Default 0.5, or 0.9 if user_confirmed."),
        Parameter(
            "source",
            "string",
            "Default agent_inferred, unless the user said it.",
            choices=SOURCES,
        ),
        Parameter("tags", "names", "Derived if left out."),
        Parameter("related_files", "names", "Files it is about; names resolve there first."),
        Parameter(
            "anchors",
            "names",
            "Code to bind to: symbol id, Owner.name, name, path or path:LINE. A dot for none.",
        ),
        Parameter(
            "related_to",
            "objects",
            f"Links to other notes. Types: {', '.join(LINK_TYPES)}.",
            keys=("target_id", "relationship_type"),
        ),
        Parameter("supersedes", "names", "Ids of notes it replaces; they stay readable."),
        Parameter("rationale", "string", "For a decision: why."),
        Parameter("cause", "string", "For a fix: what was wrong."),
        Parameter("fix", "string", "For a fix: what solved it."),
        Parameter("entities", "names", "Services, tables or concepts it is about."),
        Parameter("relations", "objects", "How entities relate.", keys=Relation._fields),
        Parameter("session", "string", "Line of work; default the git branch."),
        Parameter(
            "global",
            "boolean",
            "Only if it holds in every project, like the user's habits.",
            keyword="global_",
        ),
    ),
    page=saved_page,
    read_only=False,
)

REMEMBER = Tool(
    name="remember",
    command="remember",
    method="remember",
    summary="Recall earlier decisions, lessons and warnings, each checked against the code as it is now.",
    guidance=(
        "Call it before planning and before saving, with several phrasings. [CONFIRMED] came from the user, [INFERRED] "
        "from an agent. Do not rely on a CHANGED or STALE note: re-read its code, then confirm it with verify or "
        "supersede it with memorize. The default scope includes global notes. For a question about "
        "time, use the date bounds, not words like last week."
    ),
    parameters=(
        Parameter("query", "texts", f"Up to {limits.RECALL_QUERIES} phrasings, or a note's id. None lists the newest."),
        Parameter("limit", "integer", f"Default 5, at most {limits.RESULTS}."),
        Parameter(
            "scope",
            "string",
            "Default workspace; global searches every project.",
            choices=("session", "workspace", "global"),
        ),
        Parameter("session", "string", "For that scope; default the git branch."),
        Parameter("mode", "string", "local and accurate add a slower reranker.", choices=RECALL_MODES),
        Parameter("recency_bias", "number", "0 (default) to 1: prefer recent notes."),
        Parameter("created_after", "string", "ISO date or time, inclusive.", aliases=("date_from",)),
        Parameter("created_before", "string", "Likewise.", aliases=("date_to",)),
        Parameter("author", "string", "Part of the name."),
        Parameter(
            "sources",
            "string",
            "Default records; messages are captured conversations.",
            choices=("records", "messages", "all"),
        ),
        _TYPES,
        _TAGS,
        Parameter("related_files", "names", "Only about these files, folders or globs."),
        OFFSET,
    ),
    page=recall_page,
)

FORGET = Tool(
    name="forget",
    command="forget",
    method="forget",
    summary="Delete a note for good. Without confirm, only show what would go.",
    guidance="Forget what is wrong, never what is merely old: supersede that instead.",
    parameters=(
        Parameter("memory_id", "string", "The note to delete."),
        Parameter("query", "string", "Or: the notes that match this closely."),
        _TYPES,
        _TAGS,
        Parameter("global", "boolean", "Match global notes instead.", keyword="global_"),
        Parameter("confirm", "boolean", "Really delete."),
        OFFSET,
    ),
    page=forgotten_page,
    read_only=False,
    destructive=True,
    pages_itself=False,
)

VERIFY = Tool(
    name="verify",
    command="verify",
    method="verify",
    summary="Check notes against the code: which went stale, came back, moved or changed. Deletes nothing.",
    guidance="Call it after a refactoring. Re-read the code behind each flagged note, then confirm or supersede it.",
    parameters=(
        Parameter("memory_ids", "names", "None checks the whole project."),
        Parameter("confirm", "boolean", "With ids: these notes still hold for the code as it is now."),
        OFFSET,
    ),
    page=verification_page,
    read_only=False,
    pages_itself=False,
)

_EDITABLE = {
    "content": "The new text.",
    "title": "The new title.",
    "memory_type": "The new type.",
    "importance": "0 to 1.",
    "source": "user_confirmed is for what the user said.",
    "tags": "The new tags.",
    "related_files": "The files that it is about.",
    "anchors": "Code to bind to: symbol id, Owner.name, name, path or path:LINE. A dot for none.",
}

EDIT = Tool(
    name="edit",
    command="edit",
    method="edit",
    summary="Change a note, or bind it anew. Each flag replaces that field; the earlier text is kept.",
    guidance="",
    parameters=(
        Parameter("memory_id", "string", "The note to change.", required=True),
        *(
            one._replace(required=False, help=_EDITABLE[one.name])
            for one in MEMORIZE.parameters
            if one.name in _EDITABLE
        ),
    ),
    page=edited_page,
)
"""For people: an agent supersedes a note, and does not rewrite it."""

MEMORY_TOOLS = (MEMORIZE, REMEMBER, FORGET, KNOWLEDGE, VERIFY)

SAVE_NOTE = Tool(
    name="save_note",
    method="memorize",
    summary="Save a note for later sessions.",
    guidance="Search first. Store a conclusion and its reason, not passing state.",
    parameters=(
        Parameter("text", "string", "The note.", required=True, keyword="content"),
        Parameter("tags", "names", "Made from the text when left out."),
    ),
    page=saved_page,
    read_only=False,
)

SEARCH_NOTES = Tool(
    name="search_notes",
    method="summarize",
    summary="Search the notes: a summary in their own sentences, then the best ten.",
    guidance="Call it before planning. Re-read the code behind a CHANGED or STALE note before relying on it.",
    parameters=(Parameter("query", "string", "A question, some words, or a note's id.", required=True),),
    page=summary_page,
)

LIST_RECENT = Tool(
    name="list_recent",
    method="remember",
    summary="List the newest notes.",
    guidance="",
    parameters=(Parameter("n", "integer", f"Default 10, at most {limits.RESULTS}.", keyword="limit", default=10),),
    page=recall_page,
)

NOTES_TOOLS = (SAVE_NOTE, SEARCH_NOTES, LIST_RECENT)
