"""Recalls from the shelf that the scope asks for, and in the global scope from the team's databases too."""

from functools import partial

from codemoor.memory.recall import Recall, RecallQuery
from codemoor.workflows.parts import Parts


def recall(parts: Parts, request: RecallQuery) -> Recall:
    everywhere, sources = request.checked_scope() == "global", request.checked_sources()
    shelf = parts.shelf_of(everywhere, with_messages=sources != "records")
    elsewhere = None
    if everywhere and sources != "messages":
        from codemoor.team.memberships import joined_databases

        if databases := joined_databases(parts.config):
            from codemoor.workflows.team_recall import find_guests

            elsewhere = partial(find_guests, parts, databases, request)
    return shelf.recaller.recall(request, shelf.viewer(), elsewhere)
