"""Answers each question to the graph, once its nodes are known by their ids."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, NamedTuple, TypeVar

from codemoor.code.graph.by_name import Mention, names_of, possible_uses, possible_uses_of_file
from codemoor.code.graph.linking import Edge, LooseCall
from codemoor.code.graph.overview import overview, product_files
from codemoor.code.graph.results import GraphEdge, GraphNode, GraphResult, PossibleUse, UnresolvedCall
from codemoor.code.graph.store import GraphView
from codemoor.code.graph.uses import dependents, shortest_path
from codemoor.code.index import Located, unread_files, unread_programs
from codemoor.core import limits
from codemoor.syntax.languages import is_linked, is_parsed, is_program, language_name
from codemoor.syntax.mentions import Form
from codemoor.syntax.records import FUNCTION_KINDS, ROUTE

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
        covered = _FULL_COVERAGE if found else self._coverage([source, target], has_answer=False)
        return self._result([source, target], found, _reported(edges[self._offset :]), len(edges), loose, covered)

    def impact(self, node: str, max_depth: int) -> GraphResult:
        view = self._view
        changed = view.with_descendants(node)
        reached = dependents(view, changed, max_depth)
        page = self._page(list(reached))
        nodes = [view.node(one, depth=reached[one].depth) for one in page]
        edges = _reported([reached[one].edge for one in page])
        possible = _possible_uses(view, changed, {one for one, how in reached.items() if how.depth == 1})
        symbol = view.symbol(node)
        has_name = symbol is None or bool(names_of(Located(view.path_of(node), symbol)))
        covered = self._coverage([node], has_name or bool(reached))
        result = self._result([node], nodes, edges, len(reached), view.possible_calls_of(changed), covered)
        start, end = self._offset - len(reached), self._offset + limits.GRAPH_ITEMS
        return replace(
            result,
            possible_uses=possible[max(start, 0) : max(end - len(reached), 0)],
            possible_total=len(possible),
            next_offset=end if end < len(reached) + len(possible) else None,
        )

    def overview(self, folder: str) -> GraphResult:
        paths = product_files(self._view, folder)
        nodes, between_folders = overview(self._view, folder, paths)
        page = self._page(nodes)
        shown = {node.id for node in page}
        routes = (node.id for node in page if node.kind == "route")
        handlers = [edge for route in routes for edge in self._view.store.outgoing(route) if edge.type == "calls"]
        edges = [*(edge for edge in between_folders if edge.source in shown), *_reported(handlers)]
        calls = self._view.store.loose_calls()
        loose = [call for call in calls if not call.is_outside and self._view.path_of(call.source) in paths]
        covered = self._coverage_of(list(paths))
        if nodes and not any(map(is_linked, paths)):
            covered = covered._replace(coverage="none")
        return self._result([folder or "./"], page, edges, len(nodes), loose, covered, listed=0)

    def _coverage(self, subjects: Sequence[str], has_answer: bool) -> _Coverage:
        """A file whose own calls are not read may still have edges: a script imports JSON or a style sheet."""
        unread = [path for path in map(self._view.path_of, subjects) if not is_linked(path)]
        if unread and not has_answer:
            return _Coverage("none", tuple(dict.fromkeys(f"{language_name(path)} files" for path in unread)))
        return self._coverage_of(list(self._view.index.listing.files))

    def _coverage_of(self, paths: list[str]) -> _Coverage:
        index = self._view.index
        linked = set(filter(is_linked, paths))
        damaged = [path for path, outline in index.outlines.get_some(linked).items() if outline.damage]
        others = [path for path in paths if path not in linked and not index.listing.files[path].skipped]
        unchecked = (*unread_programs(index, others), *unread_files(index, filter(is_program, paths), damaged))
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
            if not is_linked(path) and is_parsed(path) and self._operation != "impact":
                index.notices.warn(
                    f"The graph holds no calls or imports for {language_name(path)}. impact finds uses by name."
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


def _possible_uses(view: GraphView, changed: list[str], direct: set[str]) -> list[PossibleUse]:
    """Those of the first node, then those of what it contains, the rarest name first. `direct` are listed already."""
    path = view.path_of(changed[0])
    symbols = [Located(path, symbol) for node in changed if (symbol := view.symbol(node))]
    by_symbol = possible_uses(view, symbols)
    own = by_symbol.pop(changed[0]) if changed[0] in by_symbol else possible_uses_of_file(view, path)
    inner = [
        [mention for mention in by_symbol[one.id] if mention.form != Form.TEXT]
        for one in symbols
        if one.id in by_symbol and _is_seen_outside(view, one)
    ]
    grouped: dict[str, list[Mention]] = {}
    for mentions in (own, *sorted(inner, key=len)):
        for mention in mentions:
            grouped.setdefault(view.node_at(mention.path, mention.line), []).append(mention)
    known = direct.union(changed)
    return [
        PossibleUse(source, first.name, sorted({one.line for one in (first, *rest)}), first.form.name.lower())
        for source, (first, *rest) in grouped.items()
        if source not in known
    ]


def _is_seen_outside(view: GraphView, located: Located) -> bool:
    parent = view.symbol(view.parent(located.id) or located.path)
    return located.symbol.kind != ROUTE and not (parent and parent.kind in FUNCTION_KINDS)
