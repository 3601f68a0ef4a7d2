"""The tools that use the memory."""

from codemoor import limits
from codemoor.config import RECALL_MODES
from codemoor.memory.records import LINK_TYPES, MEMORY_TYPES, SOURCES, Relation
from codemoor.replies.memories import edited_page, forgotten_page, recall_page, saved_page, verification_page
from codemoor.tools.parameters import Parameter
from codemoor.tools.tool import OFFSET, Tool

_TYPES = Parameter("memory_types", "names", "Only notes of these types.")
_TAGS = Parameter("tags", "names", "Only notes with one of these tags.")

MEMORIZE = Tool(
    name="memorize",
    command="memorize",
    method="memorize",
    summary="Save a conclusion for later sessions, bound to the code that it is about.",
    guidance=(
        "Call remember first, with several phrasings; if a note is outdated, name it in supersedes. Store conclusions "
        "and their reasons, one to a note: not locations, passing state, or what one search finds. Identifiers in the "
        "text (snake_case, Owner.method, `backticks`) are bound to their symbols, so that the note is flagged when "
        "that code changes or goes. Save your own mistakes too, with their cause and fix. A goal has three steps: save "
        "it with memory_type=goal; link each finding to it with achieves; sum them up in a note that closes it."
    ),
    parameters=(
        Parameter("content", "string", "The conclusion, and why it holds.", required=True),
        Parameter("title", "string", "Derived from the content when left out."),
        Parameter("memory_type", "string", "Default insight.", choices=MEMORY_TYPES),
        Parameter("importance", "number", "From 0 to 1. Default 0.9 if the user confirmed it, else 0.5."),
        Parameter(
            "source",
            "string",
            "user_confirmed is only for what the user said; the default is agent_inferred.",
            choices=SOURCES,
        ),
        Parameter("tags", "names", "Made from the text when left out."),
        Parameter("related_files", "names", "The files that it is about. Names are looked up there first."),
        Parameter(
            "anchors",
            "names",
            "Code to bind it to: a symbol id, Owner.name, a name, a path or path:LINE. A dot binds it to no code.",
        ),
        Parameter(
            "related_to",
            "objects",
            f"Links to other notes. Types: {', '.join(LINK_TYPES)}.",
            keys=("target_id", "relationship_type"),
        ),
        Parameter("supersedes", "names", "Ids of the notes that this one replaces. They stay readable."),
        Parameter("rationale", "string", "For a decision: why."),
        Parameter("cause", "string", "For a fix: what was wrong."),
        Parameter("fix", "string", "For a fix: what solved it."),
        Parameter("entities", "names", "The services, tables or concepts that it is about."),
        Parameter("relations", "objects", "How entities relate.", keys=Relation._fields),
        Parameter("session", "string", "The line of work; by default the git branch."),
        Parameter(
            "global",
            "boolean",
            "Only for what holds in every project, such as how the user likes to work.",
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
        "supersede it with memorize. The default scope already includes the user's global notes. For a question about "
        "time, use the date bounds and not words such as last week."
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
        Parameter("session", "string", "For the session scope; by default the git branch."),
        Parameter("mode", "string", "local and accurate add a slower reranker.", choices=RECALL_MODES),
        Parameter("recency_bias", "number", "From 0 (default) to 1: prefer recent notes."),
        Parameter("created_after", "string", "A date or time, such as 2026-01-31; inclusive.", aliases=("date_from",)),
        Parameter("created_before", "string", "Likewise.", aliases=("date_to",)),
        Parameter("author", "string", "A part of the author's name."),
        Parameter(
            "sources",
            "string",
            "Default records; messages are captured conversations.",
            choices=("records", "messages", "all"),
        ),
        _TYPES,
        _TAGS,
        Parameter("related_files", "names", "Only notes about these files, folders or globs."),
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
        Parameter("query", "string", "Instead of an id: the notes that match this closely."),
        _TYPES,
        _TAGS,
        Parameter("global", "boolean", "Match the global notes instead of this project's.", keyword="global_"),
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

_EDITABLE = ("content", "title", "memory_type", "importance", "source", "tags", "related_files", "anchors")

EDIT = Tool(
    name="edit",
    command="edit",
    method="edit",
    summary="Change a note, or bind it anew. Each flag replaces that field; the earlier text is kept.",
    guidance="",
    parameters=(
        Parameter("memory_id", "string", "The note to change.", required=True),
        *(one._replace(required=False) for one in MEMORIZE.parameters if one.name in _EDITABLE),
    ),
    page=edited_page,
)
"""For people: an agent supersedes a note, and does not rewrite it."""

MEMORY_TOOLS = (MEMORIZE, REMEMBER, FORGET, VERIFY)
