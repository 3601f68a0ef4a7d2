"""Answers each question to the graph, once its nodes are known by their ids."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal, NamedTuple, TypeVar

from codemoor.code.graph.linking import Edge, LooseCall
from codemoor.code.graph.results import GraphEdge, GraphNode, GraphResult, UnresolvedCall
from codemoor.code.graph.store import GraphView
from codemoor.code.graph.uses import dependents, shortest_path
from codemoor.code.index import unread_files, unread_programs
from codemoor.core import limits
from codemoor.syntax.languages import is_linked, is_parsed, language_name
from codemoor.syntax.records import node_id

_FOLDERS = 40
_SMALL_FOLDER = 8
_MOST_USED = 25
_LISTED_CALLS = 20
_TYPE_ORDER = ("calls", "references", "extends", "implements", "imports", "contains")

_Item = TypeVar("_Item")


class _Coverage(NamedTuple):
    coverage: Literal["full", "partial", "none"] = "full"
    unchecked: tuple[str, ...] = ()


_FULL_COVERAGE = _Coverage()


class GraphQuestions:
    def __init__(self, view: GraphView, operation: str, offset: int) -> None:
        self._view = view
        self._operation = operation
        self._offset = offset

    def listing(self, nodes: Sequence[str]) -> GraphResult:
        """These nodes, and the edges among them."""
        page = self._page(nodes)
        edges = [edge for node in page for edge in self._view.store.outgoing(node) if edge.target in page]
        return self._result([], [self._view.node(node) for node in page], _reported(edges), len(nodes))

    def node(self, node: str) -> GraphResult:
        """The node, and what it contains."""
        view = self._view
        nodes = [node, *view.children(node)]
        page = self._page(nodes)
        edges = [Edge(node, child, "contains", True, ()) for child in page if child != node]
        return self._result([node], list(map(view.node, page)), _reported(edges), len(nodes), self._unresolved(node))

    def relationships(self, node: str) -> GraphResult:
        view = self._view
        edges = list(dict.fromkeys((*view.incoming(node), *view.outgoing(node))))
        # What it uses comes first: that is short, and its users may fill many pages.
        edges.sort(key=lambda edge: (edge.type == "contains", edge.source != node, _TYPE_ORDER.index(edge.type)))
        page = self._page(edges)
        nodes = dict.fromkeys((node, *(end for edge in page for end in (edge.source, edge.target))))
        covered = self._coverage([node], any(edge.type != "contains" for edge in edges))
        loose = self._unresolved(node)
        return self._result([node], list(map(view.node, nodes)), _reported(page), len(edges), loose, covered)

    def path(self, source: str, target: str, max_depth: int) -> GraphResult:
        view, nodes = self._view, [source]
        edges = shortest_path(view, source, target, max_depth)
        for edge in edges:
            nodes.append(edge.target if edge.source == nodes[-1] else edge.source)
        found = list(map(view.node, nodes)) if edges or source == target else []
        loose = view.possible_calls_of([target])
        covered = _FULL_COVERAGE if found else self._coverage([source, target], has_edges=False)
        return self._result([source, target], found, _reported(edges[self._offset :]), len(edges), loose, covered)

    def impact(self, node: str, max_depth: int) -> GraphResult:
        view = self._view
        changed = view.with_descendants(node)
        reached = dependents(view, changed, max_depth)
        page = self._page(list(reached))
        nodes = [view.node(one, depth=reached[one].depth) for one in page]
        edges = _reported([reached[one].edge for one in page])
        covered = self._coverage([node], bool(reached))
        return self._result([node], nodes, edges, len(reached), view.possible_calls_of(changed), covered)

    def overview(self, folder: str) -> GraphResult:
        nodes, between_folders = _overview(self._view, folder)
        page = self._page(nodes)
        shown = {node.id for node in page}
        handlers = [edge for node in page if node.kind == "route" for edge in self._view.store.outgoing(node.id)]
        edges = [*(edge for edge in between_folders if edge.source in shown), *_reported(handlers)]
        loose = [
            call for call in self._view.store.loose_calls() if not call.is_outside and call.source.startswith(folder)
        ]
        paths = [path for path in self._view.index.listing.files if path.startswith(folder)]
        covered = self._coverage_of(paths)
        if nodes and not any(map(is_linked, paths)):
            covered = covered._replace(coverage="none")
        return self._result([folder or "./"], page, edges, len(nodes), loose, covered, listed=0)

    def _coverage(self, subjects: Sequence[str], has_edges: bool) -> _Coverage:
        """A file whose own calls are not read may still have edges: a script imports JSON or a style sheet."""
        unread = [path for path in map(self._view.path_of, subjects) if not is_linked(path)]
        if unread and not has_edges:
            return _Coverage("none", tuple(dict.fromkeys(f"{language_name(path)} files" for path in unread)))
        return self._coverage_of(list(self._view.index.listing.files))

    def _coverage_of(self, paths: list[str]) -> _Coverage:
        index = self._view.index
        linked = set(filter(is_linked, paths))
        damaged = [path for path, outline in index.outlines.get_many(linked).items() if outline.damage]
        others = [path for path in paths if path not in linked and not index.listing.files[path].skipped]
        unchecked = (*unread_programs(index, others), *unread_files(index, linked, damaged))
        return _Coverage("partial", unchecked) if unchecked else _FULL_COVERAGE

    def _unresolved(self, node: str) -> list[LooseCall]:
        incoming = [call for call in self._view.possible_calls_of([node]) if call.source != node]
        return incoming + self._view.loose_calls_in(node)

    def _page(self, items: Sequence[_Item]) -> list[_Item]:
        return list(items[self._offset : self._offset + limits.GRAPH_ITEMS])

    def _result(
        self,
        subjects: Sequence[str],
        nodes: list[GraphNode],
        edges: list[GraphEdge],
        total: int,
        loose: Sequence[LooseCall] = (),
        covered: _Coverage = _FULL_COVERAGE,
        listed: int = _LISTED_CALLS,
    ) -> GraphResult:
        index, end = self._view.index, self._offset + limits.GRAPH_ITEMS
        for path in dict.fromkeys(map(self._view.path_of, subjects)):
            if not is_linked(path) and is_parsed(path):
                index.notices.warn(
                    f"The graph holds no calls or imports for {language_name(path)}. Find uses with structural_search."
                )
            elif (outline := index.outlines.get(path)) and outline.damage:
                index.notices.warn(f"{path} has a syntax error near line {outline.damage[0][0]}; edges may be missing.")
        return GraphResult(
            operation=self._operation,
            coverage=covered.coverage,
            unchecked=list(covered.unchecked),
            subjects=list(subjects),
            nodes=nodes,
            edges=edges,
            total=total,
            unresolved=len(loose),
            unresolved_calls=[UnresolvedCall(call.source, call.name, call.line) for call in loose[:listed]],
            next_offset=end if end < total else None,
            warnings=index.notices.take(),
        )


def _reported(edges: Sequence[Edge]) -> list[GraphEdge]:
    return [
        GraphEdge(edge.source, edge.target, edge.type, "certain" if edge.is_certain else "likely", list(edge.lines))
        for edge in edges
    ]


def _overview(view: GraphView, top: str) -> tuple[list[GraphNode], list[GraphEdge]]:
    """`top` is the folder to describe, with its closing slash; empty for the whole project."""
    files = view.index.listing.files
    paths = sorted(
        path for path, file in files.items() if path.startswith(top) and not file.skipped and is_parsed(path)
    )
    folders = _folders(paths, top)
    imports: set[tuple[str, str]] = set()
    users: dict[str, set[str]] = {}
    for edge in view.store.edges():
        source, target = view.path_of(edge.source), view.path_of(edge.target)
        if source != target and target in folders and edge.is_certain:
            if target != edge.target and edge.type in ("calls", "imports"):
                users.setdefault(edge.target, set()).add(source)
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
    return nodes, [GraphEdge(*pair, "imports", "certain", [], pairs[pair]) for pair in ordered]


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
