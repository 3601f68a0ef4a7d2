"""Turns the names in a graph request into node ids, and passes the question on to `code/graph/questions.py`."""

from collections.abc import Sequence
from contextlib import suppress

from codemoor.anchors.names import symbols_called
from codemoor.anchors.resolve import resolve
from codemoor.code.graph.by_name import names_of
from codemoor.code.graph.questions import GraphQuestions
from codemoor.code.graph.results import GraphResult
from codemoor.code.graph.store import GraphView
from codemoor.code.index import Located
from codemoor.code.paths import is_secondary, module_name
from codemoor.code.requests import GraphRequest, SearchRequest
from codemoor.core.errors import InputError, NotIndexedError
from codemoor.core.text import shorten
from codemoor.notes.context import Context
from codemoor.repo.paths import project_path

_SEARCHED = 20
_SAMPLED = 300


def ask_graph(context: Context, request: GraphRequest) -> GraphResult:
    operation = request.operation
    context.index.refresh()
    if operation == "search":
        found = _search(context, request.subjects[0])
        return _questions(context, request, found).listing(found)
    if operation == "overview":
        folder = _folder(context, request.node_id or "")
        return _questions(context, request, _sample(context, folder)).overview(folder)
    nodes = []
    for written in request.subjects:
        candidates = _candidates(context, written)
        if len(candidates) > 1:
            return _questions(context, request, candidates).listing(candidates)
        nodes += candidates
    questions = _questions(context, request, nodes, [name for node in nodes for name in _names(context, node)])
    match operation:
        case "get-node":
            return questions.node(nodes[0])
        case "get-relationships":
            return questions.relationships(nodes[0])
        case "impact":
            return questions.impact(nodes[0], request.max_depth)
    return questions.path(nodes[0], nodes[1], request.max_depth)


def _questions(context: Context, request: GraphRequest, nodes: list[str], names: Sequence[str] = ()) -> GraphQuestions:
    graph = context.graph.in_time([node.partition("::")[0] for node in nodes], names)
    return GraphQuestions(GraphView(graph), request.operation, request.offset)


def _names(context: Context, node: str) -> list[str]:
    """What other code writes to use it."""
    path, _, name = node.partition("::")
    symbol = context.index.symbol(path, name)
    return names_of(Located(path, symbol)) if symbol else [module_name(path)]


def _sample(context: Context, folder: str) -> list[str]:
    """Files from all over the folder, for an overview that cannot wait for the whole graph."""
    paths = sorted(path for path in context.index.listing.files if path.startswith(folder))
    return [path for path in paths[:: len(paths) // _SAMPLED + 1] if not is_secondary(path.removeprefix(folder))]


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
    named = []
    with suppress(NotIndexedError):
        named = [located.id for located in symbols_called(context.index, query)]
    files = sorted(path for path in context.index.listing.files if f"/{path}".endswith(f"/{query}"))
    request = SearchRequest(query, max_results=_SEARCHED, detail_level="signatures", mode="code")
    context.index.begin_with(request)
    found = context.search.search(request)
    for warning in found.warnings:
        context.notices.warn(warning)
    return list(dict.fromkeys((*named, *files, *(hit.symbol or hit.path for hit in found.hits))))
