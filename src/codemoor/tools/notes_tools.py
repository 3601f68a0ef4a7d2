"""Three plain tools over the same store, for a client or a model that wants no more."""

from codemoor import limits
from codemoor.replies.memories import recall_page, saved_page, summary_page
from codemoor.tools.parameters import Parameter
from codemoor.tools.tool import Tool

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
