"""Finds the uses that a change left behind. They fail a check, so each must have worked, and surely be broken now."""

import re
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property

from codemoor.code.graph.resolver import ProjectFacts, Resolver, Value
from codemoor.code.graph.static import resolver_for
from codemoor.code.graph.store import GraphView, project_facts
from codemoor.code.index import Located
from codemoor.notes.change import Change
from codemoor.review.records import LeftBehind
from codemoor.review.symbols import Edit
from codemoor.syntax.arguments import Arguments, Parameters, arguments_of, parameters_of
from codemoor.syntax.languages import family_of, is_linked
from codemoor.syntax.links import (
    EXPORTS,
    EXTENDS,
    FILE,
    IMPLEMENTS,
    WILDCARDS,
    Call,
    Expression,
    Facts,
    Invoked,
    MemberOf,
    Module,
    Name,
    facts_of,
)
from codemoor.syntax.records import FUNCTION_KINDS, Symbol, node_id
from codemoor.syntax.semantics import semantics_of
from codemoor.syntax.static import PARTS, method_name

# Every object has these, or gets them from a derive or an annotation.
_BUILT_IN_MEMBER = re.compile(
    r"__\w+__|(?i:clone|cmp|default|eq|equals|finalize|fmt|from|(?:get)?hash(?:code)?|into|to_?string|values|valueof)"
)
_MAKES_MEMBERS = re.compile(r"\b__getattr(?:ibute)?__\b|\bmetaclass=(?!(?:abc\.)?ABCMeta)|\bimport lombok\b")
_EMPTY_BASES = ("ABC", "Error", "Exception", "Generic", "Protocol", "Serializable", "object")
_OPTIONAL_IMPORT = re.compile(r"try:\n((?:.*\n){1,5}?)[ \t]*except \(?(?:Import|ModuleNotFound)Error")
_EXPECTED_ERROR = re.compile(r"@ts-(?:expect-error|ignore)|[rR]aises\w*\(\s*(?:Attribute|Import|Name|Type)Error")
_WORD = re.compile(r"[\w-]+")
_HOPS = 8


def left_behind(view: GraphView, change: Change, edits: Sequence[Edit], damaged: Collection[str]) -> list[LeftBehind]:
    """`damaged` are the files in which a syntax error may hide a definition."""
    check = _CallerCheck(view, change, [edit for edit in edits if edit.old and is_linked(edit.old.path)], damaged)
    found = {(one.symbol, one.path, one.line): one for one in (*check.lost_uses(), *check.unfit_calls())}
    return [found[key] for key in sorted(found) if not _is_meant_to_fail(view, found[key])]


def _is_meant_to_fail(view: GraphView, use: LeftBehind) -> bool:
    """As in a test that the old form is now refused."""
    return any(map(_EXPECTED_ERROR.search, view.index.lines(use.path)[max(use.line - 3, 0) : use.line]))


class _CallerCheck:
    def __init__(self, view: GraphView, change: Change, edits: Sequence[Edit], damaged: Collection[str]) -> None:
        self._view, self._index = view, view.index
        self._files = change.files
        self._before = {path: blob for path, blob in (change.files.before or {}).items() if is_linked(path)}
        self._edits = edits
        self._damaged = damaged
        self._renamed = {old.id for old, new, _ in edits if old and new and old.symbol.name != new.symbol.name}
        self._facts = view.index.derived("Reading calls", facts_of)

    def lost_uses(self) -> Iterator[LeftBehind]:
        """The uses of what was removed, renamed or moved, whose names now stand for nothing."""
        reasons, names = self._gone()
        for path, facts in self._now.facts.items() if reasons else ():
            if path in self._damaged or not (uses := _uses(facts, names)):
                continue
            resolver = resolver_for(self._now, path)
            is_lost = self._lacks_method if resolver.semantics.binds_statically else self._is_missing
            lost = [use for use in uses if is_lost(resolver, path, use.callee)]
            if not lost:
                continue
            meant = self._meant(path, names, reasons)
            optional = _WORD.findall(" ".join(_OPTIONAL_IMPORT.findall("\n".join(self._index.lines(path)))))
            for use in lost:
                if use.name not in optional and (symbol := meant.get(use.name)):
                    yield LeftBehind(symbol, self._view.node_at(path, use.line), path, use.line, reasons[symbol])

    def unfit_calls(self) -> Iterator[LeftBehind]:
        """The calls whose arguments fit the old parameters, and not the new ones."""
        pairs = [(old, new) for old, new, _ in self._edits if old and new and _may_differ(old.symbol, new.symbol)]
        derived = self._index.derived("Comparing", parameters_of)
        then = derived.of_blobs({old.path: self._before[old.path] for old, _ in pairs}, self._texts)
        now = derived.get_many({new.path for _, new in pairs})
        for old, new in pairs:
            took = then.get(old.path, {}).get(old.symbol.qualified, [None])
            takes = now.get(new.path, {}).get(new.symbol.qualified, [None])
            if took == takes or None in takes:
                continue
            for path, line, arguments in self._calls_of(new):
                if _fit(took, arguments) and not _fit(takes, arguments):
                    reason = f"is now `{new.symbol.signature}`"
                    yield LeftBehind(old.id, self._view.node_at(path, line), path, line, reason)

    def _gone(self) -> tuple[dict[str, str], set[str]]:
        """What became of each id that no use can reach as it did, and the names that such a use may have."""
        reasons, names = {}, set()
        for path in self._before.keys() - self._files.after.keys():
            moved = self._files.moved_to(path)
            reasons[path] = f"is now {moved}" if moved else "was removed"
            names.update(_WORD.findall(path)[-3:-1])  # A file such as index.ts goes by its folder's name.
        for edit in self._edits:
            old, new, _ = edit
            if old is None or (old.symbol.owners and _BUILT_IN_MEMBER.fullmatch(old.symbol.name)):
                continue
            if new is None:
                reasons[old.id] = "was removed"
            elif edit.is_moved and not new.path.endswith(".d.ts"):  # What is declared there needs no import.
                reasons[old.id] = f"is now {new.id.removeprefix(f'{old.path}::')}"
            elif semantics_of(family_of(old.path)).has_overloads and _may_differ(old.symbol, new.symbol):
                reasons[old.id] = f"is now `{new.symbol.signature}`"
            else:
                continue
            names.add(old.symbol.name)
        return reasons, names

    def _meant(self, path: str, names: set[str], gone: Collection[str]) -> dict[str, str]:
        """For each name that the file used for something that is gone, its id. A new file is read as it is now."""
        project = self._then
        if path not in project.facts:
            project = project._replace(facts={**project.facts, path: self._now.facts[path]})
        resolver, meant = resolver_for(project, path), {}
        for use in _uses(project.facts[path], names):
            values = resolver.evaluate(path, use.callee)
            ids = [*resolver.ids(values), *(file for value in values for file in value.files)]
            if ids and all(one in gone for one in ids):
                meant[use.name] = ids[0]
        return meant

    def _is_missing(self, resolver: Resolver, path: str, expression: Expression, hops: int = _HOPS) -> bool:
        """True only when nothing that the graph cannot see may supply it."""
        match expression if hops else None:
            case Module(written):
                return not self._now.modules.find(path, written) and bool(self._then.modules.find(path, written))
            case MemberOf(owner, name):
                if self._is_missing(resolver, path, owner, hops - 1):
                    return True
                owners = resolver.settled(resolver.evaluate(path, owner))
                return bool(owners) and all(self._lacks(resolver, one, name) for one in owners)
            case Name(start, name):
                for scope in _scopes_around(self._now.facts[path], start):
                    if bound := resolver.entry(path, scope, name):
                        return all(self._is_missing(resolver, path, one, hops - 1) for one in bound)
                    if _imports_unknown_names(resolver, path, scope):
                        return False
                    if resolver.semantics.members_are_in_scope and self._is_open_class(resolver, path, scope):
                        return False
                is_found = any(one.path or one.files for one in resolver.evaluate(path, expression))
                return not is_found and name not in resolver.semantics.built_ins
        return False

    def _lacks_method(self, resolver: Resolver, path: str, call: Expression) -> bool:
        """Where types choose the method. Only calls count: any namespace in use may supply the name of a type."""
        if not isinstance(call, Invoked) or any(one.path for one in resolver.evaluate(path, call)):
            return False
        name = method_name(call.name, len(call.arguments))
        if call.receiver is None:
            around = (Value("definition", path, one) for one in _scopes_around(self._now.facts[path], call.scope))
            owners = tuple(one for one in around if resolver.kind(one) in ("class", "interface"))
            is_lost = self._is_missing(resolver, path, Name(call.scope, name))
        else:
            owners = resolver.settled(resolver.evaluate(path, call.receiver))
            is_lost = bool(owners) and all(self._lacks(resolver, one, name) for one in owners)
        # A field of that name may hold a delegate.
        namesakes = (one for owner in owners for one in resolver.member(owner, call.name))
        return is_lost and all(resolver.kind(one) == "function" for one in namesakes)

    def _lacks(self, resolver: Resolver, owner: Value, name: str) -> bool:
        if resolver.member(owner, name):
            return False
        if owner.files:
            return not any(self._is_open_module(resolver, path) for path in owner.files)
        definition = owner._replace(kind="definition")
        if not owner.path or resolver.kind(definition) not in ("class", "interface", "module"):
            return False
        # Even if a base has a member of that name, its callers meant the one that was renamed.
        is_renamed = node_id(owner.path, f"{owner.scope}::{name}") in self._renamed
        is_open = not is_renamed and self._is_open_class(resolver, owner.path, owner.scope)
        return not is_open and not self._is_in_subclass(owner, name)

    def _is_open_module(self, resolver: Resolver, path: str) -> bool:
        """Whether it may have names that its code does not show."""
        if path in self._damaged or (path in self._index.listing.files and path not in self._now.facts):
            return True
        return self._makes_members(path) or any(_imports_unknown_names(resolver, path, one) for one in (FILE, EXPORTS))

    def _is_open_class(self, resolver: Resolver, path: str, scope: str) -> bool:
        """Whether it may have members that its code does not show, as from a library's base class."""
        definition = Value("definition", path, scope)
        if resolver.kind(definition) not in ("class", "interface"):
            return False
        relations = (EXTENDS,) if resolver.semantics.erases_types else (EXTENDS, IMPLEMENTS)
        own = [one for one in (definition, *resolver.ancestors(definition)) if one.path]
        for holder in (*own, *resolver.extensions(definition)):
            if holder.path in self._damaged or self._makes_members(holder.path):
                return True
            if resolver.entry(holder.path, holder.scope, PARTS):  # Another part may be generated.
                return True
            for base in (one for relation in relations for one in resolver.entry(holder.path, holder.scope, relation)):
                is_empty = isinstance(base, (Name, MemberOf)) and base.name in _EMPTY_BASES
                if not is_empty and not all(one.path for one in resolver.types(holder.path, base)):
                    return True
        return False

    def _makes_members(self, path: str) -> bool:
        return path in self._now.facts and bool(_MAKES_MEMBERS.search(self._index.listing.read(path).text))

    def _is_in_subclass(self, owner: Value, name: str) -> bool:
        """A mixin may call what only the classes that derive from it have."""
        classes = [node_id(owner.path, owner.scope)]
        for one in classes:
            edges = self._view.store.incoming(one)
            classes += {edge.source for edge in edges if edge.type in ("extends", "implements")}.difference(classes)
        return any(self._view.symbol(f"{one}::{name}") for one in classes[1:])

    def _calls_of(self, function: Located) -> Iterator[tuple[str, int, Arguments]]:
        """Where all the calls of a name on a line are surely of this function, the arguments of each."""
        view = self._view
        edges = [edge for edge in view.incoming(function.id) if edge.type == "calls"]
        for path in {view.path_of(edge.source) for edge in edges} & self._now.facts.keys():
            lines = {line for edge in edges if view.path_of(edge.source) == path for line in edge.lines}
            resolver, is_ours = Resolver(self._now, path), dict[tuple[int, str], bool]()
            for call in (one for one in self._now.facts[path].calls if one.line in lines):
                callees = resolver.callables(resolver.evaluate(path, call.callee))
                is_call = len(callees) == 1 and self._runs(resolver, callees[0], function)
                is_ours[call.line, call.name] = is_call and is_ours.get((call.line, call.name), True)
            written = self._index.derived("Reading calls", arguments_of).get(path) or {}
            for place in filter(is_ours.get, is_ours):
                yield from ((path, place[0], arguments) for arguments in written.get(place, ()) if arguments)

    def _runs(self, resolver: Resolver, callee: Value, function: Located) -> bool:
        is_constructor = self._view.is_constructor(function.id)
        return resolver.ids([callee]) in ([function.id], [self._view.parent(function.id)] if is_constructor else None)

    @cached_property
    def _now(self) -> ProjectFacts:
        paths = {path for path, file in self._index.listing.files.items() if not file.skipped}
        return project_facts(self._index, paths, self._facts.get_many(filter(is_linked, paths)))

    @cached_property
    def _then(self) -> ProjectFacts:
        changed = self._files.paths
        facts = {path: one for path, one in self._now.facts.items() if path not in changed}
        paths = (self._index.listing.files.keys() - changed) | (self._files.before or {}).keys()
        return project_facts(self._index, paths, facts | self._facts.of_blobs(self._before, self._texts))

    def _texts(self, blobs: list[str]) -> dict[str, str]:
        return self._files.versions.history.texts(blobs)


def _may_differ(old: Symbol, new: Symbol) -> bool:
    """A long signature is cut."""
    return old.kind in FUNCTION_KINDS and (old.signature != new.signature or old.signature.endswith("…"))


def _fit(overloads: list[Parameters | None], arguments: Arguments) -> bool:
    return any(one.accept(arguments) for one in overloads if one)


def _uses(facts: Facts, names: set[str]) -> list[Call]:
    """The file's imports, calls and references that have one of the names, or a name that it imports one as."""
    imports = [Call(one.imported, _imported_name(one.imported), one.line, FILE, FILE) for one in facts.imports]
    imports = [one for one in imports if one.name in names or one.name.startswith("default ")]
    if imports:
        imported = [one.callee for one in imports]
        names = names | {name for name, bound in facts.bindings.get(FILE, {}).items() if bound and bound[0] in imported}
    references = [
        one._replace(name=one.callee.name)
        for one in facts.references
        if isinstance(one.callee, (Name, MemberOf)) and one.callee.name in names
    ]
    return [*imports, *references, *(one for one in facts.calls if one.name in names)]


def _imported_name(imported: Expression) -> str:
    match imported:
        case MemberOf(Module(path), "default"):
            return f"default {path}"
        case MemberOf(_, name):
            return name
        case Module(path):
            return "".join(_WORD.findall(re.sub(r"\.[cm]?[jt]sx?$", "", path))[-1:])
    return ""


def _scopes_around(facts: Facts, start: str) -> Iterator[str]:
    scope: str | None = start
    while scope is not None:
        yield scope
        scope = facts.scopes[scope].parent if scope in facts.scopes else None


def _imports_unknown_names(resolver: Resolver, path: str, scope: str) -> bool:
    wildcards = resolver.entry(path, scope, WILDCARDS)
    sources = (value for one in wildcards for value in resolver.settled(resolver.evaluate(path, one)))
    return any(not (source.path or source.files) for source in sources)
