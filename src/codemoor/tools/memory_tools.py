"""The tools that use the memory."""

from codemoor import limits
from codemoor.config import RECALL_MODES
from codemoor.memory.records import LINK_TYPES, MEMORY_TYPES, SOURCES, Relation
from codemoor.replies.memories import edited_page, forgotten_page, recall_page, saved_page, verification_page
from codemoor.tools.knowledge_tool import KNOWLEDGE
from codemoor.tools.parameters import Parameter
from codemoor.tools.tool import OFFSET, Tool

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
