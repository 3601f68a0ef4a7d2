"""The repository at a glance: its folders and what they import, its most used symbols, and its routes."""

from collections import Counter
from typing import NamedTuple

from codemoor.codemap.graph.links import node_id
from codemoor.codemap.graph.results import GraphEdge, GraphNode
from codemoor.codemap.graph.view import GraphView
from codemoor.syntax.languages import language_of

_FOLDERS = 40
_SMALL_FOLDER = 8
_MOST_USED = 25


class Overview(NamedTuple):
    nodes: list[GraphNode]
    edges: list[GraphEdge]


def overview(view: GraphView, top: str) -> Overview:
    """`top` is the folder to describe, with its closing slash; empty for the whole project."""
    files = view.index.listing.files
    paths = sorted(
        path for path, file in files.items() if path.startswith(top) and not file.skipped and language_of(path)
    )
    folders = _folders(paths, top)
    imports: set[tuple[str, str]] = set()
    users: dict[str, set[str]] = {}
    for link in view.store.links():
        source, target = view.path_of(link.source), view.path_of(link.target)
        if source != target and target in folders and link.is_certain:
            if target != link.target and link.type in ("calls", "imports"):
                users.setdefault(link.target, set()).add(source)
            if source in folders and folders[source] != folders[target]:
                imports.add((source, target))
    sizes = Counter(folders.values())
    nodes = [GraphNode(one, "folder", one, None, None, None, count=size) for one, size in sorted(sizes.items())]
    most_used = sorted(users, key=lambda node: (-len(users[node]), node))[:_MOST_USED]
    nodes += [view.node(node, count=len(users[node])) for node in most_used]
    outlines = view.index.outlines.get_many(paths)
    nodes += [
        view.node(node_id(path, symbol.local_id))
        for path, outline in outlines.items()
        for symbol in outline.symbols
        if symbol.kind == "route"
    ]
    pairs = Counter((folders[source], folders[target]) for source, target in imports)
    ordered = sorted(pairs, key=lambda pair: (pair[0], -pairs[pair], pair[1]))
    return Overview(nodes, [GraphEdge(*pair, "imports", "certain", [], pairs[pair]) for pair in ordered])


def _folders(paths: list[str], top: str) -> dict[str, str]:
    """The folder that stands for each file. The largest is split for as long as the list stays short."""
    groups, whole = {top: paths}, set()
    while splittable := [folder for folder in groups if folder not in whole]:
        folder = max(splittable, key=lambda one: (len(groups[one]), one))
        parts: dict[str, list[str]] = {}
        for path in groups[folder]:
            name, slash, _ = path[len(folder) :].partition("/")
            parts.setdefault(folder + name + slash if slash else folder, []).append(path)
        whole.add(folder)
        is_wanted = len(groups) + len(parts) <= _FOLDERS and (
            len(groups[folder]) > _SMALL_FOLDER or len(paths) < _FOLDERS
        )
        if len(groups) == 1 or len(parts) == 1 or is_wanted:
            del groups[folder]
            groups.update(parts)
    return {path: folder or "./" for folder, members in groups.items() for path in members}
