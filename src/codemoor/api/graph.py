"""Turns the names in a graph request into node ids, and passes the question on to `code/graph/questions.py`."""

from codemoor.anchors.names import symbols_called
from codemoor.anchors.resolve import resolve
from codemoor.code.graph.questions import GraphQuestions
from codemoor.code.graph.results import GraphResult
from codemoor.code.graph.store import GraphView
from codemoor.code.requests import GraphRequest, SearchRequest
from codemoor.core.errors import InputError
from codemoor.core.text import shorten
from codemoor.notes.context import Context
from codemoor.repo.paths import project_path

_SEARCHED = 20


def ask_graph(context: Context, request: GraphRequest) -> GraphResult:
    operation = request.operation
    context.graph.refresh()
    questions = GraphQuestions(GraphView(context.graph), operation, request.offset)
    if operation == "search":
        return questions.listing(_search(context, request.subjects[0]))
    if operation == "overview":
        return questions.overview(_folder(context, request.node_id or ""))
    nodes = []
    for written in request.subjects:
        candidates = _candidates(context, written)
        if len(candidates) > 1:
            return questions.listing(candidates)
        nodes += candidates
    match operation:
        case "get-node":
            return questions.node(nodes[0])
        case "get-relationships":
            return questions.relationships(nodes[0])
        case "impact":
            return questions.impact(nodes[0], request.max_depth)
    return questions.path(nodes[0], nodes[1], request.max_depth)


def _candidates(context: Context, written: str) -> list[str]:
    resolution = resolve(context.index, written)
    if resolution.symbols:
        return [located.id for located in resolution.symbols]
    if resolution.path is None:
        raise InputError(
            f"No file or symbol is called {shorten(written, 200)}. Find its id with the operation search, "
            "or list a file's symbols with get-node on its path."
        )
    file = context.index.listing.files.get(resolution.path)
    if file is None:
        raise InputError(f"{written} is a folder. Give it to the operation overview, or name a file or symbol in it.")
    if file.skipped:
        raise InputError(
            f"{resolution.path} is skipped ({file.skipped}), so it is not in the graph. Name another file."
        )
    return [resolution.path]


def _folder(context: Context, written: str) -> str:
    folder = project_path(context.checkout, written) if written else ""
    if not context.index.listing.has(folder) or folder in context.index.listing.files:
        raise InputError(f"{shorten(written, 200)} is not a folder here. Leave node_id out for the whole project.")
    return f"{folder}/" if folder else ""


def _search(context: Context, query: str) -> list[str]:
    """The symbols and files with that name, then the hits of a code search."""
    named = [located.id for located in symbols_called(context.index, query)]
    files = sorted(path for path in context.index.listing.files if f"/{path}".endswith(f"/{query}"))
    found = context.search.search(SearchRequest(query, max_results=_SEARCHED, detail_level="signatures", mode="code"))
    for warning in found.warnings:
        context.notices.warn(warning)
    return list(dict.fromkeys((*named, *files, *(hit.symbol or hit.path for hit in found.hits))))
