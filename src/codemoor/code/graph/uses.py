"""Walks the edges: to what depends on a change, and from one node to another."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from codemoor.code.graph.linking import Edge
from codemoor.code.graph.store import GraphView

_INHERITANCE = ("extends", "implements")


class Reached(NamedTuple):
    depth: int
    edge: Edge
    previous: str


def shortest_path(view: GraphView, source: str, target: str, max_depth: int) -> list[Edge]:
    """A chain of calls if there is one, else of any edges in their direction."""

    def running(node: str) -> Iterator[tuple[str, Edge]]:
        yield from ((edge.target, edge) for edge in view.store.outgoing(node) if edge.type == "calls")
        yield from ((edge.source, edge) for edge in _overrides(view, node, view.store.incoming(node)))

    def forward(node: str) -> Iterator[tuple[str, Edge]]:
        return ((edge.target, edge) for edge in view.outgoing(node))

    for steps in (running, forward):
        reached, path, node = _breadth_first([source], steps, max_depth, target), [], target
        while node in reached:
            path.append(reached[node].edge)
            node = reached[node].previous
        if path:
            return path[::-1]
    return []


def dependents(view: GraphView, changed: list[str], max_depth: int) -> dict[str, Reached]:
    """What depends on the changed nodes, nearest first."""
    starts = set(changed)
    is_file = view.symbol(changed[0]) is None

    def direct(node: str) -> Iterator[tuple[str, Edge]]:
        # A file that only uses the changed symbol is not itself changed for those that import it.
        follows_imports = node in starts or (is_file and view.symbol(node) is None)
        for edge in view.incoming(node):
            if edge.type != "contains" and (edge.type != "imports" or follows_imports):
                yield edge.source, edge

    def through_bases(node: str) -> Iterator[tuple[str, Edge]]:
        """A call of a base's method may run this one."""
        bases = [node]
        for base in bases:
            for edge in _overrides(view, base, view.store.outgoing(base)):
                if edge.target not in bases:
                    bases.append(edge.target)
                    calls = (one for one in view.store.incoming(edge.target) if one.type in ("calls", "references"))
                    yield from ((call.source, call) for call in calls if not _is_super_call(view, call))

    return _breadth_first(changed, lambda node: iter((*direct(node), *through_bases(node))), max_depth)


def _is_super_call(view: GraphView, call: Edge) -> bool:
    """Whether the call is an override's call of its base method. That goes through `super`, and runs no override."""
    return any(edge.target == call.target for edge in _overrides(view, call.source, view.store.outgoing(call.source)))


def _overrides(view: GraphView, node: str, edges: list[Edge]) -> list[Edge]:
    inherited = [edge for edge in edges if edge.type in _INHERITANCE]
    symbol = view.symbol(node) if inherited else None
    return inherited if symbol and symbol.kind == "method" else []


def _breadth_first(
    starts: list[str], steps: Callable[[str], Iterator[tuple[str, Edge]]], max_depth: int, goal: str | None = None
) -> dict[str, Reached]:
    reached: dict[str, Reached] = {}
    seen, frontier = set(starts), starts
    for depth in range(1, max_depth + 1):
        found = [(other, Reached(depth, edge, node)) for node in frontier for other, edge in steps(node)]
        frontier = []
        for other, how in sorted(found, key=lambda step: (not step[1].edge.is_certain, step[0])):
            if other not in seen:
                seen.add(other)
                frontier.append(other)
                reached[other] = how
        if goal in reached:
            break
    return reached
