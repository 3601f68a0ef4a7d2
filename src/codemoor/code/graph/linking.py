"""Turns one file's facts into its edges."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import Literal, NamedTuple

from codemoor.code.graph.resolver import (
    HOLDER_KINDS,
    OUTSIDE,
    UNKNOWN,
    Key,
    ModuleKey,
    ProjectFacts,
    Resolver,
    Value,
    Values,
    name_of,
    union,
)
from codemoor.code.graph.static import resolver_for
from codemoor.syntax.links import (
    EXTENDS,
    FILE,
    GUARDS,
    IMPLEMENTS,
    METHODS,
    MOUNTS,
    ROUTER,
    SHAPE,
    VALUE,
    Call,
    Defined,
    Endpoint,
    Expression,
    Facts,
    Import,
    MemberOf,
    Name,
    interfaces_with,
    members,
    takes,
)
from codemoor.syntax.modules import Files
from codemoor.syntax.records import Symbol, node_id

EdgeType = Literal["contains", "imports", "calls", "references", "extends", "implements"]
_RELATIONS: dict[str, EdgeType] = {EXTENDS: "extends", IMPLEMENTS: "implements"}


class Edge(NamedTuple):
    source: str
    target: str
    type: EdgeType
    is_certain: bool
    lines: tuple[int, ...]


class LooseCall(NamedTuple):
    """A call that has no edge."""

    source: str
    name: str
    line: int
    is_outside: bool
    """Known not to reach a symbol of the project."""


class FileEdges(NamedTuple):
    edges: tuple[Edge, ...]
    loose_calls: tuple[LooseCall, ...]
    read: frozenset[Key]
    """The entries that were read in other files. The edges depend only on these, `modules` and the file itself."""
    modules: dict[ModuleKey, Files]


def link_file(project: ProjectFacts, path: str, symbols: Sequence[Symbol]) -> FileEdges:
    return _Linker(project, path, symbols).link()


class _Linker:
    def __init__(self, project: ProjectFacts, path: str, symbols: Sequence[Symbol]) -> None:
        self._project = project
        self._path = path
        self._facts = project.facts[path]
        self._symbols = symbols
        self._resolver = resolver_for(project, path)
        self._lines: dict[tuple[str, str, EdgeType], dict[int, bool]] = {}
        self._loose: list[LooseCall] = []

    def link(self) -> FileEdges:
        for one in self._facts.imports:
            self._import(one)
        routes = [symbol for symbol in self._symbols if symbol.kind == "route"]
        handlers = [self._handler_call(one) for one in routes if one.handler]
        for call in (*self._with_inline_routes(self._facts.calls, routes), *handlers):
            self._call(call)
        inheritance = _Inheritance(self._resolver, self._facts, self._add)
        for key, scope in self._facts.scopes.items():
            if scope.kind in ("class", "interface", "extension"):
                inheritance.link(Value("definition", self._path, key))
        for reference in self._with_inline_routes(self._facts.references, routes):
            values = self._referenced(reference.callee)
            self._reference(reference, values)
            for guard in self._guards(one for one in values if self._resolver.kind(one) == "variable"):
                self._reference(reference, guard)
        self._registrations([one for one in routes if one.handler and not self._decorated_by(one)])
        for endpoint in self._facts.endpoints:
            self._guard(endpoint, routes)
        edges = tuple(
            Edge(*ends, any(lines.values()), tuple(sorted(filter(None, lines)))) for ends, lines in self._lines.items()
        )
        return FileEdges(edges, tuple(self._loose), frozenset(self._resolver.read), self._resolver.modules)

    def _add(self, source: str, targets: Iterable[str], type_: EdgeType, is_certain: bool, line: int = 0) -> None:
        for target in targets:
            lines = self._lines.setdefault((source, target, type_), {})
            lines[line] = is_certain or lines.get(line, False)

    def _import(self, one: Import) -> None:
        """An edge to the module's files, and one to the symbol when the import names one."""
        imported, values = one.imported, self._resolver.evaluate(self._path, one.imported)
        if self._resolver.semantics.imports_types:
            files = [value.path for value in values]
        else:
            modules = values
            while not any(value.files for value in modules) and isinstance(imported, MemberOf):
                imported = imported.owner
                modules = self._resolver.evaluate(self._path, imported)
            files = [file for module in modules for file in module.files]
        targets = [*filter(self._project.facts.__contains__, files), *self._resolver.ids(values)]
        own = f"{self._path}::"
        others = (target for target in targets if not f"{target}::".startswith(own))
        self._add(self._path, others, "imports", True, one.line)

    def _call(self, call: Call) -> None:
        resolver, source = self._resolver, node_id(self._path, call.caller)
        named = resolver.callables(resolver.evaluate(self._path, call.callee))
        callees = union(map(self._unaliased, named))
        if any(one not in callees and resolver.kind(one) in HOLDER_KINDS for one in named):
            self._reference(call, named)
        if resolver.semantics.calling_a_type_converts:
            types = tuple(one for one in callees if resolver.kind(one) in ("alias", "class", "interface"))
            self._reference(call, types)
            callees = tuple(OUTSIDE if one in types else one for one in callees)
        if call.arguments and len(callees) > 1:
            callees = self._exact_overload(callees, call.arguments) or callees
        if targets := self._resolver.ids(callees):
            self._add(source, targets, "calls", len(callees) == 1, call.line)
        else:
            unnamed = () if resolver.semantics.erases_types else ("function",)
            is_outside = bool(callees) and all(
                resolver.kind(one) in ("outside", "accessor", *unnamed) for one in callees
            )
            self._loose.append(LooseCall(source, call.name, call.line, is_outside))

    def _referenced(self, used: Expression) -> Values:
        """Reading a field is no use of the constant or property that the field was set from."""
        resolver = self._resolver
        values = resolver.evaluate(self._path, used)
        if not isinstance(used, MemberOf):
            return values
        copied = [one for one in values if resolver.kind(one) in HOLDER_KINDS and name_of(one) != used.name]
        if copied and not any(owner.files for owner in resolver.settled(resolver.evaluate(self._path, used.owner))):
            return tuple(UNKNOWN if one in copied else one for one in values)
        return values

    def _reference(self, use: Call, values: Values) -> None:
        """The name of a base has its own edge, and needs no second one."""
        source = node_id(self._path, use.caller)
        for target in self._resolver.ids(values):
            if target != source and not any((source, target, one) in self._lines for one in _RELATIONS.values()):
                self._add(source, [target], "references", len(values) == 1, use.line)

    def _registrations(self, routes: list[Symbol]) -> None:
        """A route uses what the call that registers it names beside the handler, such as middleware."""
        on_line: dict[int, list[str]] = {}
        for route in routes:
            for line in range(route.start_line, route.end_line + 1):
                on_line.setdefault(line, []).append(node_id(self._path, route.local_id))
        sources = {source for listed in on_line.values() for source in listed}
        uses = [(ends, lines) for ends, lines in self._lines.items() if ends[2] != "imports" and ends[0] not in sources]
        for (_, target, _), lines in uses:
            for line, is_certain in lines.items():
                for source in on_line.get(line, ()):
                    if (source, target, "calls") not in self._lines:
                        self._add(source, [target], "references", is_certain, line)

    def _guard(self, endpoint: Endpoint, routes: list[Symbol]) -> None:
        """A handler and its route use the guards of every router above them, in whichever file those are set."""
        resolver = self._resolver
        handlers = resolver.bound(self._path, endpoint.mount, VALUE)
        sources = resolver.ids(handlers)
        sources += [node_id(self._path, one.local_id) for one in routes if one.start_line == endpoint.line]
        holders = [Value("definition", self._path, endpoint.mount)]
        for holder in holders:
            for router in self._routers(holder, ROUTER):
                if router not in holders:
                    holders += [router, *self._mounts.get(router, ())]
        for guard in self._guards(holders):
            for source in sources:
                line = endpoint.line if source.startswith(f"{self._path}::") else 0
                self._add(source, resolver.ids(guard), "references", len(guard) == 1, line)

    def _guards(self, holders: Iterable[Value]) -> Iterator[Values]:
        """A guard may be a variable that has guards of its own."""
        resolver, waiting = self._resolver, list(holders)
        for holder in waiting:
            for written in resolver.entry(holder.path, holder.scope, GUARDS):
                guard = resolver.evaluate(holder.path, written)
                waiting += [one for one in guard if resolver.kind(one) == "variable" and one not in waiting]
                yield guard

    @cached_property
    def _mounts(self) -> dict[Value, list[Value]]:
        """The mounts of each router in the project."""
        mounts: dict[Value, list[Value]] = {}
        for mount in self._resolver.shared(MOUNTS):
            for router in self._routers(mount, VALUE):
                mounts.setdefault(router, []).append(mount)
        return mounts

    def _routers(self, mount: Value, name: str) -> Iterator[Value]:
        """A router is known by the call that made it, and by its variable in case that call is not evident."""
        resolver = self._resolver
        for written in resolver.entry(mount.path, mount.scope, name):
            values = resolver.evaluate(mount.path, written)
            yield from (one for one in (*values, *resolver.settled(values)) if one.kind == "definition")

    def _exact_overload(self, overloads: Values, arguments: tuple[Expression, ...]) -> Values:
        """The one overload whose parameter types equal the arguments' types, at the positions where they differ."""
        resolver, fitting = self._resolver, set(overloads)
        for position, argument in enumerate(arguments):
            declared = {one: resolver.bound(one.path, one.scope, takes(position)) for one in overloads}
            if len(set(declared.values())) > 1:
                given = resolver.settled(resolver.evaluate(self._path, argument))
                fitting &= {one for one in overloads if declared[one] == given and UNKNOWN not in given}
        if len(fitting) > 1:  # One with a variable number of arguments comes last.
            fitting = {one for one in fitting if not resolver.entry(one.path, one.scope, takes(len(arguments)))}
        return tuple(fitting) if len(fitting) == 1 else ()

    def _unaliased(self, callee: Value) -> Values:
        """For a variable that holds a function or a class, that function or class. Otherwise the callee itself."""
        if self._resolver.kind(callee) == "property":
            return self._resolver.settled((callee,))
        if self._resolver.kind(callee) == "variable":
            held = self._resolver.settled((callee,))
            if len(self._resolver.ids(held)) == len(held):
                return held
        return (callee,)

    def _with_inline_routes(self, written: list[Call], routes: list[Symbol]) -> list[Call]:
        """A call inside an inline route handler gets the route as its caller."""
        inline = [route for route in routes if not route.handler]
        if not inline:
            return written
        starts = {symbol.local_id: symbol.start_line for symbol in self._symbols}
        calls = []
        for call in written:
            around = [
                one for one in inline if starts.get(call.caller, 0) <= one.start_line <= call.line <= one.end_line
            ]
            innermost = [one for one in around if one.start_line == max(other.start_line for other in around)]
            calls += [call._replace(caller=route.local_id) for route in innermost] or [call]
        return calls

    def _handler_call(self, route: Symbol) -> Call:
        """A route counts as a call of its handler."""
        head, *rest = names = route.handler.split(".")
        # The call that registers the route knows the scope in which the handler is named.
        scope = next(
            (call.scope for call in self._facts.calls if route.start_line <= call.line <= route.end_line), FILE
        )
        decorated = self._decorated_by(route)
        handler = Defined(decorated.local_id) if decorated else members(Name(scope, head), rest)
        return Call(handler, names[-1], route.start_line, scope, route.local_id)

    def _decorated_by(self, route: Symbol) -> Symbol | None:
        names = route.handler.split(".")
        around = (one for one in self._symbols if one.start_line <= route.start_line <= one.end_line)
        return next((one for one in around if [*one.owners, one.name] == names), None)


class _Inheritance:
    """Links a type to its bases, and its methods to those that they override or implement."""

    def __init__(
        self, resolver: Resolver, facts: Facts, add: Callable[[str, Iterable[str], EdgeType, bool], None]
    ) -> None:
        """`add(source, targets, type, is_certain)` takes the edges."""
        self._resolver = resolver
        self._facts = facts
        self._add = add

    def link(self, definition: Value) -> None:
        resolver = self._resolver
        is_extension = resolver.kind(definition) == "extension"
        sources = resolver.ids(resolver.extended(definition) if is_extension else (definition,))
        bases: list[Value] = []
        for written, relation in _RELATIONS.items():
            for base in resolver.entry(definition.path, definition.scope, written):
                values = resolver.types(definition.path, base)
                bases += [value for value in values if value.path]
                for source in sources:
                    targets = (target for target in resolver.ids(values) if target != source)
                    self._add(source, targets, relation, len(values) == 1)
        if not resolver.semantics.has_implicit_interfaces:
            self._overrides(definition, bases)
        elif resolver.kind(definition) == "class":
            self._satisfied_interfaces(definition)

    def _overrides(self, definition: Value, bases: list[Value]) -> None:
        resolver = self._resolver
        if not bases:
            return
        for name in self._facts.bindings.get(definition.scope, ()):
            own = self._functions(resolver.bound(definition.path, definition.scope, name)) if name[:1] != "<" else ()
            # A field that is set from a property holds its result, and not the property.
            own = tuple(one for one in own if resolver.kind(one) != "property" or name_of(one) == name)
            if not own or name in resolver.constructors:
                continue
            for base in bases:
                holders = (one for one in (base, *resolver.ancestors(base)) if one.path and one != definition)
                if holder := next((one for one in holders if resolver.own_member(one, name)), None):
                    overridden = self._functions(resolver.own_member(holder, name))
                    type_: EdgeType = "implements" if resolver.kind(holder) == "interface" else "extends"
                    for source, targets in self._paired(own, overridden, holder):
                        self._add(node_id(source.path, source.scope), resolver.ids(targets), type_, len(targets) == 1)

    def _functions(self, values: Values) -> Values:
        functions = (one for one in values if self._resolver.kind(one) in ("function", "property"))
        return tuple(one for one in functions if self._resolver.scope(one).is_symbol)

    def _paired(self, own: Values, inherited: Values, holder: Value) -> list[tuple[Value, Values]]:
        """Each method with those that it may override. An overload may share the name and override none."""
        if not self._resolver.semantics.has_overloads:
            return [(one, inherited) for one in own]
        overrides = self._resolver.overrides
        return [(one, tuple(other for other in inherited if overrides(one, other, holder))) for one in own]

    def _satisfied_interfaces(self, definition: Value) -> None:
        """A type implements each interface whose methods it has. Types are compared as written, hence `likely`."""
        resolver = self._resolver
        names = [name for holder in (definition, *resolver.ancestors(definition)) for name in self._methods(holder)]
        for interface in dict.fromkeys(one for name in names for one in resolver.shared(interfaces_with(name))):
            holders = (interface, *resolver.ancestors(interface))
            pairs = [
                (resolver.member(definition, name) or (UNKNOWN,), resolver.own_member(holder, name))
                for holder in holders
                for name in self._methods(holder)
            ]
            if all(self._shapes(own) == self._shapes(needed) for own, needed in pairs):
                self._add(node_id(definition.path, definition.scope), resolver.ids([interface]), "implements", False)
                for own, needed in pairs:
                    for source in resolver.ids(one for one in own if one not in needed):
                        self._add(source, resolver.ids(needed), "implements", False)

    def _methods(self, definition: Value) -> list[str]:
        holders = (definition, *self._resolver.extensions(definition)) if definition.path else ()
        listed = (one for holder in holders for one in self._resolver.entry(holder.path, holder.scope, METHODS))
        return [one.name for one in listed if isinstance(one, Name)]

    def _shapes(self, methods: Values) -> list[tuple[Expression, ...]]:
        return [self._resolver.entry(one.path, one.scope, SHAPE) for one in methods[:1]]
