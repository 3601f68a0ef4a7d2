"""The graph of a checkout: the edges that are kept between replies, and the view that one reply has of them."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, chain, takewhile

from codemoor.code.graph.linking import Edge, FileEdges, LooseCall, link_file
from codemoor.code.graph.resolver import Key, ProjectFacts, entry_key, scope_key
from codemoor.code.graph.results import GraphNode
from codemoor.code.index import CodeIndex
from codemoor.core.errors import NotIndexedError
from codemoor.core.installation import cache_version
from codemoor.syntax.languages import is_linked, language_of
from codemoor.syntax.links import SHARED, Facts, facts_of
from codemoor.syntax.mentions import mentions_of
from codemoor.syntax.modules import FilePackage, Layout, folders_above, is_manifest
from codemoor.syntax.records import CONTAINER_KINDS, Symbol, node_id
from codemoor.syntax.semantics import ModuleFinder

_NO_FACTS = Facts()
_SURELY_LINKED = 200
"""That many files are linked in time, even on a slow machine."""
_SURELY_SCANNED = 3_000
_PART_BYTES, _PART_NAMES = 500_000, 6


@dataclass
class _Linked:
    """The edges of each file, and the blobs of all files at the time."""

    blobs: dict[str, str] = field(default_factory=dict)
    files: dict[str, FileEdges] = field(default_factory=dict)
    left: int = 0
    """How many files a call had no time to link."""


class GraphStore:
    """Keeps every file's edges up to date. After an edit it links again only the files that read what changed."""

    def __init__(self, index: CodeIndex, is_part: bool = False) -> None:
        self.index = index
        self.is_part = is_part
        """It has the edges of a few files, and serves one reply."""
        self._derived = index.derived("Reading calls", facts_of)
        self._space = f"graph:{cache_version()}"
        saved = None if is_part else index.cache.get(self._space, str(index.checkout.root))
        self._linked: _Linked = saved or _Linked()
        self._facts: dict[str, Facts] = {}
        self._finder: ModuleFinder | None = None
        self._generation = -1
        self._unsaved = False
        self._outgoing: dict[str, dict[str, list[Edge]]] = {}
        self._incoming: dict[str, dict[str, list[Edge]]] = {}
        self._used_files: dict[str, set[str]] = {}
        for path, edges in self._linked.files.items():
            self._add_edges(path, edges)

    def refresh(self) -> None:
        """When the time runs out it raises NotIndexedError, and the next one goes on from there."""
        self.index.refresh()
        if self._generation != self.index.generation:
            blobs = self._blobs()
            if blobs != self._linked.blobs or self._linked.left:
                self._update(blobs)
            if self._linked.left:
                raise self.index.deadline.missed(self._linked.left)
            self._generation = self.index.generation

    def in_time(self, paths: Sequence[str], names: Sequence[str]) -> "GraphStore":
        """The whole graph, or failing that the part of it around those files and the uses of those names."""
        self.index.refresh()
        # The part comes first, since the try at the whole uses up the time.
        is_at_risk = self.index.deadline.is_set and self._generation != self.index.generation
        part = self._part(paths, names) if is_at_risk and self._unlinked() > _SURELY_LINKED else None
        try:
            self.refresh()
        except NotIndexedError:
            if self.index.deadline.is_interrupted():
                raise
            return part or self._part(paths, names)
        return self

    def outgoing(self, node: str) -> list[Edge]:
        return _sorted(self._outgoing.get(node, {}).values())

    def incoming(self, node: str) -> list[Edge]:
        return _sorted(self._incoming.get(node, {}).values())

    def incoming_by_file(self, node: str) -> Iterator[tuple[str, Edge]]:
        return ((path, edge) for path, edges in self._incoming.get(node, {}).items() for edge in edges)

    def targets(self) -> Iterable[str]:
        return self._incoming.keys()

    def edges(self) -> Iterator[Edge]:
        return (edge for file in self._linked.files.values() for edge in file.edges)

    def used_files(self) -> dict[str, set[str]]:
        """For each file, the other files that it has a certain edge to, references aside."""
        blobs = self._linked.blobs
        for path in self._linked.files.keys() - self._used_files.keys():
            edges = self._linked.files[path].edges
            targets = {edge.target for edge in edges if edge.is_certain and edge.type != "references"}
            self._used_files[path] = {one if one in blobs else one.partition("::")[0] for one in targets} - {path}
        return self._used_files

    def loose_calls(self) -> Iterator[LooseCall]:
        return (call for file in self._linked.files.values() for call in file.loose_calls)

    def close(self) -> None:
        """Saves the edges for the next process."""
        if self._unsaved:
            self.index.cache.put(self._space, {str(self.index.checkout.root): self._linked})
        self._unsaved = False

    def _blobs(self) -> dict[str, str]:
        return {path: file.blob for path, file in self.index.listing.files.items() if not file.skipped}

    def _unlinked(self) -> int:
        return self._linked.left + len(self._blobs().items() - self._linked.blobs.items())

    def _part(self, paths: Sequence[str], names: Sequence[str]) -> "GraphStore":
        """Its size is limited, and not its time, so that there is always something to answer from."""
        index, blobs = self.index, self._blobs()
        top = next(iter(paths), "").partition("/")[0]
        linked = sorted(filter(is_linked, blobs), key=lambda path: not path.startswith(top))
        users: set[str] = set()
        for name in names[:_PART_NAMES]:
            later = takewhile(lambda _: not index.deadline.is_near(), linked[_SURELY_SCANNED:])
            users.update(index.scan.writing(name, chain(linked[:_SURELY_SCANNED], later)))
        around = {folder for path in paths for folder in folders_above(path)}
        nearest = sorted(users, key=lambda path: (-len(around.intersection(folders_above(path))), path))
        room = _PART_BYTES // 4 if index.deadline.is_near() else _PART_BYTES
        chosen = self._within(room, [path for path in (*paths, *nearest) if path in blobs and is_linked(path)])
        part = GraphStore(index, is_part=True)
        with index.without_deadline():
            facts = self._derived.get_many(chosen)
            index.derived("Reading names", mentions_of).get_many(chosen)
            finder = _new_finder(index, blobs, facts)
            edges = self._link(ProjectFacts(facts, _sharers(facts), finder), list(facts))
            # Only linking tells which files these import, and a name may come to them through one of those.
            imported = (other for file in edges.values() for found in file.modules.values() for other in found or ())
            facts |= self._derived.get_many(self._within(room, [one for one in imported if is_linked(one)]))
            part._linked = _Linked(blobs, self._link(ProjectFacts(facts, _sharers(facts), finder), list(edges)))
        for path, file in part._linked.files.items():
            part._add_edges(path, file)
        return part

    def _within(self, room: int, paths: list[str]) -> list[str]:
        paths = list(dict.fromkeys(paths))
        before = accumulate((self.index.listing.files[path].size for path in paths), initial=0)
        return [path for path, size in zip(paths, before, strict=False) if size < room]

    def _update(self, blobs: dict[str, str]) -> None:
        before, files = self._linked.blobs, self._linked.files
        edited = {path for path in blobs.keys() | before.keys() if blobs.get(path) != before.get(path)}
        paths, deadline = list(filter(is_linked, blobs)), self.index.deadline
        if left := self._derived.compute(self._derived.load(paths), deadline.is_near):
            raise deadline.missed(len(left))
        facts = self._derived.known(paths)
        earlier = self._earlier_facts(set(filter(is_linked, edited & before.keys())))
        stale = {path for path in facts if path in edited or path not in files or earlier is None}
        pairs = {path: ((earlier or {}).get(path, _NO_FACTS), facts.get(path, _NO_FACTS)) for path in edited}
        is_moved = blobs.keys() != before.keys() or any(map(is_manifest, edited))
        finder = self._finder
        # A file is stale too when one of its imports now finds other files, or an entry that it read has changed.
        if not finder or is_moved or any(_package(old) != _package(new) for old, new in pairs.values()):
            finder = _new_finder(self.index, blobs, facts)
            asked = ((path, query, found) for path, file in files.items() for query, found in file.modules.items())
            stale.update(path for path, query, found in asked if finder.find(*query) != found)
        if len(stale) < len(facts):
            changed = {key for path, (old, new) in pairs.items() for key in _differences(path, old, new)}
            stale.update(path for path, file in files.items() if not changed.isdisjoint(file.read))
        stale &= facts.keys()
        linked = self._link(ProjectFacts(facts, _sharers(facts), finder), sorted(stale))
        for path in (files.keys() - facts.keys()) | (files.keys() & stale):
            self._remove_edges(path, files.pop(path))
        for path, edges in linked.items():
            files[path] = edges
            self._add_edges(path, edges)
        self._linked.blobs, self._linked.left = blobs, len(stale) - len(linked)
        self._facts, self._finder, self._unsaved = facts, finder, True

    def _earlier_facts(self, paths: set[str]) -> dict[str, Facts] | None:
        """The files' facts as they were when the edges were made. None when the cache has lost some."""
        if self._facts:
            return self._facts
        cached = self._derived.of_blobs({path: self._linked.blobs[path] for path in paths}, read=lambda _blobs: {})
        return cached if cached.keys() == paths else None

    def _link(self, project: ProjectFacts, paths: list[str]) -> dict[str, FileEdges]:
        """As many as there is time for."""
        index, linked = self.index, {}
        left = set(index.outlines.compute(index.outlines.load(paths), index.deadline.is_near))
        outlines = index.outlines.known(paths)
        for done, path in enumerate((one for one in paths if one not in left), 1):
            if done > _SURELY_LINKED and index.deadline.has_passed():
                break
            linked[path] = link_file(project, path, outlines[path].symbols if path in outlines else ())
            if done % 100 == 0 or 100 < done == len(paths):
                index.notices.progress("Linking", done, len(paths))
        return linked

    def _add_edges(self, path: str, file: FileEdges) -> None:
        for edge in file.edges:
            self._outgoing.setdefault(edge.source, {}).setdefault(path, []).append(edge)
            self._incoming.setdefault(edge.target, {}).setdefault(path, []).append(edge)

    def _remove_edges(self, path: str, file: FileEdges) -> None:
        self._used_files.pop(path, None)
        for edge in file.edges:
            for by_node, node in ((self._outgoing, edge.source), (self._incoming, edge.target)):
                if by_node.get(node, {}).pop(path, None) and not by_node[node]:
                    del by_node[node]


class GraphView:
    """The stored edges, with the `contains` edges that follow from each file's symbols."""

    def __init__(self, store: GraphStore) -> None:
        self.store = store
        self.index = store.index
        self._symbols: dict[str, dict[str, Symbol]] = {}
        self._nodes_by_line: dict[str, dict[int, str]] = {}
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

    def node_at(self, path: str, line: int) -> str:
        """The innermost symbol around the line, else the file. A route gives way to the handler that it names."""
        if path not in self._nodes_by_line:
            nodes = self._nodes_by_line[path] = {}
            for node, one in sorted(
                self._symbols_in(path).items(), key=lambda pair: pair[1].start_line - pair[1].end_line
            ):
                if not one.handler:
                    nodes.update(dict.fromkeys(range(one.start_line, one.end_line + 1), node))
        return self._nodes_by_line[path].get(line, path)

    def parent(self, node: str) -> str | None:
        return self._tree(self.path_of(node))[0].get(node)

    def children(self, node: str) -> list[str]:
        return self._tree(self.path_of(node))[1].get(node, [])

    def with_descendants(self, node: str) -> list[str]:
        found = [node]
        for one in found:
            found += self.children(one)
        return found

    def outgoing(self, node: str) -> list[Edge]:
        return [*self.store.outgoing(node), *(Edge(node, child, "contains", True, ()) for child in self.children(node))]

    def incoming(self, node: str) -> list[Edge]:
        """A call of a class is a call of its constructor too."""
        edges, parent = self.store.incoming(node), self.parent(node)
        if parent and self.is_constructor(node):
            edges += [edge for edge in self.store.incoming(parent) if edge.type == "calls"]
        return [*edges, Edge(parent, node, "contains", True, ())] if parent else edges

    def is_constructor(self, node: str) -> bool:
        symbol, language = self.symbol(node), language_of(self.path_of(node))
        return bool(symbol and language and (symbol.kind == "constructor" or symbol.name in language.constructors))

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


def project_facts(index: CodeIndex, paths: Collection[str], facts: dict[str, Facts]) -> ProjectFacts:
    """What linking needs, for a project that has these files."""
    return ProjectFacts(facts, _sharers(facts), _new_finder(index, paths, facts))


def _new_finder(index: CodeIndex, paths: Collection[str], facts: dict[str, Facts]) -> ModuleFinder:
    packages = {path: _package(one) for path, one in facts.items()}
    listing = index.listing
    return ModuleFinder(Layout(listing.checkout.root.name, paths, packages, lambda path: listing.read(path).text))


def _sorted(groups: Iterable[list[Edge]]) -> list[Edge]:
    return sorted({edge for group in groups for edge in group})


def _package(facts: Facts) -> FilePackage:
    return FilePackage(facts.package, facts.submodules)


def _sharers(facts: dict[str, Facts]) -> dict[str, list[str]]:
    sharers: dict[str, list[str]] = {}
    for path in sorted(facts):
        for name in facts[path].bindings.get(SHARED, ()):
            sharers.setdefault(name, []).append(path)
    return sharers


def _differences(path: str, old: Facts, new: Facts) -> Iterator[Key]:
    """The entries that an edit of the file changed."""
    for scope in old.scopes.keys() | new.scopes.keys():
        if old.scopes.get(scope) != new.scopes.get(scope) and scope:
            yield scope_key(scope)
    for scope in old.bindings.keys() | new.bindings.keys():
        before, after = old.bindings.get(scope, {}), new.bindings.get(scope, {})
        if before != after:
            names = before.keys() | after.keys()
            yield from (entry_key(path, scope, name) for name in names if before.get(name) != after.get(name))
