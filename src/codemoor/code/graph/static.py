"""Resolves names where types choose the method: namespaces, partial and generic types, overloads and extensions."""

from collections.abc import Iterator
from enum import IntEnum
from itertools import count, takewhile

from codemoor.code.graph.resolver import HOLDER_KINDS, OUTSIDE, UNKNOWN, ProjectFacts, Resolver, Value, Values, union
from codemoor.syntax import links
from codemoor.syntax.languages import family_of
from codemoor.syntax.links import FILE, SHARED, WILDCARDS, Expression, Invoked, takes
from codemoor.syntax.semantics import semantics_of
from codemoor.syntax.static import (
    CONVERTS,
    EXPLICIT,
    GLOBAL_WILDCARDS,
    OPTIONAL,
    OVERRIDES,
    PARTS,
    TYPE_PARAMETERS,
    VARIADIC,
    declared_name,
    extension_name,
    global_alias,
    method_name,
    namespace_name,
    qualified,
)

_TYPE_DEPTH = 6
"""A type may double with each substitution."""
_HAS_RECEIVER = Value("argument")
"""Among the items of an extension method, when its first argument stands before the dot."""


class _Fit(IntEnum):
    """How well an argument suits a parameter."""

    NONE = 0
    UNSURE = 1
    AS_OBJECT = 2
    CONVERTED = 3
    EXACT = 4


class StaticResolver(Resolver):
    """The items of a generic type or method are `argument` values. Each names a type parameter, and holds its type.

    A library's type has its name as its scope, and its type arguments as its items.
    """

    def _evaluate(self, path: str, expression: Expression) -> Values:
        match expression:
            case links.Defined(scope):
                return self._parts(Value("definition", path, scope))[:1]
            case links.Module():
                return (Value("namespace", path, expression.path),)
            case links.Applied():
                return self._generic_type(path, expression)
            case links.Item(holder, by_key=False):
                lists = map(_as_list, self.settled(self.evaluate(path, holder)))
                return union(one.items if one.kind == "list" else (UNKNOWN,) for one in lists)
            case links.TypeOf():
                values = self.settled(self.evaluate(path, expression.value))
                return tuple(one._replace(kind="definition") if one.kind == "instance" else OUTSIDE for one in values)
            case links.Invoked():
                return self._cached((id(expression),), lambda: self._invoked(path, expression))
        return super()._evaluate(path, expression)

    # Namespaces

    def member(self, owner: Value, name: str) -> Values:
        if owner.kind == "namespace":
            return self._cached((owner, name), lambda: self._in_namespace(owner, name))
        if owner.kind in ("list", "map"):
            return self._accessor(owner, name).items or (UNKNOWN,)
        if owner.kind == "outside" and "`" not in name:
            is_wrapper = len(owner.items) == 1 and name in self.semantics.return_an_item
            return owner.items if is_wrapper else (UNKNOWN,)
        return super().member(owner, name)

    def _in_namespace(self, namespace: Value, name: str) -> Values:
        """Where several projects declare a type, a file sees that of its own."""
        full_name = qualified(namespace.scope, name)
        if types := self._of_project(namespace.path, full_name) or tuple(self.shared(full_name)):
            return union((types,))
        return (namespace._replace(scope=full_name),) if self.is_shared(namespace_name(full_name)) else ()

    def _of_project(self, path: str, name: str) -> Values:
        return tuple(value for entry in self._project_entries(path, name) for value in self.evaluate(*entry))

    def _project_entries(self, path: str, name: str) -> list[tuple[str, Expression]]:
        """What the files of this one's project share under the name."""
        paths = [one for one in self.sharers(name) if self.module(one, ".") == self.module(path, ".")]
        return [(one, expression) for one in paths for expression in self.entry(one, SHARED, name)]

    def _imported(self, path: str, scope: str) -> Values:
        """The namespaces and types whose members need no qualifier. Namespaces come first, to find the types in."""

        def namespaces_and_types() -> Values:
            written = sorted(self.entry(path, scope, WILDCARDS), key=lambda one: not isinstance(one, links.Module))
            for one in written:
                self._known[key] += self.evaluate(path, one)
            found = self._known[key] + (self._of_project(path, GLOBAL_WILDCARDS) if scope == FILE else ())
            return tuple(one for one in dict.fromkeys(found) if one.path)

        key = path, scope, WILDCARDS
        return self._cached(key, namespaces_and_types)

    def _through_wildcards(self, path: str, scope: str, name: str) -> Values:
        for source in self._imported(path, scope):
            if found := self.member(source, name):
                return found
        if scope != FILE:
            return ()
        if aliased := self._of_project(path, global_alias(name)):
            return aliased
        if self.is_shared(declared_name(name)):
            return (UNKNOWN,)
        return (self._outside(name) if "`" in name else OUTSIDE,)

    # Types

    def _parts(self, definition: Value) -> Values:
        """The parts of a partial type. The one with the shortest path comes first, and stands for the type."""
        names = [
            one.name for one in self.entry(definition.path, definition.scope, PARTS) if isinstance(one, links.Name)
        ]
        if not names:
            return (definition,)

        def shared() -> Values:
            parts = sorted(self._project_entries(definition.path, names[0]), key=lambda part: len(part[0]))
            return tuple(Value("definition", path, one.scope) for path, one in parts if isinstance(one, links.Defined))

        return self._cached((PARTS, definition[:3]), shared)

    def extensions(self, definition: Value) -> Values:
        return tuple(one for one in self._parts(definition) if one[:3] != definition[:3])

    def own_member(self, definition: Value, name: str) -> Values:
        parts = (definition, *self.extensions(definition))
        if "/" in name:  # There may be more overloads than `bound` keeps.
            entries = [(part.path, one) for part in parts for one in self.entry(part.path, part.scope, name)]
            return tuple(value for path, one in entries for value in self.evaluate(path, one))
        return union(self.bound(part.path, part.scope, name) for part in parts)

    def ancestors(self, definition: Value) -> Values:
        declared = super().ancestors(definition._replace(items=()))
        return tuple(self._substituted(one, definition.items) for one in declared)

    def _inherited_member(self, owner: Value, name: str) -> Values:
        """The nearest of that name. A method comes with the overloads in the bases, but for those that it hides."""
        definition = owner._replace(kind="definition")
        if self.kind(definition) == "alias":
            return union(self.member(one, name) for one in self._held(definition))
        holders = (definition, *self.ancestors(definition))[owner.kind == "super" :]
        found: list[Value] = []
        for holder in filter(lambda one: one.path, holders[: 1 if name.startswith("<") else None]):
            own = [self._member_of(holder, one) for one in self.own_member(holder, name)]
            hidden = [self._signature(one) for one in found]
            found += [one for one in own if not self._has(one, EXPLICIT) and self._signature(one) not in hidden]
            if found and "/" not in name:
                break
        # A task or a nullable is read as what it holds.
        is_unwrapped = not found and name in self.semantics.return_the_same and all(one.path for one in holders)
        return (owner,) if is_unwrapped else tuple(found)

    def _member_of(self, holder: Value, member: Value) -> Value:
        if self.kind(member) in ("function", *HOLDER_KINDS):
            return member._replace(items=holder.items)
        return self._substituted(member, holder.items)

    def _has(self, definition: Value, mark: str) -> bool:
        return bool(definition.path and self.entry(definition.path, definition.scope, mark))

    def overrides(self, method: Value, inherited: Value, holder: Value) -> bool:
        for interface in self.entry(method.path, method.scope, EXPLICIT):
            if holder[:3] not in [one[:3] for one in self.types(method.path, interface)]:
                return False
        if self.kind(holder) != "interface" and not self._has(method, OVERRIDES):
            return False
        own, declared = self._signature(method), self._signature(inherited._replace(items=holder.items))
        return own == declared and not self._has(inherited, EXPLICIT)

    # Generics

    def _arguments(self, path: str, written: tuple[Expression, ...]) -> Values:
        """One value for each."""
        evaluated = (self.settled(self.evaluate(path, one)) for one in written)
        return tuple(values[0] if len(values) == 1 else UNKNOWN for values in evaluated)

    def _generic_type(self, path: str, written: links.Applied) -> Values:
        generics, arguments = self.evaluate(path, written.generic), self._arguments(path, written.arguments)
        if not written.read_as or any(one.path for one in generics):
            return tuple(self._applied(one, arguments) for one in generics)
        return arguments[-1:] if written.read_as == "item" else (Value(written.read_as, items=arguments[-1:]),)

    def _type_parameters(self, generic: Value) -> Values:
        written = self.entry(generic.path, generic.scope, TYPE_PARAMETERS)
        return tuple(Value("argument", generic.path, one.scope) for one in written if isinstance(one, links.Defined))

    def _applied(self, generic: Value, arguments: Values) -> Value:
        if generic.kind == "outside":
            return generic._replace(items=arguments)
        pairs = zip(self._type_parameters(generic), arguments, strict=False)
        return generic._replace(items=(*generic.items, *(one._replace(items=(given,)) for one, given in pairs)))

    def _substituted(self, value: Value, arguments: Values, depth: int = 0) -> Value:
        if depth > _TYPE_DEPTH and value.kind != "argument":
            return UNKNOWN
        for argument in arguments:
            if value.kind == "instance" and argument.kind == "argument" and argument[1:3] == value[1:3]:
                return self._substituted(argument.items[0], (), depth)
        return value._replace(items=tuple(self._substituted(one, arguments, depth + 1) for one in value.items))

    def _is_type_parameter(self, value: Value) -> bool:
        return value.kind == "instance" and self.scope(value).kind == "alias"

    def _inferred(self, declared: Value, given: Value) -> Iterator[Value]:
        """The type arguments that make the declared type the given one."""
        if self._is_type_parameter(declared):
            yield declared._replace(kind="argument", items=(given,))
        elif declared.items and (seen := self._seen_as(given, declared)):
            for inner, actual in zip(declared.items, seen.items, strict=False):
                yield from self._inferred(inner, actual)

    def _seen_as(self, given: Value, declared: Value) -> Value | None:
        """The given type or its ancestor that is the declared one, whatever their type arguments."""
        ancestors = self.ancestors(given._replace(kind="definition")) if given.kind == "instance" else ()
        same = (one for one in (given, *ancestors) if one[1:3] == declared[1:3])
        return next((one for one in same if one.path or one.kind == declared.kind), None)

    def _instance(self, type_: Value) -> Values:
        return (type_._replace(kind="instance"),) if self.kind(type_) == "alias" else super()._instance(type_)

    def _held(self, holder: Value) -> Values:
        return tuple(self._substituted(one, holder.items) for one in super()._held(holder))

    def _result(self, callee: Value, position: int) -> Values:
        if callee.kind == "accessor":
            return callee.items
        return tuple(self._substituted(one, callee.items) for one in super()._result(callee, position))

    def _parameter(self, callee: Value, position: int) -> Values:
        if callee.kind == "outside":
            return (callee.scope.startswith("function") and callee.items[position : position + 1]) or (UNKNOWN,)
        return self._parameters(callee)[position + (_HAS_RECEIVER in callee.items) :][:1] or (UNKNOWN,)

    def _parameters(self, method: Value) -> Values:
        if not method.path:
            return ()
        declared = takewhile(bool, (self.bound(method.path, method.scope, takes(one)) for one in count()))
        return tuple(self._substituted(one[0], method.items) if len(one) == 1 else UNKNOWN for one in declared)

    def _signature(self, method: Value) -> tuple[int, Values]:
        """The same for a method and its override, whose own type parameters match by position."""
        own = self._type_parameters(method)
        numbered = tuple(one._replace(items=(self._outside(str(position)),)) for position, one in enumerate(own))
        return len(own), self._parameters(method._replace(items=(*numbered, *method.items)))

    # Overloads

    def _invoked(self, path: str, call: Invoked) -> Values:
        given = self._arguments(path, call.arguments)
        if call.receiver is None:
            methods = self._look_up(path, call.scope, method_name(call.name, len(given)))
            held = [one for one in self._look_up(path, call.scope, call.name) if self.kind(one) in HOLDER_KINDS]
            return tuple(held) or self._chosen(path, call, methods, given) or methods
        receivers = self.settled(self.evaluate(path, call.receiver))
        return union(self._invoked_on(path, call, receiver, given) for receiver in receivers)

    def _invoked_on(self, path: str, call: Invoked, receiver: Value, given: Values) -> Values:
        """Its own method if one applies, or else an extension."""
        methods: Values = ()
        if receiver.path:
            methods = tuple(one for one in self.member(receiver, method_name(call.name, len(given))) if one.path)
            if chosen := self._chosen(path, call, methods, given):
                return chosen
            if held := tuple(one for one in self.member(receiver, call.name) if self.kind(one) in HOLDER_KINDS):
                return held
        if receiver.kind in ("list", "map") and (accessor := self._accessor(_as_list(receiver), call.name)).items:
            return (accessor,)
        if receiver.kind != "definition":
            extensions = self._extension_methods(path, call, len(given) + 1)
            if chosen := self._chosen(path, call, extensions, (receiver, *given)):
                is_sure = all(self._fit(receiver, self._parameters(one)[0]) > _Fit.UNSURE for one in chosen)
                return chosen if is_sure else (*chosen, UNKNOWN)
        if methods:
            return (*methods, UNKNOWN)
        return (UNKNOWN if receiver.kind == "unknown" or receiver.path else OUTSIDE,)

    def _extension_methods(self, path: str, call: Invoked, arguments: int) -> Values:
        sources: list[Value] = []
        scope: str | None = call.scope
        while scope is not None:
            sources += self._imported(path, scope)
            scope = self.scope(Value("definition", path, scope)).parent
        name, found = extension_name(call.name), list[Value]()
        for source in sources:
            is_namespace = source.kind == "namespace"
            found += self.shared(qualified(source.scope, name)) if is_namespace else self.own_member(source, name)
        methods = (one for one in dict.fromkeys(found) if one.path and self._takes(one, call.name, arguments))
        return tuple(one._replace(items=(_HAS_RECEIVER,)) for one in methods)

    def _takes(self, method: Value, name: str, arguments: int) -> bool:
        owner = self.scope(method).parent or FILE
        return links.Defined(method.scope) in self.entry(method.path, owner, method_name(name, arguments))

    def _chosen(self, path: str, call: Invoked, methods: Values, given: Values) -> Values:
        """The methods that apply to the arguments and that no other is known to beat, with their type arguments."""
        written = self._arguments(path, call.type_arguments)
        fits: dict[Value, list[tuple[Value, _Fit]]] = {}
        for method in methods:
            if not method.path:
                return methods
            if written and len(written) != len(self._type_parameters(method)):
                continue
            method = (
                self._applied(method, written)
                if written
                else self._with_inferred(method, given[: len(given) - len(call.labels)])
            )
            declared = self._declared_for(method, given, call.labels)
            row = [(one, self._fit(argument, one)) for argument, one in zip(given, declared, strict=False)]
            if len(row) == len(given) and all(fit for _, fit in row):
                fits[method] = row
        best = (one for one in fits if not any(self._beats(other, one, fits) for other in fits if other != one))
        return tuple(best)

    def _with_inferred(self, method: Value, given: Values) -> Value:
        found: dict[Value, list[Value]] = {one: [] for one in self._type_parameters(method)}
        for declared, argument in zip(self._parameters(method), given, strict=False) if found else ():
            for one in self._inferred(declared, argument):
                found.get(one._replace(items=()), []).extend(value for value in one.items if value != UNKNOWN)
        return self._applied(method, tuple(types[0] if len(set(types)) == 1 else UNKNOWN for types in found.values()))

    def _declared_for(self, method: Value, given: Values, labels: tuple[str, ...]) -> Values:
        """The type of the parameter that takes each argument. Fewer when the method lacks one that is named."""
        declared = self._parameters(method)
        if labels:
            named = (self.bound(method.path, method.scope, one)[:1] if one else (UNKNOWN,) for one in labels)
            types = (self._substituted(one, method.items) for values in named for one in values)
            return (*declared[: len(given) - len(labels)], *types)
        if not self._has(method, VARIADIC) or not declared:
            return declared
        if len(given) == len(declared) and given[-1].kind == "list":
            return declared
        is_unsure = len(given) == len(declared) and given[-1] == UNKNOWN
        item = declared[-1].items[0] if declared[-1].kind == "list" and not is_unsure else UNKNOWN
        return declared[:-1] + (item,) * len(given)

    def _beats(self, method: Value, other: Value, fits: dict[Value, list[tuple[Value, _Fit]]]) -> bool:
        if self._comes_first(other, method):
            return False
        if self._comes_first(method, other) and all(fit > _Fit.UNSURE for _, fit in fits[method]):
            return True
        pairs = zip(fits[method], fits[other], strict=True)
        differing = [(own, its) for own, its in pairs if own[0] != its[0] or own[0] == UNKNOWN]
        if not differing:
            # Lists of one item type look alike here, and may yet differ.
            has_lists = any(declared.kind in ("list", "map") for declared, _ in fits[method])
            return not has_lists and self._plainness(method) > self._plainness(other)
        return all(self._is_better(*own, *its) for own, its in differing)

    def _comes_first(self, method: Value, other: Value) -> bool:
        """A method that applies rules out those of the bases, however well they fit. An override counts as theirs."""
        own, its = (Value("definition", one.path, self.scope(one).parent or FILE) for one in (method, other))
        return not self._has(method, OVERRIDES) and any(one[:3] == its[:3] for one in self.ancestors(own))

    def _is_better(self, own: Value, own_fit: _Fit, other: Value, other_fit: _Fit) -> bool:
        if own_fit == other_fit == _Fit.CONVERTED:
            return self._fit(own, other) == _Fit.CONVERTED
        return own_fit > other_fit and (own_fit == _Fit.EXACT or other_fit > _Fit.UNSURE)

    def _plainness(self, method: Value) -> tuple[bool, ...]:
        return tuple(not self._has(method, mark) for mark in (TYPE_PARAMETERS, VARIADIC, OPTIONAL))

    def _fit(self, given: Value, declared: Value) -> _Fit:
        if given.kind not in ("instance", "list", "map", "outside") or OUTSIDE[:3] in (given[:3], declared[:3]):
            return _Fit.AS_OBJECT if _keyword(declared) == "object" else _Fit.UNSURE
        if declared == UNKNOWN:
            return _Fit.UNSURE
        if seen := self._seen_as(given, declared):
            pairs = zip(_type_arguments(seen), _type_arguments(declared), strict=False)
            # A type parameter may be contravariant.
            inner = [self._fit(one, other) or min(self._fit(other, one), _Fit.UNSURE) for one, other in pairs]
            own = _Fit.EXACT if seen == given else _Fit.CONVERTED
            return min([own, *(fit for fit in inner if fit != _Fit.UNSURE or not declared.path)])
        if _keyword(declared) == "object":
            return _Fit.AS_OBJECT
        if self._is_type_parameter(given):
            constraints = self._held(given._replace(kind="definition"))
            fits = [self._fit(one, declared) for one in constraints if not self._is_type_parameter(one)]
            return min(max(fits, default=_Fit.UNSURE), _Fit.CONVERTED)
        return _Fit.UNSURE if self._may_convert(given, declared) else _Fit.NONE

    def _may_convert(self, given: Value, declared: Value) -> bool:
        """Between types that are not known to be related. What a library's type derives from is not known."""
        if self._has(given, CONVERTS) or self._has(declared, CONVERTS):
            return True
        if keyword := _keyword(declared):
            return {_keyword(given), keyword} <= set(self.semantics.numbers)
        if declared.path:
            return given.kind == "instance" and UNKNOWN in self.ancestors(given._replace(kind="definition"))
        if given.path:
            return any(not one.path for one in self.ancestors(given._replace(kind="definition")))
        return not (_keyword(given) and declared.kind in ("list", "map") and _keyword(declared.items[0]) != "char")


def resolver_for(project: ProjectFacts, path: str) -> Resolver:
    resolver = StaticResolver if semantics_of(family_of(path)).binds_statically else Resolver
    return resolver(project, path)


def _as_list(holder: Value) -> Value:
    """A map is a list of pairs, each of which wraps a value."""
    return Value("list", items=(OUTSIDE._replace(items=holder.items),)) if holder.kind == "map" else holder


def _keyword(type_: Value) -> str:
    """The name of a type of the language's own, from which nothing derives. Else empty."""
    return type_.scope.partition("`")[0] if type_.kind == "outside" and type_.scope[:1].islower() else ""


def _type_arguments(type_: Value) -> list[Value]:
    return [one.items[0] if one.kind == "argument" else one for one in type_.items]
