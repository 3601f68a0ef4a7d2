"""Chooses where `remember` looks: in this project or in all, and in the global scope in the team's databases too."""

import os

from codemoor.notes.context import Context
from codemoor.notes.recall.recall import Recall, recall_notes
from codemoor.notes.requests import RememberRequest


def recall(context: Context, request: RememberRequest) -> Recall:
    everywhere = request.scope == "global"
    context = context.widened(everywhere, with_messages=request.sources != "records").refreshed()
    folder = context.config.memories_dir
    if folder != context.config.default_memories_dir and not os.path.isdir(folder):
        context.notices.warn(
            f"The notes' folder {folder} does not exist. If you expected notes, mount its drive, "
            "or check the setting memories_dir."
        )
    if request.sources == "messages":
        if not context.config.capture:
            context.notices.warn(
                "Capture is off, so no new messages are stored. `codemoor setup --capture` turns it on."
            )
    elif everywhere:
        from codemoor.team.state import joined_databases

        if databases := joined_databases(context.config):
            from codemoor.team.search import search_teams

            return recall_notes(context, request, search_teams(context, databases, request))
    return recall_notes(context, request)
