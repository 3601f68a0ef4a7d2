"""The project's Python files together: what an expression stands for, through imports and re-exports."""

import builtins
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

from codemoor.core import limits
from codemoor.drift.records import Declaration, Use
from codemoor.drift.schema.python_facts import (
    ELEMENT,
    Attribute,
    Call,
    ClassFacts,
    Defined,
    Display,
    Either,
    Expression,
    Free,
    Function,
    Imported,
    Key,
    Patch,
    Typed,
)
from codemoor.drift.schema.python_reader import python_schema_facts
from codemoor.drift.survey import COMPUTED, Report, Survey, unknown_column

_PLAIN_LIBRARIES = ("builtins", "abc", "typing", "typing_extensions")
_PLAIN_DECORATORS = re.compile(
    r"(?i).*register.*|dataclass|final|total_ordering|deconstructible|python_2_unicode_compatible|deprecated|implementer"
)
_HOOKS = ("__new__", "__init__", "__call__", "__prepare__")

UNRESOLVED = "model or table not resolved"
OPEN = "base, mixin or columns not resolved"
OVERRIDDEN = "write overridden by the project"
EXPECTED = "write expected to raise"


@dataclass(eq=False)
class Class:
    path: str
    facts: ClassFacts


@dataclass(eq=False)
class Applied:
    """A call, with the file in which its arguments have their meaning."""

    path: str
    call: Call


class Module(NamedTuple):
    path: str


class Value(NamedTuple):
    """Where a chain starts, and the attributes and calls that follow. A string is the name of a library."""

    root: Class | Module | Function | str | None = None
    steps: tuple[str | Applied, ...] = ()
    or_subclass: bool = False

    @property
    def name(self) -> str:
        """The last name in it: `Column` for `db.Column(...)`."""
        names = [step for step in self.steps if isinstance(step, str)]
        return names[-1] if names else self.root.facts.name if isinstance(self.root, Class) else ""

    @property
    def applied(self) -> Applied | None:
        return self.steps[-1] if self.steps and isinstance(self.steps[-1], Applied) else None

    def then(self, step: str | Applied) -> "Value":
        return Value(self.root, (*self.steps, step), self.or_subclass)


UNKNOWN = Value()
INSTANCE = "[instance]"


class Program:
    def __init__(self, survey: Survey, libraries: tuple[str, ...]) -> None:
        """The packages in `libraries` are known by name, even in a project that holds their source."""
        self._survey = survey
        self._libraries = tuple(f"{one}." for one in libraries)
        self.files = survey.facts(python_schema_facts, survey.written_in("python"))
        self._values: dict[tuple[str, int], Value] = {}
        self._exports: dict[tuple[str, str], Value | None] = {}
        self._classes: dict[tuple[str, int], Class] = {}
        self._depth = 0

    def imports(self, *libraries: str) -> bool:
        return any(not file.libraries.isdisjoint(libraries) for file in self.files.values())

    def selected_calls(self) -> Iterator[tuple[str, Call]]:
        return (
            (path, call) for path, file in self.files.items() if path in self._survey.selected for call in file.calls
        )

    @cached_property
    def classes(self) -> list[Class]:
        return [self._class(path, start) for path, file in self.files.items() for start in file.classes]

    def value(self, path: str, expression: Expression) -> Value:
        key = path, id(expression)
        if (known := self._values.get(key)) is None:
            if self._depth > limits.INFERENCE_DEPTH:
                return UNKNOWN
            self._depth += 1
            known = self._values[key] = self._resolve(path, expression)
            self._depth -= 1
        return known

    def _resolve(self, path: str, expression: Expression) -> Value:
        match expression:
            case Attribute():
                return self._attribute(self.value(path, expression.of), expression.name)
            case Call():
                return self.value(path, expression.of).then(Applied(path, expression))
            case Imported(module, name):
                source = self._module(path, module)
                return self._attribute(source, name) if name else source
            case Defined(start):
                return Value(self._class(path, start))
            case Typed(of, is_instance):
                kind = self.value(path, of)
                is_class = isinstance(kind.root, Class) and not kind.steps
                return Value(kind.root, (INSTANCE,) if is_instance else (), or_subclass=True) if is_class else UNKNOWN
            case Free(name):
                return self._starred(path, name) or (Value("builtins", (name,)) if hasattr(builtins, name) else UNKNOWN)
            case Either(options):
                first, *others = (self.value(path, one) for one in options)
                return first if all(_is_same(first, other) for other in others) else UNKNOWN
            case Function():
                return Value(expression)
        return UNKNOWN

    def _class(self, path: str, start: int) -> Class:
        if (path, start) not in self._classes:
            self._classes[path, start] = Class(path, self.files[path].classes[start])
        return self._classes[path, start]

    def _module(self, importer: str, written: str) -> Value:
        files = None if f"{written}.".startswith(self._libraries) else self._survey.module(importer, written)
        if files:
            return Value(Module(files[0]))
        top, *rest = written.split(".")
        return Value(top, tuple(rest)) if top else UNKNOWN

    def _attribute(self, of: Value, name: str) -> Value:
        if of.steps or not isinstance(of.root, Module):
            return of.then(name)
        path = of.root.path
        dotted = f".{path.rpartition('/')[0].replace('/', '.')}.{name}."
        if library := next((one for one in self._libraries if dotted.endswith(f".{one}")), None):
            return self._module(path, library[:-1])
        if exported := self._export(path, name):
            return exported
        return self._module(path, f".{name}") if path.endswith(("__init__.py", "__init__.pyi")) else UNKNOWN

    def _export(self, path: str, name: str) -> Value | None:
        if (path, name) not in self._exports and (file := self.files.get(path)):
            self._exports[path, name] = None  # Imports may go round in a circle.
            found = self.value(path, file.names[name]) if name in file.names else self._starred(path, name)
            self._exports[path, name] = found
        return self._exports.get((path, name))

    def _starred(self, path: str, name: str) -> Value | None:
        if self._depth > limits.INFERENCE_DEPTH:
            return UNKNOWN
        sources = [self._module(path, star) for star in reversed(self.files[path].stars)]
        self._depth += 1
        exported = (self._export(one.root.path, name) for one in sources if isinstance(one.root, Module))
        options = [one for one in exported if one]
        self._depth -= 1
        if not hasattr(builtins, name):
            options += [one.then(name) for one in sources if isinstance(one.root, str)]
        # What a library's star brings is a guess, and yields to what the project defines.
        if own := [one for one in options if not isinstance(one.root, str) or one.applied]:
            return own[0]
        if not options:
            return None
        return options[0] if len({one.root for one in options}) == 1 else UNKNOWN


def _is_same(one: Value, other: Value) -> bool:
    if isinstance(one.root, str) and not one.applied:
        return one.root == other.root and one.name == other.name and not other.applied
    return not isinstance(one.root, Function) and one == other


class Lineage(NamedTuple):
    classes: list[Class]
    """The class itself, then its ancestors in the project."""
    outside: list[Value]
    """The other bases, without those that add nothing, such as `Generic`."""

    def members(self) -> Iterator[tuple[Class, str, Expression]]:
        return ((owner, name, value) for owner in self.classes for name, value in owner.facts.members.items())

    def named(self, name: str) -> list[tuple[Class, Expression]]:
        return [(owner, owner.facts.members[name]) for owner in self.classes if name in owner.facts.members]

    def takes(self, *methods: str) -> set[str] | None:
        """The keywords that overrides of these methods use up. None if they may use any."""
        names: set[str] = set()
        for _, override in (found for method in methods for found in self.named(method)):
            if not isinstance(override, Function) or override.takes is None or override.is_decorated:
                return None
            names |= override.takes
        return names


class Hierarchy:
    def __init__(self, program: Program, made_from: Callable[[Value], list[Value]]) -> None:
        """`made_from` gives the bases that a base stands for, where a library's function makes it from others."""
        self._program = program
        self._made_from = made_from
        self.lineage = cache(self._lineage)

    def _lineage(self, start: Class) -> Lineage:
        classes, outside = [start], []
        for one in classes:
            for base in self._bases(one):
                if isinstance(base.root, Class) and base.steps in ((), (ELEMENT,)):
                    if base.root not in classes:
                        classes.append(base.root)
                elif not isinstance(base.root, str) or base.root not in _PLAIN_LIBRARIES or base.applied:
                    outside.append(base)
        return Lineage(classes, outside)

    def _bases(self, one: Class) -> list[Value]:
        return [part for base in one.facts.bases for part in self._made_from(self._program.value(one.path, base))]

    def descendants(self, start: Class) -> list[Class]:
        found = [start]
        for one in found:
            found += [child for child in self._children.get(one, ()) if child not in found]
        return found[1:]

    @cached_property
    def _children(self) -> dict[Class, list[Class]]:
        children: dict[Class, list[Class]] = {}
        for one in self._program.classes:
            for base in self._bases(one):
                if isinstance(base.root, Class):
                    children.setdefault(base.root, []).append(one)
        return children

    def is_readable(self, lineage: Lineage, libraries: tuple[str, ...]) -> bool:
        """False if a loop, a decorator, a metaclass or a hook may add members. Those of `libraries` add none."""
        for one in lineage.classes:
            decorators = [self._program.value(one.path, decorator) for decorator in one.facts.decorators]
            metaclasses = [
                self._program.value(one.path, key.value) for key in one.facts.keywords if key.name in ("metaclass", "")
            ]
            if (
                one.facts.is_computed
                or not all(_is_plain(*pair, libraries) for pair in zip(decorators, one.facts.decorators, strict=True))
                or not all(self.is_plain_metaclass(value, libraries) for value in metaclasses)
            ):
                return False
        hooks = [hook for _, hook in lineage.named("__init_subclass__")]
        return all(isinstance(hook, Function) and not hook.sets_attributes for hook in hooks)

    def is_plain_metaclass(self, value: Value, libraries: tuple[str, ...]) -> bool:
        if not isinstance(value.root, Class):
            return value.root in (*libraries, *_PLAIN_LIBRARIES) and not value.applied
        lineage = self.lineage(value.root)
        return not any(map(lineage.named, _HOOKS)) and all(base.root in libraries for base in lineage.outside)

    def may_be_added(self, name: str, *targets: Class | Applied) -> bool:
        """Whether code elsewhere may give the name to one of these classes, or to the result of one of these calls."""
        for target in (*targets, None):
            for path, patch in self._patches.get(target, ()):
                if patch.name == name or (target and patch.name in ("", "__init__") and self._may_add(path, patch)):
                    return True
        return False

    def _may_add(self, path: str, patch: Patch) -> bool:
        by = self._program.value(path, patch.by)
        methods = [one for _, one in self.lineage(by.root).named(by.name)] if isinstance(by.root, Class) else [by.root]
        return (
            not patch.by
            or by.root == "mptt"
            or any(isinstance(one, Function) and one.sets_attributes for one in methods)
        )

    @cached_property
    def _patches(self) -> dict[Class | Applied | None, list[tuple[str, Patch]]]:
        found: dict[Class | Applied | None, list[tuple[str, Patch]]] = {}
        for path, file in self._program.files.items():
            for patch in file.patches:
                value = self._program.value(path, patch.target)
                if isinstance(value.root, Class) and value.steps in ((), ("__table__",), ("__mapper__",)):
                    found.setdefault(value.root, []).append((path, patch))
                elif value.applied:
                    found.setdefault(value.applied, []).append((path, patch))
                if value.root is None or value.name in ("get_user_model", "get_model"):
                    found.setdefault(None, []).append((path, patch))
        return found


def _is_plain(decorator: Value, written: Expression, libraries: tuple[str, ...]) -> bool:
    if isinstance(decorator.root, Function):
        return not decorator.root.sets_attributes and "register" in getattr(written, "name", "")
    return decorator.root in libraries or bool(_PLAIN_DECORATORS.fullmatch(decorator.name))


class Target(NamedTuple):
    title: str
    declared: Declaration
    names: Collection[str]
    may_have: Callable[[str], bool]
    """For a name that is not among `names`: whether it may come from elsewhere."""


def judge(report: Report, path: str, call: Call, keys: Collection[Key], target: Target | str) -> None:
    """A string in place of the target is the reason why nothing can be proved."""
    if not keys:
        return
    if isinstance(target, str):
        report.skip(target)
    elif call.may_raise:
        report.skip(EXPECTED)
    elif not all(key.name for key in keys):
        report.skip(COMPUTED)
    else:
        for key in keys:
            if key.name in target.names:
                report.declared()
            elif target.may_have(key.name):
                report.skip(OPEN)
            else:
                message = unknown_column(target.title, key.name, target.names)
                report.undeclared(key.name, Use(path, key.line), target.declared, message)


def keys_in(given: Expression, is_own: Callable[[Expression], bool] = lambda _: False) -> list[Key]:
    """Of a dictionary, a list of names or a list of dictionaries. `is_own` accepts the `User` of `User.name`."""
    if not isinstance(given, Display):
        return [Key("", 0)]
    keys: list[Key] = []
    for key in given.keys:
        is_row = not given.is_mapping and isinstance(key.value, Display) and key.value.is_mapping
        keys += keys_in(key.value, is_own) if is_row else [key if not key.owner or is_own(key.owner) else Key("", 0)]
    return keys


def strings(expressions: Iterable[Expression]) -> list[str]:
    return [one for one in expressions if isinstance(one, str)]
