"""Turns one file's facts into its edges."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from codemoor.codemap.graph.inheritance import Inheritance
from codemoor.codemap.graph.links import EdgeType, Link, LooseCall, node_id
from codemoor.codemap.graph.lookups import Key, World
from codemoor.codemap.graph.modules.finder import ModuleQuery
from codemoor.codemap.graph.modules.layout import Files
from codemoor.codemap.graph.resolver import Resolver
from codemoor.codemap.graph.values import OUTSIDE, UNKNOWN, Value, Values, union
from codemoor.syntax.links.records import (
    FILE,
    Call,
    Defined,
    Expression,
    Import,
    Member,
    Name,
    members,
    takes,
)
from codemoor.syntax.records import Symbol


class FileLinks(NamedTuple):
    links: tuple[Link, ...]
    loose_calls: tuple[LooseCall, ...]
    read: frozenset[Key]
    modules: dict[ModuleQuery, Files]


def link_file(world: World, path: str, symbols: Sequence[Symbol]) -> FileLinks:
    return _Linker(world, path, symbols).link()


class _Linker:
    def __init__(self, world: World, path: str, symbols: Sequence[Symbol]) -> None:
        self._world = world
        self._path = path
        self._facts = world.facts[path]
        self._symbols = symbols
        self._resolver = Resolver(world, path)
        self._lines: dict[tuple[str, str, EdgeType], dict[int, bool]] = {}
        self._loose: list[LooseCall] = []

    def link(self) -> FileLinks:
        for one in self._facts.imports:
            self._import(one)
        routes = [symbol for symbol in self._symbols if symbol.kind == "route"]
        for call in (*self._with_inline_routes(routes), *(self._handling(one) for one in routes if one.handler)):
            self._call(call)
        inheritance = Inheritance(self._resolver, self._facts, self._add)
        for key, scope in self._facts.scopes.items():
            if scope.kind in ("class", "interface", "extension"):
                inheritance.link(Value("definition", self._path, key))
        links = tuple(
            Link(*ends, any(lines.values()), tuple(sorted(filter(None, lines)))) for ends, lines in self._lines.items()
        )
        return FileLinks(links, tuple(self._loose), frozenset(self._resolver.read), self._resolver.modules)

    def _add(self, source: str, targets: Iterable[str], type_: EdgeType, is_certain: bool, line: int = 0) -> None:
        for target in targets:
            lines = self._lines.setdefault((source, target, type_), {})
            lines[line] = is_certain or lines.get(line, False)

    def _import(self, one: Import) -> None:
        """An edge to the module's files, and one to the symbol when the import names one."""
        imported, values = one.imported, self._resolver.evaluate(self._path, one.imported)
        if self._facts.dialect == "java":
            files = [value.path for value in values]
        else:
            modules = values
            while not any(value.files for value in modules) and isinstance(imported, Member):
                imported = imported.owner
                modules = self._resolver.evaluate(self._path, imported)
            files = [file for module in modules for file in module.files]
        targets = [*filter(self._world.facts.__contains__, files), *self._resolver.ids(values)]
        own = f"{self._path}::"
        others = (target for target in targets if not f"{target}::".startswith(own))
        self._add(self._path, others, "imports", True, one.line)

    def _call(self, call: Call) -> None:
        resolver, source = self._resolver, node_id(self._path, call.caller)
        callees = union(map(self._behind, resolver.callables(resolver.evaluate(self._path, call.callee))))
        if self._facts.dialect == "go":
            # What looks like a call of a type is a conversion.
            callees = tuple(
                OUTSIDE if resolver.kind(one) in ("alias", "class", "interface") else one for one in callees
            )
        if call.arguments and len(callees) > 1:
            callees = self._exact_overload(callees, call.arguments) or callees
        if targets := self._resolver.ids(callees):
            self._add(source, targets, "calls", len(callees) == 1, call.line)
        else:
            # A callback's declared type is a function too, and says nothing of what is passed.
            unnamed = () if self._facts.dialect == "script" else ("function",)
            is_outside = bool(callees) and all(
                resolver.kind(one) in ("outside", "accessor", *unnamed) for one in callees
            )
            self._loose.append(LooseCall(source, call.name, call.line, is_outside))

    def _exact_overload(self, overloads: Values, arguments: tuple[Expression, ...]) -> Values:
        """The one that declares just the arguments' types, wherever the overloads differ."""
        resolver, fitting = self._resolver, set(overloads)
        for position, argument in enumerate(arguments):
            declared = {one: resolver.bound(one.path, one.scope, takes(position)) for one in overloads}
            if len(set(declared.values())) > 1:
                given = resolver.settled(resolver.evaluate(self._path, argument))
                fitting &= {one for one in overloads if declared[one] == given and UNKNOWN not in given}
        if len(fitting) > 1:  # One with a variable number of arguments comes last.
            fitting = {one for one in fitting if not resolver.entry(one.path, one.scope, takes(len(arguments)))}
        return tuple(fitting) if len(fitting) == 1 else ()

    def _behind(self, callee: Value) -> Values:
        """A variable that is another name for a function or a class stands for that."""
        if self._resolver.kind(callee) == "variable":
            held = self._resolver.settled((callee,))
            if len(self._resolver.ids(held)) == len(held):
                return held
        return (callee,)

    def _with_inline_routes(self, routes: list[Symbol]) -> list[Call]:
        inline = [route for route in routes if not route.handler]
        if not inline:
            return self._facts.calls
        starts = {symbol.local_id: symbol.start_line for symbol in self._symbols}
        calls = []
        for call in self._facts.calls:
            around = [
                one for one in inline if starts.get(call.caller, 0) <= one.start_line <= call.line <= one.end_line
            ]
            innermost = [one for one in around if one.start_line == max(other.start_line for other in around)]
            calls += [call._replace(caller=route.local_id) for route in innermost] or [call]
        return calls

    def _handling(self, route: Symbol) -> Call:
        head, *rest = names = route.handler.split(".")
        decorated = (
            symbol
            for symbol in self._symbols
            if [*symbol.owners, symbol.name] == names and symbol.start_line <= route.start_line <= symbol.end_line
        )
        # The call that registers the route knows the scope in which the handler is named.
        scope = next(
            (call.scope for call in self._facts.calls if route.start_line <= call.line <= route.end_line), FILE
        )
        handler: Expression = next((Defined(one.local_id) for one in decorated), members(Name(scope, head), rest))
        return Call(handler, names[-1], route.start_line, scope, route.local_id)
