"""Recalls among the notes that the scope asks for, and in the global scope from the team's databases too."""

from functools import partial

from codemoor.notes.context import Context
from codemoor.notes.recall.recall import Recall, Recaller, RecallQuery


def recall(context: Context, request: RecallQuery) -> Recall:
    everywhere, sources = request.checked_scope() == "global", request.checked_sources()
    searched = context.widened(everywhere, with_messages=sources != "records")
    elsewhere = None
    if everywhere and sources != "messages":
        from codemoor.team.state import joined_databases

        if databases := joined_databases(context.config):
            from codemoor.team.search import find_guests

            elsewhere = partial(find_guests, context, databases, request)
    return searched.service(Recaller).recall(request, searched.refreshed(), elsewhere)
