"""Recalls from the shelf that the scope asks for."""

from codemoor.memory.recall import Recall, RecallQuery
from codemoor.workflows.parts import Parts


def recall(parts: Parts, request: RecallQuery) -> Recall:
    shelf = parts.shelf_of(everywhere=request.scope == "global", with_messages=request.sources != "records")
    return shelf.recaller.recall(request, shelf.viewer())
