"""Answers each operation, for nodes that are known."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, TypeVar

from codemoor import limits
from codemoor.codemap.coverage import by_language, programs, unread_files
from codemoor.codemap.graph import walks
from codemoor.codemap.graph.links import Link, LooseCall
from codemoor.codemap.graph.overview import overview
from codemoor.codemap.graph.results import GraphEdge, GraphNode, GraphResult, UnresolvedCall
from codemoor.codemap.graph.view import GraphView
from codemoor.syntax.file_kinds import language_name
from codemoor.syntax.languages import language_of
from codemoor.syntax.links.facts import is_linked

_Item = TypeVar("_Item")
_LISTED_CALLS = 20
_TYPE_ORDER = ("calls", "extends", "implements", "imports", "contains")


class _Covered(NamedTuple):
    coverage: Literal["full", "partial", "none"] = "full"
    unchecked: tuple[str, ...] = ()


_WHOLE = _Covered()


class Questions:
    def __init__(self, view: GraphView, operation: str, offset: int) -> None:
        self._view = view
        self._operation = operation
        self._offset = offset

    def listing(self, nodes: Sequence[str]) -> GraphResult:
        """These nodes, and the edges among them."""
        page = self._page(nodes)
        links = [link for node in page for link in self._view.store.outgoing(node) if link.target in page]
        return self._result([], [self._view.node(node) for node in page], _edges(links), len(nodes))

    def node(self, node: str) -> GraphResult:
        """The node, and what it contains."""
        view = self._view
        nodes = [node, *view.children(node)]
        page = self._page(nodes)
        links = [Link(node, child, "contains", True, ()) for child in page if child != node]
        return self._result([node], list(map(view.node, page)), _edges(links), len(nodes), self._unresolved(node))

    def relationships(self, node: str) -> GraphResult:
        view = self._view
        links = list(dict.fromkeys((*view.incoming(node), *view.outgoing(node))))
        # What it uses comes first: that is short, and its users may fill many pages.
        links.sort(key=lambda link: (link.type == "contains", link.source != node, _TYPE_ORDER.index(link.type)))
        page = self._page(links)
        nodes = dict.fromkeys((node, *(end for link in page for end in (link.source, link.target))))
        covered = self._covered([node], any(link.type != "contains" for link in links))
        loose = self._unresolved(node)
        return self._result([node], list(map(view.node, nodes)), _edges(page), len(links), loose, covered)

    def path(self, source: str, target: str, max_depth: int) -> GraphResult:
        view, nodes = self._view, [source]
        links = walks.shortest_path(view, source, target, max_depth)
        for link in links:
            nodes.append(link.target if link.source == nodes[-1] else link.source)
        found = list(map(view.node, nodes)) if links or source == target else []
        loose = view.possible_calls_of([target])
        covered = _WHOLE if found else self._covered([source, target], has_edges=False)
        return self._result([source, target], found, _edges(links[self._offset :]), len(links), loose, covered)

    def impact(self, node: str, max_depth: int) -> GraphResult:
        view = self._view
        changed = view.with_descendants(node)
        reached = walks.impact(view, changed, max_depth)
        page = self._page(list(reached))
        nodes = [view.node(one, depth=reached[one].depth) for one in page]
        edges = _edges([reached[one].link for one in page])
        covered = self._covered([node], bool(reached))
        return self._result([node], nodes, edges, len(reached), view.possible_calls_of(changed), covered)

    def overview(self, folder: str) -> GraphResult:
        nodes, between_folders = overview(self._view, folder)
        page = self._page(nodes)
        shown = {node.id for node in page}
        handlers = [link for node in page if node.kind == "route" for link in self._view.store.outgoing(node.id)]
        edges = [*(edge for edge in between_folders if edge.source in shown), *_edges(handlers)]
        loose = [
            call for call in self._view.store.loose_calls() if not call.is_outside and call.source.startswith(folder)
        ]
        paths = [path for path in self._view.index.listing.files if path.startswith(folder)]
        covered = self._covered_in(paths)
        if nodes and not any(map(is_linked, paths)):
            covered = covered._replace(coverage="none")
        return self._result([folder or "./"], page, edges, len(nodes), loose, covered, listed=0)

    def _covered(self, subjects: Sequence[str], has_edges: bool) -> _Covered:
        """A file whose own calls are not read may still have edges: a script imports JSON or a style sheet."""
        unread = [path for path in map(self._view.path_of, subjects) if not is_linked(path)]
        if unread and not has_edges:
            return _Covered("none", tuple(dict.fromkeys(f"{language_name(path)} files" for path in unread)))
        return self._covered_in(list(self._view.index.listing.files))

    def _covered_in(self, paths: list[str]) -> _Covered:
        index = self._view.index
        linked = set(filter(is_linked, paths))
        damaged = [path for path, outline in index.outlines.get_many(linked).items() if outline.damage]
        others = (path for path in paths if path not in linked and not index.listing.files[path].skipped)
        unchecked = (*by_language(programs(others)), *unread_files(index, linked, damaged))
        return _Covered("partial", unchecked) if unchecked else _WHOLE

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
        covered: _Covered = _WHOLE,
        listed: int = _LISTED_CALLS,
    ) -> GraphResult:
        index, end = self._view.index, self._offset + limits.GRAPH_ITEMS
        for path in dict.fromkeys(map(self._view.path_of, subjects)):
            if not is_linked(path) and (language := language_of(path)):
                index.notices.warn(
                    f"The graph holds no calls or imports for {language.name}. Find uses with structural_search."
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


def _edges(links: Sequence[Link]) -> list[GraphEdge]:
    return [
        GraphEdge(link.source, link.target, link.type, "certain" if link.is_certain else "likely", list(link.lines))
        for link in links
    ]
