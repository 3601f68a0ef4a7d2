"""The graph as one reply sees it: the stored edges, and the nodes and `contains` edges that the index gives."""

from collections.abc import Collection

from codemoor.codemap.graph.links import Link, LooseCall, node_id
from codemoor.codemap.graph.results import GraphNode
from codemoor.codemap.graph.store import GraphStore
from codemoor.syntax.records import CONTAINER_KINDS, Symbol

_CONSTRUCTORS = ("__init__", "__new__")


class GraphView:
    def __init__(self, store: GraphStore) -> None:
        self.store = store
        self.index = store.index
        self._symbols: dict[str, dict[str, Symbol]] = {}
        self._containment: dict[str, tuple[dict[str, str], dict[str, list[str]]]] = {}

    def path_of(self, node: str) -> str:
        return node if node in self.index.listing.files else node.partition("::")[0]

    def symbol(self, node: str) -> Symbol | None:
        return self._symbols_in(self.path_of(node)).get(node)

    def node(self, node: str, depth: int | None = None, count: int | None = None) -> GraphNode:
        path = self.path_of(node)
        if symbol := self.symbol(node):
            return GraphNode(
                node, symbol.kind, path, symbol.start_line, symbol.end_line, symbol.signature, depth, count
            )
        return GraphNode(node, "file", path, 1, max(self._line_count(path), 1), None, depth, count)

    def parent(self, node: str) -> str | None:
        return self._tree(self.path_of(node))[0].get(node)

    def children(self, node: str) -> list[str]:
        return self._tree(self.path_of(node))[1].get(node, [])

    def with_descendants(self, node: str) -> list[str]:
        found = [node]
        for one in found:
            found += self.children(one)
        return found

    def outgoing(self, node: str) -> list[Link]:
        return [*self.store.outgoing(node), *(Link(node, child, "contains", True, ()) for child in self.children(node))]

    def incoming(self, node: str) -> list[Link]:
        """A call of a class is a call of its constructor too."""
        links, parent = self.store.incoming(node), self.parent(node)
        if parent and self.is_constructor(node):
            links += [link for link in self.store.incoming(parent) if link.type == "calls"]
        return [*links, Link(parent, node, "contains", True, ())] if parent else links

    def is_constructor(self, node: str) -> bool:
        symbol = self.symbol(node)
        return symbol is not None and (symbol.kind == "constructor" or symbol.name in _CONSTRUCTORS)

    def possible_calls_of(self, nodes: Collection[str]) -> list[LooseCall]:
        """The calls without an edge that bear the name of one of these symbols."""
        named = ((self.parent(node) or node) if self.is_constructor(node) else node for node in nodes)
        names = {symbol.name for node in named if (symbol := self.symbol(node))}
        return sorted(call for call in self.store.loose_calls() if call.name in names and not call.is_outside)

    def loose_calls_in(self, node: str) -> list[LooseCall]:
        return sorted((call for call in self.store.loose_calls() if call.source == node), key=lambda call: call.line)

    def _line_count(self, path: str) -> int:
        lines = self.index.lines(path)
        return len(lines) - (not lines[-1])

    def _symbols_in(self, path: str) -> dict[str, Symbol]:
        if path not in self._symbols:
            self._symbols[path] = {node_id(path, symbol.local_id): symbol for symbol in self.index.symbols(path)}
        return self._symbols[path]

    def _tree(self, path: str) -> tuple[dict[str, str], dict[str, list[str]]]:
        """Each symbol's parent and children. A method that is declared beside its type belongs to the type."""
        if path not in self._containment:
            symbols, listed = self._symbols_in(path), self.index.symbols(path)
            types = {one.qualified: node for node, one in symbols.items() if one.kind in (*CONTAINER_KINDS, "type")}
            parents: dict[str, str] = {}
            children: dict[str, list[str]] = {}
            for node, symbol in symbols.items():
                around = listed[symbol.parent] if symbol.parent >= 0 else None
                parent = node_id(path, around.local_id) if around else path
                if not around or len(around.owners) + 1 < len(symbol.owners):
                    parent = types.get("::".join(symbol.owners), parent)
                parents[node] = parent
                children.setdefault(parent, []).append(node)
            self._containment[path] = parents, children
        return self._containment[path]
