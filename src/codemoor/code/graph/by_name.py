"""The possible uses of symbols: where their names are written, unless that is known to mean something else."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from codemoor.code.graph.store import GraphView
from codemoor.code.index import CodeIndex, Located
from codemoor.code.paths import module_name, path_info
from codemoor.retrieval.words import words
from codemoor.syntax.languages import family_of, is_linked, language_of, modes_of
from codemoor.syntax.mentions import WORD, Form, Reach, mentions_of, name_key
from codemoor.syntax.records import CONTAINER_KINDS, ROUTE, VALUE_KINDS, Symbol, without_suffix

_NO_USES = (".po", ".pot", ".svg", ".map", ".lock", "-lock.json", "-lock.yaml")
_OPERATOR = re.compile(r"operator\b[^?!].*|[^\w#$.].*")
_BARE_NEW = "new"
"""How a Ruby class makes an instance of itself."""
_ROUTE_PARAMETER = re.compile(r"[{<\[:*][^/]*")
_METHOD_KINDS = ("method", "property")
_FORMS = tuple(Form)
_FILTER_BITS = 20

_Written = dict[str, list[tuple[int, int, int]]]
"""For each file, the line, form and reach of each mention of one name."""


class Mention(NamedTuple):
    """A possible use. `GraphView.node_at` gives the symbol that it lies in."""

    path: str
    line: int
    form: Form
    name: str
    is_near: bool
    """The file is the symbol's own, or also names its class or its module."""


def possible_uses(view: GraphView, symbols: Iterable[Located]) -> dict[str, list[Mention]]:
    """For each symbol's id, where its name is written without an edge, likeliest first. The symbol may be gone."""
    subjects = [(located, names_of(located), _hints(located)) for located in symbols]
    names = {name for _, own, _ in subjects for name in own}
    written = _find(view.index, names.union(*(hints for _, _, hints in subjects)))
    resolved = {name: _Resolved(view, targets) for name, targets in _targets(view, names).items()}
    for call in view.store.loose_calls():
        if call.name in names:
            calls = resolved[call.name].outside if call.is_outside else resolved[call.name].loose
            calls.add((view.path_of(call.source), call.line))
    uses, used_files = {}, view.store.used_files()
    for located, own, hints in subjects:
        subject = _Subject(view, located, [written[hint] for hint in hints], used_files)
        found = [use for name in own for use in subject.uses(name, written[name], resolved[name])]
        uses[located.id] = subject.likeliest_first(found)
    return uses


def possible_uses_of_file(view: GraphView, path: str) -> list[Mention]:
    """Where the file is named without an edge, as in an import that is not resolved, or a template's path."""
    name = module_name(path)
    importers = {path, *(view.path_of(edge.source) for edge in view.store.incoming(path))}
    return [
        Mention(other, line, _FORMS[form], name, is_near=False)
        for other, mentions in _find(view.index, [name])[name].items()
        for line, form, reach in mentions
        if other not in importers
        and form != Form.DEFINITION
        and reach in (Reach.ANYTHING, Reach.NO_METHOD, Reach.PACKAGE)
    ]


def names_of(located: Located) -> list[str]:
    """What code writes to use the symbol. A constructor or an operator runs where its class is used."""
    path, symbol = located
    if symbol.is_title:
        return []
    if symbol.kind == ROUTE:
        return WORD.findall(_ROUTE_PARAMETER.sub("", symbol.name.partition(" ")[2]))[-1:]
    if symbol.name == "default":
        return [module_name(path)]
    if _is_constructor(path, symbol):
        return [symbol.owners[-1], *([_BARE_NEW] if family_of(path) == "ruby" else [])]
    names = [] if _OPERATOR.fullmatch(symbol.name) else WORD.findall(symbol.name)[-1:]
    if _is_implicit(path, symbol):
        names.append(symbol.owners[-1])
    if symbol.signature.startswith("export default"):
        names.append(module_name(path))
    return list(dict.fromkeys(names))


def _is_constructor(path: str, symbol: Symbol) -> bool:
    language = language_of(path)
    is_named_so = language is not None and symbol.name in language.constructors
    return bool(symbol.owners) and (symbol.kind == "constructor" or is_named_so)


def _is_implicit(path: str, symbol: Symbol) -> bool:
    """The language calls it without its name."""
    is_private = family_of(path) == "python" and not symbol.name.endswith("__")
    is_special = symbol.name.startswith("__") and not is_private
    is_operator = bool(_OPERATOR.fullmatch(symbol.name)) or "operator fun " in symbol.signature
    return _is_constructor(path, symbol) or (bool(symbol.owners) and (is_special or is_operator))


def _hints(located: Located) -> list[str]:
    """Other names that a file which uses the symbol is likely to write."""
    path, symbol = located
    if not symbol.owners:
        return [module_name(path), *path.split("/")[-2:-1]]
    owner = symbol.owners[-1]
    return list(dict.fromkeys((owner, owner.lower(), owner[:1].lower() + owner[1:], "_".join(words(owner)))))


def _find(index: CodeIndex, names: Collection[str]) -> dict[str, _Written]:
    searched = (path for path in index.listing.files if _may_use_code(path))
    files = index.derived("Reading names", mentions_of).get_some(searched)
    paths, ends = list(files), np.cumsum([len(one.forms) for one in files.values()], dtype=np.intp)
    keys, lines, forms, reaches = (
        np.frombuffer(b"".join([one[column] for one in files.values()]), kind)
        for column, kind in enumerate((np.uint32, np.uint32, np.uint8, np.uint8))
    )
    # One pass over all mentions, by a part of each key, leaves few to compare with each name.
    wanted = np.zeros(1 << _FILTER_BITS, np.bool_)
    wanted[[name_key(name) >> (32 - _FILTER_BITS) for name in names]] = True
    candidates = wanted[keys >> (32 - _FILTER_BITS)].nonzero()[0]
    candidate_keys = keys[candidates]
    found: dict[str, _Written] = {}
    for name in names:
        at = candidates[candidate_keys == name_key(name)]
        found[name] = defaultdict(list)
        mentions = zip(lines[at].tolist(), forms[at].tolist(), reaches[at].tolist(), strict=True)
        for file, mention in zip(ends.searchsorted(at, side="right").tolist(), mentions, strict=True):
            found[name][paths[file]].append(mention)
    return found


def _may_use_code(path: str) -> bool:
    return path.endswith(".mdx") or not ("docs" in modes_of(path) or path.endswith(_NO_USES))


def _targets(view: GraphView, names: Collection[str]) -> Mapping[str, list[str]]:
    """For each name, the symbols that bear it and have an edge."""
    targets: dict[str, list[str]] = {name: [] for name in names}
    for node in view.store.targets():
        name = without_suffix(node.rpartition("::")[2])
        if name in targets:
            targets[name].append(node)
    return targets


class _Resolved:
    """What the graph knows about one name, at each path and line."""

    def __init__(self, view: GraphView, targets: Sequence[str]) -> None:
        self.certain: dict[tuple[str, int], str] = {}
        self.imported: dict[str, str] = {}
        self.outside: set[tuple[str, int]] = set()
        self.loose: set[tuple[str, int]] = set()
        for target in targets:
            # Whatever has a method of that name may stand behind an interface, without saying so.
            parent = view.symbol(view.parent(target) or target)
            if parent and (parent.kind in ("interface", "type") or "Protocol" in parent.signature):
                continue
            for path, edge in view.store.incoming_by_file(target):
                if edge.type == "imports":
                    self.imported[path] = target
                if edge.is_certain:
                    self.certain.update(((path, line), target) for line in edge.lines)


class _Subject:
    """Decides which mentions may mean one symbol."""

    def __init__(
        self, view: GraphView, located: Located, hints: Sequence[_Written], used_files: Mapping[str, set[str]]
    ) -> None:
        self._view = view
        self._path, self._symbol = located
        self._hints = hints
        self._used_files = used_files
        self._near = {self._path}.union(*hints)
        self._family = family_of(self._path)
        self._class = view.parent(located.id) if _is_implicit(*located) else None
        self._is_method = self._symbol.kind in _METHOD_KINDS and not self._class
        self._heirs: dict[str, set[str]] = defaultdict(set)
        self._listed: set[tuple[str, int]] = set()
        if own := view.symbol(located.id):
            self._listed.update((self._path, line) for line in range(own.start_line, own.end_line + 1))
        # An import of the file has an edge of its own, and its path often repeats the symbol's name.
        self._listed.update(
            (path, line) for path, edge in view.store.incoming_by_file(self._path) for line in edge.lines
        )
        for edge in view.incoming(located.id):
            path = view.path_of(edge.source)
            self._listed.update((path, line) for line in edge.lines)
            if edge.type in ("extends", "implements"):  # These have no lines.
                self._heirs[path].add(edge.source)

    def uses(self, name: str, written: _Written, resolved: _Resolved) -> Iterator[Mention]:
        if name == _BARE_NEW and self._class:
            written = {self._path: [one for one in written.get(self._path, ()) if one[1] == Form.NAME]}
        for path, mentions in written.items():
            reaches, heirs = self._reaches(path), self._heirs.get(path)
            members = Counter(line for line, form, _ in mentions if form == Form.MEMBER)
            for line, form, reach in mentions:
                if reach not in reaches or (path, line) in self._listed:
                    continue
                if heirs and self._view.node_at(path, line) in heirs:
                    continue
                # The graph knows lines only, so it cannot speak for both of `a.size + b.size`.
                is_repeated = form == Form.MEMBER and members[line] > 1 and bool(self._symbol.owners)
                if is_repeated or self._is_possible(path, line, form, reach, resolved):
                    yield Mention(path, line, _FORMS[form], name, path in self._near)

    def _is_possible(self, path: str, line: int, form: int, reach: int, resolved: _Resolved) -> bool:
        if form >= Form.STRING:
            return True
        if self._symbol.kind == ROUTE:
            return False
        if form == Form.DEFINITION:
            return self._symbol.kind == "prototype" or (self._is_method and self._may_override(path))
        if (path, line) in resolved.loose:
            return True
        if reach == Reach.THIS_FILE and self._view.node_at(path, line) == path:
            return False  # It has no edge, so it only exports the name.
        if target := resolved.certain.get((path, line)):
            return target == self._class and self._view.node_at(path, line) != path
        if form == Form.NAME and resolved.imported.get(path, self._class) != self._class:
            return False
        if reach == Reach.PACKAGE or (path, line) in resolved.outside:
            # What the graph took for a library may be the project's own code, by an alias that it does not know.
            return path in self._near and not self._is_resolved_from(path)
        return True

    def _may_override(self, path: str) -> bool:
        if not is_linked(path) and family_of(path) == self._family and self._may_have_heirs:
            return True
        return (path == self._path or path in self._hints[0]) and not self._is_resolved_from(path)

    @cached_property
    def _may_have_heirs(self) -> bool:
        """Another type names the method's own, outside its methods. An heir of that one need not name it."""
        nodes = (self._view.node_at(path, line) for path, found in self._hints[0].items() for line, _, _ in found)
        around = filter(None, map(self._view.symbol, nodes))
        return any(one.kind in CONTAINER_KINDS and one.name not in self._symbol.owners for one in around)

    def _reaches(self, path: str) -> set[int]:
        symbol = self._symbol
        reaches: set[int] = {Reach.ANYTHING, Reach.PACKAGE}
        if path == self._path:
            reaches.add(Reach.THIS_FILE)
        if not self._is_method:
            reaches.add(Reach.NO_METHOD)
        if symbol.owners:
            reaches.add(Reach.MEMBER)
            if symbol.kind in (*VALUE_KINDS, "property"):
                reaches.add(Reach.FIELD)
        elif self._family == "python" and path_info(self._path).is_test and path_info(path).is_test:
            reaches.add(Reach.FIXTURE)
        return reaches

    def _is_resolved_from(self, path: str) -> bool:
        """Whether the graph finds the symbol's file from that one."""
        return is_linked(path) and (path == self._path or self._path in self._used_files.get(path, ()))

    def likeliest_first(self, mentions: list[Mention]) -> list[Mention]:
        """One for each line. A line that also has a hint, as `cart.total` has, comes first."""
        ranks = {path: self._rank(path) for path in {mention.path for mention in mentions}}
        hinted = {(path, line) for hint in self._hints for path in hint.keys() & ranks for line, _, _ in hint[path]}
        mentions.sort(key=lambda one: (one.form == Form.TEXT, one[:2] not in hinted, ranks[one.path], one.form, one))
        lines: dict[tuple[str, int], Mention] = {}
        for mention in mentions:
            lines.setdefault(mention[:2], mention)
        return list(lines.values())

    def _rank(self, path: str) -> tuple[bool, ...]:
        is_foreign = family_of(path) not in (self._family, "", "html")
        return is_foreign, path not in self._near, path_info(path).is_sideline, path != self._path
