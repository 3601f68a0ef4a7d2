"""A project or a folder at a glance: the product's folders, its most used symbols and its routes."""

import heapq
import posixpath
from collections import Counter
from collections.abc import Collection

from codemoor.code.graph.results import GraphEdge, GraphNode
from codemoor.code.graph.store import GraphView
from codemoor.code.paths import is_secondary
from codemoor.syntax.languages import is_parsed, is_program
from codemoor.syntax.records import ROUTE, node_id

_FOLDERS = 14
_FOLDER_CHARACTERS = 400
_MOST_USED = 8
_DOCS_SITE_MARKS = ("/docusaurus.config.", "/.vitepress/")


def product_files(view: GraphView, top: str) -> set[str]:
    """The files in `top` that are no tests, examples or docs; all of them where there is nothing else."""
    paths = {path for path in view.index.listing.files if path.startswith(top)}
    sites = tuple(
        {path.partition(mark)[0] + "/" for path in paths for mark in _DOCS_SITE_MARKS if mark in path} - {top}
    )
    product = {path for path in paths if not is_secondary(path.removeprefix(top)) and not path.startswith(sites)}
    return product if any(is_parsed(path) and is_program(path) for path in product) else paths


def overview(view: GraphView, top: str, files: Collection[str]) -> tuple[list[GraphNode], list[GraphEdge]]:
    """`top` is the folder to describe, with its closing slash; empty for the whole project."""
    paths = sorted(path for path in files if is_parsed(path) and not view.index.listing.files[path].skipped)
    folders = _folders(paths, top)
    imports: set[tuple[str, str]] = set()
    users: dict[str, set[str]] = {}
    for edge in view.store.edges():
        source, target = view.path_of(edge.source), view.path_of(edge.target)
        if source == target or target not in folders or not edge.is_certain:
            continue
        is_product = source in folders or not (source.startswith(top) or is_secondary(source))
        if is_product and target != edge.target and edge.type in ("calls", "imports", "references"):
            users.setdefault(edge.target, set()).add(source)
        if source in folders and folders[source] != folders[target]:
            imports.add((source, target))
    sizes = Counter(folders.values())
    nodes = [GraphNode(one, "folder", one, None, None, None, count=size) for one, size in sorted(sizes.items())]
    most_used = sorted(users, key=lambda node: (-len(users[node]), node))[:_MOST_USED]
    nodes += [view.node(node, count=len(users[node])) for node in most_used]
    nodes += [
        view.node(node_id(path, symbol.local_id))
        for path, outline in view.index.outlines.get_some(paths).items()
        for symbol in outline.symbols
        if symbol.kind == ROUTE
    ]
    pairs = Counter((folders[source], folders[target]) for source, target in imports)
    ordered = sorted(pairs, key=lambda pair: (pair[0], -pairs[pair], pair[1]))
    return nodes, [GraphEdge(*pair, "imports", "certain", [], pairs[pair]) for pair in ordered]


def _folders(paths: list[str], top: str) -> dict[str, str]:
    """The folder that stands for each file. Large and shallow folders are set apart while the list stays short."""
    folder_of = dict.fromkeys(paths, top or "./")
    waiting = _subfolders(top, paths, 1)
    heapq.heapify(waiting)
    while waiting:
        _, folder, members, depth = heapq.heappop(waiting)
        # A package's `src/` says no more than the package.
        if depth == 1 or folder != f"{folder_of[members[0]]}src/":
            split = folder_of | dict.fromkeys(members, folder)
            listed = set(split.values())
            if len(listed) > _FOLDERS or sum(map(len, listed)) > _FOLDER_CHARACTERS:
                break
            folder_of = split
        for subfolder in _subfolders(folder, members, depth + 1):
            heapq.heappush(waiting, subfolder)
    return folder_of


def _subfolders(folder: str, paths: list[str], depth: int) -> list[tuple[float, str, list[str], int]]:
    """Each with its rank, its files and its depth. A folder that holds just one other counts as that one."""
    groups: dict[str, list[str]] = {}
    for path in paths:
        name, slash, _ = path.removeprefix(folder).partition("/")
        if slash:
            groups.setdefault(f"{folder}{name}/", []).append(path)
    return [
        (-len(members) / depth**2, posixpath.commonpath([*map(posixpath.dirname, members)]) + "/", members, depth)
        for members in groups.values()
    ]
