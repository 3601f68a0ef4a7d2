"""The possible uses of symbols: where their names are written, unless that is known to mean something else."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from codemoor.code.graph.store import GraphView
from codemoor.code.index import CodeIndex, Located
from codemoor.code.paths import module_name, path_info
from codemoor.syntax.languages import family_of, is_linked, language_of, modes_of
from codemoor.syntax.mentions import WORD, Form, Reach, mentions_of, name_key
from codemoor.syntax.records import ROUTE, VALUE_KINDS, Symbol, without_suffix

_NO_USES = (".po", ".pot", ".svg", ".map", ".lock", "-lock.json", "-lock.yaml")
_IMPLICIT = re.compile(r"__\w+|operator\b.*|[^\w#$.].*")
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
    uses = {}
    for located, own, hints in subjects:
        subject = _Subject(view, located, {path for hint in hints for path in written[hint]})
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
    names = WORD.findall(symbol.owners[-1] if _is_implicit(path, symbol) else symbol.name)[-1:]
    if symbol.name == "default":
        return [module_name(path)]
    if symbol.signature.startswith("export default"):
        return list(dict.fromkeys((*names, module_name(path))))
    return names


def _is_implicit(path: str, symbol: Symbol) -> bool:
    language = language_of(path)
    is_constructor = symbol.kind == "constructor" or (language is not None and symbol.name in language.constructors)
    is_special = symbol.kind == "method" and _IMPLICIT.fullmatch(symbol.name) and not _is_private(path, symbol.name)
    return bool(symbol.owners and (is_constructor or is_special))


def _is_private(path: str, name: str) -> bool:
    return name.startswith("__") and not name.endswith("__") and family_of(path) not in ("php", "lua")


def _hints(located: Located) -> list[str]:
    """Other names that a file which uses the symbol is likely to write."""
    path, symbol = located
    return [symbol.owners[-1]] if symbol.owners else [module_name(path), *path.split("/")[-2:-1]]


def _find(index: CodeIndex, names: Collection[str]) -> dict[str, _Written]:
    searched = (path for path in index.listing.files if _may_use_code(path))
    files = index.derived("Reading names", mentions_of).get_many(searched)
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

    def __init__(self, view: GraphView, located: Located, near: set[str]) -> None:
        self._view = view
        self._path, self._symbol = located
        self._near = near | {self._path}
        self._family = family_of(self._path)
        self._class = view.parent(located.id) if _is_implicit(*located) else None
        self._listed: set[tuple[str, int]] = set()
        self._add_span(located.id)
        for edge in view.incoming(located.id):
            path = view.path_of(edge.source)
            self._listed.update((path, line) for line in edge.lines)
            if edge.type in ("extends", "implements"):
                self._add_span(edge.source)

    def _add_span(self, node: str) -> None:
        if symbol := self._view.symbol(node):
            path = self._view.path_of(node)
            self._listed.update((path, line) for line in range(symbol.start_line, symbol.end_line + 1))

    def uses(self, name: str, written: _Written, resolved: _Resolved) -> Iterator[Mention]:
        for path, mentions in written.items():
            is_near, reaches = path in self._near, self._reaches(path)
            # An import that the graph took for a library's may be the project's, by an alias that it does not know.
            may_be_misread = is_near and not self._is_resolved_from(path)
            is_imported = path in resolved.imported and resolved.imported[path] != self._class
            for line, form, reach in mentions:
                place = path, line
                if reach not in reaches or place in self._listed:
                    continue
                if form == Form.DEFINITION:
                    is_possible = may_be_misread and self._symbol.kind in _METHOD_KINDS and not self._class
                    is_possible = is_possible or self._symbol.kind == "prototype"
                elif form >= Form.STRING or place in resolved.loose:
                    is_possible = True
                elif place in resolved.certain:
                    is_possible = resolved.certain[place] == self._class and self._view.node_at(path, line) != path
                elif form == Form.NAME and is_imported:
                    is_possible = False
                else:
                    is_possible = may_be_misread or not (reach == Reach.PACKAGE or place in resolved.outside)
                if is_possible and (form >= Form.STRING or self._symbol.kind != ROUTE):
                    yield Mention(path, line, _FORMS[form], name, is_near)

    def _reaches(self, path: str) -> set[int]:
        symbol = self._symbol
        is_method = symbol.kind in _METHOD_KINDS and not self._class
        allowed = {
            Reach.ANYTHING: True,
            Reach.PACKAGE: True,
            Reach.THIS_FILE: path == self._path,
            Reach.NO_METHOD: not is_method,
            Reach.MEMBER: bool(symbol.owners),
            Reach.FIELD: bool(symbol.owners) and symbol.kind in (*VALUE_KINDS, "property"),
            Reach.FIXTURE: self._family == "python" and not symbol.owners and self._are_both_tests(path),
        }
        return {reach for reach, is_allowed in allowed.items() if is_allowed}

    def _are_both_tests(self, path: str) -> bool:
        return path_info(self._path).is_test and path_info(path).is_test

    def _is_resolved_from(self, path: str) -> bool:
        """Whether the graph finds the symbol's file from that one."""
        return is_linked(path) and (path == self._path or self._path in self._view.store.used_files().get(path, ()))

    def likeliest_first(self, mentions: list[Mention]) -> list[Mention]:
        """One for each line."""
        ranks = {path: self._rank(path) for path in {mention.path for mention in mentions}}
        mentions.sort(key=lambda one: (one.form == Form.TEXT, ranks[one.path], one.form >= Form.DEFINITION, one))
        lines: dict[tuple[str, int], Mention] = {}
        for mention in mentions:
            lines.setdefault(mention[:2], mention)
        return list(lines.values())

    def _rank(self, path: str) -> tuple[bool, ...]:
        is_foreign = family_of(path) not in (self._family, "", "html")
        return is_foreign, path not in self._near, path_info(path).is_sideline, path != self._path
