"""Walks along the edges: from one node to another, and from a change to what it may break."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from codemoor.codemap.graph.links import Link
from codemoor.codemap.graph.view import GraphView

_INHERITANCE = ("extends", "implements")


class Reached(NamedTuple):
    depth: int
    link: Link
    previous: str


def shortest_path(view: GraphView, source: str, target: str, max_depth: int) -> list[Link]:
    """A chain of calls if there is one, else of any edges in their direction."""

    def running(node: str) -> Iterator[tuple[str, Link]]:
        yield from ((link.target, link) for link in view.store.outgoing(node) if link.type == "calls")
        yield from ((link.source, link) for link in _overrides(view, node, view.store.incoming(node)))

    def forward(node: str) -> Iterator[tuple[str, Link]]:
        return ((link.target, link) for link in view.outgoing(node))

    for steps in (running, forward):
        reached, path, node = _spread([source], steps, max_depth, target), [], target
        while node in reached:
            path.append(reached[node].link)
            node = reached[node].previous
        if path:
            return path[::-1]
    return []


def impact(view: GraphView, changed: list[str], max_depth: int) -> dict[str, Reached]:
    """What depends on the changed nodes, nearest first."""
    starts = set(changed)
    is_file = view.symbol(changed[0]) is None

    def dependents(node: str) -> Iterator[tuple[str, Link]]:
        # A file that only uses the changed symbol is not itself changed for those that import it.
        follows_imports = node in starts or (is_file and view.symbol(node) is None)
        for link in view.incoming(node):
            if link.type != "contains" and (link.type != "imports" or follows_imports):
                yield link.source, link

    def through_bases(node: str) -> Iterator[tuple[str, Link]]:
        """A call of a base's method may run this one."""
        bases = [node]
        for base in bases:
            for link in _overrides(view, base, view.store.outgoing(base)):
                if link.target not in bases:
                    bases.append(link.target)
                    calls = (one for one in view.store.incoming(link.target) if one.type == "calls")
                    yield from ((call.source, call) for call in calls if not _is_sibling(view, call))

    return _spread(changed, lambda node: iter((*dependents(node), *through_bases(node))), max_depth)


def _is_sibling(view: GraphView, call: Link) -> bool:
    """An override that calls the method which it overrides does so through `super`."""
    return any(link.target == call.target for link in _overrides(view, call.source, view.store.outgoing(call.source)))


def _overrides(view: GraphView, node: str, links: list[Link]) -> list[Link]:
    inherited = [link for link in links if link.type in _INHERITANCE]
    symbol = view.symbol(node) if inherited else None
    return inherited if symbol and symbol.kind == "method" else []


def _spread(
    starts: list[str], steps: Callable[[str], Iterator[tuple[str, Link]]], max_depth: int, goal: str | None = None
) -> dict[str, Reached]:
    reached: dict[str, Reached] = {}
    seen, frontier = set(starts), starts
    for depth in range(1, max_depth + 1):
        found = [(other, Reached(depth, link, node)) for node in frontier for other, link in steps(node)]
        frontier = []
        for other, how in sorted(found, key=lambda step: (not step[1].link.is_certain, step[0])):
            if other not in seen:
                seen.add(other)
                frontier.append(other)
                reached[other] = how
        if goal in reached:
            break
    return reached
