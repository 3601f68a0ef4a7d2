"""What uses a symbol: the dependents that edges lead to, and the places that only write its name."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from codemoor.code.graph.linking import Edge
from codemoor.code.graph.store import GraphView
from codemoor.code.index import Located
from codemoor.code.paths import path_info
from codemoor.syntax.languages import modes_of
from codemoor.syntax.mentions import Form, mentions_of, name_key

_INHERITANCE = ("extends", "implements")


class Mention(NamedTuple):
    """A possible use. `GraphView.node_at` gives the symbol that it lies in."""

    path: str
    line: int
    form: Form


def possible_uses(view: GraphView, symbols: Iterable[Located]) -> dict[str, list[Mention]]:
    """For each symbol's id, where its name is written without an edge, likeliest first. The symbol may be gone."""
    index = view.index
    paths = [path for path in index.listing.files if "docs" not in modes_of(path)]
    files = index.derived("Reading names", mentions_of).get_many(paths)
    paths = list(files)
    ends = np.cumsum([len(one.forms) for one in files.values()])
    keys = np.frombuffer(b"".join(one.keys for one in files.values()), np.uint32)
    lines = np.frombuffer(b"".join(one.lines for one in files.values()), np.uint32)
    forms = b"".join(one.forms for one in files.values())
    uses = {}
    for located in symbols:
        found = (keys == name_key(located.symbol.name.encode())).nonzero()[0]
        known = {(view.path_of(edge.source), line) for edge in view.store.incoming(located.id) for line in edge.lines}
        known.add((located.path, located.symbol.start_line))
        mentions = {
            Mention(paths[file], int(lines[at]), Form(forms[at]))
            for at, file in zip(found, ends.searchsorted(found, side="right"), strict=True)
        }
        uses[located.id] = sorted(
            (one for one in mentions if one[:2] not in known), key=lambda one: (path_info(one.path).is_sideline, one)
        )
    return uses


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
                    calls = (one for one in view.store.incoming(edge.target) if one.type == "calls")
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
