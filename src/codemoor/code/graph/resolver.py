"""Works out what the expressions of one file stand for, following names into other files.

Each file gets a resolver of its own. So what it finds does not depend on the order in which files are linked.
"""

import itertools
from collections.abc import Callable, Iterable, Mapping
from typing import Literal, NamedTuple

from codemoor.core import limits
from codemoor.syntax import links
from codemoor.syntax.languages import declared, family_of
from codemoor.syntax.links import (
    EXPORTS,
    EXTENDS,
    FILE,
    IMPLEMENTS,
    PUBLIC,
    SHARED,
    VALUE,
    WILDCARDS,
    Expression,
    Facts,
    ScopeFacts,
    extensions_of,
    returns,
    takes,
)
from codemoor.syntax.modules import Files
from codemoor.syntax.records import node_id
from codemoor.syntax.semantics import ModuleFinder, semantics_of

ModuleKey = tuple[str, str]
"""The importer, and the module as it is written there."""
Key = tuple[str, str]
"""An entry of some file's facts: a scope, and a name in it."""

_MOST_VALUES = 8
_NO_SCOPE = ScopeFacts("block", None)
HOLDER_KINDS = ("property", "variable")
_TYPE_KINDS = ("alias", "class", "interface")


class Value(NamedTuple):
    """What an expression may stand for."""

    kind: Literal[
        "unknown",
        "outside",
        "module",
        "definition",
        "instance",
        "super",
        "list",
        "map",
        "accessor",
        "namespace",
        "argument",
    ]
    """An accessor is a method of a list or a map, and `items` is what calling it gives."""
    path: str = ""
    scope: str = ""
    items: tuple["Value", ...] = ()
    files: tuple[str, ...] = ()
    """For a module, its files."""


Values = tuple[Value, ...]

UNKNOWN = Value("unknown")
OUTSIDE = Value("outside")
"""From the language or a library: known not to be the project's."""


def union(groups: Iterable[Values]) -> Values:
    values = tuple({value: None for group in groups for value in group})
    return values if len(values) <= _MOST_VALUES else (UNKNOWN,)


def name_of(definition: Value) -> str:
    return definition.scope.rpartition("::")[2].partition("#")[0].partition("(")[0]


class ProjectFacts(NamedTuple):
    """All that linking may read of a project."""

    facts: Mapping[str, Facts]
    sharers: Mapping[str, list[str]]
    """The files that bind each name of the shared scope."""
    modules: ModuleFinder


def entry_key(path: str, scope: str, name: str) -> Key:
    """Has no path, so that a name added to any file counts as a change. Only wildcards, read so often, have one."""
    return (path, scope) if name == WILDCARDS else (scope, name)


def scope_key(scope: str) -> Key:
    return scope, ""


class _Lookups:
    """Looks up facts for one file, and records what it read. An edit elsewhere matters only if it changes that."""

    def __init__(self, project: ProjectFacts, path: str) -> None:
        self.read: set[Key] = set()
        self.modules: dict[ModuleKey, Files] = {}
        self._project = project
        self._path = path
        self._family = family_of(path)
        self.constructors = declared(self._family).constructors
        self.semantics = semantics_of(self._family)

    def entry(self, path: str, scope: str, name: str) -> tuple[Expression, ...]:
        if path != self._path:
            self.read.add(entry_key(path, scope, name))
        facts = self._project.facts.get(path)
        names = facts.bindings.get(scope) if facts else None
        return names.get(name, ()) if names else ()

    def sharers(self, name: str) -> list[str]:
        self.read.add((SHARED, name))
        return [path for path in self._project.sharers.get(name, ()) if family_of(path) == self._family]

    def is_shared(self, name: str) -> bool:
        self.read.add((SHARED, name))
        return name in self._project.sharers

    def module(self, importer: str, written: str) -> Value:
        files = self.modules[importer, written] = self._project.modules.find(importer, written)
        if files is None:
            return OUTSIDE
        return Value("module", files=files) if files else UNKNOWN

    def scope(self, value: Value) -> ScopeFacts:
        if not value.path:
            return _NO_SCOPE
        if value.path != self._path:
            self.read.add(scope_key(value.scope))
        return self._project.facts[value.path].scopes.get(value.scope, _NO_SCOPE)

    def kind(self, value: Value) -> str:
        """The value's kind. For a definition, that of its scope, such as `class` or `function`."""
        return self.scope(value).kind if value.kind == "definition" else value.kind

    def ids(self, values: Iterable[Value]) -> list[str]:
        """The node ids of the values that are symbols."""
        return [
            node_id(one.path, one.scope) for one in values if one.kind == "definition" and self.scope(one).is_symbol
        ]

    def without(self, values: Values, *kinds: str) -> Values:
        """Drops the values of these kinds, unless none would be left. A type and a function may share a name."""
        if len(values) < 2:
            return values
        return tuple(one for one in values if self.kind(one) not in kinds) or values


class Resolver(_Lookups):
    def __init__(self, project: ProjectFacts, path: str) -> None:
        super().__init__(project, path)
        self._known: dict[tuple[object, ...], Values] = {}
        self._depth = 0

    def evaluate(self, path: str, expression: Expression) -> Values:
        if expression is None or self._depth >= limits.INFERENCE_DEPTH:
            return (UNKNOWN,)
        self._depth += 1
        values = self._evaluate(path, expression)
        self._depth -= 1
        return values

    def _evaluate(self, path: str, expression: Expression) -> Values:
        match expression:
            case links.Name():
                return self._look_up(path, expression.scope, expression.name)
            case links.MemberOf():
                owners = self.without(self.settled(self.evaluate(path, expression.owner)), "function")
                if self.semantics.erases_types:
                    owners = self.without(owners, "alias", "interface")
                return union(self.member(owner, expression.name) or (UNKNOWN,) for owner in owners)
            case links.Defined(scope):
                return (Value("module", files=(path,)) if scope == FILE else Value("definition", path, scope),)
            case links.Module():
                return (self.module(path, expression.path),)
            case links.Result():
                callees = self.callables(self.evaluate(path, expression.callee))
                return union(self._result(callee, expression.position) for callee in self.settled(callees))
            case links.ParameterOf():
                functions = self.settled(self.callables(self.evaluate(path, expression.function)))
                return union(self._parameter(function, expression.position) for function in functions)
            case links.Typed():
                return union(map(self._instance, self.types(path, expression.type)))
            case links.Super():
                return (Value("super", path, expression.scope),)
            case links.Holding():
                return (Value("map" if expression.is_map else "list", items=self.evaluate(path, expression.item)),)
            case links.Item():
                holders = self.settled(self.evaluate(path, expression.holder))
                kinds = ("list", "map") if expression.by_key else ("list",)
                return union(holder.items if holder.kind in kinds else (UNKNOWN,) for holder in holders)
            case links.Either():
                return union(self.evaluate(path, option) for option in expression.options)
        return (UNKNOWN,)

    def callables(self, values: Values) -> Values:
        return self.without(self._exported(values), "alias", "interface", "module", "object")

    def types(self, path: str, expression: Expression) -> Values:
        values = self._exported(self.evaluate(path, expression))
        return self.settled(self.without(values, "function", "module", "object", *HOLDER_KINDS))

    def settled(self, values: Values) -> Values:
        """Replaces each variable and property with what it holds."""
        if all(self.kind(value) not in HOLDER_KINDS for value in values):
            return values
        return union(self._held(one) if self.kind(one) in HOLDER_KINDS else (one,) for one in values)

    def bound(self, path: str, scope: str, name: str) -> Values:
        """Empty when the scope does not bind the name."""
        if not (expressions := self.entry(path, scope, name)):
            return ()
        key = path, scope, name

        def in_order() -> Values:
            # So that `text = text.copy()` builds on what came before it.
            for expression in expressions:
                self._known[key] = union((self._known[key], self.evaluate(path, expression)))
            return self._known[key]

        return self._cached(key, in_order)

    def shared(self, name: str) -> list[Value]:
        paths = self.sharers(name)
        return [value for path in paths for one in self.entry(path, SHARED, name) for value in self.evaluate(path, one)]

    def member(self, owner: Value, name: str) -> Values:
        """Empty when it has none of that name."""
        if owner.kind in ("unknown", "outside"):
            return (self._outside(name) if owner.kind == "outside" else UNKNOWN,)
        if owner.kind in ("list", "map"):
            return (self._accessor(owner, name),)
        if owner.kind == "module":
            return self._cached((owner, name), lambda: self._module_member(owner, name))
        return self._cached((owner, name), lambda: self._inherited_member(owner, name)) if owner.path else ()

    def bases(self, definition: Value, relation: str) -> Values:
        holders = (definition, *self.extensions(definition))
        written = [(one.path, base) for one in holders for base in self.entry(one.path, one.scope, relation)]
        return tuple(value for path, base in written for value in self.types(path, base))

    def extensions(self, definition: Value) -> Values:
        if not self.semantics.has_extensions:
            return ()
        name = extensions_of(name_of(definition))
        return self._cached(
            ("extensions", definition),
            lambda: tuple(one for one in self.shared(name) if definition in self.extended(one)),
        )

    def extended(self, extension: Value) -> Values:
        return union(self.types(extension.path, one) for one in self.entry(extension.path, extension.scope, VALUE))

    def ancestors(self, definition: Value) -> Values:
        """In the order in which members are looked for: depth first, and a base after all that derive from it."""

        def linearised() -> Values:
            bases = [*self.bases(definition, EXTENDS), *self.bases(definition, IMPLEMENTS)]
            order = [one for base in bases for one in (base, *(self.ancestors(base) if base.path else ()))]
            distinct = reversed(dict.fromkeys(one for one in reversed(order) if one != definition))
            return tuple(distinct)[: limits.ANCESTORS]

        return self._cached(("ancestors", definition), linearised)

    def own_member(self, definition: Value, name: str) -> Values:
        if self.entry(definition.path, definition.scope, name):
            return self.bound(definition.path, definition.scope, name) or (UNKNOWN,)
        extensions = [one for one in self.extensions(definition) if self.entry(one.path, one.scope, name)]
        inherent = [one for one in extensions if not self.entry(one.path, one.scope, IMPLEMENTS)]
        return union(self.bound(one.path, one.scope, name) for one in inherent or extensions)

    def overrides(self, method: Value, inherited: Value, holder: Value) -> bool:
        """Among overloads: True when the method takes the same as the one that it inherits from the holder."""
        for position in itertools.count():
            own, declared = (self.bound(one.path, one.scope, takes(position)) for one in (method, inherited))
            # What is declared in the project may be the bound of a type parameter, which an override narrows.
            if own != declared and all(one.kind == "outside" for one in declared):
                return False
            if not own:
                break
        return True

    def _cached(self, key: tuple[object, ...], work: Callable[[], Values]) -> Values:
        """Caches the result by key. Work that needs its own result, as in a cycle of imports, gets an empty one."""
        if key not in self._known:
            if self._depth >= limits.INFERENCE_DEPTH:
                return (UNKNOWN,)
            self._known[key] = ()
            self._depth += 1
            self._known[key] = work()
            self._depth -= 1
        return self._known[key]

    def _look_up(self, path: str, start: str, name: str) -> Values:
        scope: str | None = start
        for _ in range(limits.SCOPE_DEPTH):
            if scope is None:
                break
            definition = Value("definition", path, scope)
            record = self.scope(definition)
            if self.semantics.members_are_in_scope and record.kind in _TYPE_KINDS:
                if found := self.member(definition, name):
                    return found
            elif self.entry(path, scope, name):
                return self.bound(path, scope, name) or (UNKNOWN,)
            elif record.kind in ("module", "block") and (found := self._through_wildcards(path, scope, name)):
                return found
            scope = record.parent
        if name in self.semantics.built_ins:
            return (self._outside(name),)
        return (self.module(path, name) if self.semantics.free_names_are_modules else UNKNOWN,)

    def _outside(self, name: str) -> Value:
        """A value from a library. Where there are overloads it keeps its name, by which they are told apart."""
        return OUTSIDE._replace(scope=name) if self.semantics.has_overloads else OUTSIDE

    def _accessor(self, holder: Value, name: str) -> Value:
        """A method of a list or a map."""
        if name in self.semantics.return_an_item:
            return Value("accessor", items=holder.items)
        if name in self.semantics.return_the_same:
            return Value("accessor", items=(holder,))
        if name in self.semantics.return_the_values:
            return Value("accessor", items=(holder._replace(kind="list"),))
        return OUTSIDE

    def _through_wildcards(self, path: str, scope: str, name: str) -> Values:
        wildcards = self.entry(path, scope, WILDCARDS)
        if not wildcards or (name == "default" and scope == EXPORTS):
            return ()

        def first_found() -> Values:
            for wildcard in reversed(wildcards) if self.semantics.last_wildcard_wins else wildcards:
                sources = self.settled(self.evaluate(path, wildcard))
                if found := union(self.member(source, name) for source in sources if self._offers(source, name)):
                    return found
            return ()

        return self._cached((path, scope, WILDCARDS, name), first_found)

    def _offers(self, source: Value, name: str) -> bool:
        """True when a wildcard import of the source would take a member of this name."""
        for listed in self.entry(source.files[0], FILE, PUBLIC) if source.files else ():
            if isinstance(listed, links.Either):
                return links.Name(FILE, name) in listed.options
        private = self.semantics.private_prefix
        return bool(source.path or source.files) and not (private and name.startswith(private))

    def _module_member(self, module: Value, name: str) -> Values:
        scope, path = self.semantics.module_scope, module.files[0]
        if found := union(self.bound(file, scope, name) for file in module.files):
            return found
        package_file = self.semantics.package_file_prefix
        if package_file and path.rpartition("/")[2].startswith(package_file):
            submodule = self.module(path, f".{name}")
            if submodule.files:
                return (submodule,)
        if found := self._through_wildcards(path, scope, name):
            return found
        assigned = self._assigned_export(module)
        if name == "default" and self.semantics.has_default_exports:
            return assigned or (module,)
        return union(self.member(one, name) for one in self.settled(assigned))

    def _exported(self, values: Values) -> Values:
        """Replaces each CommonJS module with what it assigns to `module.exports`."""
        if not self.semantics.has_default_exports:
            return values
        return union(self._assigned_export(one) or (one,) for one in values)

    def _assigned_export(self, value: Value) -> Values:
        return self.bound(value.files[0], EXPORTS, VALUE) if value.files else ()

    def _inherited_member(self, owner: Value, name: str) -> Values:
        definition = owner._replace(kind="definition")
        doubt: Values = ()
        own = () if owner.kind == "super" else (definition,)
        for holder in (*own, *self.ancestors(definition)):
            if not holder.path:
                doubt = (UNKNOWN,) if self.semantics.first_base_wins else ()
            elif found := self.own_member(holder, name):
                return union((doubt, found))
        if self.kind(definition) == "alias":
            return union(self.member(one, name) for one in self._held(definition))
        return self._through_wildcards(owner.path, owner.scope, name)

    def _held(self, holder: Value) -> Values:
        name = returns(0) if self.kind(holder) == "property" else VALUE
        held = self._cached(("held", holder), lambda: self.settled(self.bound(holder.path, holder.scope, name)))
        return held or (UNKNOWN,)

    def _instance(self, type_: Value) -> Values:
        kind = self.kind(type_)
        if kind == "alias":
            return self._held(type_)
        if kind in ("class", "interface", "function"):
            return (type_._replace(kind="instance"),)
        # A type parameter is bound to a value of its constraint.
        return (type_ if kind in ("instance", "list", "map", "outside") else UNKNOWN,)

    def _parameter(self, callee: Value, position: int) -> Values:
        functions: Values = (callee,)
        if self.kind(callee) == "class":
            functions = union(self.member(callee, name) for name in self.constructors)
        return union(self.bound(one.path, one.scope, takes(position)) for one in functions) or (UNKNOWN,)

    def _result(self, callee: Value, position: int) -> Values:
        kind = self.kind(callee)
        if kind == "function":
            return self.bound(callee.path, callee.scope, returns(position)) or (UNKNOWN,)
        if kind in _TYPE_KINDS:
            return self._instance(callee)
        if kind == "accessor":
            return callee.items
        return (OUTSIDE if kind == "outside" and self.semantics.libraries_return_own_values else UNKNOWN,)
