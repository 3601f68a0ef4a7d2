"""Keeps every file's edges up to date. After an edit it links again only the files that read what changed."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from codemoor.codemap.graph.linking import FileLinks, link_file
from codemoor.codemap.graph.links import Link, LooseCall
from codemoor.codemap.graph.lookups import Key, World, entry_key, scope_key
from codemoor.codemap.graph.modules.finder import ModuleFinder
from codemoor.codemap.graph.modules.layout import Layout, Membership, is_manifest
from codemoor.codemap.index import CodeIndex
from codemoor.installation import cache_version
from codemoor.syntax.links.facts import facts_of, is_linked
from codemoor.syntax.links.records import SHARED, Facts, Module

_NO_FACTS = Facts("python")


@dataclass
class _Linked:
    blobs: dict[str, str] = field(default_factory=dict)
    files: dict[str, FileLinks] = field(default_factory=dict)


class GraphStore:
    def __init__(self, index: CodeIndex) -> None:
        self.index = index
        self._derived = index.derived("Reading calls", facts_of)
        self._space = f"graph:{cache_version()}"
        self._linked: _Linked = index.cache.get(self._space, str(index.checkout.root)) or _Linked()
        self._facts: dict[str, Facts] = {}
        self._finder: ModuleFinder | None = None
        self._generation = -1
        self._unsaved = False
        self._outgoing: dict[str, dict[str, list[Link]]] = {}
        self._incoming: dict[str, dict[str, list[Link]]] = {}
        self._used_files: dict[str, set[str]] = {}
        for path, links in self._linked.files.items():
            self._enter(path, links)

    def refresh(self) -> None:
        self.index.refresh()
        if self._generation != self.index.generation:
            blobs = {path: file.blob for path, file in self.index.listing.files.items() if not file.skipped}
            if blobs != self._linked.blobs:
                self._update(blobs)
            self._generation = self.index.generation

    def outgoing(self, node: str) -> list[Link]:
        return _sorted(self._outgoing.get(node, {}).values())

    def incoming(self, node: str) -> list[Link]:
        return _sorted(self._incoming.get(node, {}).values())

    def links(self) -> Iterator[Link]:
        return (link for file in self._linked.files.values() for link in file.links)

    def used_files(self) -> dict[str, set[str]]:
        """For each file, the other files that it has a certain edge to."""
        blobs = self._linked.blobs
        for path in self._linked.files.keys() - self._used_files.keys():
            targets = {link.target for link in self._linked.files[path].links if link.is_certain}
            self._used_files[path] = {one if one in blobs else one.partition("::")[0] for one in targets} - {path}
        return self._used_files

    def loose_calls(self) -> Iterator[LooseCall]:
        return (call for file in self._linked.files.values() for call in file.loose_calls)

    def save(self) -> None:
        """Lets the next process start from these edges."""
        if self._unsaved:
            self.index.cache.put(self._space, {str(self.index.checkout.root): self._linked})
        self._unsaved = False

    def _update(self, blobs: dict[str, str]) -> None:
        before, files = self._linked.blobs, self._linked.files
        edited = {path for path in blobs.keys() | before.keys() if blobs.get(path) != before.get(path)}
        facts = self._derived.get_many(filter(is_linked, blobs))
        earlier = self._earlier_facts(edited & files.keys())
        stale = {path for path in facts if path in edited or path not in files or earlier is None}
        pairs = {path: ((earlier or {}).get(path, _NO_FACTS), facts.get(path, _NO_FACTS)) for path in edited}
        is_moved = blobs.keys() != before.keys() or any(map(is_manifest, edited))
        finder = self._finder
        if not finder or is_moved or any(_membership(old) != _membership(new) for old, new in pairs.values()):
            finder = self._new_finder(blobs, facts)
            asked = ((path, query, found) for path, file in files.items() for query, found in file.modules.items())
            stale.update(path for path, query, found in asked if finder.find(query) != found)
        if len(stale) < len(facts):
            changed = {key for path, (old, new) in pairs.items() for key in _differences(path, old, new)}
            stale.update(path for path, file in files.items() if not changed.isdisjoint(file.read))
        linked = self._link(World(facts, _sharers(facts), finder), sorted(stale & facts.keys()))
        for path in (files.keys() - facts.keys()) | (files.keys() & linked.keys()):
            self._withdraw(path, files.pop(path))
        for path, links in linked.items():
            files[path] = links
            self._enter(path, links)
        self._linked.blobs, self._facts, self._finder, self._unsaved = blobs, facts, finder, True

    def _earlier_facts(self, paths: set[str]) -> dict[str, Facts] | None:
        """As they were when the edges were made. None when the cache has lost some."""
        if self._facts:
            return self._facts
        cached = self._derived.of_blobs({path: self._linked.blobs[path] for path in paths}, read=lambda _blobs: {})
        return cached if cached.keys() == paths else None

    def _new_finder(self, blobs: dict[str, str], facts: dict[str, Facts]) -> ModuleFinder:
        memberships = {path: _membership(one) for path, one in facts.items()}
        listing = self.index.listing
        return ModuleFinder(
            Layout(listing.checkout.root.name, blobs, memberships, lambda path: listing.read(path).text)
        )

    def _link(self, world: World, paths: list[str]) -> dict[str, FileLinks]:
        outlines, linked = self.index.outlines.get_many(paths), {}
        for done, path in enumerate(paths, 1):
            linked[path] = link_file(world, path, outlines[path].symbols if path in outlines else ())
            if done % 100 == 0 or 100 < done == len(paths):
                self.index.notices.progress("Linking", done, len(paths))
        return linked

    def _enter(self, path: str, file: FileLinks) -> None:
        for link in file.links:
            self._outgoing.setdefault(link.source, {}).setdefault(path, []).append(link)
            self._incoming.setdefault(link.target, {}).setdefault(path, []).append(link)

    def _withdraw(self, path: str, file: FileLinks) -> None:
        self._used_files.pop(path, None)
        for link in file.links:
            for by_node, node in ((self._outgoing, link.source), (self._incoming, link.target)):
                if by_node.get(node, {}).pop(path, None) and not by_node[node]:
                    del by_node[node]


def _sorted(groups: Iterable[list[Link]]) -> list[Link]:
    return sorted({link for group in groups for link in group})


def _membership(facts: Facts) -> Membership:
    imported = (one.imported for one in facts.imports) if facts.dialect == "rust" else ()
    return Membership(facts.package, tuple(one.path for one in imported if isinstance(one, Module) and "/" in one.path))


def _sharers(facts: dict[str, Facts]) -> dict[str, list[str]]:
    sharers: dict[str, list[str]] = {}
    for path in sorted(facts):
        for name in facts[path].bindings.get(SHARED, ()):
            sharers.setdefault(name, []).append(path)
    return sharers


def _differences(path: str, old: Facts, new: Facts) -> Iterator[Key]:
    for scope in old.scopes.keys() | new.scopes.keys():
        if old.scopes.get(scope) != new.scopes.get(scope) and scope:
            yield scope_key(scope)
    for scope in old.bindings.keys() | new.bindings.keys():
        before, after = old.bindings.get(scope, {}), new.bindings.get(scope, {})
        if before != after:
            names = before.keys() | after.keys()
            yield from (entry_key(path, scope, name) for name in names if before.get(name) != after.get(name))
